/* Translates the entries of ftrace and perf into the kernel vocabulary. All zeros is ready. */
#pragma once
#include "core/kernel/event.h"
#include "formats/kernel/entries.h"
#include "formats/kernel/syscall_names.h"

/* What an entry is, beside the types of sd_kernel_event_type. */
enum sd_entry_role {
    SD_ROLE_NONE,
    SD_ROLE_EVENT,
    SD_ROLE_NUMBERED_CALL, /* an event too: a system call's entry or exit, by number */
    SD_ROLE_NAMED_CALL,    /* and by name */
    SD_ROLE_MARKER,        /* text that a program wrote into the trace */
    SD_ROLE_MALFORMED,
};

struct sd_translator {
    enum sd_architecture architecture;
    SD_VEC(struct sd_meaning) meanings;
    struct sd_map rows; /* by name and format */
    sd_str call_names[512];
};

struct sd_translation {
    struct sd_kernel_event event;
    int64_t call_number;
    struct sd_chars marker;
};

enum sd_entry_role sd_translate(struct sd_translator *translator, const struct sd_entry *entry,
                                struct sd_translation *out);
void sd_translator_free(struct sd_translator *translator);
