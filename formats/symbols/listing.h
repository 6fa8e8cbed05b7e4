/* Symbols that come as text: the kernel's, and those of code that was compiled while it ran. */
#pragma once
#include "core/base/buffer.h"
#include "formats/symbols/table.h"

enum sd_listing_form {
    SD_KALLSYMS, /* "ADDRESS TYPE NAME [MODULE]" */
    SD_JIT_MAP,  /* "ADDRESS SIZE NAME" */
};

/* All zeros is empty. */
struct sd_symbol_listing {
    sd_buffer text;
    sd_symbol_table table;
    sd_symbol_table anchors; /* _text and the like, which the table drops as aliases */
};

/* Replaces the listing. A file that cannot be read, or hides its addresses, leaves it empty. */
void sd_symbol_listing_read(struct sd_symbol_listing *listing, const char *path,
                            enum sd_listing_form form);
/* The address of _text or _stext, or 0. */
uint64_t sd_symbol_listing_value(const struct sd_symbol_listing *listing, const char *name);
void sd_symbol_listing_free(struct sd_symbol_listing *listing);
/* Whether this machine runs that kernel: by its build id, or without one by its release. */
bool sd_is_running_kernel(const struct sd_build_id *id, const char *release);
