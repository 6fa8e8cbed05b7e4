#include "io/source/source.h"
#include <string.h>

enum { CHUNK_BYTES = 256 << 10 };

static bool read_more(struct sd_lines *lines, struct sd_error *err)
{
    sd_buffer *buffer = &lines->buffer;
    buffer->count -= lines->next;
    if (lines->next)
        memmove(buffer->at, buffer->at + lines->next, buffer->count);
    lines->next = 0;
    if (buffer->count > SD_MAX_LINE_BYTES)
        return sd_fail_line(err, lines->number + 1, "the line is longer than the limit of %zu MiB",
                            SD_MAX_LINE_BYTES >> 20);
    SD_RESERVE(*buffer, CHUNK_BYTES + 1);
    size_t got;
    if (!sd_source_read(lines->source, buffer->at + buffer->count, CHUNK_BYTES, &got, err))
        return false;
    buffer->count += got;
    lines->ended = !got;
    return true;
}

/* Classic Mac OS, and spreadsheets that still offer its CSV, end lines in CR alone. */
static char line_end_of(const struct sd_source *source)
{
    size_t length;
    const char *head = sd_source_head(source, &length);
    const char *first = memchr(head, '\n', length) ? NULL : memchr(head, '\r', length);
    return first && first + 1 < head + length ? '\r' : '\n';
}

bool sd_lines_next(struct sd_lines *lines, struct sd_error *err)
{
    sd_buffer *buffer = &lines->buffer;
    const char *end = NULL;
    if (!lines->line_end)
        lines->line_end = line_end_of(lines->source);
    for (size_t searched = 0;;) {
        size_t waiting = buffer->count - lines->next;
        if (waiting > searched)
            end = memchr(buffer->at + lines->next + searched, lines->line_end, waiting - searched);
        if (end || lines->ended)
            break;
        searched = waiting;
        lines->failed = !read_more(lines, err);
        if (lines->failed)
            return false;
    }
    if (lines->next == buffer->count)
        return false;
    lines->text = buffer->at + lines->next;
    lines->length = end ? (size_t)(end - lines->text) : buffer->count - lines->next;
    lines->unterminated = !end;
    lines->number++;
    lines->offset = lines->consumed;
    lines->next += lines->length + (end != NULL);
    lines->consumed += lines->length + (end != NULL);
    while (lines->length && lines->text[lines->length - 1] == '\r')
        lines->length--;
    lines->text[lines->length] = 0;
    return true;
}

void sd_lines_free(struct sd_lines *lines)
{
    SD_FREE(lines->buffer);
}
