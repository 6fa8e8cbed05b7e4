#include "core/cause/remarks.h"
#include "core/base/bisect.h"
#include "core/base/fold.h"
#include "core/base/order.h"
#include "core/logs/join.h"
#include <string.h>

enum { MOST_LINES = 2000000 };

/* Events are many, so their remarks are made only when asked for. */
struct sd_remark_scratch {
    struct sd_map templates; /* by an event's text */
    sd_remark_list of_span;
};

sd_str sd_template_of(sd_str text)
{
    return text ? sd_folded(sd_text(text), sd_text_length(text)) : 0;
}

/* An event's text is its name and then "key=value" for each attribute. Those of a feature
 * flag, its key and its variant, are all that it says. */
sd_str sd_event_template(sd_str event)
{
    const char *text = sd_text(event), *equals = strchr(text, '=');
    bool is_flag = !strncmp(text, "feature_flag", strlen("feature_flag"));
    const char *space = equals && !is_flag ? memrchr(text, ' ', (size_t)(equals - text)) : NULL;
    return sd_folded(text, space ? (size_t)(space - text) : sd_text_length(event));
}

struct joining {
    struct sd_remarks *remarks;
    int side;
    const uint32_t *template_of_shape;
    sd_str *texts;
};

static bool add_line(void *context, const struct sd_log_record *record, uint32_t span)
{
    struct joining *j = context;
    SD_PUSH(j->remarks->lines[j->side],
            (struct sd_remark){span, j->texts[j->template_of_shape[record->shape]], record->time_ns,
                               record->level >= SD_LEVEL_WARN});
    return j->remarks->lines[j->side].count < MOST_LINES;
}

static void add_lines(struct sd_remarks *remarks, const struct sd_comparison *c, int inputs)
{
    const struct sd_logs *logs[SD_SIDES];
    SD_SCOPED_BY(sd_templates_free) struct sd_templates templates = {0};
    sd_comparison_logs(c, logs);
    sd_templates_mine(&templates, logs);
    SD_SCOPED sd_str *texts = SD_NEW(sd_str, templates.texts.count);
    for (size_t i = 0; i < templates.texts.count; i++)
        texts[i] = sd_intern_text(templates.texts.at[i]);
    for (int side = 0; side < inputs; side++)
        sd_each_line_of_a_span(c->incident[side], add_line,
                               &(struct joining){remarks, side, templates.of_shape[side], texts});
}

/* Lines of one millisecond keep the order in which they were written. */
static void sort_side(struct sd_remarks *remarks, int side)
{
    sd_remark_list sorted = {0};
    SD_SCOPED sd_rows order = {0};
    for (uint32_t i = 0; i < remarks->lines[side].count; i++)
        SD_PUSH(order, i);
    SD_SORT_ROWS_BY(order, remarks->lines[side].at, SD_RISING(span), SD_RISING(time_ns));
    SD_EACH (index, order)
        SD_PUSH(sorted, remarks->lines[side].at[*index]);
    SD_FREE(remarks->lines[side]);
    remarks->lines[side] = sorted;
}

void sd_gather_remarks(const struct sd_comparison *c, struct sd_remarks *remarks)
{
    const struct sd_incident *a = c->incident[SD_A], *b = c->incident[SD_B];
    int inputs = a == b ? 1 : 2;
    remarks->scratch = SD_NEW(struct sd_remark_scratch, 1);
    for (int side = 0; side < SD_SIDES && !a->lacks_attributes && !b->lacks_attributes; side++)
        remarks->with_events[side] = &c->incident[side]->spans;
    if (a->logs && b->logs) {
        add_lines(remarks, c, inputs);
        for (int side = 0; side < inputs; side++)
            sort_side(remarks, side);
    }
    if (inputs == 1)
        remarks->lines[SD_B] = remarks->lines[SD_A];
}

bool sd_side_has_remarks(const struct sd_remarks *remarks, int side)
{
    return remarks->lines[side].count ||
           (remarks->with_events[side] && remarks->with_events[side]->events.count);
}

static void add_event(struct sd_remark_scratch *scratch, const struct sd_span_event *event)
{
    uint32_t *text = sd_map_slot(&scratch->templates, event->text, 0);
    *text = *text == SD_NONE ? sd_event_template(event->text) : *text;
    SD_PUSH(scratch->of_span, (struct sd_remark){event->span, *text, .time_ns = event->time_ns});
}

size_t sd_span_remarks(const struct sd_remarks *remarks, int side, uint32_t row,
                       const struct sd_remark **first)
{
    struct sd_remark_scratch *scratch = remarks->scratch;
    const sd_remark_list *lines = &remarks->lines[side];
    const struct sd_span_event *events = NULL;
    const struct sd_spans *spans = remarks->with_events[side];
    size_t count = spans ? sd_span_events(spans, row, &events) : 0, event = 0;
    scratch->of_span.count = 0;
    SD_BISECT(line, lines->count, lines->at[line].span < row);
    for (; line < lines->count && lines->at[line].span == row; line++) {
        while (event < count && events[event].time_ns <= lines->at[line].time_ns)
            add_event(scratch, &events[event++]);
        SD_PUSH(scratch->of_span, lines->at[line]);
    }
    while (event < count)
        add_event(scratch, &events[event++]);
    *first = scratch->of_span.at;
    return scratch->of_span.count;
}

void sd_remarks_free(struct sd_remarks *remarks)
{
    if (remarks->lines[SD_B].at != remarks->lines[SD_A].at)
        SD_FREE(remarks->lines[SD_B]);
    SD_FREE(remarks->lines[SD_A]);
    if (!remarks->scratch)
        return;
    sd_map_free(&remarks->scratch->templates);
    SD_FREE(remarks->scratch->of_span);
    free(remarks->scratch);
}
