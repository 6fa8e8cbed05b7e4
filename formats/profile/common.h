/* What the readers of profiles share. */
#pragma once
#include "core/base/chars.h"
#include "core/profile/profile.h"
#include "formats/reader.h"

/* The incident's profiles, which are finished when the load is. */
SD_NONNULL struct sd_profiles *sd_load_profiles(struct sd_load *load);

/* The samples of one perf recording in one form. They are held back until all is read, since of
 * perf.data and its text only the better one counts. */
struct sd_perf_form {
    struct sd_profiles profiles;
    uint64_t samples, named_frames;
    int64_t first_ns; /* the earliest sample, which identifies the recording; or SD_NO_TIME */
    int32_t first_tid;
    int64_t clock_offset_ns; /* to the epoch; 0 if unknown */
    sd_notes warnings;       /* given only if this form is the one that counts */
};
void sd_perf_form_add(struct sd_perf_form *form, struct sd_profile *profile,
                      struct sd_sample sample);
/* Takes the form's content. */
void sd_load_perf_form(struct sd_load *load, struct sd_perf_form *form);
void sd_perf_form_free(struct sd_perf_form *form);
/* The profile of a perf event, whose samples weigh their period if they have one. */
SD_NONNULL struct sd_profile *sd_perf_form_event(struct sd_perf_form *form, struct sd_chars event,
                                                 bool has_period);

/* Digits with an optional fraction and exponent, up to SD_MAX_WEIGHT. */
bool sd_parse_weight(struct sd_chars text, double *weight);
/* Takes the word at either end of `text` off it, with the blanks around it. */
struct sd_chars sd_take_word(struct sd_chars *text);
struct sd_chars sd_take_last_word(struct sd_chars *text);
/* Takes the first line off a file's head, without its end. False when no whole line is left. */
bool sd_take_head_line(const struct sd_head *head, struct sd_chars *rest, struct sd_chars *line);
