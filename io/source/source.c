#include "io/source/source.h"
#include "core/base/text.h"
#include "io/source/layer.h"
#include "io/system/progress.h"
#include "io/system/scratch.h"
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LAYERS = 8, MAGIC_BYTES = 32, CHUNK_BYTES = 256 << 10 };

struct bottom {
    struct sd_layer layer;
    int fd; /* -1 for memory */
    const char *bytes;
    uint64_t length; /* left in memory, or the size of a regular file */
    uint64_t offset;
    bool borrowed; /* the file is another source's, which also reports the progress */
};

struct sd_source {
    char *name, *path;
    struct bottom *bottom;
    struct sd_layer *top;
    struct sd_source *text; /* for text that is taken as UTF-8: itself, or the whole of a part */
    atomic_bool not_utf8;
    bool decoded;
};

static bool from_memory(struct sd_layer *self, char *bytes, size_t size, size_t *got,
                        struct sd_error *err)
{
    struct bottom *bottom = (struct bottom *)self;
    (void)err;
    *got = (size_t)SD_MIN(size, bottom->length);
    if (*got) {
        memcpy(bytes, bottom->bytes, *got);
        bottom->bytes += *got;
        bottom->length -= *got;
    }
    return true;
}

static bool from_file(struct sd_layer *self, char *bytes, size_t size, size_t *got,
                      struct sd_error *err)
{
    struct bottom *bottom = (struct bottom *)self;
    ssize_t count =
        TEMP_FAILURE_RETRY(bottom->borrowed ? pread(bottom->fd, bytes, size, (off_t)bottom->offset)
                                            : read(bottom->fd, bytes, size));
    *got = count < 0 ? 0 : (size_t)count;
    bottom->offset += *got;
    if (!bottom->borrowed)
        sd_progress_add(*got);
    return count >= 0 || sd_fail(err, "cannot read: %s", strerror(errno));
}

static bool decode(struct sd_source *source, const char *encoding, struct sd_error *err)
{
    struct sd_layer *decoded = sd_layer_decode(source->top, encoding, err);
    if (!decoded)
        return false;
    source->top = decoded;
    source->text = NULL;
    source->decoded = true;
    return sd_layer_peek(decoded, SD_HEAD_BYTES, err);
}

/* Binary formats soon have a control character that text has no use for. */
static bool starts_as_text(const sd_buffer *head)
{
    for (size_t i = 0; i < SD_MIN(head->count, (size_t)256); i++) {
        unsigned char byte = (unsigned char)head->at[i];
        if (byte < '\a' || (byte > '\r' && byte < '\033'))
            return false;
    }
    return true;
}

static bool stack_layers(struct sd_source *source, struct sd_error *err)
{
    for (int depth = 0;; depth++) {
        struct sd_layer *below = source->top;
        if (depth == MOST_LAYERS)
            return sd_fail(err, "is compressed more than %d times over", MOST_LAYERS - 1);
        if (!sd_layer_peek(below, depth ? MAGIC_BYTES : SD_HEAD_BYTES, err))
            return false;
        if ((source->top = sd_layer_decompress(below)) == below)
            break;
    }
    /* A thread that waits on a pipe could not be stopped. */
    if (source->path && source->top->below)
        source->top = sd_layer_read_ahead(source->top);
    if (!sd_layer_peek(source->top, MAGIC_BYTES, err))
        return false;
    const char *encoding = sd_layer_take_mark(source->top);
    if (encoding)
        return decode(source, encoding, err);
    if (!sd_layer_peek(source->top, SD_HEAD_BYTES, err))
        return false;
    source->text = starts_as_text(&source->top->peeked) ? source : NULL;
    return true;
}

static struct sd_source *new_source(struct bottom bottom, const char *path, const char *name)
{
    struct sd_source *source = SD_NEW(struct sd_source, 1);
    source->name = sd_strdup(name);
    source->path = path ? sd_strdup(path) : NULL;
    source->bottom = SD_NEW(struct bottom, 1);
    *source->bottom = bottom;
    source->top = &source->bottom->layer;
    return source;
}

static struct sd_source *open_on(struct bottom bottom, const char *path, const char *name,
                                 struct sd_error *err)
{
    struct sd_source *source = new_source(bottom, path, name);
    if (stack_layers(source, err))
        return source;
    sd_fail_in(err, name);
    sd_source_close(source);
    return NULL;
}

struct sd_source *sd_source_open(const char *path, const char *name, struct sd_error *err)
{
    bool standard = !strcmp(path, "-");
    int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status)) {
        sd_fail(err, "cannot open: %s", strerror(errno));
        sd_fail_in(err, name);
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    struct bottom bottom = {
        .layer.produce = from_file, .fd = fd, .length = (uint64_t)status.st_size};
    return open_on(bottom, !standard && S_ISREG(status.st_mode) ? path : NULL, name, err);
}

struct sd_source *sd_source_memory(const void *bytes, size_t length, const char *name,
                                   struct sd_error *err)
{
    struct bottom bottom = {
        .layer.produce = from_memory, .fd = -1, .bytes = bytes, .length = length};
    return open_on(bottom, NULL, name, err);
}

struct sd_source *sd_source_again(const struct sd_source *source, struct sd_error *err)
{
    const sd_buffer *head = &source->top->peeked;
    return source->path ? sd_source_open(source->path, source->name, err)
                        : sd_source_memory(head->at, head->count, source->name, err);
}

void sd_source_close(struct sd_source *source)
{
    if (!source)
        return;
    int fd = source->bottom->borrowed ? -1 : source->bottom->fd;
    for (struct sd_layer *layer = source->top, *below; layer; layer = below) {
        below = layer->below;
        if (layer->release)
            layer->release(layer);
        SD_FREE(layer->peeked);
        free(layer->cut);
        free(layer);
    }
    if (fd >= 0)
        close(fd);
    free(source->name);
    free(source->path);
    free(source);
}

