#include "core/trace/weight.h"
#include "core/base/letters.h"
#include "core/trace/spans.h"

/* A threshold is the share of traces that are rejected, in 56 bits, without its trailing zeros. */
#define THRESHOLD_DIGITS 14
#define ALL_TRACES ((uint64_t)1 << 4 * THRESHOLD_DIGITS)

/* What follows `name` in the first item of the list that starts so, or "". */
static struct sd_chars item_named(struct sd_chars list, char separator, struct sd_chars name)
{
    while (list.length) {
        struct sd_chars whole = sd_up_to(list, separator), item = sd_chars_trimmed(whole);
        if (item.length >= name.length && !memcmp(item.at, name.at, name.length))
            return sd_chars_from(item, name.length);
        list = sd_chars_from(list, SD_MIN(whole.length + 1, list.length));
    }
    return SD_CHARS("");
}

double sd_weight_of_trace_state(struct sd_chars state)
{
    struct sd_chars own = item_named(state, ',', SD_CHARS("ot="));
    struct sd_chars digits = item_named(own, ';', SD_CHARS("th:"));
    if (!digits.length || digits.length > THRESHOLD_DIGITS)
        return 1;
    uint64_t rejected = 0;
    for (size_t i = 0; i < THRESHOLD_DIGITS; i++) {
        int digit = i < digits.length ? sd_hex_digit(digits.at[i]) : 0;
        if (digit < 0)
            return 1;
        rejected = rejected << 4 | (unsigned)digit;
    }
    return (double)ALL_TRACES / (double)(ALL_TRACES - rejected);
}

static double stated_weight(sd_str text)
{
    char *end;
    double weight = strtod(sd_text(text), &end);
    return !*end && weight <= (double)ALL_TRACES && (float)weight > 0 ? weight : 1;
}

void sd_weigh_requests(struct sd_spans *spans)
{
    sd_str weight_key = sd_intern_text(SD_WEIGHT_KEY);
    sd_str state_key = sd_intern_text(SD_TRACE_STATE_KEY);
    SD_EACH (request, spans->requests) {
        sd_str stated = sd_span_attribute(spans, request->root, weight_key);
        sd_str state = sd_span_attribute(spans, request->root, state_key);
        request->weight =
            (float)((stated ? stated_weight(stated) : 1) *
                    (state ? sd_weight_of_trace_state(sd_chars_of(sd_text(state))) : 1));
    }
}
