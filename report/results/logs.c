#include "report/results/logs.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include <math.h>

#define SPARKLINE_WIDTH 12
#define STEPS_SHOWN 10
#define NARROWEST_TEMPLATE 30
/* About what the other columns take, with one group and with two. */
#define FIGURES_WIDTH 36
#define PAIRED_FIGURES_WIDTH 52

enum trait { TWO_SIDED = 1 };

void sd_print_log_totals(const struct sd_log_output *output)
{
    const struct sd_log_report *report = output->report;
    const struct sd_comparison *comparison = output->groups->comparison;
    for (int side = SD_A; side <= (int)report->two_sided; side++) {
        SD_SCOPED sd_buffer totals = {0};
        sd_append_log_totals(&totals, &report->totals[side]);
        if (report->two_sided)
            sd_print(stdout, "%c  %s: ", 'A' + side, comparison->label[side]);
        else
            sd_print(stdout, "%s: ", comparison->incident[SD_A]->name);
        sd_print(stdout, "%s\n", sd_buffer_text(&totals));
    }
}

static const struct sd_template_side *side_of(const struct sd_field *field)
{
    const struct sd_template_figures *figures = field->item;
    return &figures->side[field->column->argument];
}

static void fill_id(struct sd_field *field)
{
    const struct sd_template_figures *figures = field->item;
    field->number = figures->template_row + 1;
    sd_field_string(field, sd_template_name(figures->template_row).text);
}

static void fill_template_count(struct sd_field *field)
{
    const struct sd_template_figures *figures = field->item;
    sd_field_count(field, figures->side[SD_A].count + figures->side[SD_B].count);
}

static void fill_change(struct sd_field *field)
{
    static const enum sd_status statuses[] = {[SD_AS_FREQUENT] = SD_SAME,
                                              [SD_MORE_FREQUENT] = SD_SLOWER,
                                              [SD_LESS_FREQUENT] = SD_FASTER,
                                              [SD_NEW_TEMPLATE] = SD_ADDED,
                                              [SD_GONE_TEMPLATE] = SD_GONE};
    const struct sd_template_figures *figures = field->item;
    field->number = figures->status == SD_AS_FREQUENT ? 0 : figures->change;
    if (figures->status == SD_NEW_TEMPLATE)
        field->number = INFINITY;
    field->style = sd_status_style(statuses[figures->status]);
    sd_field_string(field, sd_template_change_text(figures).text);
}

static void fill_status(struct sd_field *field)
{
    const struct sd_template_figures *figures = field->item;
    sd_field_string(field, sd_frequency_names[figures->status]);
}

static void fill_level(struct sd_field *field)
{
    enum sd_level level = ((const struct sd_template_figures *)field->item)->level;
    if (field->face == SD_ON_SCREEN)
        field->number = -(double)level; /* the worst first */
    if (level >= SD_LEVEL_WARN)
        field->style = level == SD_LEVEL_WARN ? SD_WARNING : SD_WORSE;
    sd_field_string(field, level ? sd_level_names[level] : NULL);
}

static void fill_trend(struct sd_field *field)
{
    field->number = (double)side_of(field)->first_ns;
    sd_append_template_sparkline(&field->text, field->item, (enum sd_side)field->column->argument,
                                 SPARKLINE_WIDTH);
}

static void fill_both_trends(struct sd_field *field)
{
    sd_append_template_sparkline(&field->text, field->item, SD_A, SPARKLINE_WIDTH / 2);
    sd_append_text(&field->text, "|");
    sd_append_template_sparkline(&field->text, field->item, SD_B, SPARKLINE_WIDTH / 2);
}

static void fill_fitted_text(struct sd_field *field)
{
    const struct sd_log_output *output = field->listing->owner;
    int room = output->columns - (output->report->two_sided ? PAIRED_FIGURES_WIDTH : FIGURES_WIDTH);
    sd_append_fitted(&field->text, ((const struct sd_template_figures *)field->item)->text,
                     SD_MAX(room, NARROWEST_TEMPLATE));
}

static const struct sd_template_side *first_side(const struct sd_template_figures *figures)
{
    return &figures->side[figures->side[SD_A].count ? SD_A : SD_B];
}

static void fill_first_file(struct sd_field *field)
{
    sd_field_string(field, first_side(field->item)->file);
}

static void fill_first_line(struct sd_field *field)
{
    sd_field_integer(field, first_side(field->item)->line);
}

typedef struct sd_template_figures template;
#define COUNT(item, member) .right = true, SD_MEMBER(item, member)
#define TREND(side) .style = SD_INK_A + (side), .fill = fill_trend, .argument = (side)

