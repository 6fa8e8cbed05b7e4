/* What load.c, which drives a load, shares with files.c, which finds and reads the files.
 * Paths and names lie in the string pool, except those of a listing. */
#pragma once
#include "formats/reader.h"

/* A file that waits for its reader's turn, or a place that waits for the rest of its kind. */
struct sd_pending {
    const struct sd_reader *reader; /* NULL once it is read */
    const char *path, *name;
    bool named, doubtful;
};

struct sd_named_path {
    const char *path, *name;
};

struct sd_listed_file {
    char *path, *name;
    uint64_t size;
};

typedef bool sd_load_step(struct sd_load *load, struct sd_error *err);

struct sd_load_state {
    const struct sd_reader *forced;
    SD_VEC(struct sd_pending) pending;
    SD_VEC(struct sd_named_path) unpacked; /* temporary folders, and the archives they came from */
    SD_VEC(struct sd_named_path) copies;   /* our own, found in folders: see sd_is_derived_copy */
    sd_texts other_files;                  /* that no reader took */
    sd_texts untimed;                      /* names of a folder's access logs without durations */
    SD_VEC(sd_load_step *) finishers;
    struct sd_map visited; /* by device and inode */
    struct sd_map counted; /* the files that were put off and then read, by their pooled path */
    size_t recognised;
    unsigned unwanted; /* the content of files that were passed over */
    int archive_depth;
    uint64_t memory_limit;
};

void sd_load_state_clear(struct sd_load_state *state);

/* Reads, unpacks or puts off one open source, and closes it. */
bool sd_load_source(struct sd_load *load, struct sd_source *source, bool named,
                    struct sd_error *err);
bool sd_load_file(struct sd_load *load, const char *path, const char *name, bool named,
                  struct sd_error *err);
/* The files of a folder. */
bool sd_load_files(struct sd_load *load, const struct sd_listed_file *files, size_t count,
                   struct sd_error *err);
/* Reads one of them if its reader is standalone, or skips it if it has none. Else sets *left. */
bool sd_load_standalone(struct sd_load *load, const struct sd_listed_file *file, bool *left,
                        struct sd_error *err);
/* Reads all that was put off. */
bool sd_load_pending(struct sd_load *load, struct sd_error *err);
