/* Takes from one of libbabeltrace2's events what a binding wants, as a plan would. */
#pragma once
#include "formats/ctf/cursor.h"
#include <babeltrace2/babeltrace.h>

/* All zeros is empty. The values last until the next event. */
struct sd_ctf_library_fields {
    struct sd_ctf_value values[SD_CTF_MAX_WANTED];
    sd_buffer arrays[SD_CTF_MAX_WANTED];
};

/* Also sets binding->present. `text` may be NULL. */
void sd_ctf_library_fields_take(struct sd_ctf_library_fields *fields, const bt_event *event,
                                struct sd_ctf_binding *binding, sd_buffer *text);
void sd_ctf_library_fields_free(struct sd_ctf_library_fields *fields);
/* 0 for a field that is no integer. */
uint64_t sd_ctf_library_integer(const bt_field *field);