static const struct sd_column template_columns[] = {
    {"Id", 4, .key = "id", .style = SD_DIM, .fill = fill_id},
    {.key = "text", SD_MEMBER(template, text)},
    {.key = "count", .fill = fill_template_count},
    {"Count", 7, .unless = TWO_SIDED, COUNT(template, side[SD_A].count)},
    {"A", 7, .needs = TWO_SIDED, COUNT(template, side[SD_A].count)},
    {"B", 7, .needs = TWO_SIDED, COUNT(template, side[SD_B].count)},
    {"Change", 7, .right = true, .needs = TWO_SIDED, .fill = fill_change},
    {"Level", 6, .drop = 1, .key = "level", .style = SD_DIM, .fill = fill_level},
    {"Over time", SPARKLINE_WIDTH, .drop = 3, .unless = TWO_SIDED, TREND(SD_A)},
    {"A over time", SPARKLINE_WIDTH, .drop = 3, .only = SD_ON_SCREEN, .needs = TWO_SIDED,
     TREND(SD_A)},
    {"B over time", SPARKLINE_WIDTH, .drop = 2, .only = SD_ON_SCREEN, .needs = TWO_SIDED,
     TREND(SD_B)},
    {"A|B over time", .only = SD_IN_TEXT, .needs = TWO_SIDED, .fill = fill_both_trends},
    {"Template", 36, .grows = true, .only = SD_ON_SCREEN, SD_MEMBER(template, text)},
    {"Template", .only = SD_IN_TEXT, .fill = fill_fitted_text},
    {.key = "service", .only = SD_IN_JSON, SD_STR_IN(template, service)},
    {.key = "file", .only = SD_IN_CSV, .fill = fill_first_file},
    {.key = "line", .only = SD_IN_CSV, .fill = fill_first_line},
    {.key = "a_count", .only = SD_IN_CSV, .needs = TWO_SIDED, COUNT(template, side[SD_A].count)},
    {.key = "b_count", .only = SD_IN_CSV, .needs = TWO_SIDED, COUNT(template, side[SD_B].count)},
    {.key = "status", .needs = TWO_SIDED, .fill = fill_status},
    {.key = "change", .needs = TWO_SIDED, SD_MEMBER(template, change)},
    {.key = "p", .only = SD_IN_JSON, .needs = TWO_SIDED, SD_MEMBER(template, p)},
    {0},
};

static const struct sd_digest *digest_of(const struct sd_field *field)
{
    return &((const struct sd_log_output *)field->listing->owner)->report->digest;
}

static void fill_sequence_count(struct sd_field *field)
{
    const struct sd_sequence *sequence = field->item;
    sd_field_count(field, sequence->count[SD_A] + sequence->count[SD_B]);
}

static void fill_first_seen(struct sd_field *field)
{
    const struct sd_sequence *sequence = field->item;
    field->number = sequence->first_step;
    sd_field_string(field, sd_sequence_times(digest_of(field), sequence).text);
}

static void fill_sequence(struct sd_field *field)
{
    const struct sd_log_output *output = field->listing->owner;
    const struct sd_sequence *sequence = field->item;
    const struct sd_digest *digest = digest_of(field);
    sd_append_sequence(&field->text, digest, sequence,
                       field->face == SD_IN_TEXT ? STEPS_SHOWN : SD_MAX_STEPS);
    if (sequence->length == 1 && field->face == SD_ON_SCREEN)
        sd_field_text(field, "  %s",
                      output->groups->templates.texts
                          .at[digest->steps.at[sequence->first_step].template_row]);
}

static json_t *time_json(int64_t ns)
{
    return ns == SD_NO_TIME ? json_null() : sd_json_epoch(ns);
}

static void fill_steps(struct sd_field *field)
{
    const struct sd_sequence *sequence = field->item;
    field->json = json_array();
    for (uint32_t i = 0; i < sequence->kept_steps; i++) {
        const struct sd_step *step = &digest_of(field)->steps.at[sequence->first_step + i];
        json_array_append_new(
            field->json, json_pack("{sI sI so so}", "template", (json_int_t)step->template_row + 1,
                                   "repeats", (json_int_t)step->repeats, "first",
                                   time_json(step->first_ns), "last", time_json(step->last_ns)));
    }
}

static const struct sd_column sequence_columns[] = {
    {.key = "sequence", .only = SD_IN_CSV, .fill = fill_sequence},
    {.key = "count", .fill = fill_sequence_count},
    {"Count", 7, .unless = TWO_SIDED, COUNT(struct sd_sequence, count[SD_A])},
    {"A", 7, .key = "a_count", .needs = TWO_SIDED, COUNT(struct sd_sequence, count[SD_A])},
    {"B", 7, .key = "b_count", .needs = TWO_SIDED, COUNT(struct sd_sequence, count[SD_B])},
    {"First seen", 25, .drop = 1, .style = SD_DIM, .fill = fill_first_seen},
    {"Sequence", 40, .grows = true, .fill = fill_sequence},
    {.key = "file", SD_MEMBER(struct sd_sequence, file)},
    {.key = "line", SD_MEMBER(struct sd_sequence, line)},
    {.key = "length", .only = SD_IN_JSON, SD_MEMBER(struct sd_sequence, length)},
    {.key = "steps", .only = SD_IN_JSON, .fill = fill_steps},
    {0},
};

