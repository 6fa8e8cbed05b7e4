#include "report/results/counters.h"
#include "core/base/text.h"
#include "core/counters/overhead.h"
#include <math.h>

/* These take the column's member for a counter's row in the study, which owns the listing. */
static const char *name_in(const struct sd_field *field)
{
    return sd_counter_name(field->listing->owner, *(const uint32_t *)sd_field_member(field));
}

static void fill_name(struct sd_field *field)
{
    sd_field_string(field, name_in(field));
}

static void fill_resource(struct sd_field *field)
{
    sd_field_string(field, sd_machine_part_names[sd_part_measured(name_in(field))]);
}

static void fill_group(struct sd_field *field)
{
    const struct sd_counter_study *study = field->listing->owner;
    uint32_t group = study->counters.at[*(const uint32_t *)sd_field_member(field)].group;
    if (group != SD_NONE)
        sd_field_integer(field, group + 1);
}

static void fill_members(struct sd_field *field)
{
    const struct sd_counter_group *group = field->item;
    if (field->face != SD_IN_JSON) {
        sd_field_count(field, group->members.count);
        return;
    }
    field->json = json_array();
    SD_EACH (member, group->members)
        json_array_append_new(field->json,
                              sd_json_text(sd_counter_name(field->listing->owner, *member)));
}

static void fill_least_r(struct sd_field *field)
{
    const struct sd_counter_group *group = field->item;
    field->number = group->least_r;
    if (group->members.count > 1)
        sd_field_text(field, "%.3f", group->least_r);
}

#define REPRESENTATIVE(how) SD_FILL_FROM(struct sd_counter_group, representative, how)
static const struct sd_column group_columns[] = {
    {"Group", .right = true, REPRESENTATIVE(fill_group)},
    {"Members", .right = true, .key = "members", .fill = fill_members},
    {"Least |r|", .right = true, .key = "least_r", .fill = fill_least_r},
    {"Resource", .key = "resource", REPRESENTATIVE(fill_resource)},
    {"Representative", .key = "representative", REPRESENTATIVE(fill_name)},
    {0},
};

static struct sd_label bare_p(double p)
{
    return sd_label_of("%s", sd_p_value(p).text + sizeof "p");
}

struct sd_label sd_signed_r(double r)
{
    return sd_label_of("%+.2f", r);
}

enum { OF_LATENCY = 1 };
#define CLUE(member) .right = true, SD_MEMBER(struct sd_counter_clue, member)
#define ITS_COUNTER(how) SD_FILL_FROM(struct sd_counter_clue, counter, how)
static const struct sd_column clue_columns[] = {
    {"Mean in A", .key = "a", .csv_key = "a_mean", .unless = OF_LATENCY, CLUE(mean[SD_A])},
    {"Mean in B", .key = "b", .csv_key = "b_mean", .unless = OF_LATENCY, CLUE(mean[SD_B])},
    {"r", .key = "r", .needs = OF_LATENCY, CLUE(r), .format = sd_signed_r},
    {"Samples", .key = "samples", .needs = OF_LATENCY, CLUE(intervals)},
    {"p", .key = "p", CLUE(p), .format = bare_p},
    {"Group", .right = true, .csv_key = "group", ITS_COUNTER(fill_group)},
    {"Resource", .key = "resource", ITS_COUNTER(fill_resource)},
    {"Counter", .key = "name", .csv_key = "counter", ITS_COUNTER(fill_name)},
    {0},
};

/* One counter in one workload. */
struct entry {
    uint32_t counter;
    const char *role, *workload, *state;
    struct sd_counter_figures figures;
};

