/* What a format provides. A new format is one file with an sd_reader, and a row in readers.def. */
#pragma once
#include "core/trace/incident.h"
#include "io/source/source.h"
#include "io/text/settings.h"
#include <string.h>

/* How well a file's start fits a format. The best fit reads it. Every other reader that is
 * SD_CERTAIN reads it too, if it yields something else (spans and logs in one file). */
enum sd_fit {
    SD_NO_FIT = 0,
    SD_FALLBACK = 10, /* any text could be this */
    SD_PLAUSIBLE = 40,
    SD_LIKELY = 70,
    SD_AMID_TEXT = 90, /* certainly there, but other text comes first */
    SD_CERTAIN = 100,
};

struct sd_head {
    const char *bytes; /* with a NUL after them */
    size_t length;
    bool whole;                  /* the input ends here */
    bool binary;                 /* it holds a NUL */
    bool named;                  /* as in sd_load */
    const char *name;            /* a hint at most: content decides */
    const sd_settings *settings; /* may be NULL */
};

/* Past JSON's white space. */
static inline const char *sd_after_white(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

/* One incident being read. */
struct sd_load {
    struct sd_incident *incident;
    const sd_settings *settings;
    unsigned wanted;            /* enum sd_content: skip the work for the rest */
    bool named;                 /* the user named this very file, rather than its folder */
    struct sd_map request_logs; /* how many were opened so far, by the hash of their start */
    struct sd_load_state *state;
};

struct sd_reader {
    const char *name;    /* in `info` and --input-format: "jaeger" */
    const char *summary; /* one line, for help */
    unsigned yields;     /* enum sd_content */
    /* Readers of turn 0 go first, then 1 and 2: a text form follows the binary form of the same
     * recording, so that it can see that it is there already. */
    int turn;
    /* It adds only spans and warnings, so it can read into another incident, on another thread. */
    bool standalone;
    /* Its requests are a log's records. It is of turn 2, and gives way to other spans of the
     * incident, which would be of the same requests. */
    bool is_request_log;
    /* If set, a file that is certainly its own is offered to no reader but the one of this name. */
    const char *shares_only_with;
    const struct sd_flag *options; /* its own flags, or NULL */

    /* A format of single files. `read` warns, and keeps what it has, when the input is cut. */
    int (*sniff)(const struct sd_head *head); /* an sd_fit, or a number between; on any thread */
    bool (*read)(struct sd_load *load, struct sd_source *source, struct sd_error *err);

    /* Or one of places: folders (CTF) or URLs. It gets all of an incident's in one call. */
    bool (*claims)(const char *place);
    bool (*is_part)(const char *path); /* whether a file in a folder that it claims is its own */
    bool (*read_places)(struct sd_load *load, const char *const *places, size_t count,
                        struct sd_error *err);
};

/* Ends with NULL. */
extern const struct sd_reader *const sd_readers[];

/* Warns, naming the file. */
SD_PRINTF(3, 4)
void sd_load_warn(struct sd_load *load, const struct sd_source *source, const char *format, ...);
/* What to call a path in messages: "base.tar.zst/lttng/kernel" for one that was unpacked. */
char *sd_load_display_name(const struct sd_load *load, const char *path);
/* Reads a file, folder or archive into the same incident, such as one just downloaded. */
bool sd_load_path(struct sd_load *load, const char *path, const char *name, struct sd_error *err);
/* The path of a file with this base name among the incident's, such as a program whose symbols
 * are needed, or NULL. Complete from turn 1 on, and for places. */
const char *sd_load_find_file(const struct sd_load *load, const char *base_name);
/* Calls `finish` once, when all is read, linked and joined. Repeats are ignored. */
void sd_load_finally(struct sd_load *load, bool (*finish)(struct sd_load *, struct sd_error *));
