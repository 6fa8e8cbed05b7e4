/* A line of the preloaded library's log: a word, numbers, and for some words a text.
 * spandiff-formats(7) describes the format. */
#pragma once
#include "core/base/chars.h"

#define SD_HOOKS_MAGIC "spandiff-hooks"
#define SD_HOOKS_VERSION 1
#define SD_HOOK_NUMBERS 65

/* The numbers of the lines that have a fixed list. */
enum {
    SD_EVENT_TID,
    SD_EVENT_TIME,
    SD_EVENT_STACK,
    SD_EVENT_ADDRESS,
    SD_EVENT_SIZE,
    SD_EVENT_WEIGHT
};
enum { SD_PROCESS_PID, SD_PROCESS_START, SD_PROCESS_HEAP, SD_PROCESS_LOCKS };
enum { SD_MODULE_LOW, SD_MODULE_HIGH, SD_MODULE_BIAS };

enum sd_hook_word {
    SD_HOOK_VERSION,
    SD_HOOK_PROCESS,
    SD_HOOK_MODULE,
    SD_HOOK_FUNCTION,
    SD_HOOK_LINE,
    SD_HOOK_VARIABLE,
    SD_HOOK_STACK,
    /* Events. */
    SD_HOOK_EXIT,
    SD_HOOK_END,
    SD_HOOK_ALLOCATE,
    SD_HOOK_FREE,
    SD_HOOK_SYNC, /* + an enum sd_sync_kind */
};

struct sd_hook_line {
    int word;
    size_t count;
    uint64_t numbers[SD_HOOK_NUMBERS]; /* those that an event leaves out are 0 */
    struct sd_chars text;
};

/* Returns what is wrong with the line, or NULL. */
const char *sd_parse_hook_line(struct sd_chars text, struct sd_hook_line *line);
