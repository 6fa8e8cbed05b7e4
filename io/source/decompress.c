/* gzip goes through zlib, which unlike libarchive checks the CRC and hands over all that precedes
 * a cut. The other compressions go through libarchive. */
#include "io/source/layer.h"
#include "io/source/source.h"
#include "io/system/scratch.h"
#include <string.h>

static const char *compression_of(const sd_buffer *head)
{
    static const struct {
        const char *name, *magic;
        size_t length;
    } kinds[] = {
        {"gzip", "\x1f\x8b\x08", 3},     {"zstd", "\x28\xb5\x2f\xfd", 4},
        {"zstd", "\x50\x2a\x4d\x18", 4}, /* a skippable frame, as pzstd begins */
        {"xz", "\xfd\x37zXZ", 6},        {"lz4", "\x04\x22\x4d\x18", 4},
    };
    for (size_t i = 0; i < SD_LENGTH(kinds); i++)
        if (head->count >= kinds[i].length && !memcmp(head->at, kinds[i].magic, kinds[i].length))
            return kinds[i].name;
    bool bzip2 = head->count >= 10 && !memcmp(head->at, "BZh", 3) &&
                 (!memcmp(head->at + 4, "1AY&SY", 6) || !memcmp(head->at + 4, "\x17rE8P\x90", 6));
    return bzip2 ? "bzip2" : NULL;
}

#ifdef HAVE_LIBARCHIVE
#include "io/source/libarchive.h"
#include <errno.h>
#include <zlib.h>

struct unpacker {
    struct sd_layer layer;
    const char *kind;
    uint64_t packed, unpacked;
    bool started, input_ended, input_failed, between_members;
    struct sd_error *err;
    z_stream gzip;
    struct archive *archive;
    char input[128 << 10];
};

static bool refill(struct unpacker *u, size_t *got, struct sd_error *err)
{
    u->input_failed = !sd_layer_read(u->layer.below, u->input, sizeof u->input, got, err);
    u->input_ended = !*got;
    u->packed += *got;
    return !u->input_failed;
}

static bool account(struct unpacker *u, size_t got, struct sd_error *err)
{
    u->unpacked += got;
    return sd_check_unpacked(u->packed, u->unpacked, err);
}

static bool end_at_cut(struct unpacker *u)
{
    u->layer.cut = sd_format("the %s data is cut short after %llu bytes", u->kind,
                             (unsigned long long)u->packed);
    return true;
}

static bool inflate_gzip(struct sd_layer *self, char *bytes, size_t size, size_t *got,
                         struct sd_error *err)
{
    struct unpacker *u = (struct unpacker *)self;
    if (!u->started && inflateInit2(&u->gzip, 16 + MAX_WBITS) != Z_OK)
        sd_out_of_memory();
    u->started = true;
    size = SD_MIN(size, (size_t)1 << 30);
    u->gzip.next_out = (Bytef *)bytes;
    u->gzip.avail_out = (uInt)size;
    for (*got = 0; !*got;) {
        if (!u->gzip.avail_in) {
            size_t read;
            if (!refill(u, &read, err))
                return false;
            u->gzip.next_in = (Bytef *)u->input;
            u->gzip.avail_in = (uInt)read;
        }
        if (u->between_members) { /* tapes and some writers pad with zeros */
            for (; u->gzip.avail_in && !*u->gzip.next_in; u->gzip.next_in++)
                u->gzip.avail_in--;
            if (u->input_ended)
                return true;
            if (!u->gzip.avail_in)
                continue;
            if (*u->gzip.next_in != 0x1f) {
                self->cut = sd_format("the gzip data is cut off by other data at byte %llu",
                                      (unsigned long long)(u->packed - u->gzip.avail_in));
                return true;
            }
            inflateReset(&u->gzip);
        }
        int status = inflate(&u->gzip, Z_NO_FLUSH);
        *got = size - u->gzip.avail_out;
        u->between_members = status == Z_STREAM_END;
        if (status == Z_MEM_ERROR)
            sd_out_of_memory();
        if (status == Z_BUF_ERROR && u->input_ended)
            return end_at_cut(u);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
            return sd_fail_byte(err, u->packed - u->gzip.avail_in, "the gzip data is damaged (%s)",
                                u->gzip.msg ? u->gzip.msg : "unknown cause");
    }
    return account(u, *got, err);
}

