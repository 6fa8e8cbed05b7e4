#include "record/descriptor.h"
#include "record/ftrace/dat_header.h"
#include "record/ftrace/output.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { BATCH_BYTES = 1 << 18 };

/* One CPU's buffer of one instance. Its pages wait in a file of their own until the end. */
struct stream {
    int pipe; /* -1 for a CPU that has never been online */
    char *path;
};

struct pages {
    struct sd_ftrace_output output;
    const struct sd_ftrace_instance *instance;
    size_t instances, cpus, page_bytes;
    struct stream *streams;
    uint64_t *sizes;
    char *path, *batch;
    bool stopped; /* nothing more is being written */
};

static bool has_cpu(const struct sd_ftrace_instance *instance, size_t cpu)
{
    SD_SCOPED char *path = sd_format("%s/per_cpu/cpu%zu/trace_pipe_raw", instance->path, cpu);
    return access(path, F_OK) == 0;
}

bool sd_ftrace_has_pages(const struct sd_ftrace_instance *instance)
{
#if defined(HAVE_LIBTRACEEVENT) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    return has_cpu(instance, 0);
#else
    (void)instance;
    return false;
#endif
}

static bool cannot_write(struct sd_error *err)
{
    return sd_fail(err, "cannot write the trace: %s", strerror(errno));
}

static bool write_all(int file, const char *bytes, size_t length)
{
    for (ssize_t sent = 0; length; bytes += sent, length -= (size_t)sent)
        if ((sent = write(file, bytes, length)) < 0)
            return false;
    return true;
}

/* Sets *more if the stream may have more. */
static bool copy_batch(struct pages *self, size_t index, uint64_t room, bool *more,
                       struct sd_error *err)
{
    const struct stream *stream = &self->streams[index];
    size_t length = 0, most = (size_t)SD_MIN(room, BATCH_BYTES);
    while (stream->pipe >= 0 && length < most) {
        ssize_t got = read(stream->pipe, self->batch + length, self->page_bytes);
        if (got < 0 && errno != EAGAIN && errno != EINTR && errno != ENODEV)
            return sd_ftrace_refused("to be read", err);
        if (got <= 0)
            break;
        length += (size_t)got;
        /* The header's second word says how full a page is. Reading on after a part of one would
         * chase the writer, with a page for every few events. */
        uint32_t used;
        memcpy(&used, self->batch + length - (size_t)got + sizeof(uint64_t), sizeof used);
        if ((used & 0xfffff) < self->page_bytes / 2 && !self->stopped)
            break;
    }
    *more |= length >= most;
    if (!length)
        return true;
    SD_CLOSING int out = open(stream->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    bool done = (out >= 0 && write_all(out, self->batch, length)) || cannot_write(err);
    self->sizes[index] += done ? length : 0;
    self->output.written += length;
    return done;
}

static bool drain(struct sd_ftrace_output *output, uint64_t limit, int64_t deadline_ns,
                  bool *behind, struct sd_error *err)
{
    struct pages *self = (struct pages *)output;
    self->stopped = deadline_ns == INT64_MAX;
    for (bool more = true; more && output->written < limit;) {
        more = false;
        for (size_t i = 0; i < self->instances * self->cpus && output->written < limit; i++)
            if (!copy_batch(self, i, limit - output->written, &more, err))
                return false;
        if (more && sd_monotonic_ns() > deadline_ns) {
            *behind = true;
            break;
        }
    }
    return true;
}

/* Each part is let go once it is copied, so that the trace is never on the disk twice. */
static bool move_stream(int out, const char *path, uint64_t size)
{
    SD_CLOSING int in = size ? open(path, O_RDWR | O_CLOEXEC) : -1;
    off_t at = 0;
    while (in >= 0 && (uint64_t)at < size &&
           sendfile(out, in, &at, (size_t)SD_MIN(size - (uint64_t)at, BATCH_BYTES)) > 0)
        fallocate(in, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, at);
    int cause = errno;
    unlink(path);
    errno = cause;
    return (uint64_t)at == size;
}

static bool finish(struct sd_ftrace_output *output, struct sd_error *err)
{
    struct pages *self = (struct pages *)output;
    SD_SCOPED sd_buffer header = {0};
    sd_append_dat_header(&header, self->instance, self->sizes, self->instances, self->cpus);
    SD_CLOSING int out = open(self->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool done = (out >= 0 && write_all(out, header.at, header.count)) || cannot_write(err);
    for (size_t i = 0; i < self->instances * self->cpus; i++) {
        bool moved = move_stream(out, self->streams[i].path, done ? self->sizes[i] : 0);
        done = done && (moved || cannot_write(err));
    }
    return done;
}

static void close_pages(struct sd_ftrace_output *output)
{
    struct pages *self = (struct pages *)output;
    for (size_t i = 0; i < self->instances * self->cpus; i++) {
        if (self->streams[i].pipe >= 0)
            close(self->streams[i].pipe);
        free(self->streams[i].path);
    }
    free(self->streams);
    free(self->sizes);
    free(self->path);
    free(self->batch);
    free(self);
}

struct sd_ftrace_output *sd_ftrace_pages(const struct sd_capture *capture,
                                         const struct sd_ftrace_instance *instances, size_t count,
                                         struct sd_error *err)
{
    size_t cpus = 0, page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    while (has_cpu(instances, cpus))
        cpus++;
    struct pages *self = SD_NEW(struct pages, 1);
    *self = (struct pages){.output = {.drain = drain, .finish = finish, .close = close_pages},
                           .instance = instances,
                           .instances = count,
                           .cpus = cpus,
                           .page_bytes = page_bytes,
                           .streams = SD_NEW(struct stream, count * cpus),
                           .sizes = SD_NEW(uint64_t, count * cpus),
                           .path = sd_format("%s/trace.dat", capture->folder),
                           .batch = SD_NEW(char, BATCH_BYTES + page_bytes)};
    bool done = true;
    for (size_t i = 0; i < count * cpus; i++) {
        SD_SCOPED char *pipe =
            sd_format("%s/per_cpu/cpu%zu/trace_pipe_raw", instances[i / cpus].path, i % cpus);
        self->streams[i].path = sd_format("%s.%zu", self->path, i);
        self->streams[i].pipe = open(pipe, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (self->streams[i].pipe < 0 && errno != ENODEV)
            done = sd_ftrace_refused("to be read", err);
    }
    if (done)
        return &self->output;
    close_pages(&self->output);
    return NULL;
}
