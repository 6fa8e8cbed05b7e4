/* What load.c, which drives a load, shares with load_files.c, which finds and reads the files. */
#pragma once
#include "formats/reader.h"

/* A file that waits for its reader's turn, or a place that waits for the rest of its kind. */
struct sd_pending {
    const struct sd_reader *reader;
    char *path, *name;
    bool named, doubtful;
};

struct sd_named_path {
    char *path, *name;
};

typedef bool sd_load_step(struct sd_load *load, struct sd_error *err);

struct sd_load_state {
    const struct sd_reader *forced;
    SD_VEC(struct sd_pending) pending;
    SD_VEC(struct sd_named_path) unpacked; /* temporary folders, and the archives they came from */
    SD_VEC(char *) other_files;            /* that no reader took */
    SD_VEC(sd_load_step *) finishers;
    struct sd_map visited; /* by device and inode */
    size_t recognised;
    unsigned unwanted; /* the content of files that were passed over */
    int archive_depth;
};

/* Reads, unpacks or puts off one open source, and closes it. */
bool sd_load_source(struct sd_load *load, struct sd_source *source, bool named,
                    struct sd_error *err);
/* Reads all that was put off. */
bool sd_load_pending(struct sd_load *load, struct sd_error *err);
