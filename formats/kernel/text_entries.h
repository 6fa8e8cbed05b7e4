/* The entries of a text with one on each line. */
#pragma once
#include "formats/kernel/entries.h"

enum sd_line_kind { SD_LINE_ENTRY, SD_LINE_OTHER, SD_LINE_UNREADABLE };

struct sd_text_form {
    /* Gets neither empty lines nor comments, bar those that begin "#####". */
    enum sd_line_kind (*parse_entry)(struct sd_chars line, struct sd_entry *entry);
    /* Gets the comments before the first entry. */
    void (*parse_header)(struct sd_chars line, struct sd_entries *entries);
};

/* As sd_read_entries. */
bool sd_read_text_entries(struct sd_load *load, struct sd_source *source,
                          const struct sd_text_form *form, struct sd_error *err);

/* Takes the next line, without its end or the blanks before that. False at the end. */
bool sd_take_line(struct sd_chars *text, struct sd_chars *line);
