#include "formats/symbols/table.h"
#include "core/base/bisect.h"
#include "formats/symbols/names.h"
#include <stdio.h>
#include <string.h>

/* Aliases are ordered as perf does it, so that both tools print the same name. */
static int by_start_then_merit(const void *left, const void *right, void *context)
{
    (void)context;
    const struct sd_symbol_entry *a = left, *b = right;
    if (a->start != b->start)
        return SD_ORDER(a->start, b->start);
    if (!a->size != !b->size)
        return a->size ? -1 : 1;
    if (a->rank != b->rank)
        return SD_ORDER(b->rank, a->rank);
    size_t underscores_a = strspn(a->raw, "_"), underscores_b = strspn(b->raw, "_");
    if (underscores_a != underscores_b)
        return SD_ORDER(underscores_a, underscores_b);
    size_t length_a = strlen(a->raw), length_b = strlen(b->raw);
    return length_a != length_b ? SD_ORDER(length_b, length_a) : strcmp(a->raw, b->raw);
}

void sd_symbol_table_finish(sd_symbol_table *table)
{
    SD_SORT(*table, by_start_then_merit, NULL);
    size_t kept = 0;
    SD_EACH (entry, *table) {
        const struct sd_symbol_entry *last = kept ? &table->at[kept - 1] : NULL;
        bool is_label = last && !entry->size && entry->start - last->start < last->size;
        if (!last || (entry->start != last->start && !is_label))
            table->at[kept++] = *entry;
    }
    table->count = kept;
    for (size_t i = 0; i < kept; i++) {
        struct sd_symbol_entry *entry = &table->at[i];
        uint64_t end = i + 1 < kept ? SD_MIN(entry[1].start, entry->limit) : entry->limit;
        if (!entry->size && end > entry->start)
            entry->size = end - entry->start;
        entry->size = SD_MIN(entry->size, UINT64_MAX - entry->start);
    }
}

bool sd_symbol_table_find(sd_symbol_table *table, uint64_t address, struct sd_symbol *found)
{
    SD_BISECT(place, table->count, table->at[place].start <= address);
    struct sd_symbol_entry *entry = place ? &table->at[place - 1] : NULL;
    if (!entry || address - entry->start >= entry->size)
        return false;
    if (!entry->name)
        entry->name = sd_function_name(entry->raw, strlen(entry->raw));
    *found = (struct sd_symbol){entry->name, entry->start, entry->start + entry->size};
    return true;
}

struct sd_build_id_text sd_build_id_text(const struct sd_build_id *id)
{
    struct sd_build_id_text hex = {""};
    for (size_t i = 0; i < SD_MIN(id->length, sizeof id->bytes); i++)
        snprintf(hex.text + 2 * i, 3, "%02x", id->bytes[i]);
    return hex;
}