#define FIGURE(member) .right = true, SD_MEMBER(struct entry, figures.member)
static const struct sd_column entry_columns[] = {
    {"Group", .right = true, .key = "group", SD_FILL_FROM(struct entry, counter, fill_group)},
    {"Role", .key = "role", SD_MEMBER(struct entry, role)},
    {"Workload", .key = "workload", SD_MEMBER(struct entry, workload)},
    {"State", .key = "state", SD_MEMBER(struct entry, state)},
    {"Min", .key = "min", FIGURE(least)},
    {"Mean", .key = "mean", FIGURE(mean)},
    {"Max", .key = "max", FIGURE(most)},
    {"sd", .key = "sd", FIGURE(deviation)},
    {"Counter", .key = "counter", SD_FILL_FROM(struct entry, counter, fill_name)},
    {0},
};

static void fill_saturated_workload(struct sd_field *field)
{
    const struct sd_counter_study *study = field->listing->owner;
    sd_field_string(
        field, study->workloads.at[((const struct sd_saturation *)field->item)->workload].label);
}

static const struct sd_column saturation_columns[] = {
    {.key = "workload", .fill = fill_saturated_workload},
    {.key = "name", SD_FILL_FROM(struct sd_saturation, counter, fill_name)},
    {.key = "resource", SD_NAMED_IN(struct sd_saturation, part, sd_machine_part_names)},
    {.key = "value", SD_MEMBER(struct sd_saturation, value)},
    {.key = "limit", SD_MEMBER(struct sd_saturation, limit)},
    {0},
};

static struct sd_listing list_groups(const struct sd_counter_study *study)
{
    return (struct sd_listing){group_columns, study, SD_ITEMS(study->groups)};
}

static struct sd_listing list_latency_clues(const struct sd_counter_report *report)
{
    return (struct sd_listing){clue_columns, &report->study, OF_LATENCY,
                               SD_ITEMS(report->with_latency)};
}

struct sd_listing sd_counter_differences_listing(const struct sd_counter_report *report)
{
    return (struct sd_listing){clue_columns, &report->study, SD_ITEMS(report->differences)};
}

static void print_cleaning(const struct sd_counter_study *study)
{
    SD_EACH (workload, study->workloads) {
        sd_print(stdout, "%s%s: %s counters, %s samples\n",
                 !study->two_sided        ? ""
                 : workload->side == SD_A ? "A "
                                          : "B ",
                 workload->label, sd_count(workload->table->series.count).text,
                 sd_count(workload->samples.count + workload->openings + workload->trimmed).text);
        sd_print(stdout, "  dropped %s first sample%s", sd_count(workload->openings).text,
                 sd_plural(workload->openings));
        if (workload->trimmed)
            sd_print(stdout, ", %s of warm-up and cool-down", sd_count(workload->trimmed).text);
        sd_print(
            stdout, ", %s counter%s with gaps and %s constant; %s usable\n",
            sd_count(workload->fates[SD_HAS_GAPS]).text, sd_plural(workload->fates[SD_HAS_GAPS]),
            sd_count(workload->fates[SD_CONSTANT]).text, sd_count(workload->fates[SD_USABLE]).text);
    }
}

static void print_reduction(const struct sd_counter_report *report)
{
    const struct sd_counter_study *study = &report->study;
    double groups = (double)study->groups.count;
    if (!study->usable) {
        sd_print(stdout, "\nNo counter both varies and is free of gaps, so there are no groups.\n");
        return;
    }
    sd_print(
        stdout,
        "\n%s usable counter%s in %s group%s at |r| >= %g%s: %s fewer, and %s fewer than all %s.\n",
        sd_count(study->usable).text, sd_plural(study->usable), sd_count(study->groups.count).text,
        sd_plural(study->groups.count), 1 - study->rules.cut,
        study->workloads.count > 1 ? " in every workload" : "",
        sd_percent(1 - groups / (double)study->usable).text,
        sd_percent(1 - groups / (double)study->counters.count).text,
        sd_count(study->counters.count).text);
    SD_SCOPED char *prediction = sd_prediction_text(&report->prediction);
    if (prediction)
        sd_print(stdout, "%s\n", prediction);
}

