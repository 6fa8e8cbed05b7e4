/* The user's settings: lines of "name = value", where a name is that of a flag. */
#pragma once
#include "io/text/settings.h"

#define SD_SETTINGS_VERSION 1

struct sd_settings_line {
    const char *name, *value; /* pooled; the value is empty for a name alone */
    uint64_t number;
};
typedef SD_VEC(struct sd_settings_line) sd_settings_lines;

/* A file that does not exist has no lines. Free the list after a failure too. */
bool sd_read_settings_file(const char *path, sd_settings_lines *lines, struct sd_error *err);
