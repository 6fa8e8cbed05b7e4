/* Where the fields of tracepoints lie in their bytes. trace.dat and perf.data both carry the
 * kernel's descriptions of them, and libtraceevent reads those. All zeros is empty. */
#pragma once
#include "formats/kernel/entries.h"

struct sd_event_field {
    const char *name;
    uint32_t offset, size; /* a size of 0 runs to the end */
    uint32_t item_size;    /* of a number, or of each one in an array */
    bool is_signed, is_text, is_address;
    bool located, relative; /* it holds where its data lie, perhaps counted from its own end */
};

struct sd_event_format {
    sd_str name;
    SD_VEC(struct sd_event_field) fields; /* without those common to all */
    char *description;                    /* until it is first needed */
};

struct sd_event_formats {
    SD_VEC(struct sd_event_format) list;
    struct sd_map rows; /* by id */
    uint8_t long_size;
    uint32_t page_size;
};

/* Fails if the program was built without libtraceevent. */
bool sd_event_formats_available(struct sd_error *err);
/* The start of trace.dat, and of perf's tracing data. Sets the sizes, and *version. */
bool sd_take_tracing_preamble(struct sd_bytes_in *in, struct sd_event_formats *formats,
                              const char **version, struct sd_error *err);
/* A count and so many descriptions; a count of systems, each a name and such a list. */
void sd_take_event_formats(struct sd_bytes_in *in, struct sd_event_formats *formats);
void sd_take_event_systems(struct sd_bytes_in *in, struct sd_event_formats *formats);
/* What follows the preamble before version 7: the ring buffer's headers and both of the above. */
void sd_take_all_event_formats(struct sd_bytes_in *in, struct sd_event_formats *formats);
void sd_event_formats_free(struct sd_event_formats *formats);

/* Fills the entry's name, thread and fields from a tracepoint's bytes. False if they are too few
 * or of no known format. The first entry of each format changes `formats`. */
bool sd_entry_from_bytes(struct sd_event_formats *formats, struct sd_bytes_in raw,
                         struct sd_entry *entry);

/* NULL if the format lacks it. */
const struct sd_event_field *sd_event_field_named(const struct sd_event_format *format,
                                                  const char *name);
/* Of an array, the first. Both accept a NULL field, and give nothing for bytes that are missing. */
int64_t sd_raw_number(const struct sd_event_field *field, struct sd_bytes_in raw);
struct sd_chars sd_raw_text(const struct sd_event_field *field, struct sd_bytes_in raw);
/* Appends "name=value" for each. */
void sd_append_fields(sd_buffer *out, const struct sd_event_format *format, struct sd_bytes_in raw);