static la_ssize_t feed_archive(struct archive *archive, void *context, const void **bytes)
{
    struct unpacker *u = context;
    size_t got;
    (void)archive;
    *bytes = u->input;
    return refill(u, &got, u->err) ? (la_ssize_t)got : -1;
}

static bool start_archive(struct unpacker *u)
{
    struct archive_entry *entry;
    u->started = true;
    if (!(u->archive = lib.archive_read_new()))
        sd_out_of_memory();
    lib.archive_read_support_filter_zstd(u->archive);
    lib.archive_read_support_filter_xz(u->archive);
    lib.archive_read_support_filter_bzip2(u->archive);
    lib.archive_read_support_filter_lz4(u->archive);
    lib.archive_read_support_format_raw(u->archive);
    lib.archive_read_support_format_empty(u->archive);
    if (lib.archive_read_open(u->archive, u, NULL, feed_archive, NULL) != ARCHIVE_OK)
        return false;
    int status = lib.archive_read_next_header(u->archive, &entry);
    u->between_members = status == ARCHIVE_EOF; /* nothing was compressed */
    return status >= ARCHIVE_OK;
}

static bool unpack_other(struct sd_layer *self, char *bytes, size_t size, size_t *got,
                         struct sd_error *err)
{
    struct unpacker *u = (struct unpacker *)self;
    u->err = err;
    la_ssize_t read = -1;
    if (!u->started && !sd_library_load(&lib.library, "unpacking", err))
        return false;
    sd_guard_library(true);
    if (u->started || start_archive(u))
        read = u->between_members ? 0 : lib.archive_read_data(u->archive, bytes, size);
    sd_guard_library(false);
    *got = read > 0 ? (size_t)read : 0;
    if (read >= 0)
        return account(u, *got, err);
    if (u->input_failed)
        return false;
    if (lib.archive_errno(u->archive) == ENOMEM || errno == ENOMEM)
        sd_out_of_memory();
    if (u->input_ended)
        return end_at_cut(u);
    const char *why = lib.archive_error_string(u->archive);
    return sd_fail_byte(err, (uint64_t)lib.archive_filter_bytes(u->archive, -1),
                        "the %s data is damaged (%s)", u->kind, why ? why : "unknown cause");
}

static void release_unpacker(struct sd_layer *self)
{
    struct unpacker *u = (struct unpacker *)self;
    if (u->archive)
        lib.archive_read_free(u->archive);
    else if (u->started)
        inflateEnd(&u->gzip);
}

static struct sd_layer *new_unpacker(const char *kind)
{
    struct unpacker *u = SD_NEW(struct unpacker, 1);
    u->kind = kind;
    u->layer.produce = strcmp(kind, "gzip") ? unpack_other : inflate_gzip;
    u->layer.release = release_unpacker;
    return &u->layer;
}
#else
static bool refuse(struct sd_layer *self, char *bytes, size_t size, size_t *got,
                   struct sd_error *err)
{
    (void)bytes, (void)size, (void)got;
    return sd_fail(err, "reading %s needs libarchive, which this build lacks: unpack it first",
                   compression_of(&self->below->peeked));
}

static struct sd_layer *new_unpacker(const char *kind)
{
    struct sd_layer *layer = SD_NEW(struct sd_layer, 1);
    (void)kind;
    layer->produce = refuse;
    return layer;
}
#endif

struct sd_layer *sd_layer_decompress(struct sd_layer *below)
{
    const char *kind = compression_of(&below->peeked);
    if (!kind)
        return below;
    struct sd_layer *layer = new_unpacker(kind);
    layer->below = below;
    return layer;
}
