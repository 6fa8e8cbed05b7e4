#include "core/counters/concurrent.h"
#include "core/base/bisect.h"
#include "core/base/map.h"
#include "core/base/stats.h"

/* Tables that are to become one. */
struct party {
    SD_VEC(struct sd_counter_table *) members;
    struct sd_counter_table grid; /* only samples: the coarsest member's, where all of them ran */
    int64_t step_ns;
};

/* The rows [first, end) of a table that make up a sample of the joined one. */
struct stretch {
    size_t first, end;
};

/* The samples of a table that lie in the step up to `end_ns`. Jitter can leave none, and then the
 * nearest stands in. */
static struct stretch stretch_of(const struct sd_counter_table *table, int64_t table_step_ns,
                                 int64_t end_ns, int64_t step_ns)
{
    const struct sd_counter_sample *at = table->samples.at;
    size_t count = table->samples.count;
    int64_t to_ns = end_ns + SD_MIN(table_step_ns, step_ns) / 2;
    SD_BISECT(first, count, at[first].time_ns <= to_ns - step_ns);
    SD_BISECT(end, count, at[end].time_ns <= to_ns);
    while (first < count && first <= end && at[first].opening)
        first++;
    if (end <= first && first < count && !at[first].opening &&
        at[first].time_ns - to_ns < step_ns / 2)
        return (struct stretch){first, first + 1};
    return (struct stretch){first, SD_MAX(first, end)};
}

static bool overlap_by_half(const struct sd_counter_table *a, const struct sd_counter_table *b)
{
    int64_t common_ns = SD_MIN(sd_counters_last_ns(a), sd_counters_last_ns(b)) -
                        SD_MAX(sd_counters_first_ns(a), sd_counters_first_ns(b));
    int64_t longest_ns = SD_MAX(sd_counters_last_ns(a) - sd_counters_first_ns(a),
                                sd_counters_last_ns(b) - sd_counters_first_ns(b));
    return common_ns > 0 && common_ns >= longest_ns / 2;
}

/* False, changing nothing, if they have too little in common. */
static bool admit(struct party *party, struct sd_counter_table *later)
{
    if (!overlap_by_half(party->members.at[0], later))
        return false;
    int64_t later_step_ns = sd_counter_step_ns(later);
    int64_t step_ns = SD_MAX(party->step_ns, later_step_ns);
    const struct sd_counter_table *coarser = later_step_ns > party->step_ns ? later : &party->grid;
    struct sd_counter_table grid = {0};
    SD_EACH (sample, coarser->samples) {
        struct stretch ours = stretch_of(&party->grid, party->step_ns, sample->time_ns, step_ns);
        struct stretch theirs = stretch_of(later, later_step_ns, sample->time_ns, step_ns);
        if (ours.end > ours.first && theirs.end > theirs.first)
            SD_PUSH(grid.samples, (struct sd_counter_sample){sample->time_ns, false});
    }
    if (!grid.samples.count)
        return false;
    SD_FREE(party->grid.samples);
    party->grid = grid;
    party->step_ns = step_ns;
    SD_PUSH(party->members, later);
    return true;
}

/* A stretch with a gap has no mean. */
static struct sd_series means_of(const struct sd_series *series, const struct stretch *parts,
                                 size_t part_count)
{
    struct sd_series means = {.name = series->name};
    for (size_t i = 0; i < series->values.count; i++) {
        uint32_t sample = sd_series_sample(series, i);
        SD_BISECT(part, part_count, parts[part].first < sample);
        for (; part < part_count && parts[part].first == sample; part++) {
            size_t length = parts[part].end - sample;
            if (length && i + length <= series->values.count &&
                sd_series_sample(series, i + length - 1) == parts[part].end - 1)
                sd_series_add(&means, (uint32_t)part, sd_mean(series->values.at + i, length));
        }
    }
    return means;
}

