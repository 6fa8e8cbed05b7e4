#include "core/counters/merge.h"
#include "core/base/map.h"
#include "core/base/timestamp.h"
#include "core/counters/concurrent.h"
#include <math.h>

/* A table is tried against this many earlier ones, so that a folder takes linear time. More fit
 * only if that many recordings of one host have the same counters, and then any choice is a guess.
 */
#define MOST_CANDIDATES 32
#define ZONE_STEP_NS (900 * SD_SECOND) /* all zones are whole quarters of an hour apart */

/* A table with some key, and the row of the one before it that has the key too. */
struct holder {
    uint32_t table, earlier;
};

/* The tables that are kept so far, which are the first ones, and the ways to find them. */
struct kept {
    struct sd_counter_table *tables;
    uint32_t count;
    struct sd_map series_by_name; /* by table and name */
    struct sd_map latest_holder;  /* by a series' key: a row of `holders` */
    SD_VEC(struct holder) holders;
};

/* One way for a later table to go into a kept one. */
struct rule {
    /* Tables fit only if a series of each has the same key. */
    uint64_t (*key_of)(const struct sd_counter_table *table, const struct sd_series *series);
    bool (*fits)(const struct kept *kept, uint32_t into, const struct sd_counter_table *later);
    void (*absorb)(struct kept *kept, uint32_t into, struct sd_counter_table *later);
};

static struct sd_series *series_named(const struct kept *kept, uint32_t table, sd_str name)
{
    uint32_t row = sd_map_get(&kept->series_by_name, table, name);
    return row == SD_NONE ? NULL : &kept->tables[table].series.at[row];
}

static bool share_most_names(const struct kept *kept, uint32_t into,
                             const struct sd_counter_table *later)
{
    size_t matches = 0;
    SD_EACH (series, later->series)
        matches += series_named(kept, into, series->name) != NULL;
    return matches * 2 > SD_MAX(kept->tables[into].series.count, later->series.count);
}

static uint64_t hash_of_values(const struct sd_series *series, bool *varies)
{
    uint64_t hash = 0;
    double first = NAN;
    for (size_t i = 0; i < series->values.count; i++) {
        double value = series->values.at[i] + 0.0; /* no negative zero */
        if (isnan(value))
            continue;
        if (isnan(first))
            first = value;
        *varies |= value != first;
        hash = sd_mix(hash + sd_series_sample(series, i)) + sd_hash(&value, sizeof value);
    }
    return hash;
}

/* Forms of one recording may differ in their zone. But values that never change are alike in other
 * recordings too, so with them the time must be the same. */
static uint64_t key_of_values(const struct sd_counter_table *table, const struct sd_series *series)
{
    bool varies = false;
    uint64_t hash = hash_of_values(series, &varies);
    int64_t start_ns = sd_counters_first_ns(table);
    return hash + sd_mix((uint64_t)(varies ? start_ns % ZONE_STEP_NS : start_ns));
}

/* Forms differ in the names of devices. Two idle recordings agree in most columns too, so all that
 * have one name must. */
static bool is_same_recording(const struct kept *kept, uint32_t into,
                              const struct sd_counter_table *later)
{
    if (kept->tables[into].samples.count != later->samples.count ||
        !share_most_names(kept, into, later))
        return false;
    SD_EACH (series, later->series) {
        const struct sd_series *match = series_named(kept, into, series->name);
        bool varies = false;
        if (match && hash_of_values(match, &varies) != hash_of_values(series, &varies))
            return false;
    }
    return true;
}

static void index_names(struct kept *kept, uint32_t table)
{
    for (uint32_t row = 0; row < kept->tables[table].series.count; row++)
        *sd_map_slot(&kept->series_by_name, table, kept->tables[table].series.at[row].name) = row;
}

static void keep_fuller(struct kept *kept, uint32_t into, struct sd_counter_table *later)
{
    struct sd_counter_table smaller = kept->tables[into];
    if (later->series.count <= smaller.series.count)
        return;
    SD_EACH (series, smaller.series)
        sd_map_remove(&kept->series_by_name, into, series->name);
    kept->tables[into] = *later;
    *later = smaller;
    index_names(kept, into);
}

static uint64_t key_of_origin(const struct sd_counter_table *table, const struct sd_series *series)
{
    (void)series;
    return (uint64_t)table->host << 32 | table->clock;
}

