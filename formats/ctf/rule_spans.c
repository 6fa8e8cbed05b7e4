/* Applies the rules of rules.h to events. */
#include "core/base/pattern.h"
#include "formats/ctf/pairs.h"
#include "formats/ctf/programs.h"
#include "formats/ctf/rules.h"
#include "formats/spans/ids.h"

enum part { LABEL, NOTE, END, BEGIN, PARTS };

struct rule {
    struct sd_pattern *patterns[PARTS]; /* NULL where it has none */
    const char *source;
    bool has_ids, matched;
    struct sd_map labels;      /* names, by process and key */
    struct sd_map rows;        /* open spans, by id and process or trace */
    struct sd_map thread_rows; /* in `stacks` */
};

typedef SD_VEC(struct sd_slice) slice_stack;

struct matcher {
    struct sd_ctf_pairs pairs;
    SD_VEC(struct rule) rules;
    SD_VEC(slice_stack) stacks; /* what is open of one rule on one thread */
    sd_buffer line, scratch;
};

/* An event that a pattern has just matched. */
struct match {
    struct matcher *matcher;
    struct rule *rule;
    const struct sd_pattern *pattern;
    const struct sd_ctf_event *event;
};

static void begin(void *state, struct sd_load *load)
{
    struct matcher *matcher = state;
    SD_SCOPED sd_ctf_rules rules = sd_ctf_rules_of(load->settings);
    SD_EACH (given, rules) {
        const char *const texts[PARTS] = {given->label, given->note, given->end, given->begin};
        struct rule rule = {.source = given->begin};
        for (size_t part = 0; part < PARTS; part++) /* the user's are checked by now */
            rule.patterns[part] = texts[part] ? sd_pattern_built_in(texts[part]) : NULL;
        rule.has_ids = sd_pattern_named(rule.patterns[BEGIN], "id") >= 0;
        SD_PUSH(matcher->rules, rule);
    }
}

/* Empty if the pattern has no such group. */
static struct sd_chars group(const struct match *match, const char *name)
{
    size_t start, length;
    int number = sd_pattern_named(match->pattern, name);
    if (number < 0 || !sd_pattern_group(match->pattern, number, &start, &length))
        return SD_CHARS("");
    return (struct sd_chars){match->matcher->line.at + start, length};
}

static uint64_t hash_of(const struct match *match, const char *name)
{
    struct sd_chars text = group(match, name);
    return sd_hash(text.at, text.length);
}

/* The groups joined, without the backslashes that quoting added. */
static sd_str text_of(const struct match *match, const char *const *groups)
{
    sd_buffer *out = &match->matcher->scratch;
    for (out->count = 0; *groups; groups++) {
        struct sd_chars text = group(match, *groups);
        for (size_t i = 0; i < text.length; i++) {
            i += text.at[i] == '\\' && i + 1 < text.length;
            SD_PUSH(*out, text.at[i]);
        }
    }
    return sd_intern_chars(sd_chars_in(out));
}

#define TEXT_OF(match, ...) text_of(match, (const char *const[]){__VA_ARGS__, NULL})

static uint64_t process_of(const struct match *match)
{
    return (uint64_t)match->event->host << 32 | (uint32_t)match->event->pid;
}

/* "app:query_start" gives "query". */
static sd_str name_of_event(const char *name)
{
    static const char *const endings[] = {"_start", "_begin", "_entry", "_enter"};
    const char *colon = strchr(name, ':'), *last = strrchr(name, '_');
    for (size_t i = 0; colon && last && last > colon + 1 && i < SD_LENGTH(endings); i++)
        if (!strcmp(last, endings[i]))
            return sd_intern(colon + 1, (size_t)(last - colon - 1));
    return sd_intern_text(name);
}

static sd_str name_of(const struct match *match)
{
    sd_str name = TEXT_OF(match, "name", "name2", "name3");
    if (!name)
        name = sd_map_get(&match->rule->labels, process_of(match), hash_of(match, "key"));
    return name != SD_NONE ? name : name_of_event(sd_text(match->event->name));
}

/* An id is unique within its trace if the rule has traces, and else within its process. */
static uint64_t scope_of(const struct match *match)
{
    return sd_pattern_named(match->rule->patterns[END], "trace") >= 0 ? hash_of(match, "trace")
                                                                      : process_of(match);
}

static uint32_t open_row(const struct match *match, const char *id_group)
{
    return sd_map_get(&match->rule->rows, scope_of(match), hash_of(match, id_group));
}

/* Such ids are addresses or counters, which recur: the span gets one made from its time. */
static void place_without_trace(const struct match *match, struct sd_span_record *span)
{
    const struct sd_ctf_open_span *open = match->matcher->pairs.open.at;
    uint32_t parent = group(match, "parent").length ? open_row(match, "parent") : SD_NONE;
    span->id = sd_mix(sd_mix((uint64_t)span->start_ns + (uint64_t)match->event->pid) ^
                      hash_of(match, "id")) |
               1;
    span->trace =
        parent == SD_NONE ? (struct sd_trace_id){.low = span->id} : open[parent].record.trace;
    span->parent_id = parent == SD_NONE ? 0 : open[parent].record.id;
}

