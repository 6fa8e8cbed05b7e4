#include "core/base/error.h"
#include "core/base/buffer.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Takes `cause`. */
static bool fail(struct sd_error *err, const char *unit, uint64_t place, char *cause)
{
    *err = (struct sd_error){0};
    snprintf(err->cause, sizeof err->cause, "%s", cause);
    if (unit)
        snprintf(err->place, sizeof err->place, "%s %" PRIu64, unit, place);
    free(cause);
    return false;
}

bool sd_fail(struct sd_error *err, const char *format, ...)
{
    return fail(err, NULL, 0, SD_FORMATTED(format));
}

bool sd_fail_line(struct sd_error *err, uint64_t line, const char *format, ...)
{
    return fail(err, "line", line, SD_FORMATTED(format));
}

bool sd_fail_byte(struct sd_error *err, uint64_t byte, const char *format, ...)
{
    return fail(err, "byte", byte, SD_FORMATTED(format));
}

bool sd_fail_in(struct sd_error *err, const char *file)
{
    if (!err->file[0])
        snprintf(err->file, sizeof err->file, "%s", file);
    return false;
}

char *sd_error_text(const struct sd_error *err)
{
    return sd_format("%s%s%s%s%s", err->file, err->file[0] ? ": " : "", err->place,
                     err->place[0] ? ": " : "", err->cause);
}

void sd_note(sd_notes *notes, const char *format, ...)
{
    char *text = SD_FORMATTED(format);
    /* Looking back only so far keeps a folder of many faulty files from being quadratic. */
    for (size_t i = notes->count > 1000 ? notes->count - 1000 : 0; i < notes->count; i++) {
        if (!strcmp(notes->at[i], text)) {
            free(text);
            return;
        }
    }
    SD_PUSH(*notes, text);
}

void sd_notes_free(sd_notes *notes)
{
    SD_EACH (note, *notes)
        free(*note);
    SD_FREE(*notes);
}
