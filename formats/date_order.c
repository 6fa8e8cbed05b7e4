#include "formats/date_order.h"

#define SEARCHED_BYTES 256 /* of each line */
#define JUST_WRITTEN_NS (2 * SD_DAY)

/* The file's dates, if they are in one order. */
struct reading {
    uint64_t impossible;
    int64_t first_ns, last_ns;
};

static void note_date(struct reading readings[SD_ORDERS], struct sd_date date)
{
    for (enum sd_date_order order = SD_YEAR_FIRST; order < SD_ORDERS; order++) {
        struct reading *reading = &readings[order];
        int64_t ns;
        if (sd_reorder_date(&date, order) && sd_date_ns(&date, &ns)) {
            reading->first_ns = SD_MIN(reading->first_ns, ns);
            reading->last_ns = SD_MAX(reading->last_ns, ns);
        } else {
            reading->impossible++;
        }
    }
}

/* A message may quote any date, so only a line's first counts, and only if it is spelled alike. */
static void note_line(struct reading readings[SD_ORDERS], struct sd_chars line,
                      const struct sd_date *example)
{
    for (size_t at = 0; at < SD_MIN(line.length, SEARCHED_BYTES); at++) {
        struct sd_date date;
        size_t length = strspn(line.at + at, "0123456789-/.");
        if (length >= strlen("1/2/03") && sd_scan_date(line.at + at, length, &date) &&
            date.day > 0) {
            if (date.numbers.separator == example->numbers.separator &&
                (date.numbers.third < 100) == (example->numbers.third < 100))
                note_date(readings, date);
            return;
        }
        at += length;
    }
}

/* A pipe cannot be read twice, so its start must do. */
static void note_file(struct reading readings[SD_ORDERS], const struct sd_source *source,
                      const struct sd_date *example)
{
    SD_OWNED(sd_source) *again = sd_source_again(source, SD_UNREPORTED);
    SD_SCOPED_BY(sd_lines_free) struct sd_lines lines = {.source = again};
    while (again &&
           sd_lines_next(&lines, SD_UNREPORTED)) /* the file's reader meets the same fault */
        note_line(readings, (struct sd_chars){lines.text, lines.length}, example);
}

/* Negative if `a` fits the file better, and 0 if nothing tells them apart. */
static int compare_fits(const struct reading *a, const struct reading *b, int64_t written_ns)
{
    if (a->impossible != b->impossible)
        return SD_ORDER(a->impossible, b->impossible);
    /* A recording goes on from one day to the next, and does not skip a month at midnight. */
    int64_t a_length_ns = a->last_ns - a->first_ns, b_length_ns = b->last_ns - b->first_ns;
    if (a_length_ns != b_length_ns)
        return SD_ORDER(a_length_ns, b_length_ns);
    return SD_ORDER(llabs(written_ns - b->last_ns) < JUST_WRITTEN_NS,
                    llabs(written_ns - a->last_ns) < JUST_WRITTEN_NS);
}

/* Of two guesses, one that is not in the future, and else the one of a clearly later year. */
static bool is_likelier(const struct reading *a, const struct reading *b, int64_t written_ns)
{
    bool a_past = a->last_ns < written_ns + JUST_WRITTEN_NS;
    if (a_past != (b->last_ns < written_ns + JUST_WRITTEN_NS))
        return a_past;
    return a_past && a->last_ns > b->last_ns + 365 * SD_DAY;
}

enum sd_date_order sd_find_date_order(const struct sd_times *times, const struct sd_date *example,
                                      bool *guessed)
{
    static const enum sd_date_order orders[] = {SD_MONTH_FIRST, SD_DAY_FIRST, SD_YEAR_FIRST};
    struct reading readings[SD_ORDERS];
    for (size_t i = 0; i < SD_ORDERS; i++)
        readings[i] = (struct reading){.first_ns = SD_DAY * 36500, .last_ns = 0};
    note_date(readings, *example);
    if (times->source)
        note_file(readings, times->source, example);

    size_t first = example->numbers.separator == '.'; /* dots never follow a leading month */
    enum sd_date_order best = orders[first];
    *guessed = false;
    for (size_t i = first + 1; i < SD_LENGTH(orders); i++) {
        const struct reading *other = &readings[orders[i]];
        int fit = compare_fits(other, &readings[best], times->written_ns);
        if (fit <= 0)
            *guessed = fit == 0 && (*guessed || other->last_ns != readings[best].last_ns);
        if (fit < 0 || (fit == 0 && is_likelier(other, &readings[best], times->written_ns)))
            best = orders[i];
    }
    return best;
}