const struct sd_column sd_record_columns[] = {
    {.key = "group", SD_MEMBER(struct sd_record_row, group)},
    {.key = "file", SD_MEMBER(struct sd_record_row, file)},
    {.key = "line", SD_MEMBER(struct sd_record_row, line)},
    {.key = "time", SD_MEMBER(struct sd_record_row, time)},
    {.key = "level", SD_MEMBER(struct sd_record_row, level)},
    {.key = "service", SD_STR_IN(struct sd_record_row, service)},
    {.key = "trace_id", SD_MEMBER(struct sd_record_row, trace_id)},
    {.key = "template", SD_MEMBER(struct sd_record_row, template_id)},
    {.key = "message", SD_MEMBER(struct sd_record_row, message)},
    {0},
};

struct sd_listing sd_template_listing(const struct sd_log_output *output)
{
    return (struct sd_listing){template_columns, output, output->groups->two_sided ? TWO_SIDED : 0,
                               SD_ITEMS(output->report->templates)};
}

struct sd_listing sd_sequence_listing(const struct sd_log_output *output)
{
    return (struct sd_listing){sequence_columns, output, output->groups->two_sided ? TWO_SIDED : 0,
                               SD_ITEMS(output->report->digest.sequences)};
}

void sd_print_templates(const struct sd_log_output *output)
{
    const struct sd_log_report *report = output->report;
    struct sd_listing_writer table = sd_listing_begin(stdout, sd_template_listing(output), SD_TEXT);
    size_t shown = 0;
    /* A rare error matters more than its count says. */
    SD_EACH (figures, report->templates)
        if (shown < output->top || (figures->level >= SD_LEVEL_ERROR && shown / 2 < output->top)) {
            sd_listing_add(&table, figures);
            shown++;
        }
    sd_listing_end(&table);
    if (shown < report->templates.count)
        sd_print(stdout, "and %s more; --top 0 lists all\n",
                 sd_count(report->templates.count - shown).text);
}

void sd_print_sequences(const struct sd_log_output *output, size_t most)
{
    const struct sd_digest *digest = &output->report->digest;
    uint64_t total = digest->total[SD_A] + digest->total[SD_B];
    sd_print(stdout, "%s sequence%s within %s, of %s%s kind%s\n", sd_count(total).text,
             sd_plural(total), sd_duration((double)output->window_ns).text,
             digest->unlisted ? "over " : "", sd_count(digest->sequences.count).text,
             sd_plural(digest->sequences.count));
    sd_print_listing(stdout, sd_sequence_listing(output), SD_TEXT, most);
}

void sd_print_sequences_csv(const struct sd_log_output *output)
{
    struct sd_listing listing = sd_sequence_listing(output);
    listing.traits |= TWO_SIDED; /* it has both counts even for one group */
    sd_print_listing(stdout, listing, SD_CSV, SIZE_MAX);
}

static json_t *side_json(const struct sd_template_side *side)
{
    if (!side->count)
        return json_null();
    json_t *slices = json_array();
    for (size_t i = 0; i < SD_LOG_SLICES; i++)
        json_array_append_new(slices, json_integer(side->slices[i]));
    return json_pack("{sI so so so sI so}", "count", (json_int_t)side->count, "first",
                     time_json(side->first_ns), "last", time_json(side->last_ns), "file",
                     sd_json_text(side->file), "line", (json_int_t)side->line, "slices", slices);
}

json_t *sd_log_report_json(const struct sd_log_output *output)
{
    const struct sd_log_report *report = output->report;
    json_t *templates = sd_listing_json(sd_template_listing(output));
    for (size_t i = 0; i < report->templates.count; i++) {
        const struct sd_template_side *side = report->templates.at[i].side;
        json_object_update_new(json_array_get(templates, i),
                               report->two_sided ? json_pack("{so so}", "a", side_json(&side[SD_A]),
                                                             "b", side_json(&side[SD_B]))
                                                 : side_json(&side[SD_A]));
    }
    return json_pack("{sI so sI so sI}", "records",
                     (json_int_t)report->totals[SD_A].records +
                         (json_int_t)report->totals[SD_B].records,
                     "templates", templates, "window_ns", (json_int_t)output->window_ns,
                     "sequences", sd_listing_json(sd_sequence_listing(output)),
                     "unlisted_sequences", (json_int_t)report->digest.unlisted);
}
