/* Telling a file's format from its content. */
#pragma once
#include "formats/reader.h"

struct sd_detection {
    const struct sd_reader *readers[4]; /* those that are to read it, the best first */
    size_t count;
    int fit;
    const struct sd_reader *unwanted; /* fits best, but yields nothing that is wanted */
    const char *foreign;              /* or what it is, if no command reads it */
};

/* `forced` is the reader of --input-format, or NULL. */
struct sd_detection sd_detect(const struct sd_load *load, const struct sd_source *source,
                              const struct sd_reader *forced);
/* Says what a file that nothing reads is instead. Returns false. */
bool sd_fail_undetected(const struct sd_load *load, const struct sd_source *source,
                        const struct sd_detection *detection, struct sd_error *err);
/* For a file that is read only as a log: warns if a setting of its server would give requests. */
void sd_advise_on_log(struct sd_load *load, const struct sd_source *source);
/* Whether its requests would be wanted, had it their durations. */
bool sd_is_untimed_access_log(const struct sd_load *load, const struct sd_source *source);
/* The reader of files with this name; NULL with an error that lists them. */
const struct sd_reader *sd_reader_named(const char *name, struct sd_error *err);
/* "spans or kernel events". */
struct sd_label sd_content_text(unsigned content);
