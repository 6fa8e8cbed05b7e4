#include "record/counter_sampler.h"
#include "core/base/map.h"
#include "core/base/units.h"
#include "formats/counters/recorded.h"
#include "io/system/proc.h"
#include "report/write/table.h"
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define LEVEL NAN /* as a base: the amount is the value itself */

struct column {
    char *name;
    double amount, base; /* at the last reading */
    double value;
};

struct sd_sampler {
    const char *proc;
    FILE *out;
    SD_VEC(struct column) columns;
    struct sd_map by_name, selected;
    unsigned files; /* a bit for each that has a column */
    unsigned file;  /* the one being read */
    bool listing;   /* this is the first reading */
    unsigned cpus;
    double seconds;
    SD_VEC(char *) words, headings;
    double memory_kb;
};

static uint64_t hash_of(const char *text)
{
    return sd_hash(text, strlen(text));
}

/* The counter's value is the rise in `amount` over the rise in `base`. */
static void offer(struct sd_sampler *s, const char *metric, const char *instance, double amount,
                  double base)
{
    struct sd_label name =
        instance ? sd_label_of("%s[%s]", metric, instance) : sd_label_of("%s", metric);
    uint64_t hash = hash_of(name.text);
    uint32_t row = sd_map_get(&s->by_name, hash, 0);
    if (s->listing && row == SD_NONE &&
        (!s->selected.count || sd_map_get(&s->selected, hash, 0) != SD_NONE)) {
        *sd_map_slot(&s->by_name, hash, 0) = (uint32_t)s->columns.count;
        SD_PUSH(s->columns, (struct column){sd_strdup(name.text), NAN, NAN, NAN});
        s->files |= 1U << s->file;
    }
    if (s->listing || row == SD_NONE)
        return;
    struct column *column = &s->columns.at[row];
    if (isnan(base))
        column->value = amount;
    else if (!isnan(column->base)) /* a count that wraps, or iowait, can fall */
        column->value =
            base > column->base ? fmax(amount - column->amount, 0) / (base - column->base) : 0;
    column->amount = amount;
    column->base = base;
}

static double number_at(const struct sd_sampler *s, size_t word)
{
    return word < s->words.count ? strtod(s->words.at[word], NULL) : 0;
}

static bool is_keyed(const struct sd_sampler *s, const char *key)
{
    return !strcmp(s->words.at[0], key);
}

/* Pairs of the kernel's name and sar's, ending with NULL. */
static const char *translated(const char *key, const char *const *pairs)
{
    while (*pairs && strcmp(*pairs, key) != 0)
        pairs += 2;
    return *pairs ? pairs[1] : NULL;
}

static void read_cpu(struct sd_sampler *s)
{
    static const char *const shares[] = {"%usr",    "%nice", "%sys",  "%idle",
                                         "%iowait", "%irq",  "%soft", "%steal"};
    double ticks = 0;
    bool all = is_keyed(s, "cpu");
    for (size_t i = 0; i < SD_LENGTH(shares); i++)
        ticks += number_at(s, i + 1);
    for (size_t i = 0; i < SD_LENGTH(shares); i++)
        offer(s, shares[i], all ? "all" : s->words.at[0], 100 * number_at(s, i + 1), ticks);
    s->cpus += s->listing && !all;
}

static void read_stat(struct sd_sampler *s)
{
    static const char *const rates[] = {"ctxt", "cswch/s",     "processes", "proc/s",
                                        "intr", "intr/s[sum]", NULL};
    const char *rate = translated(s->words.at[0], rates);
    if (!strncmp(s->words.at[0], "cpu", 3))
        read_cpu(s);
    else if (rate)
        offer(s, rate, NULL, number_at(s, 1), s->seconds);
    else if (is_keyed(s, "procs_running")) /* less the sampler itself */
        offer(s, "runq-sz", NULL, fmax(number_at(s, 1) - 1, 0), LEVEL);
    else if (is_keyed(s, "procs_blocked"))
        offer(s, "blocked", NULL, number_at(s, 1), LEVEL);
}

static void read_load(struct sd_sampler *s)
{
    static const char *const names[] = {"ldavg-1", "ldavg-5", "ldavg-15"};
    for (size_t i = 0; i < SD_LENGTH(names); i++)
        offer(s, names[i], NULL, number_at(s, i), LEVEL);
}