static void begin_span(const struct match *match)
{
    struct sd_span_record span = {
        .trace = sd_parse_trace_id(group(match, "trace")),
        .id = sd_parse_span_id(group(match, "id")),
        .parent_id = sd_parse_span_id(group(match, "parent")),
        .start_ns = match->event->time_ns,
        .name = name_of(match),
    };
    if (!group(match, "trace").length)
        place_without_trace(match, &span);
    *sd_map_slot(&match->rule->rows, scope_of(match), hash_of(match, "id")) =
        sd_ctf_begin_span(&match->matcher->pairs, match->event, &span, TEXT_OF(match, "service"));
}

static void end_span(const struct match *match)
{
    sd_ctf_end_span(&match->matcher->pairs, match->event, open_row(match, "id"));
    sd_map_remove(&match->rule->rows, scope_of(match), hash_of(match, "id"));
}

static void add_note(const struct match *match)
{
    struct sd_ctf_pairs *pairs = &match->matcher->pairs;
    uint32_t row = open_row(match, "id");
    struct sd_span_event note = {.time_ns = match->event->time_ns};
    if (row == SD_NONE || !(match->event->load->wanted & SD_ATTRIBUTES))
        return;
    note.text = TEXT_OF(match, "text");
    SD_PUSH(pairs->open.at[row].notes, note);
}

static slice_stack *stack_of(const struct match *match)
{
    struct matcher *matcher = match->matcher;
    return SD_ITEM_OF(matcher->stacks, &match->rule->thread_rows, sd_ctf_thread_row(match->event),
                      0, (slice_stack){0});
}

static void begin_slice(const struct match *match)
{
    slice_stack *stack = stack_of(match);
    SD_PUSH(*stack, sd_ctf_slice_at(&match->matcher->pairs, match->event, name_of(match),
                                    TEXT_OF(match, "service")));
}

static void end_slice(const struct match *match)
{
    slice_stack *stack = stack_of(match);
    if (!stack->count) {
        match->matcher->pairs.stray_ends++;
        return;
    }
    struct sd_slice *slice = &stack->at[--stack->count];
    slice->duration_ns = SD_MIN(match->event->time_ns - slice->time_ns, SD_MAX_TIME);
    sd_slices_add(&match->matcher->pairs.slices, SD_WHOLE_SLICE, slice);
}

static void act(const struct match *match, enum part part)
{
    struct rule *rule = match->rule;
    if (part == LABEL)
        *sd_map_slot(&rule->labels, process_of(match), hash_of(match, "key")) =
            TEXT_OF(match, "name", "name2", "name3");
    else if (part == NOTE)
        add_note(match);
    else if (part == END)
        (rule->has_ids ? end_span : end_slice)(match);
    else
        (rule->has_ids ? begin_span : begin_slice)(match);
    rule->matched |= part == BEGIN;
}

/* One event can end a span and begin the next. Only the first rule that it fits takes each part. */
static void receive(void *state, const struct sd_ctf_event *event)
{
    struct matcher *matcher = state;
    sd_buffer *line = &matcher->line;
    line->count = 0;
    sd_append_text(line, sd_text(event->name));
    SD_PUSH(*line, ' ');
    sd_append_text(line, event->text);
    for (enum part part = LABEL; part < PARTS; part++) {
        SD_EACH (rule, matcher->rules) {
            struct sd_pattern *pattern = rule->patterns[part];
            if (!pattern || !sd_pattern_find(pattern, line->at, line->count))
                continue;
            act(&(struct match){matcher, rule, pattern, event}, part);
            if (part != LABEL)
                break;
        }
    }
}

static void release_rule(struct sd_load *load, struct rule *rule)
{
    size_t cursor = 0;
    for (const char *given; (given = sd_setting_next(load->settings, "span-begin", &cursor));)
        if (given == rule->source && !rule->matched)
            sd_note(&load->incident->warnings, "--span-begin '%s' fits no user-space event", given);
    for (size_t part = 0; part < PARTS; part++)
        sd_pattern_free(rule->patterns[part]);
    sd_map_free(&rule->labels);
    sd_map_free(&rule->rows);
    sd_map_free(&rule->thread_rows);
}

static void end(void *state, struct sd_load *load, int64_t end_ns)
{
    struct matcher *matcher = state;
    SD_EACH (stack, matcher->stacks) {
        SD_EACH (slice, *stack) {
            slice->flags |= SD_SPAN_UNFINISHED;
            sd_slices_add(&matcher->pairs.slices, SD_WHOLE_SLICE, slice);
        }
        SD_FREE(*stack);
    }
    SD_EACH (rule, matcher->rules)
        release_rule(load, rule);
    sd_ctf_pairs_finish(&matcher->pairs, load, end_ns);
    SD_FREE(matcher->stacks);
    SD_FREE(matcher->rules);
    SD_FREE(matcher->line);
    SD_FREE(matcher->scratch);
}

const struct sd_ctf_listener sd_ctf_rules_listener = {
    .yields = SD_SPANS,
    .subscribe = sd_ctf_rules_subscribe,
    .state_size = sizeof(struct matcher),
    .begin = begin,
    .receive = receive,
    .end = end,
};
