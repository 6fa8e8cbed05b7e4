#include "formats/symbols/listing.h"
#include "io/source/source.h"
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define LARGEST_LISTING ((size_t)1 << 30)

static void read_file(const char *path, sd_buffer *text)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    SD_OWNED(sd_source) *source = sd_source_open(path, path, SD_UNREPORTED);
    if (source && !sd_source_read_all(source, LARGEST_LISTING, text, SD_UNREPORTED))
        text->count = 0;
}

static void add_kernel_symbol(struct sd_symbol_listing *listing, uint64_t address, char *rest)
{
    if (rest[0] != ' ' || !rest[1] || !strchr("tTwW", rest[1]) || rest[2] != ' ')
        return;
    char *name = rest + 3;
    name[strcspn(name, "\t ")] = '\0';
    struct sd_symbol_entry entry = {.start = address,
                                    .limit = UINT64_MAX,
                                    .raw = name,
                                    .rank = rest[1] == 'T' ? 2 : rest[1] == 't'};
    SD_PUSH(listing->table, entry);
    if (strcmp(name, "_text") == 0 || strcmp(name, "_stext") == 0)
        SD_PUSH(listing->anchors, entry);
}

static void add_jit_symbol(struct sd_symbol_listing *listing, uint64_t address, char *rest)
{
    uint64_t size = strtoull(rest, &rest, 16);
    if (size && rest[0] == ' ' && rest[1])
        SD_PUSH(listing->table,
                (struct sd_symbol_entry){.start = address, .size = size, .raw = rest + 1});
}

void sd_symbol_listing_read(struct sd_symbol_listing *listing, const char *path,
                            enum sd_listing_form form)
{
    sd_symbol_listing_free(listing);
    read_file(path, &listing->text);
    for (char *next = sd_buffer_text(&listing->text), *line; (line = strsep(&next, "\r\n"));) {
        uint64_t address = strtoull(line, &line, 16);
        if (address)
            (form == SD_KALLSYMS ? add_kernel_symbol : add_jit_symbol)(listing, address, line);
    }
    sd_symbol_table_finish(&listing->table);
}

uint64_t sd_symbol_listing_value(const struct sd_symbol_listing *listing, const char *name)
{
    SD_EACH (anchor, listing->anchors)
        if (strcmp(anchor->raw, name) == 0)
            return anchor->start;
    return 0;
}

void sd_symbol_listing_free(struct sd_symbol_listing *listing)
{
    SD_FREE(listing->text);
    SD_FREE(listing->table);
    SD_FREE(listing->anchors);
}

bool sd_is_running_kernel(const struct sd_build_id *id, const char *release)
{
    struct utsname running;
    SD_SCOPED sd_buffer notes = {0};
    read_file("/sys/kernel/notes", &notes);
    return id->length && notes.count
               ? memmem(notes.at, notes.count, id->bytes, id->length) != NULL
               : uname(&running) == 0 && strcmp(running.release, release) == 0;
}
