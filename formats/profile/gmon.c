/* gmon.out, as programs built with -pg write it: a histogram of program counters, and call counts
 * by address. The file does not name its program. */
#include "core/profile/estimate.h"
#include "formats/kernel/bytes.h"
#include "formats/profile/common.h"
#include "formats/symbols/locate.h"
#include "formats/symbols/names.h"
#include <byteswap.h>
#include <dirent.h>
#include <sys/stat.h>

#define LARGEST_FILE ((size_t)1 << 30)
#define HEADER_BYTES 20
#define DIMENSION_BYTES 16
/* The histogram's range is the program's text, rounded outwards by less than this. */
#define ROUNDING 16

enum { HISTOGRAM, ARC, BASIC_BLOCKS };

struct gmon {
    struct sd_bytes_in in; /* it fails where the file is cut */
    size_t length, pointer_bytes;
    bool big_endian;
    struct sd_symbols *symbols;
    struct sd_call_counts counts;
    double sample_seconds;
};

struct histogram {
    uint64_t low, high, bins, rate;
};

static int sniff(const struct sd_head *head)
{
    return head->length >= HEADER_BYTES && (memcmp(head->bytes, "gmon\1\0\0\0", 8) == 0 ||
                                            memcmp(head->bytes, "gmon\0\0\0\1", 8) == 0)
               ? SD_CERTAIN
               : SD_NO_FIT;
}

static uint64_t take(struct gmon *gmon, size_t size)
{
    uint64_t value = sd_take_integer(&gmon->in, size);
    return gmon->big_endian ? bswap_64(value) >> (64 - 8 * size) : value;
}

static struct histogram take_histogram(struct gmon *gmon)
{
    struct histogram histogram;
    histogram.low = take(gmon, gmon->pointer_bytes);
    histogram.high = take(gmon, gmon->pointer_bytes);
    histogram.bins = take(gmon, 4);
    histogram.rate = take(gmon, 4);
    sd_take_bytes(&gmon->in, DIMENSION_BYTES);
    return histogram;
}

/* The word "seconds" follows the first histogram's two pointers, which tells their size. */
static size_t find_pointer_bytes(const struct gmon *gmon)
{
    size_t at = HEADER_BYTES + 1 + 2 * 4 + 4 + 4;
    return gmon->length > at + 7 && memcmp(gmon->in.at + at, "seconds", 7) == 0 ? 4 : 8;
}

static bool is_the_program(const struct sd_symbols *symbols, uint64_t text_end)
{
    uint64_t end, start_up;
    return sd_symbols_value(symbols, "etext", &end) && text_end - end < ROUNDING &&
           sd_symbols_value(symbols, "__gmon_start__", &start_up);
}

struct search {
    uint64_t text_end;
    struct sd_symbols *found;
    sd_notes matches;
};

static void try_file(struct search *search, const char *path)
{
    struct sd_symbols *symbols = sd_symbols_open(path, SD_UNREPORTED);
    bool fits = symbols && is_the_program(symbols, search->text_end);
    if (fits)
        sd_note(&search->matches, "%s", sd_base_name(path));
    if (fits && !search->found)
        search->found = symbols;
    else
        sd_symbols_close(symbols);
}

static void try_folder(struct search *search, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        SD_SCOPED char *path = sd_format("%s/%s", folder, entries[i]->d_name);
        try_file(search, path);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
}

static struct sd_symbols *find_program(struct sd_load *load, struct sd_source *source,
                                       uint64_t text_end, struct sd_error *err)
{
    struct search search = {.text_end = text_end};
    const char *given, *given_file = NULL, *own = sd_source_path(source);
    struct stat status;
    for (size_t at = 0; !search.found && (given = sd_setting_next(load->settings, "symbols", &at));)
        if (stat(given, &status) == 0 && S_ISDIR(status.st_mode))
            try_folder(&search, given);
        else
            try_file(&search, given_file = given);
    if (!search.found && own)
        try_folder(&search, sd_lasting("%.*s.", (int)(sd_base_name(own) - own), own));
    if (search.matches.count > 1)
        sd_load_warn(load, source,
                     "both %s and %s fit it; the first is used, unless --symbols "
                     "names another",
                     search.matches.at[0], search.matches.at[1]);
    sd_notes_free(&search.matches);
    if (search.found)
        return search.found;
    if (!given_file) {
#ifdef HAVE_LIBDW
        sd_fail(err, "the program that wrote it is not beside it: name it with --symbols PROGRAM");
#else
        sd_fail(err, "it needs libdw, which this build lacks; give gprof's report instead");
#endif
        return NULL;
    }
    struct sd_symbols *symbols = sd_symbols_open(given_file, err);
    if (symbols)
        sd_load_warn(load, source, "%s does not seem to be the build that wrote it", given_file);
    return symbols;
}

static struct sd_symbol function_at(struct gmon *gmon, uint64_t address)
{
    struct sd_symbol symbol;
    return sd_symbols_function(gmon->symbols, address, &symbol) ? symbol : (struct sd_symbol){0};
}

