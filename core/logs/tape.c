#include "core/logs/tape.h"
#include <string.h>

#define PAGE_BYTES ((size_t)256 << 10)
#define RESIDENT_PAGES 32
#define READ_AHEAD ((size_t)8 << 10)

static void add_page(struct sd_tape *tape)
{
    char *bytes = NULL;
    if (tape->spill && tape->pages.count > RESIDENT_PAGES) {
        struct sd_tape_page *full = &SD_LAST(tape->pages);
        if (tape->spill->write(tape->spill, full->bytes, PAGE_BYTES, &full->place)) {
            bytes = full->bytes;
            full->bytes = NULL;
        }
    }
    SD_PUSH(tape->pages, (struct sd_tape_page){bytes ? bytes : sd_resize(NULL, PAGE_BYTES, 1), 0});
}

void sd_tape_append(struct sd_tape *tape, const void *bytes, size_t length)
{
    for (const char *from = bytes; length > 0;) {
        size_t used = tape->length % PAGE_BYTES, part = SD_MIN(length, PAGE_BYTES - used);
        if (used == 0)
            add_page(tape);
        memcpy(SD_LAST(tape->pages).bytes + used, from, part);
        tape->length += part;
        from += part;
        length -= part;
    }
}

void sd_tape_free(struct sd_tape *tape)
{
    SD_EACH (page, tape->pages)
        free(page->bytes);
    SD_FREE(tape->pages);
    tape->length = 0;
}

static void copy_out(const struct sd_tape *tape, uint64_t offset, char *to, size_t length)
{
    while (length > 0) {
        const struct sd_tape_page *page = &tape->pages.at[offset / PAGE_BYTES];
        size_t within = offset % PAGE_BYTES, part = SD_MIN(length, PAGE_BYTES - within);
        if (page->bytes)
            memcpy(to, page->bytes + within, part);
        else
            tape->spill->read(tape->spill, page->place + within, to, part);
        offset += part;
        to += part;
        length -= part;
    }
}

const char *sd_tape_view(const struct sd_tape *tape, struct sd_tape_window *window, uint64_t offset,
                         size_t length)
{
    if (length == 0)
        return "";
    const char *resident = tape->pages.at[offset / PAGE_BYTES].bytes;
    if (resident && offset % PAGE_BYTES + length <= PAGE_BYTES)
        return resident + offset % PAGE_BYTES;
    if (offset < window->start || offset + length > window->start + window->bytes.count) {
        size_t size = (size_t)SD_MIN(SD_MAX(length, READ_AHEAD), tape->length - offset);
        window->bytes.count = 0;
        SD_RESERVE(window->bytes, size);
        copy_out(tape, offset, window->bytes.at, size);
        window->bytes.count = size;
        window->start = offset;
    }
    return window->bytes.at + (offset - window->start);
}
