/* The system calls that move data or descriptors, kept in about 12 bytes each, in the order in
 * which they ended. Requests are found in them later: see exchanges.h. */
#pragma once
#include "core/base/strings.h"

enum sd_io {
    SD_IO_NONE,
    SD_IO_READ,
    SD_IO_WRITE,
    SD_IO_RECEIVE, /* these two work on sockets only */
    SD_IO_SEND,
    SD_IO_SPLICE, /* kept as a read and a write */
    SD_IO_ACCEPT,
    SD_IO_SOCKET,
    SD_IO_CONNECT,
    SD_IO_OPEN, /* returns a descriptor that is no socket */
    SD_IO_SEEK,
    SD_IO_DUPLICATE,
    SD_IO_CLOSE,
    SD_IO_POLL,
    SD_IO_EPOLL,
};
enum sd_io sd_io_of(const char *syscall);
bool sd_is_poll(sd_str syscall);

struct sd_transfer {
    enum sd_io io;
    uint32_t thread;
    int32_t descriptor; /* -1 if the call began before the recording */
    int64_t result;
    int64_t start_ns, end_ns;
    /* When the thread was last woken for a descriptor or a futex, and by whom, if that was since
     * its previous transfer. Else 0 and SD_NONE. */
    int64_t woken_ns;
    uint32_t waker;
    uint32_t woke;    /* the first thread that the call woke, or SD_NONE */
    bool sent_packet; /* it delivered one to this host */
    bool by_network;  /* a packet ended the wait */
    /* What some tracers add; else 0. See event.h. */
    int64_t socket;
    sd_str request;
    uint16_t status;
    uint8_t end;
};

/* All zeros is empty. SD_FREE the bytes. */
struct sd_transfer_log {
    SD_VEC(uint8_t) bytes;
    int64_t last_ns;
};
/* Reads the one at *offset into `transfer`, which must hold the one before it or be all zeros. */
bool sd_transfer_next(const struct sd_transfer_log *log, size_t *offset,
                      struct sd_transfer *transfer);

struct sd_arrival {
    int64_t socket, time_ns;
};

struct sd_task;
/* For the state machine, when a thread's open call returns. */
void sd_note_transfer(struct sd_task *task, enum sd_io io, int64_t result);