void sd_print_counter_report(const struct sd_counter_report *report, size_t top)
{
    const struct sd_counter_study *study = &report->study;
    print_cleaning(study);
    if (report->differences.count) {
        sd_print(stdout, "\nDiffering beyond noise, one counter a group, more load in B first:\n");
        sd_print_top_rows(stdout, sd_counter_differences_listing(report), top);
    } else if (study->two_sided) {
        sd_print(stdout, "\nNo counter differs between A and B beyond noise.\n");
    }
    if (report->with_latency.count) {
        sd_print(stdout, "\nMoving with latency, one counter a group:\n");
        sd_print_top_rows(stdout, list_latency_clues(report), top);
    } else if (report->has_requests) {
        sd_print(stdout, "\nNo counter moves with latency beyond noise.\n");
    }
    if (report->saturations.count)
        sd_print(stdout, "\nSaturated, by rules of thumb:\n");
    SD_EACH (found, report->saturations) {
        SD_SCOPED char *text = sd_saturation_text(study, found);
        sd_print(stdout, "  %s\n", text);
    }
    print_reduction(report);
    if (study->groups.count && !study->two_sided) {
        putchar('\n');
        sd_print_top_rows(stdout, list_groups(study), top);
    }
}

static void list_counter(struct sd_listing_writer *writer, uint32_t counter, const char *role)
{
    const struct sd_counter_study *study = writer->listing.owner;
    SD_EACH (workload, study->workloads)
        sd_listing_add(writer, &(struct entry){counter, role, workload->label,
                                               sd_fate_names[sd_workload_fate(workload, counter)],
                                               sd_workload_figures(workload, counter)});
}

void sd_print_counter_list(const struct sd_counter_study *study, enum sd_output_format format)
{
    struct sd_listing_writer writer =
        sd_listing_begin(stdout, (struct sd_listing){entry_columns, study}, format);
    SD_EACH (group, study->groups)
        SD_EACH (member, group->members)
            list_counter(&writer, *member,
                         *member == group->representative ? "representative" : "member");
    for (uint32_t i = 0; i < study->counters.count; i++)
        if (study->counters.at[i].group == SD_NONE)
            list_counter(&writer, i, "dropped");
    sd_listing_end(&writer);
}

static json_t *dropped_json(const struct sd_counter_study *study)
{
    json_t *dropped = json_array();
    for (uint32_t i = 0; i < study->counters.count; i++)
        if (study->counters.at[i].group == SD_NONE)
            json_array_append_new(
                dropped, json_pack("{so ss}", "name", sd_json_text(sd_counter_name(study, i)),
                                   "reason", sd_fate_names[sd_counter_fate(study, i)]));
    return dropped;
}

static json_t *workloads_json(const struct sd_counter_study *study)
{
    json_t *list = json_array();
    SD_EACH (workload, study->workloads) {
        const struct sd_counter_table *table = workload->table;
        bool dated = table->clock == SD_EPOCH_TIME;
        size_t samples = workload->samples.count + workload->openings + workload->trimmed;
        json_array_append_new(
            list,
            json_pack("{so so so so sI sI sI sI sI sI}", "name", sd_json_text(workload->label),
                      "start", dated ? sd_json_epoch(table->samples.at[0].time_ns) : json_null(),
                      "end", dated ? sd_json_epoch(SD_LAST(table->samples).time_ns) : json_null(),
                      "step_ns",
                      sd_json_number(
                          table->clock == SD_UNTIMED ? NAN : (double)sd_counter_step_ns(table)),
                      "columns", (json_int_t)table->series.count, "samples", (json_int_t)samples,
                      "samples_used", (json_int_t)workload->samples.count, "with_gaps",
                      (json_int_t)workload->fates[SD_HAS_GAPS], "constant",
                      (json_int_t)workload->fates[SD_CONSTANT], "usable",
                      (json_int_t)workload->fates[SD_USABLE]));
    }
    return list;
}