static void read_memory(struct sd_sampler *s)
{
    static const char *const names[] = {
        "MemFree",  "kbmemfree", "MemAvailable", "kbavail",   "Buffers",   "kbbuffers",
        "Cached",   "kbcached",  "Committed_AS", "kbcommit",  "Active",    "kbactive",
        "Inactive", "kbinact",   "Dirty",        "kbdirty",   "AnonPages", "kbanonpg",
        "Slab",     "kbslab",    "SwapFree",     "kbswpfree", NULL};
    const char *name = translated(s->words.at[0], names);
    if (is_keyed(s, "MemTotal"))
        s->memory_kb = number_at(s, 1);
    if (is_keyed(s, "MemAvailable"))
        offer(s, "%memused", NULL, 100 - 100 * number_at(s, 1) / s->memory_kb, LEVEL);
    offer(s, name ? name : s->words.at[0], name ? NULL : "meminfo", number_at(s, 1), LEVEL);
}

static void read_paging(struct sd_sampler *s)
{
    static const char *const names[] = {"pgfault", "fault/s", "pgmajfault", "majflt/s", NULL};
    const char *key = s->words.at[0], *name = translated(key, names);
    if (!strncmp(key, "nr_", 3))
        offer(s, key, NULL, number_at(s, 1), LEVEL);
    else
        offer(s, name ? name : sd_label_of("%s/s", key).text, NULL, number_at(s, 1), s->seconds);
}

static void read_disk(struct sd_sampler *s)
{
    enum {
        NAME = 2,
        READS,
        READ_SECTORS = 5,
        READ_MS,
        WRITES,
        WRITTEN_SECTORS = 9,
        WRITE_MS,
        BUSY_MS = 12,
        QUEUE_MS
    };
    const char *disk = s->words.count > QUEUE_MS ? s->words.at[NAME] : "ram";
    double transfers = number_at(s, READS) + number_at(s, WRITES);
    if (!strncmp(disk, "ram", 3) || (!strncmp(disk, "loop", 4) && transfers == 0))
        return;
    offer(s, "tps", disk, transfers, s->seconds);
    offer(s, "rkB/s", disk, number_at(s, READ_SECTORS) / 2, s->seconds);
    offer(s, "wkB/s", disk, number_at(s, WRITTEN_SECTORS) / 2, s->seconds);
    offer(s, "aqu-sz", disk, number_at(s, QUEUE_MS) / 1000, s->seconds);
    offer(s, "await", disk, number_at(s, READ_MS) + number_at(s, WRITE_MS), transfers);
    offer(s, "%util", disk, number_at(s, BUSY_MS) / 10, s->seconds);
}

static void read_interface(struct sd_sampler *s)
{
    static const struct {
        size_t word;
        const char *name;
        double unit;
    } rates[] = {{2, "rxpck/s", 1}, {10, "txpck/s", 1}, {1, "rxkB/s", 1024}, {9, "txkB/s", 1024},
                 {3, "rxerr/s", 1}, {11, "txerr/s", 1}, {4, "rxdrop/s", 1},  {12, "txdrop/s", 1}};
    for (size_t i = 0;
         s->words.count > 12 && isdigit((unsigned char)*s->words.at[1]) && i < SD_LENGTH(rates);
         i++)
        offer(s, rates[i].name, s->words.at[0], number_at(s, rates[i].word) / rates[i].unit,
              s->seconds);
}

/* A line of names, and then one of their values. */
static void read_protocol(struct sd_sampler *s)
{
    static const char *const names[] = {
        "InReceives",   "irec/s",    "InDelivers",   "idel/s",    "OutRequests", "orq/s",
        "ActiveOpens",  "active/s",  "PassiveOpens", "passive/s", "InSegs",      "iseg/s",
        "OutSegs",      "oseg/s",    "AttemptFails", "atmptf/s",  "EstabResets", "estres/s",
        "RetransSegs",  "retrseg/s", "OutRsts",      "orsts/s",   "InDatagrams", "idgm/s",
        "OutDatagrams", "odgm/s",    "NoPorts",      "noport/s",  NULL};
    if (s->words.count > 1 && isalpha((unsigned char)*s->words.at[1])) {
        s->headings.count = 0;
        SD_PUSH_ALL(s->headings, s->words);
        return;
    }
    for (size_t i = 1; !is_keyed(s, "UdpLite") && i < s->headings.count; i++) {
        const char *name = translated(s->headings.at[i], names);
        if (name)
            offer(s, name, NULL, number_at(s, i), s->seconds);
    }
}

