/* The functions of libarchive, which are called through `lib` once it is loaded. */
#pragma once
#include "io/system/library.h"
#include <archive.h>
#include <archive_entry.h>

#define SD_LIBARCHIVE_FUNCTIONS(X)       \
    X(archive_entry_filetype)            \
    X(archive_entry_hardlink)            \
    X(archive_entry_pathname)            \
    X(archive_entry_pathname_utf8)       \
    X(archive_entry_size)                \
    X(archive_errno)                     \
    X(archive_error_string)              \
    X(archive_file_count)                \
    X(archive_filter_bytes)              \
    X(archive_read_data)                 \
    X(archive_read_free)                 \
    X(archive_read_new)                  \
    X(archive_read_next_header)          \
    X(archive_read_open)                 \
    X(archive_read_open_filename)        \
    X(archive_read_open_memory)          \
    X(archive_read_set_options)          \
    X(archive_read_support_filter_bzip2) \
    X(archive_read_support_filter_lz4)   \
    X(archive_read_support_filter_xz)    \
    X(archive_read_support_filter_zstd)  \
    X(archive_read_support_format_7zip)  \
    X(archive_read_support_format_empty) \
    X(archive_read_support_format_raw)   \
    X(archive_read_support_format_tar)   \
    X(archive_read_support_format_zip)
SD_LIBRARY(SD_LIBARCHIVE_FILE, SD_LIBARCHIVE_FUNCTIONS);
