#include "formats/stored/saved.h"
#include "formats/stored/own_files.h"
#include "io/http/url.h"
#include "io/source/source.h"
#include "io/text/json_out.h"
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#define MARK "spandiff comparison"
#define LARGEST_FILE ((size_t)256 << 20)

static bool names_path(const struct sd_setting *flag)
{
    return (!strcmp(flag->name, "a") || !strcmp(flag->name, "b") ||
            !strcmp(flag->name, "symbols")) &&
           !sd_is_url(flag->value);
}

static char *folder_of(const char *path)
{
    SD_SCOPED char *copy = sd_strdup(path);
    return realpath(dirname(copy), NULL);
}

bool sd_is_saved_comparison(const char *path)
{
    struct stat status;
    char head[256];
    FILE *in = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!in)
        return false;
    size_t length = fread(head, 1, sizeof head, in);
    fclose(in);
    const char *key = memmem(head, length, "\"format\"", 8);
    return key && memmem(key, length - (size_t)(key - head), "\"" MARK "\"", sizeof MARK + 1);
}

static json_t *stored_path(const char *input, const char *folder, struct sd_error *err)
{
    SD_SCOPED char *path = strcmp(input, "-") ? realpath(input, NULL) : NULL;
    if (!path) {
        sd_fail(err, "cannot save a comparison of %s, since it could not be read again",
                strcmp(input, "-") ? input : "standard input");
        return NULL;
    }
    size_t length = strlen(folder);
    json_t *text = json_string(
        !strncmp(path, folder, length) && path[length] == '/' ? path + length + 1 : path);
    if (!text)
        sd_fail(err, "cannot save the path %s, which is not valid UTF-8", path);
    return text;
}

static bool write_flags(FILE *out, const sd_settings *flags, const char *folder,
                        struct sd_error *err)
{
    fprintf(out, "{\n \"format\": \"" MARK "\",\n \"version\": %d,\n \"flags\": [",
            SD_SAVED_VERSION);
    SD_EACH (flag, *flags) {
        SD_SCOPED char *shown = sd_url_shown(flag->value);
        json_t *value =
            names_path(flag) ? stored_path(flag->value, folder, err) : sd_json_text(shown);
        if (!value)
            return false;
        json_auto_t *pair = json_pack("[s,o]", flag->name, value);
        fputs(flag == flags->at ? "\n  " : ",\n  ", out);
        json_dumpf(pair, out, JSON_ENSURE_ASCII);
    }
    fputs("\n ]\n}\n", out);
    return true;
}

bool sd_write_saved_comparison(const char *path, const sd_settings *flags, struct sd_error *err)
{
    struct sd_atomic_file file;
    if (!sd_atomic_open(&file, path, &sd_comparison_file, err))
        return false;
    SD_SCOPED char *folder = folder_of(path);
    bool ok =
        folder ? write_flags(file.out, flags, folder, err) : sd_fail(err, "%s", strerror(errno));
    if (ok)
        return sd_atomic_commit(&file, err);
    sd_atomic_abandon(&file);
    return sd_fail_in(err, path);
}

static bool read_flags(json_t *document, const char *path, sd_settings *flags, struct sd_error *err)
{
    json_int_t version = json_integer_value(json_object_get(document, "version"));
    json_t *list = json_object_get(document, "flags"), *pair;
    size_t index;
    if (version < 1 || version > SD_SAVED_VERSION)
        return sd_fail(err, "is a comparison of version %lld, and this spandiff reads up to %d",
                       version, SD_SAVED_VERSION);
    if (!json_is_array(list))
        return sd_fail(err, "has no list of \"flags\"");
    json_array_foreach (list, index, pair) {
        const char *name, *value;
        if (json_unpack(pair, "[ss!]", &name, &value))
            return sd_fail(err, "flag %zu is not a name and a value", index + 1);
        sd_settings_add(flags, name, value);
        if (!names_path(&SD_LAST(*flags)) || *value == '/')
            continue;
        SD_SCOPED char *folder = folder_of(path);
        free(SD_LAST(*flags).value);
        SD_LAST(*flags).value = sd_format("%s/%s", folder ? folder : ".", value);
    }
    return true;
}

bool sd_read_saved_comparison(const char *path, sd_settings *flags, struct sd_error *err)
{
    SD_OWNED(sd_source) *source = sd_source_open(path, path, err);
    SD_SCOPED sd_buffer text = {0};
    json_error_t fault;
    if (!source || !sd_source_read_all(source, LARGEST_FILE, &text, err))
        return sd_fail_in(err, path);
    json_auto_t *document = json_loadb(text.at, text.count, 0, &fault);
    if (!document)
        sd_fail_line(err, (uint64_t)fault.line, "%s", fault.text);
    return (document && read_flags(document, path, flags, err)) || sd_fail_in(err, path);
}