static sd_str qualified(sd_str name, sd_str owner)
{
    return sd_intern_text(sd_lasting("%s @%s", sd_text(name), sd_text(owner)));
}

/* A name that an earlier member has gets this one's host, or else its file. */
static sd_str unique_name(sd_str name, const struct sd_counter_table *member, sd_str first_host,
                          struct sd_map *taken)
{
    sd_str unique = name;
    if (sd_map_get(taken, unique, 0) != SD_NONE && member->host && member->host != first_host)
        unique = qualified(name, member->host);
    if (sd_map_get(taken, unique, 0) != SD_NONE)
        unique = qualified(name, member->source);
    *sd_map_slot(taken, unique, 0) = 0;
    return unique;
}

static void add_member(struct party *party, const struct sd_counter_table *member,
                       struct sd_map *names)
{
    struct sd_counter_table *joined = &party->grid;
    SD_SCOPED struct stretch *parts = SD_NEW(struct stretch, joined->samples.count);
    int64_t step_ns = sd_counter_step_ns(member);
    for (size_t i = 0; i < joined->samples.count; i++)
        parts[i] = stretch_of(member, step_ns, joined->samples.at[i].time_ns, party->step_ns);
    SD_EACH (series, member->series) {
        struct sd_series means = means_of(series, parts, joined->samples.count);
        means.name = unique_name(means.name, member, joined->host, names);
        SD_PUSH(joined->series, means);
    }
    if (!joined->cpus)
        joined->cpus = member->cpus;
}

/* Takes the place of the members, which it frees. */
static struct sd_counter_table join(struct party *party, sd_notes *warnings)
{
    const struct sd_counter_table *first = party->members.at[0];
    struct sd_counter_table *joined = &party->grid;
    SD_SCOPED_BY(sd_map_free) struct sd_map names = {0};
    size_t most_samples = 0;
    joined->source = first->source;
    joined->host = first->host;
    joined->clock = first->clock;
    SD_EACH (member, party->members) {
        most_samples = SD_MAX(most_samples, (*member)->samples.count);
        add_member(party, *member, &names);
        sd_counter_table_free(*member);
    }
    if (joined->samples.count + 1 < most_samples)
        sd_note(warnings, "%s and %s%s were joined on the %zu samples that they have in common",
                sd_text(first->source), sd_text(party->members.at[1]->source),
                party->members.count > 2 ? " and others" : "", joined->samples.count);
    return *joined;
}

static struct party party_of(struct sd_counter_table *table)
{
    struct party party = {.step_ns = sd_counter_step_ns(table)};
    SD_PUSH(party.members, table);
    SD_PUSH_ALL(party.grid.samples, table->samples);
    return party;
}

/* Tries the parties in `running`, and forgets those that ended before the table began. */
static bool admit_to_any(struct party *parties, sd_rows *running, struct sd_counter_table *table)
{
    SD_KEEP(row, *running,
            sd_counters_last_ns(parties[*row].members.at[0]) > sd_counters_first_ns(table));
    SD_EACH (row, *running)
        if (admit(&parties[*row], table))
            return true;
    return false;
}

void sd_join_concurrent_tables(struct sd_counters *counters, sd_notes *warnings)
{
    SD_SCOPED SD_VEC(struct party) parties = {0};
    SD_SCOPED sd_rows running = {0};
    SD_EACH (table, counters->tables) {
        bool dated = table->clock == SD_EPOCH_TIME;
        if (dated && admit_to_any(parties.at, &running, table))
            continue;
        if (dated)
            SD_PUSH(running, (uint32_t)parties.count);
        SD_PUSH(parties, party_of(table));
    }
    SD_EACH (party, parties) {
        if (party->members.count > 1)
            *party->members.at[0] = join(party, warnings);
        else
            SD_FREE(party->grid.samples);
    }
    counters->tables.count = 0;
    SD_EACH (party, parties) {
        counters->tables.at[counters->tables.count++] = *party->members.at[0];
        SD_FREE(party->members);
    }
}