/* "some avg10=0.00 avg60=0.00 avg300=0.00 total=1234", in microseconds. */
static void read_pressure(struct sd_sampler *s, const char *resource)
{
    const char *total = strchr(SD_LAST(s->words), '=');
    if (total)
        offer(s, sd_label_of("%%%c%s", *s->words.at[0], resource).text, NULL,
              strtod(total + 1, NULL) / 1e4, s->seconds);
}

static const struct {
    const char *path;
    void (*read_line)(struct sd_sampler *s);
    const char *pressure;
} files[] = {
    {"stat", read_stat, NULL},         {"loadavg", read_load, NULL},
    {"meminfo", read_memory, NULL},    {"vmstat", read_paging, NULL},
    {"diskstats", read_disk, NULL},    {"net/dev", read_interface, NULL},
    {"net/snmp", read_protocol, NULL}, {"pressure/cpu", NULL, "cpu"},
    {"pressure/io", NULL, "io"},       {"pressure/memory", NULL, "mem"},
};

static void read_file(struct sd_sampler *s)
{
    SD_SCOPED char *text = sd_read_small_file("%s/%s", s->proc, files[s->file].path);
    s->headings.count = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        s->words.count = 0;
        for (char *word; (word = strsep(&line, " \t:"));)
            if (*word)
                SD_PUSH(s->words, word);
        if (s->words.count && files[s->file].pressure)
            read_pressure(s, files[s->file].pressure);
        else if (s->words.count)
            files[s->file].read_line(s);
    }
}

static void read_files(struct sd_sampler *s)
{
    for (s->file = 0; s->file < SD_LENGTH(files); s->file++)
        if (s->listing || s->files & 1U << s->file)
            read_file(s);
}

static void warn_of_missing(const struct sd_sampler *s, const sd_notes *selection,
                            sd_notes *warnings)
{
    const char *first = NULL;
    size_t count = 0;
    SD_EACH (name, *selection)
        if (sd_map_get(&s->by_name, hash_of(*name), 0) == SD_NONE && !count++)
            first = *name;
    if (count)
        sd_note(warnings,
                "%zu of the %zu counters selected are not sampled on this machine, such as %s",
                count, selection->count, first);
}

struct sd_sampler *sd_sampler_open(const char *proc, const sd_notes *selection, FILE *out,
                                   sd_notes *warnings, struct sd_error *err)
{
    struct sd_sampler *s = SD_NEW(struct sd_sampler, 1);
    *s = (struct sd_sampler){.proc = proc, .out = out, .listing = true};
    SD_EACH (name, *selection)
        *sd_map_slot(&s->selected, hash_of(*name), 0) = 0;
    read_files(s);
    s->listing = false;
    if (!s->columns.count) {
        sd_fail(err, "%s has %s", proc,
                selection->count ? "none of the counters selected" : "no counters");
        sd_sampler_free(s);
        return NULL;
    }
    warn_of_missing(s, selection, warnings);
    fprintf(out, SD_COUNTERS_MAGIC "%d cpus=%u\n", SD_COUNTERS_VERSION, s->cpus);
    struct sd_table_writer *header = sd_table_begin(out, SD_CSV);
    sd_table_heading(header, "time", false);
    SD_EACH (column, s->columns)
        sd_table_heading(header, column->name, false);
    sd_table_end(header);
    return s;
}

void sd_sampler_write(struct sd_sampler *s, int64_t epoch_ns, int64_t elapsed_ns)
{
    s->seconds = (double)elapsed_ns / 1e9;
    SD_EACH (column, s->columns)
        column->value = NAN;
    read_files(s);
    fprintf(s->out, "%" PRId64, epoch_ns);
    SD_EACH (column, s->columns) {
        fputc(',', s->out);
        if (isfinite(column->value))
            fprintf(s->out, "%.*f", column->value == floor(column->value) ? 0 : 2, column->value);
    }
    fputc('\n', s->out);
}

void sd_sampler_free(struct sd_sampler *s)
{
    if (!s)
        return;
    SD_EACH (column, s->columns)
        free(column->name);
    SD_FREE(s->columns);
    SD_FREE(s->words);
    SD_FREE(s->headings);
    sd_map_free(&s->by_name);
    sd_map_free(&s->selected);
    free(s);
}