static json_t *prediction_json(const struct sd_prediction *p)
{
    if (!p->tested)
        return json_null();
    return json_pack("{sI sI sI sI sI so}", "training_samples", (json_int_t)p->training_samples,
                     "test_samples", (json_int_t)p->test_samples, "tested", (json_int_t)p->tested,
                     "good", (json_int_t)p->good, "unseen", (json_int_t)p->unseen, "median_r2",
                     sd_json_number(p->median_r2));
}

void sd_print_counter_json(const struct sd_counter_report *report, const sd_notes *warnings)
{
    const struct sd_counter_study *study = &report->study;
    json_t *body = json_pack("{sI sI}", "columns", (json_int_t)study->counters.count, "usable",
                             (json_int_t)study->usable);
    sd_json_set(body, "cut", sd_json_number(study->rules.cut));
    sd_json_set(body, "reduction",
                sd_json_number(
                    study->usable ? 1 - (double)study->groups.count / (double)study->usable : NAN));
    sd_json_set(body, "prediction", prediction_json(&report->prediction));
    sd_json_set(body, "workloads", workloads_json(study));
    sd_json_set(body, "differences",
                study->two_sided ? sd_listing_json(sd_counter_differences_listing(report))
                                 : json_null());
    sd_json_set(body, "with_latency",
                report->has_requests ? sd_listing_json(list_latency_clues(report)) : json_null());
    sd_json_set(body, "saturated",
                sd_listing_json(
                    (struct sd_listing){saturation_columns, study, SD_ITEMS(report->saturations)}));
    sd_json_set(body, "groups", sd_listing_json(list_groups(study)));
    sd_json_set(body, "dropped", dropped_json(study));
    sd_json_report(stdout, warnings, body);
}

struct trial {
    struct sd_overhead cost;
    size_t runs[SD_SIDES];
};

static const struct sd_column trial_columns[] = {
    {.key = "overhead_percent", SD_MEMBER(struct trial, cost.percent)},
    {.key = "low_percent", SD_MEMBER(struct trial, cost.low)},
    {.key = "high_percent", SD_MEMBER(struct trial, cost.high)},
    {.key = "unmonitored.runs", .only = SD_IN_JSON, SD_MEMBER(struct trial, runs[SD_A])},
    {.key = "unmonitored.mean",
     .csv_key = "unmonitored",
     SD_MEMBER(struct trial, cost.unmonitored)},
    {.key = "monitored.runs", .only = SD_IN_JSON, SD_MEMBER(struct trial, runs[SD_B])},
    {.key = "monitored.mean", .csv_key = "monitored", SD_MEMBER(struct trial, cost.monitored)},
    {0},
};

void sd_print_overhead(const sd_numbers scores[SD_SIDES], enum sd_output_format format)
{
    struct sd_overhead cost = sd_overhead_of(&scores[SD_A], &scores[SD_B]);
    struct trial trial = {cost, {scores[SD_A].count, scores[SD_B].count}};
    struct sd_listing listing = {trial_columns, .items = &trial, .item_count = 1};
    if (format == SD_JSON) {
        sd_json_report(stdout, NULL, sd_item_json(listing, &trial));
    } else if (format == SD_CSV) {
        sd_print_listing(stdout, listing, SD_CSV, 1);
    } else {
        sd_print(stdout, "Monitoring costs %.2f%%", cost.percent);
        if (isnan(cost.low))
            sd_print(stdout, "; an interval needs two runs of each.\n");
        else
            sd_print(stdout, " (95%% interval %.2f%% to %.2f%%)%s.\n", cost.low, cost.high,
                     cost.low <= 0 && cost.high >= 0 ? ", which is within noise" : "");
        sd_print(stdout, "Mean score: %.6g unmonitored (n = %zu), %.6g monitored (n = %zu).\n",
                 cost.unmonitored, scores[SD_A].count, cost.monitored, scores[SD_B].count);
    }
}
