/* A section of sysstat's output, as text or from sadf -d: a header, and rows that each hold the
 * values of one CPU, device or process. */
#pragma once
#include "formats/counters/builder.h"

/* Start from zeros. */
struct sd_section {
    SD_VEC(sd_str) headings;
    bool of_processes;
    bool is_inventory; /* it lists devices, and counts nothing */
    sd_buffer instance;
};

void sd_section_begin(struct sd_section *section, const struct sd_chars *headings, size_t count);
/* Whether a row of this many cells can belong to it. */
bool sd_section_fits(const struct sd_section *section, size_t count);
/* Adds a row that fits. */
void sd_section_add(struct sd_section *section, struct sd_counter_builder *builder, uint32_t sample,
                    const struct sd_chars *cells, size_t count);
void sd_section_free(struct sd_section *section);

/* "all" for -1, and "cpu3" for 3. */
void sd_append_cpu_name(sd_buffer *out, struct sd_chars number);
