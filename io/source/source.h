/* A stream of bytes from a file, a pipe or memory. Compression is undone, a byte order mark is
 * dropped and UTF-16 becomes UTF-8, so a reader sees clean input. */
#pragma once
#include "core/base/buffer.h"
#include "core/base/error.h"

#define SD_HEAD_BYTES ((size_t)64 << 10)
#define SD_MAX_LINE_BYTES ((size_t)256 << 20)
#define SD_MAX_UNPACKED_BYTES ((uint64_t)256 << 30)

/* In place of `err`, where nobody is told why a call failed. */
#define SD_UNREPORTED (&(struct sd_error){0})

struct sd_source;

/* `path` is "-" for standard input; `name` is what messages call it. */
struct sd_source *sd_source_open(const char *path, const char *name, struct sd_error *err);
/* The bytes must outlive the source. */
struct sd_source *sd_source_memory(const void *bytes, size_t length, const char *name,
                                   struct sd_error *err);
/* The same from its start, to be closed first. Of a pipe or memory it gives only the head. */
struct sd_source *sd_source_again(const struct sd_source *source, struct sd_error *err);
void sd_source_close(struct sd_source *source);
SD_RELEASED_BY(sd_source, sd_source_close);

const char *sd_source_name(const struct sd_source *source);
/* Where it lies, to find files beside it; NULL for a pipe or memory. */
const char *sd_source_path(const struct sd_source *source);
/* The first SD_HEAD_BYTES, or all of a shorter input, with a NUL after them. Consumes nothing.
 * `length` may be NULL. */
const char *sd_source_head(const struct sd_source *source, size_t *length);

/* Before reading: takes the source as text in this encoding, unless it is binary or has a byte
 * order mark. NULL changes nothing. */
bool sd_source_decode(struct sd_source *source, const char *encoding, struct sd_error *err);
/* The encoding of a text, if some of what was read is not valid in it; else NULL. */
const char *sd_source_not_valid_in(const struct sd_source *source);
/* For JSON, before reading: if a logger put words before each of its lines, they are left out. */
bool sd_source_strip_prefix(struct sd_source *source, struct sd_error *err);
/* Whether each line is wrapped in a record of Docker's, which that takes away too. */
bool sd_is_docker_log(const char *head);

/* Sets *got, which is 0 only at the end. Compressed data that is cut short ends there: see
 * sd_source_cut, of which the loader warns. */
bool sd_source_read(struct sd_source *source, void *bytes, size_t size, size_t *got,
                    struct sd_error *err);
const char *sd_source_cut(const struct sd_source *source);
/* Appends until `out` holds `goal` bytes, with room for a NUL after them, or else sets *ended. */
bool sd_source_fill(struct sd_source *source, sd_buffer *out, size_t goal, bool *ended,
                    struct sd_error *err);
/* Appends the rest, with a NUL after it, failing beyond `limit` bytes. */
bool sd_source_read_all(struct sd_source *source, size_t limit, sd_buffer *out,
                        struct sd_error *err);
/* True if the file at sd_source_path holds exactly these bytes, so that it can be read in parts. */
bool sd_source_is_plain(const struct sd_source *source, uint64_t *size);
/* For such a source only: going on at another byte, and a second source that starts there. That
 * one has no head, may be read on another thread, and must be closed first. */
void sd_source_seek(struct sd_source *source, uint64_t offset);
struct sd_source *sd_source_from(const struct sd_source *source, uint64_t offset);
/* A file with these bytes that lasts until the program ends: the input if it is plain, else a
 * temporary copy. Call before reading. Free the path. */
char *sd_source_file(struct sd_source *source, struct sd_error *err);

/* Lines ending in LF or CRLF. Start from {.source = source}. */
struct sd_lines {
    struct sd_source *source;
    char *text; /* the line, without its end, with a NUL after it; the caller may change it */
    size_t length;
    uint64_t number, offset; /* from 1; of its first byte */
    bool unterminated;       /* the input ended within it */
    bool failed;
    sd_buffer buffer;
    size_t next;
    uint64_t consumed;
    bool ended;
    char line_end;
};
/* False at the end and on an error, which sets `failed`. */
bool sd_lines_next(struct sd_lines *lines, struct sd_error *err);
void sd_lines_free(struct sd_lines *lines);
