/* The key table. Dispatch, the key bar, the help and --list-keys all read the same rows. */
#pragma once
#include "io/text/settings.h"

struct sd_tui;

struct sd_press {
    struct sd_tui *tui;
    void *state; /* of the screen or widget that the row belongs to */
    int argument;
    const char *screen;
    int nth; /* which of the row's keys it was, from 0 */
};

/* Write a row as {"zoom-in", "Enter +", "zoom", "Zoom in", .run = zoom, .argument = 1}. */
struct sd_key {
    const char *action; /* for --key; rows with one name are rebound together. NULL ends a list */
    const char *keys;   /* names from terminal.h, apart by spaces */
    const char *bar;    /* a word or two for the key bar, or NULL */
    const char *help;
    void (*run)(struct sd_press press);
    int argument;
    const char *screen;                  /* that it leads to, for sd_go_to */
    bool (*when)(struct sd_press press); /* NULL for always; else the key passes to later rows */
};

/* A list of rows and what they act on. Earlier layers hide later ones. */
struct sd_key_layer {
    const char *title;
    const struct sd_key *keys;
    void *state;
};
struct sd_key_layers {
    struct sd_tui *tui;
    struct sd_key_layer at[6];
    size_t count;
};

/* A row's keys, after any "--key ACTION=KEYS" in the settings. */
const char *sd_bound_keys(const sd_settings *settings, const struct sd_key *row);
/* Whether `name` is among `keys`. */
bool sd_keys_include(const char *keys, const char *name);
/* The row that the key `name` would run now, and how; or NULL. */
const struct sd_key *sd_find_key(const struct sd_key_layers *layers, const char *name,
                                 struct sd_press *press);
/* The first key that would run this row now, or "". */
struct sd_key_name {
    char text[16];
};
struct sd_key_name sd_live_key(const struct sd_key_layers *layers, const struct sd_key *row);
/* One of `keys`, counted from 0; or "". */
struct sd_key_name sd_nth_key(const char *keys, int nth);
/* Fails on a --key that names no action of `layers`, or no key. */
bool sd_check_bindings(const sd_settings *settings, const struct sd_key_layer *layers, size_t count,
                       struct sd_error *err);
