/* The one table widget: moving, sorting, searching and the mouse. It asks its owner only for the
 * cells in sight. Rows are the owner's own numbers. */
#pragma once
#include "report/columns.h"
#include "report/layout/folding.h"
#include "tui/widgets/view.h"

/* For a table that only a screen has; one that a command prints too is a listing. */
typedef void sd_cell_source(void *owner, uint32_t row, int column, struct sd_field *field);

#define SD_MAX_COLUMNS 24
#define SD_UNSORTED (-1)

struct sd_table {
    /* The owner may change these. After changing the order, call sd_table_sort. */
    struct sd_column columns[SD_MAX_COLUMNS];
    int sort_column; /* or SD_UNSORTED, for the order given */
    bool falling;
    bool fixed_order;  /* no sorting */
    bool headless;     /* no line of titles */
    bool scrolls;      /* has no cursor: moving scrolls the rows */
    bool unfocused;    /* no cursor is drawn */
    const char *empty; /* what to say when there are no rows */
    /* Reorders `rows` after each sort. */
    void (*arrange)(void *owner, sd_rows *rows);

    /* Of a tree: see tree.h. */
    bool is_tree;
    struct sd_folding folding;
    uint32_t first_row; /* the row for the folding's item 0 */
    bool unfolded;      /* nothing is left out unless the user folds it */

    sd_rows rows;       /* as shown */
    size_t cursor, top; /* places in `rows` */
    struct sd_area area;

    struct sd_listing listing; /* unless `cell` is set */
    sd_cell_source *cell;
    void *owner;
    sd_rows given;
    int column_count, widths[SD_MAX_COLUMNS];
};

void sd_table_init(struct sd_table *table, const struct sd_column *columns, sd_cell_source *cell,
                   void *owner);
/* Takes its columns and rows from a listing. Such a table may start as zeros. */
void sd_table_show(struct sd_table *table, struct sd_listing listing);
void sd_table_free(struct sd_table *table);
/* Copies and sorts the rows; NULL stands for 0 to count - 1. The cursor keeps its row if it can. */
void sd_table_set_rows(struct sd_table *table, const uint32_t *rows, size_t count);
void sd_table_sort(struct sd_table *table);
/* The row under the cursor, or SD_NONE. */
uint32_t sd_table_row(const struct sd_table *table);
/* Puts the cursor on a row; false if it is not there. */
bool sd_table_go_to(struct sd_table *table, uint32_t row);
void sd_table_move(struct sd_table *table, int64_t lines);
/* Asks for a pattern, and goes to its first match. */
void sd_table_search(struct sd_tui *tui, struct sd_table *table);
void sd_table_draw(struct sd_table *table, struct sd_area area);
/* Puts "3 of 120" at the right of a rule. */
void sd_table_put_place(const struct sd_table *table, struct sd_pen *pen);

/* For the interface. The mouse returns true for a click on the cursor, which counts as Enter. */
extern const struct sd_key sd_table_keys[];
bool sd_table_mouse(struct sd_table *table, struct sd_mouse mouse);