const char *sd_source_name(const struct sd_source *source)
{
    return source->name;
}

const char *sd_source_path(const struct sd_source *source)
{
    return source->path;
}

const char *sd_source_head(const struct sd_source *source, size_t *length)
{
    if (length)
        *length = source->top->peeked.count;
    return source->top->peeked.at;
}

bool sd_source_strip_prefix(struct sd_source *source, struct sd_error *err)
{
    struct sd_layer *below = source->top;
    source->top = sd_layer_unwrap_docker(below);
    if (source->top == below)
        source->top = sd_layer_strip_prefix(below);
    return source->top == below || sd_layer_peek(source->top, SD_HEAD_BYTES, err);
}

static bool is_ascii(const char *bytes, size_t words)
{
    uint64_t all = 0, word;
    for (size_t i = 0; i < words; i++) {
        memcpy(&word, bytes + i * sizeof word, sizeof word);
        all |= word;
    }
    return !(all & 0x8080808080808080U);
}

/* The bytes may begin and end within a character. */
static bool is_part_of_utf8(const char *bytes, size_t length)
{
    enum { WORDS = 16, BLOCK = WORDS * sizeof(uint64_t), LONGEST = 4 };
    size_t at = 0;
    uint32_t code;
    while (at < SD_MIN(length, LONGEST - 1U) && (bytes[at] & 0xc0) == 0x80)
        at++;
    while (at < length) {
        size_t end = SD_MIN(at + BLOCK, length);
        if (end == at + BLOCK && is_ascii(bytes + at, WORDS))
            at = end;
        for (size_t used; at < end; at += used)
            if (!(used = sd_utf8_decode(bytes + at, length - at, &code)))
                return length - at < LONGEST && (at + 1 == length || bytes[at + 1] & 0x80);
    }
    return true;
}

bool sd_source_read(struct sd_source *source, void *bytes, size_t size, size_t *got,
                    struct sd_error *err)
{
    if (!sd_layer_read(source->top, bytes, size, got, err))
        return false;
    if (source->text && !source->text->not_utf8 && !is_part_of_utf8(bytes, *got))
        source->text->not_utf8 = true;
    return true;
}

bool sd_source_decode(struct sd_source *source, const char *encoding, struct sd_error *err)
{
    return !encoding || !source->text || decode(source, encoding, err);
}

const char *sd_source_not_valid_in(const struct sd_source *source)
{
    for (const struct sd_layer *layer = source->top; layer && !layer->busy; layer = layer->below)
        if (layer->not_valid_in)
            return layer->not_valid_in;
    return source->not_utf8 ? "UTF-8" : NULL;
}

const char *sd_source_cut(const struct sd_source *source)
{
    const char *cut = NULL;
    for (const struct sd_layer *layer = source->top; layer && !layer->busy; layer = layer->below)
        cut = layer->cut ? layer->cut : cut;
    return cut;
}

bool sd_source_fill(struct sd_source *source, sd_buffer *out, size_t goal, bool *ended,
                    struct sd_error *err)
{
    SD_RESERVE(*out, goal - out->count + 1);
    for (size_t got; out->count < goal && !*ended; out->count += got) {
        if (!sd_source_read(source, out->at + out->count, goal - out->count, &got, err))
            return false;
        *ended = !got;
    }
    return true;
}

bool sd_source_read_all(struct sd_source *source, size_t limit, sd_buffer *out,
                        struct sd_error *err)
{
    size_t start = out->count;
    for (bool ended = false; !ended;) {
        if (!sd_source_fill(source, out, out->count + CHUNK_BYTES, &ended, err))
            return false;
        if (out->count - start > limit)
            return sd_fail(err, "is larger than the limit of %zu bytes", limit);
    }
    sd_buffer_text(out);
    return true;
}

bool sd_source_is_plain(const struct sd_source *source, uint64_t *size)
{
    if (size)
        *size = source->bottom->length;
    return source->path && source->top == &source->bottom->layer;
}

void sd_source_seek(struct sd_source *source, uint64_t offset)
{
    struct bottom *bottom = source->bottom;
    sd_progress_add(offset - SD_MIN(offset, bottom->offset));
    bottom->layer.peeked_used = bottom->layer.peeked.count;
    bottom->layer.ended = false;
    bottom->offset = offset;
    lseek(bottom->fd, (off_t)offset, SEEK_SET);
}

struct sd_source *sd_source_from(const struct sd_source *source, uint64_t offset)
{
    struct bottom bottom = {
        .layer.produce = from_file, .fd = source->bottom->fd, .offset = offset, .borrowed = true};
    struct sd_source *part = new_source(bottom, NULL, source->name);
    part->text = source->text;
    return part;
}

char *sd_source_file(struct sd_source *source, struct sd_error *err)
{
    if (sd_source_is_plain(source, NULL))
        return sd_strdup(source->path);
    char *path = sd_scratch_path(err);
    int fd = path ? sd_scratch_create(path, err) : -1;
    SD_SCOPED char *chunk = sd_resize(NULL, CHUNK_BYTES, 1);
    /* The mark keeps the copy from being decoded again. */
    bool ok = fd >= 0 && (!source->decoded || sd_scratch_write(fd, "\ufeff", 3, err));
    for (size_t got = 1; ok && got;)
        ok = sd_source_read(source, chunk, CHUNK_BYTES, &got, err) &&
             sd_scratch_has_room(got, err) && sd_scratch_write(fd, chunk, got, err);
    if (fd >= 0)
        close(fd);
    if (ok)
        return path;
    free(path);
    return NULL;
}
