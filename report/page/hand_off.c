#include "report/page/hand_off.h"
#include "core/base/order.h"
#include "core/compare/operation_text.h"
#include "report/results/breakdown.h"
#include "report/results/nodes.h"
#include "report/results/pair.h"
#include "report/write/markup.h"
#include <math.h>

enum { MOST_KEYS = 2, MOST_VALUES = 6, MOST_CALLS = 30 };

static void write_title(struct sd_hand_off to, const char *title)
{
    if (to.format == SD_HTML) {
        sd_write_element(to.out, "<h2>", title, "</h2>\n");
    } else {
        SD_SCOPED sd_buffer text = {0};
        sd_append_markdown(&text, title);
        fprintf(to.out, "\n### %s\n\n", sd_buffer_text(&text));
    }
}

static void write_trace(struct sd_hand_off to, enum sd_side side, uint32_t row)
{
    const struct sd_incident *incident = to.comparison->incident[side];
    struct sd_label id = sd_span_trace_text(&incident->spans, row);
    if (!incident->trace_page) {
        fprintf(to.out, " %s", id.text);
    } else if (to.format == SD_HTML) {
        sd_write_element(to.out, " <a rel=\"noreferrer\" href=\"", incident->trace_page, id.text);
        fprintf(to.out, "\">%s</a>", id.text);
    } else {
        sd_print(to.out, " [%s](%s%s)", id.text, incident->trace_page, id.text);
    }
}

void sd_hand_off_examples(struct sd_hand_off to, const struct sd_cause *cause)
{
    fputs("see:", to.out);
    SD_EACH (row, cause->examples)
        write_trace(to, SD_B, *row);
}

void sd_hand_off_groups(struct sd_hand_off to)
{
    write_title(to, "Requests");
    sd_print_groups(to.out, to.format, to.comparison, NULL, true);
}

struct account {
    const char *part;
    double ns;
};

static const struct sd_column account_columns[] = {
    {"Part", SD_MEMBER(struct account, part)},
    {"Change", .right = true, SD_MEMBER(struct account, ns), .format = sd_duration_delta},
    {0},
};

static void write_accounts(struct sd_hand_off to, const struct sd_why *why)
{
    write_title(to, "The change in the mean of all requests");
    struct sd_listing_writer table =
        sd_listing_begin(to.out, (struct sd_listing){.columns = account_columns}, to.format);
    double total = why->mix_ns + why->unexplained_ns;
    SD_EACH (cause, why->causes) {
        const char *place = sd_cause_place(cause);
        total += cause->overall_ns;
        if (cause->kind != SD_CAUSE_MIX)
            sd_listing_add(&table, &(struct account){place, cause->overall_ns});
    }
    sd_listing_add(&table, &(struct account){"another mix of requests", why->mix_ns});
    sd_listing_add(&table, &(struct account){"noise, and what is not proven", why->unexplained_ns});
    sd_listing_add(&table, &(struct account){"in all", total});
    sd_listing_end(&table);
}

static void write_values(struct sd_hand_off to, const struct sd_cause *cause,
                         const struct sd_node_breakdown *breakdown,
                         const struct sd_attribute_rows *attribute)
{
    bool of_failures = cause->kind == SD_CAUSE_ERRORS;
    SD_SCOPED char *place = sd_operation_text(cause->service, cause->name);
    struct sd_label cut =
        sd_label_of(" (the %d of %u values that rose most)", MOST_VALUES, attribute->count);
    write_title(to, sd_lasting("The %s of %s, by %s%s", of_failures ? "failures" : "self time",
                               place, sd_text(attribute->key),
                               attribute->count > MOST_VALUES ? cut.text : ""));
    struct sd_listing values = sd_breakdown_listing(breakdown, NULL);
    values.items = breakdown->rows.at + attribute->first;
    values.item_count = attribute->count;
    values.traits = SD_OF_ONE_ATTRIBUTE | (of_failures ? SD_OF_FAILURES : 0);
    sd_print_listing(to.out, values, to.format, MOST_VALUES);
}

/* By the keys that the cause names, and then by those that a person would act on. */
static void write_breakdown(struct sd_hand_off to, const struct sd_cause *cause)
{
    SD_SCOPED_BY(sd_node_breakdown_free) struct sd_node_breakdown breakdown = {0};
    size_t shown = 0;
    sd_break_node_down(to.comparison, cause->tree_node,
                       cause->kind == SD_CAUSE_ERRORS ? SD_BY_FAILURES : SD_SELF, &breakdown);
    for (int named = 1; named >= 0; named--)
        SD_EACH (attribute, breakdown.attributes) {
            bool is_named = SD_FIND(detail, cause->details, detail->key == attribute->key);
            if (is_named == named && attribute->count > 1 &&
                (named || attribute->meaning < SD_KEY_ROUTE) && shown++ < MOST_KEYS)
                write_values(to, cause, &breakdown, attribute);
        }
}

static void write_requests(struct sd_hand_off to, const struct sd_cause *cause)
{
    struct sd_request_pair pair = {0};
    if (!sd_pair_with_counterpart(&pair, to.comparison, SD_B, cause->examples.at[0]))
        return;
    SD_SCOPED sd_rows rows = {0};
    struct sd_listing calls = sd_brief_pair_listing(&pair, &rows);
    write_title(to, rows.count > MOST_CALLS
                        ? "A normal request beside one with the first cause (their longest calls)"
                        : "A normal request beside one with the first cause");
    rows.count = SD_MIN(rows.count, MOST_CALLS);
    sd_sort_rows(&rows);
    sd_print_listing(to.out, calls, to.format, SIZE_MAX);
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        const char *opening = to.format == SD_HTML ? "<p class=\"note\">"
                              : side == SD_A       ? "\n"
                                                   : "";
        fprintf(to.out, "%s%c is the trace", opening, 'A' + side);
        write_trace(to, side, pair.calls.at->row[side]);
        fputs(to.format == SD_HTML ? "</p>\n" : ".\n", to.out);
    }
    SD_FREE(pair.calls);
}

void sd_hand_off_causes(struct sd_hand_off to, const struct sd_why *why)
{
    if (!why->causes.count || isnan(why->mix_ns))
        return;
    write_accounts(to, why);
    if (why->causes.at->kind == SD_CAUSE_MIX)
        return;
    write_breakdown(to, why->causes.at);
    write_requests(to, why->causes.at);
}
