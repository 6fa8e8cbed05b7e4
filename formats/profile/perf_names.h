/* Names for the addresses in a perf.data file, by the mappings that it recorded. */
#pragma once
#include "formats/perf/perf_file.h"

struct sd_perf_names;

struct sd_perf_function {
    sd_str name;
    sd_str module; /* 0 when no symbol was found, and the name is the file's */
};

/* `beside` is the recording's path, or NULL. What cannot be found is noted in `missing`. */
struct sd_perf_names *sd_perf_names_new(const struct sd_load *load, const char *beside,
                                        const struct sd_perf_file *file, sd_notes *missing);
void sd_perf_names_free(struct sd_perf_names *names);
/* Give it every record that is no sample, in order. */
void sd_perf_names_follow(struct sd_perf_names *names, const struct sd_perf_record *record);
sd_str sd_perf_thread_name(const struct sd_perf_names *names, int32_t pid, int32_t tid);
struct sd_perf_function sd_perf_function_at(struct sd_perf_names *names, int32_t pid,
                                            bool in_kernel, uint64_t address);