static bool continues(const struct kept *kept, uint32_t into, const struct sd_counter_table *later)
{
    bool follows = sd_counters_first_ns(later) >= sd_counters_last_ns(&kept->tables[into]);
    return (follows || later->clock == SD_UNTIMED) && share_most_names(kept, into, later);
}

static void append(struct kept *kept, uint32_t into, struct sd_counter_table *later)
{
    struct sd_counter_table *table = &kept->tables[into];
    uint32_t before = (uint32_t)table->samples.count;
    int64_t shift_ns = table->clock == SD_UNTIMED ? sd_counters_last_ns(table) + 1 : 0;
    SD_EACH (series, later->series) {
        uint32_t row = SD_ROW_OF(table->series, &kept->series_by_name, into, series->name,
                                 (struct sd_series){.name = series->name});
        for (size_t i = 0; i < series->values.count; i++)
            sd_series_add(&table->series.at[row], before + sd_series_sample(series, i),
                          series->values.at[i]);
    }
    SD_EACH (sample, later->samples)
        SD_PUSH(table->samples,
                (struct sd_counter_sample){sample->time_ns + shift_ns, sample->opening});
}

/* The earliest kept table that `later` fits, or SD_NONE. */
static uint32_t find_partner(const struct kept *kept, const struct rule *rule,
                             const struct sd_counter_table *later)
{
    uint32_t partner = SD_NONE;
    SD_SCOPED sd_rows tried = {0};
    SD_EACH (series, later->series) {
        uint32_t row = sd_map_get(&kept->latest_holder, series->name, rule->key_of(later, series));
        for (; row != SD_NONE && tried.count < MOST_CANDIDATES;
             row = kept->holders.at[row].earlier) {
            uint32_t table = kept->holders.at[row].table;
            if (SD_FIND(each, tried, *each == table))
                continue;
            SD_PUSH(tried, table);
            if (table < partner && rule->fits(kept, table, later))
                partner = table;
        }
    }
    return partner;
}

static void index_keys(struct kept *kept, const struct rule *rule, uint32_t table, size_t first)
{
    const struct sd_counter_table *whole = &kept->tables[table];
    for (size_t row = first; row < whole->series.count; row++) {
        const struct sd_series *series = &whole->series.at[row];
        uint32_t *latest =
            sd_map_slot(&kept->latest_holder, series->name, rule->key_of(whole, series));
        SD_PUSH(kept->holders, (struct holder){table, *latest});
        *latest = (uint32_t)kept->holders.count - 1;
    }
}

static int by_start(const void *left, const void *right, void *context)
{
    (void)context;
    const struct sd_counter_table *a = left, *b = right;
    if (a->clock != b->clock)
        return SD_ORDER(b->clock, a->clock);
    if (sd_counters_first_ns(a) != sd_counters_first_ns(b))
        return SD_ORDER(sd_counters_first_ns(a), sd_counters_first_ns(b));
    return sd_str_order(a->source, b->source);
}

static void apply(const struct rule *rule, struct sd_counters *counters)
{
    struct kept kept = {.tables = counters->tables.at};
    SD_EACH (later, counters->tables) {
        uint32_t into = find_partner(&kept, rule, later);
        size_t indexed = 0;
        if (into == SD_NONE) {
            into = kept.count++;
            kept.tables[into] = *later;
            index_names(&kept, into);
        } else {
            indexed = kept.tables[into].series.count;
            rule->absorb(&kept, into, later);
            kept.tables[into].cpus = SD_MAX(kept.tables[into].cpus, later->cpus);
            sd_counter_table_free(later);
        }
        index_keys(&kept, rule, into, indexed);
    }
    counters->tables.count = kept.count;
    sd_map_free(&kept.series_by_name);
    sd_map_free(&kept.latest_holder);
    SD_FREE(kept.holders);
}

void sd_counters_merge(struct sd_counters *counters, sd_notes *warnings)
{
    static const struct rule rules[] = {{key_of_values, is_same_recording, keep_fuller},
                                        {key_of_origin, continues, append}};
    if (counters->tables.count < 2)
        return;
    for (size_t i = 0; i < SD_LENGTH(rules); i++) {
        SD_SORT(counters->tables, by_start, NULL);
        apply(&rules[i], counters);
    }
    sd_join_concurrent_tables(counters, warnings);
}
