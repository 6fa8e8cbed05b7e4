#include "formats/symbols/locate.h"
#include "core/base/chars.h"
#include "formats/symbols/names.h"
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const struct sd_flag sd_symbol_options[] = {
    {"symbols", "PATH", "a recorded program, or a folder of programs and libraries (repeats)", 0},
    {0},
};

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

void sd_symbol_places(const struct sd_load *load, const char *beside, const char *name,
                      sd_notes *paths)
{
    const char *base = sd_base_name(name), *given;
    for (size_t cursor = 0; (given = sd_setting_next(load->settings, "symbols", &cursor));) {
        if (is_folder(given)) {
            sd_note(paths, "%s/%s", given, name);
            sd_note(paths, "%s/%s", given, base);
        } else if (strcmp(sd_base_name(given), base) == 0) {
            sd_note(paths, "%s", given);
        }
    }
    const char *own = sd_load_find_file(load, base);
    if (own)
        sd_note(paths, "%s", own);
    if (beside)
        sd_note(paths, "%.*s%s", (int)(sd_base_name(beside) - beside), beside, base);
}

/* perf pads a short id with zeros, and cuts a long one. */
static bool same_build(const struct sd_build_id *a, const struct sd_build_id *b)
{
    return b->length && memcmp(a->bytes, b->bytes, SD_MIN(a->length, b->length)) == 0;
}

static void add_places_by_id(const struct sd_load *load, const struct sd_build_id *id,
                             sd_notes *paths)
{
    const char *home = getenv("HOME"), *given;
    for (size_t cursor = 0; (given = sd_setting_next(load->settings, "symbols", &cursor));)
        if (!is_folder(given))
            sd_note(paths, "%s", given);
    struct sd_build_id_text hex = sd_build_id_text(id);
    if (home)
        sd_note(paths, "%s/.debug/.build-id/%.2s/%s/elf", home, hex.text, hex.text + 2);
}

struct sd_symbols *sd_symbols_locate(const struct sd_load *load, const char *beside,
                                     const char *recorded_path, const struct sd_build_id *id,
                                     struct sd_error *err)
{
    bool has_id = id && id->length;
    SD_SCOPED_BY(sd_notes_free) sd_notes paths = {0};
    sd_symbol_places(load, beside, recorded_path, &paths);
    sd_note(&paths, "%s", recorded_path);
    if (has_id)
        add_places_by_id(load, id, &paths);

    sd_fail(err, "%s was not found", recorded_path);
    SD_EACH (path, paths) {
        struct sd_symbols *symbols = access(*path, F_OK) ? NULL : sd_symbols_open(*path, err);
        if (!symbols)
            continue;
        if (!has_id || same_build(id, sd_symbols_build_id(symbols)))
            return symbols;
        sd_fail(err, "%s is another build than the one recorded", *path);
        sd_symbols_close(symbols);
    }
    return NULL;
}

static struct sd_build_id parse_build_id(const char *hex)
{
    struct sd_build_id id = {0};
    for (; id.length < sizeof id.bytes && sd_hex_digit(hex[0]) >= 0 && sd_hex_digit(hex[1]) >= 0;
         hex += 2)
        id.bytes[id.length++] = (uint8_t)(sd_hex_digit(hex[0]) * 16 + sd_hex_digit(hex[1]));
    return id;
}

struct sd_symbols *sd_recorded_symbols(struct sd_load *load, const struct sd_source *source,
                                       struct sd_recorded_file *file)
{
    const char *path = sd_text(file->path);
    if (!file->tried && path[0] && path[0] != '[') {
        struct sd_build_id id = parse_build_id(sd_text(file->build_id));
        struct sd_error why;
        file->tried = true;
        file->symbols = sd_symbols_locate(load, sd_source_path(source), path, &id, &why);
        if (!file->symbols)
            sd_load_warn(load, source, "some functions have no names: %s", why.cause);
    }
    return file->symbols;
}
