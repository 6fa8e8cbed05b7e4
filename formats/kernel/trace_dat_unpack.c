#include "formats/kernel/trace_dat.h"

#ifdef HAVE_LIBARCHIVE
#include "io/source/libarchive.h"
#include <zlib.h>

static bool unpack_zstd(struct sd_bytes_in packed, char *out, size_t size)
{
    if (!sd_library_load(&lib.library, "unpacking", SD_UNREPORTED))
        return false;
    struct archive *archive = lib.archive_read_new();
    struct archive_entry *entry;
    if (!archive)
        sd_out_of_memory();
    lib.archive_read_support_filter_zstd(archive);
    lib.archive_read_support_format_raw(archive);
    bool done = lib.archive_read_open_memory(archive, packed.at, packed.left) == ARCHIVE_OK &&
                lib.archive_read_next_header(archive, &entry) == ARCHIVE_OK &&
                lib.archive_read_data(archive, out, size) == (la_ssize_t)size;
    lib.archive_read_free(archive);
    return done;
}

bool sd_dat_unpack(enum sd_dat_compression compression, struct sd_bytes_in packed, uint32_t size,
                   sd_buffer *out)
{
    enum { LARGEST = 64 << 20, BEST_RATIO = 4096 };
    if (!packed.left || size > LARGEST || size / BEST_RATIO > packed.left)
        return false;
    out->count = 0;
    SD_RESERVE(*out, size);
    out->count = size;
    uLongf made = size;
    if (compression == SD_DAT_ZLIB)
        return uncompress((Bytef *)out->at, &made, packed.at, packed.left) == Z_OK && made == size;
    return compression == SD_DAT_ZSTD && unpack_zstd(packed, out->at, size);
}
#else
bool sd_dat_unpack(enum sd_dat_compression compression, struct sd_bytes_in packed, uint32_t size,
                   sd_buffer *out)
{
    (void)compression;
    (void)packed;
    (void)size;
    (void)out;
    return false;
}
#endif