/* A bin that straddles two functions is shared by their bytes in it, as gprof does. Padding counts
 * for the function before it. */
static void credit_bin(struct gmon *gmon, uint64_t low, uint64_t high, double seconds)
{
    uint64_t bytes = SD_CLAMP(high - low, 1, 64);
    sd_str name = 0;
    for (uint64_t back = 1; !name && back <= ROUNDING; back++)
        name = function_at(gmon, low - back).name;
    for (uint64_t i = 0; i < bytes; i++) {
        sd_str here = function_at(gmon, low + i).name;
        name = here ? here : name;
        uint32_t row = sd_counted_function(&gmon->counts, name ? name : sd_unnamed_function("", 0));
        gmon->counts.functions.at[row].self += seconds / (double)bytes;
    }
}

static bool read_histogram(struct gmon *gmon, struct sd_error *err)
{
    size_t start = gmon->length - gmon->in.left;
    struct histogram histogram = take_histogram(gmon);
    if (!gmon->in.failed && (histogram.high < histogram.low || !histogram.rate))
        return sd_fail_byte(err, start, "the histogram has no range or no sampling rate");
    /* gprof counts in units of two bytes. */
    uint64_t units = (histogram.high - histogram.low) / 2;
    for (uint64_t bin = 0; bin < histogram.bins && !gmon->in.failed; bin++) {
        uint64_t samples = take(gmon, 2);
        double width = (double)units / (double)histogram.bins;
        gmon->sample_seconds = 1 / (double)histogram.rate;
        if (samples)
            credit_bin(gmon, histogram.low + 2 * (uint64_t)(width * (double)bin),
                       histogram.low + 2 * (uint64_t)(width * (double)(bin + 1)),
                       (double)samples / (double)histogram.rate);
    }
    return true;
}

static void read_arc(struct gmon *gmon)
{
    sd_str caller = function_at(gmon, take(gmon, gmon->pointer_bytes)).name;
    sd_str callee = function_at(gmon, take(gmon, gmon->pointer_bytes)).name;
    uint64_t calls = take(gmon, 4);
    if (gmon->in.failed || !callee)
        return;
    uint32_t row = sd_counted_function(&gmon->counts, callee);
    if (caller != callee)
        gmon->counts.functions.at[row].calls += calls;
    if (caller)
        sd_count_calls(&gmon->counts, sd_counted_function(&gmon->counts, caller), row, calls);
}

static bool read_records(struct gmon *gmon, struct sd_error *err)
{
    while (gmon->in.left) {
        uint64_t tag = take(gmon, 1);
        if (tag == ARC)
            read_arc(gmon);
        else if (tag == BASIC_BLOCKS)
            sd_take_bytes(&gmon->in, take(gmon, 4) * 2 * gmon->pointer_bytes);
        else if (tag != HISTOGRAM)
            return sd_fail_byte(err, gmon->length - gmon->in.left - 1,
                                "a record has the unknown tag %d", (int)tag);
        else if (!read_histogram(gmon, err))
            return false;
    }
    return true;
}

static bool read_bytes(struct sd_load *load, struct sd_source *source, struct gmon *gmon,
                       struct sd_error *err)
{
    if (gmon->length <= HEADER_BYTES)
        return sd_fail(err, "the file ends after its header");
    gmon->big_endian = gmon->in.at[4] == 0;
    gmon->pointer_bytes = find_pointer_bytes(gmon);
    sd_take_bytes(&gmon->in, HEADER_BYTES);
    struct gmon ahead = *gmon;
    uint64_t text_end = take(&ahead, 1) == HISTOGRAM ? take_histogram(&ahead).high : 0;
    if (ahead.in.failed)
        return sd_fail_byte(err, gmon->length, "the file ends within its first record");
    gmon->symbols = find_program(load, source, text_end, err);
    if (!gmon->symbols || !read_records(gmon, err))
        return false;
    if (gmon->in.failed)
        sd_load_warn(load, source, "the file is cut short, so samples or calls are missing");
    struct sd_profiles *profiles = sd_load_profiles(load);
    sd_profile_estimate(
        profiles, sd_profiles_event(profiles, sd_intern_text("time"), sd_intern_text("seconds")),
        &gmon->counts, gmon->sample_seconds);
    return true;
}

static bool read_gmon(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    SD_SCOPED sd_buffer bytes = {0};
    bool ok = sd_source_read_all(source, LARGEST_FILE, &bytes, err);
    struct gmon gmon = {{(const uint8_t *)bytes.at, bytes.count, false}, .length = bytes.count};
    ok = ok && read_bytes(load, source, &gmon, err);
    sd_symbols_close(gmon.symbols);
    sd_call_counts_free(&gmon.counts);
    return ok;
}

const struct sd_reader sd_gmon_reader = {
    .name = "gmon",
    .summary = "gmon.out, with the program that wrote it",
    .yields = SD_PROFILES,
    .turn = 1,
    .options = sd_symbol_options,
    .sniff = sniff,
    .read = read_gmon,
};
