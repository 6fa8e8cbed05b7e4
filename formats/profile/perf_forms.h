/* The samples of one perf recording in one form. They are held back until all is read, since of
 * perf.data and its text only the better one counts. */
#pragma once
#include "formats/profile/common.h"

/* All zeros is empty. */
struct sd_perf_form {
    struct sd_profiles profiles;
    uint64_t samples, named_frames, lost;
    int64_t first_ns; /* the earliest sample, which identifies the recording; or SD_NO_TIME */
    int32_t first_tid;
    int64_t clock_offset_ns; /* to the epoch; 0 if unknown */
    sd_notes warnings;       /* given only if this form is the one that counts */
    sd_str file;
};

/* The profile of a perf event, whose samples weigh their period if they have one. */
SD_NONNULL struct sd_profile *sd_perf_form_event(struct sd_perf_form *form, sd_str event,
                                                 bool has_period, bool is_tracepoint);
void sd_perf_form_add(struct sd_perf_form *form, struct sd_profile *profile,
                      struct sd_sample sample);
/* Takes the form's content. */
void sd_load_perf_form(struct sd_load *load, const struct sd_source *source,
                       struct sd_perf_form *form);
