/* Named address ranges, from an ELF file, kallsyms or a JIT's map. All zeros is empty. */
#pragma once
#include "formats/symbols/symbols.h"

struct sd_symbol_entry {
    uint64_t start, size; /* a size of 0 runs to the next symbol, or to `limit` */
    uint64_t limit;       /* the end of its section */
    const char *raw;      /* not owned */
    sd_str name;          /* made from `raw` on first use, unless given */
    uint8_t rank;         /* among aliases the highest gives the name */
};
typedef SD_VEC(struct sd_symbol_entry) sd_symbol_table;

/* Call once all are added. */
void sd_symbol_table_finish(sd_symbol_table *table);
bool sd_symbol_table_find(sd_symbol_table *table, uint64_t address, struct sd_symbol *found);
