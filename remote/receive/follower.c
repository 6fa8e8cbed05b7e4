#include "remote/receive/follower.h"
#include "core/base/text.h"
#include "formats/load/load.h"
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_BYTES ((size_t)256 << 10)
#define MAX_DOCUMENT_BYTES ((size_t)64 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct sd_follower {
    char *path;
    int fd;
    bool standard_input;
    off_t offset, history_end;
    bool skipping;     /* up to the end of a line whose start was not kept */
    sd_buffer pending; /* read, but not yet a whole document */
    size_t line_start, searched;
    sd_deliver *deliver;
    void *context;
    uint64_t unread;
    struct sd_error first_fault;
};

static void note_fault(struct sd_follower *follower, const struct sd_error *fault)
{
    if (!follower->unread++)
        follower->first_fault = *fault;
}

static void read_document(struct sd_follower *follower, const char *bytes, size_t length)
{
    struct sd_error fault = {0};
    SD_OWNED(sd_incident) *incident =
        sd_load_bytes(bytes, length, follower->path, SD_SPANS, NULL, &fault);
    if (incident)
        follower->deliver(follower->context, &(struct sd_batch){bytes, length}, &incident->spans);
    else
        note_fault(follower, &fault);
}

/* Whether a line is a document, the last line of an indented one, or no JSON at all. */
static bool ends_document(const char *line, size_t length)
{
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    bool opens = length == 1 && (*line == '{' || *line == '[');
    return length && !isspace((unsigned char)*line) && !opens;
}

static void deliver_documents(struct sd_follower *follower)
{
    sd_buffer *pending = &follower->pending;
    size_t start = 0;
    for (const char *newline; (newline = memchr(pending->at + follower->searched, '\n',
                                                pending->count - follower->searched));) {
        size_t line = follower->line_start, end = (size_t)(newline - pending->at) + 1;
        follower->line_start = follower->searched = end;
        if (!follower->skipping && !ends_document(pending->at + line, end - line))
            continue;
        if (end - start > 3 && memcmp(pending->at + start, BYTE_ORDER_MARK, 3) == 0)
            start += 3;
        if (!follower->skipping)
            read_document(follower, pending->at + start, end - start);
        follower->skipping = false;
        start = end;
    }
    if (pending->count - start > MAX_DOCUMENT_BYTES) {
        struct sd_error fault = {0};
        sd_fail(&fault, "it is longer than %s", sd_bytes(MAX_DOCUMENT_BYTES).text);
        note_fault(follower, &fault);
        follower->skipping = true;
        follower->line_start = start = pending->count;
    }
    pending->count -= start;
    memmove(pending->at, pending->at + start, pending->count);
    follower->line_start -= start;
    follower->searched = pending->count;
}

/* What a file ends with needs no line end to count. */
static void deliver_rest(struct sd_follower *follower)
{
    sd_append_text(&follower->pending, "\n");
    deliver_documents(follower);
    follower->pending.count = follower->line_start = follower->searched = 0;
    follower->offset = follower->history_end = 0;
}

/* Turns to the file that has the name now, or to the start of one that was emptied. */
static bool restarted(struct sd_follower *follower)
{
    struct stat opened, named;
    if (fstat(follower->fd, &opened) < 0 || !S_ISREG(opened.st_mode) ||
        stat(follower->path, &named) < 0)
        return false;
    if (named.st_ino == opened.st_ino && named.st_dev == opened.st_dev &&
        opened.st_size >= follower->offset)
        return false;
    int fd = open(follower->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    close(follower->fd);
    follower->fd = fd;
    deliver_rest(follower);
    return true;
}

enum sd_following sd_follower_run(struct sd_follower *follower, struct sd_error *err)
{
    if (poll(&(struct pollfd){.fd = follower->fd, .events = POLLIN}, 1, 0) <= 0)
        return SD_FOLLOW_IDLE;
    SD_RESERVE(follower->pending, READ_BYTES);
    ssize_t got = read(follower->fd, follower->pending.at + follower->pending.count, READ_BYTES);
    if (got < 0 && errno != EAGAIN && errno != EINTR) {
        sd_fail(err, "cannot read: %s", strerror(errno));
        sd_fail_in(err, follower->path);
        return SD_FOLLOW_FAILED;
    }
    if (got > 0) {
        follower->pending.count += (size_t)got;
        follower->offset += got;
        deliver_documents(follower);
        return follower->offset < follower->history_end ? SD_FOLLOW_HISTORY : SD_FOLLOW_MORE;
    }
    if (got == 0 && follower->standard_input) {
        deliver_rest(follower);
        return SD_FOLLOW_ENDED;
    }
    return !follower->standard_input && restarted(follower) ? SD_FOLLOW_MORE : SD_FOLLOW_IDLE;
}

struct sd_follower *sd_follower_open(const char *path, uint64_t history_bytes, sd_deliver *deliver,
                                     void *context, struct sd_error *err)
{
    bool standard_input = strcmp(path, "-") == 0;
    int fd = standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                            : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) < 0 || S_ISDIR(info.st_mode)) {
        sd_fail(err, "cannot follow: %s", strerror(fd < 0 ? errno : EISDIR));
        sd_fail_in(err, path);
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    struct sd_follower *follower = SD_NEW(struct sd_follower, 1);
    *follower = (struct sd_follower){
        .path = sd_strdup(standard_input ? "standard input" : path),
        .fd = fd,
        .standard_input = standard_input,
        .history_end = standard_input ? 0 : info.st_size,
        .deliver = deliver,
        .context = context,
    };
    if ((uint64_t)follower->history_end > history_bytes) {
        follower->offset = lseek(fd, info.st_size - (off_t)history_bytes, SEEK_SET);
        follower->skipping = true;
    }
    return follower;
}

int sd_follower_descriptor(const struct sd_follower *follower)
{
    return follower->standard_input ? follower->fd : -1;
}

void sd_follower_complaints(struct sd_follower *follower, sd_notes *notes)
{
    if (follower->unread)
        sd_note(notes, "%s: no spans in %s line%s (the first: %s)", follower->path,
                sd_count(follower->unread).text, sd_plural(follower->unread),
                follower->first_fault.cause);
    follower->unread = 0;
}

void sd_follower_close(struct sd_follower *follower)
{
    if (!follower)
        return;
    close(follower->fd);
    SD_FREE(follower->pending);
    free(follower->path);
    free(follower);
}
