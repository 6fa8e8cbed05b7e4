#include "core/kernel/model.h"

/* A record's first byte has these above its sd_io. */
enum { SENT_PACKET = 1 << 4, WAS_WOKEN = 1 << 5, WOKE_ANOTHER = 1 << 6, IS_DESCRIBED = 1 << 7 };
enum { LONGEST_RECORD = 128 };

enum sd_io sd_io_of(const char *syscall)
{
    static const char *const names[] = {
        [SD_IO_READ] = "read readv",
        [SD_IO_WRITE] = "write writev sendfile*",
        [SD_IO_RECEIVE] = "recv*",
        [SD_IO_SEND] = "send sendto sendmsg sendmmsg",
        [SD_IO_SPLICE] = "splice",
        [SD_IO_ACCEPT] = "accept*",
        [SD_IO_SOCKET] = "socket",
        [SD_IO_CONNECT] = "connect",
        [SD_IO_OPEN] = "open openat* creat eventfd* signalfd* timerfd_create inotify_init*",
        [SD_IO_SEEK] = "lseek llseek _llseek",
        [SD_IO_DUPLICATE] = "dup*",
        [SD_IO_CLOSE] = "close",
        [SD_IO_POLL] = "poll ppoll* select pselect6* _newselect",
        [SD_IO_EPOLL] = "epoll_wait epoll_pwait*",
    };
    for (enum sd_io io = SD_IO_READ; io < SD_LENGTH(names); io++)
        if (sd_is_listed(names[io], syscall))
            return io;
    return SD_IO_NONE;
}

bool sd_is_poll(sd_str syscall)
{
    enum sd_io io = sd_io_of(sd_text(syscall));
    return io == SD_IO_POLL || io == SD_IO_EPOLL;
}

static void append(struct sd_transfer_log *log, const struct sd_transfer *transfer)
{
    SD_RESERVE(log->bytes, LONGEST_RECORD);
    uint8_t *at = log->bytes.at + log->bytes.count;
    bool is_described = transfer->socket || transfer->request || transfer->status || transfer->end;
    *at++ =
        (uint8_t)(transfer->io | (is_described ? IS_DESCRIBED : 0) |
                  (transfer->sent_packet ? SENT_PACKET : 0) | (transfer->woken_ns ? WAS_WOKEN : 0) |
                  (transfer->woke != SD_NONE ? WOKE_ANOTHER : 0));
    at = sd_put_varint(at, transfer->thread);
    at = sd_put_varint(at, (uint32_t)transfer->descriptor);
    at = sd_put_varint(at, (uint64_t)transfer->result);
    at = sd_put_varint(at, (uint64_t)(transfer->end_ns - log->last_ns));
    at = sd_put_varint(at, (uint64_t)(transfer->end_ns - transfer->start_ns));
    if (transfer->woken_ns) {
        at = sd_put_varint(at, (uint64_t)(transfer->end_ns - transfer->woken_ns));
        at = sd_put_varint(at, (uint64_t)transfer->waker << 1 | transfer->by_network);
    }
    if (transfer->woke != SD_NONE)
        at = sd_put_varint(at, transfer->woke);
    if (is_described) {
        at = sd_put_varint(at, (uint64_t)transfer->socket);
        at = sd_put_varint(at, transfer->request);
        at = sd_put_varint(at, transfer->status);
        at = sd_put_varint(at, transfer->end);
    }
    log->bytes.count = (size_t)(at - log->bytes.at);
    log->last_ns = transfer->end_ns;
}

static int64_t take(const uint8_t **at)
{
    uint64_t value;
    *at = sd_get_varint(*at, &value);
    return (int64_t)value;
}

bool sd_transfer_next(const struct sd_transfer_log *log, size_t *offset,
                      struct sd_transfer *transfer)
{
    if (*offset == log->bytes.count)
        return false;
    const uint8_t *at = log->bytes.at + *offset;
    unsigned head = *at++;
    transfer->io = (enum sd_io)(head & (SENT_PACKET - 1));
    transfer->sent_packet = head & SENT_PACKET;
    transfer->thread = (uint32_t)take(&at);
    transfer->descriptor = (int32_t)take(&at);
    transfer->result = take(&at);
    transfer->end_ns += take(&at);
    transfer->start_ns = transfer->end_ns - take(&at);
    transfer->woken_ns = head & WAS_WOKEN ? transfer->end_ns - take(&at) : 0;
    int64_t waker = head & WAS_WOKEN ? take(&at) : (int64_t)SD_NONE << 1;
    transfer->waker = (uint32_t)(waker >> 1);
    transfer->by_network = waker & 1;
    transfer->woke = head & WOKE_ANOTHER ? (uint32_t)take(&at) : SD_NONE;
    transfer->socket = head & IS_DESCRIBED ? take(&at) : 0;
    transfer->request = head & IS_DESCRIBED ? (sd_str)take(&at) : 0;
    transfer->status = head & IS_DESCRIBED ? (uint16_t)take(&at) : 0;
    transfer->end = head & IS_DESCRIBED ? (uint8_t)take(&at) : 0;
    *offset = (size_t)(at - log->bytes.at);
    return true;
}

/* Most reads and writes are of the file that the thread opened last, and need not be kept. */
static bool is_on_own_file(struct sd_task *task, const struct sd_transfer *transfer)
{
    int64_t *reused_ns = task->recording->descriptor_reused_ns;
    switch (transfer->io) {
    case SD_IO_OPEN:
        task->file = (int32_t)transfer->result;
        task->file_opened_ns = transfer->end_ns;
        return false;
    case SD_IO_ACCEPT:
    case SD_IO_SOCKET:
    case SD_IO_DUPLICATE:
        reused_ns[transfer->result % SD_DESCRIPTOR_CACHE] = transfer->end_ns;
        return false;
    case SD_IO_CLOSE:
        if (transfer->descriptor == task->file)
            task->file_opened_ns = 0;
        return false;
    case SD_IO_READ:
    case SD_IO_WRITE:
    case SD_IO_SEEK:
        return !transfer->socket && transfer->descriptor == task->file &&
               task->file_opened_ns > reused_ns[(uint32_t)task->file % SD_DESCRIPTOR_CACHE];
    default:
        return false;
    }
}

void sd_note_transfer(struct sd_task *task, enum sd_io io, int64_t result)
{
    struct sd_transfer *transfer = &task->transfer;
    /* A connect that fails is usually only under way. */
    if (result < 0 && io != SD_IO_CONNECT)
        return;
    transfer->io = io == SD_IO_SPLICE ? SD_IO_READ : io;
    transfer->thread = task->row;
    transfer->descriptor = task->entry_unseen ? -1 : (int32_t)task->argument;
    transfer->result = SD_CLAMP(result, 0, INT32_MAX);
    transfer->end_ns = task->recording->last_ns;
    if (!is_on_own_file(task, transfer))
        append(&task->recording->transfers, transfer);
    transfer->woken_ns = 0;
    if (io == SD_IO_SPLICE) {
        transfer->io = SD_IO_WRITE;
        transfer->descriptor = task->splice_target;
        transfer->socket = 0; /* it could be either's */
        append(&task->recording->transfers, transfer);
    }
}
