/* A comparison's choices as flags, in both directions. */
#include "core/base/timestamp.h"
#include "core/compare/comparison_cache.h"
#include "core/compare/filter.h"
#include "core/kernel/kernel.h"
#include <inttypes.h>
#include <string.h>

const struct sd_option sd_comparison_options[] = {
    {"metric", "duration|self|critical", "the time to compare (default: duration)", 0},
    {"type", "NAME", "only requests of this type", 0},
    {"filter", "TERMS", "only requests that fit: PATTERN service:S KEY=VALUE error after:TIME", 0},
    {"split", "KEY", "make the groups from one input by an attribute; KEY=A,B picks values", 0},
    {"split-at", "TIME", "make the groups from one input: before and after this time", 0},
    {"groups", "slow|all", "one input: B is its slow requests (slow), or both sides take any (all)",
     0},
    {"swap", NULL, "exchange A and B", 0},
    {"a-duration", "RANGE", "A: only requests this long, as 2ms..5ms, 2ms.. or ..5ms", 0},
    {"b-duration", "RANGE", "the same for B", 0},
    {"a-self", "RANGE", "A: only requests with this self time", 0},
    {"b-self", "RANGE", "the same for B", 0},
    {"a-time", "RANGE", "A: only requests that start within, as 14:00..14:05", 0},
    {"b-time", "RANGE", "the same for B", 0},
    {"a-filter", "TERMS", "a filter for A alone", 0},
    {"b-filter", "TERMS", "the same for B", 0},
    {"a-untick", "IDS", "A: leave out these trace ids, apart by commas", 0},
    {"b-untick", "IDS", "the same for B", 0},
    {"focus", "PATH", "measure ranges on this span, not the root: NAME, or PARENT;NAME", 0},
    {"types", "HOW", "request types by root (the default), structure or attribute:KEY", 0},
    {"type-rule", "RULE", "PATTERN=>NAME: requests with such a span are of that type", 0},
    {"rename", "RULE", "PATTERN=>TEXT: rewrite span names before merging", 0},
    {"no-fold", NULL, "keep names that differ only in ids apart", 0},
    {0},
};

static struct sd_label side_flag(enum sd_side side, const char *name)
{
    return sd_label_of("%c-%s", 'a' + side, name);
}

bool sd_side_has_choices(const sd_settings *settings, enum sd_side side)
{
    static const char *const names[] = {"duration", "self", "time", "filter"};
    for (size_t i = 0; i < SD_LENGTH(names); i++)
        if (sd_setting(settings, side_flag(side, names[i]).text))
            return true;
    return false;
}

/* Takes "name" or "service name" off the end of path[0..*length). */
static bool strip_node(const struct sd_tree_node *node, const char *path, size_t *length)
{
    size_t name = sd_text_length(node->name), service = sd_text_length(node->service);
    if (name > *length || memcmp(path + *length - name, sd_text(node->name), name) != 0)
        return false;
    *length -= name;
    if (service && service < *length && strchr(" :", path[*length - 1]) &&
        !memcmp(path + *length - 1 - service, sd_text(node->service), service))
        *length -= service + 1;
    return true;
}

static bool path_ends_at(const struct sd_tree *tree, uint32_t node, const char *path)
{
    for (size_t length = strlen(path); node != SD_NONE; node = tree->nodes.at[node].parent) {
        if (!strip_node(&tree->nodes.at[node], path, &length))
            return false;
        if (!length || path[--length] != ';')
            return !length && *path != ';';
    }
    return false;
}

void sd_comparison_append_path(const struct sd_comparison *c, uint32_t node, sd_buffer *path)
{
    const struct sd_tree *tree = &c->tree;
    sd_rows steps = {0};
    for (; node != SD_NONE; node = tree->nodes.at[node].parent)
        SD_PUSH(steps, node);
    while (steps.count) {
        const struct sd_tree_node *step = &tree->nodes.at[steps.at[--steps.count]];
        sd_append_format(path, "%s%s%s%s", sd_text(step->service), step->service ? " " : "",
                         sd_text(step->name), steps.count ? ";" : "");
    }
    SD_FREE(steps);
}

static bool read_type(struct sd_comparison *c, const char *name, struct sd_error *err)
{
    sd_buffer known = {0};
    for (uint32_t node = 0; node < c->tree.nodes.count && c->type == SD_NONE; node++) {
        if (c->tree.nodes.at[node].parent != SD_NONE)
            continue;
        if (path_ends_at(&c->tree, node, name))
            c->type = node;
        else if (known.count < 300)
            sd_append_format(&known, "%s'%s'", known.count ? ", " : "",
                             sd_text(c->tree.nodes.at[node].name));
    }
    if (c->type == SD_NONE)
        sd_fail(err, "--type: no request is of type '%s'; there are %s", name,
                known.count ? sd_buffer_text(&known) : "none");
    SD_FREE(known);
    return c->type != SD_NONE;
}

uint32_t sd_comparison_find_path(const struct sd_comparison *c, const char *path)
{
    for (uint32_t node = 0; node < c->tree.nodes.count; node++)
        if ((c->type == SD_NONE || c->tree.nodes.at[node].root == c->type) &&
            path_ends_at(&c->tree, node, path))
            return node;
    return SD_NONE;
}

static bool read_focus(struct sd_comparison *c, const char *path, struct sd_error *err)
{
    c->focus = sd_comparison_find_path(c, path);
    return c->focus != SD_NONE || sd_fail(err, "--focus: no span has the path '%s'", path);
}

static bool read_range(const sd_settings *settings, struct sd_label flag, struct sd_range *range,
                       struct sd_error *err)
{
    const char *text = sd_setting(settings, flag.text);
    return !text || sd_parse_duration_range(text, range) ||
           sd_fail(err, "--%s takes a range, such as 2ms..5ms, 2ms.. or ..5ms, not '%s'", flag.text,
                   text);
}

static bool parse_bound(const char *text, const struct sd_spans *spans, int64_t *ns)
{
    /* Traces without a date count from 0, and "1.5s" is a time in them. */
    return !*text || (*text != '-' && sd_parse_duration(text, strlen(text), ns)) ||
           sd_parse_span_moment(text, spans, ns);
}

static bool read_times(const char *text, struct sd_selection *selection)
{
    const struct sd_spans *spans = &selection->group.incident->spans;
    const char *dots = strstr(text, "..");
    if (!dots)
        return false;
    char *low = sd_strndup(text, (size_t)(dots - text));
    bool ok = parse_bound(low, spans, &selection->time.low) &&
              parse_bound(dots + 2, spans, &selection->time.high);
    free(low);
    return ok;
}

/* A trace id, with the root's span id where one trace makes several requests. */
static struct sd_label request_key(const struct sd_incident *incident, uint32_t request)
{
    const struct sd_spans *spans = &incident->spans;
    uint32_t root = spans->requests.at[request].root;
    if (spans->requests.count <= spans->trace_ids.count && !incident->repairs.unrooted)
        return sd_span_trace_text(spans, root);
    return sd_label_of("%s:%" PRIx64, sd_span_trace_text(spans, root).text, spans->id[root]);
}

static void read_ticks(struct sd_comparison *c, enum sd_side side, const char *list)
{
    struct sd_map listed = {0};
    size_t found = 0;
    for (size_t length; *list; list += length + (list[length] != 0)) {
        length = strcspn(list, ",");
        *sd_map_slot(&listed, sd_hash(list, length), 0) = 0;
    }
    for (uint32_t request = 0; request < c->incident[side]->spans.requests.count; request++) {
        struct sd_label key = request_key(c->incident[side], request);
        if (sd_map_get(&listed, sd_hash(key.text, strlen(key.text)), 0) != SD_NONE) {
            c->selection[side].excluded[request] |= SD_UNTICKED;
            found++;
        }
    }
    if (found < listed.count)
        sd_note(&c->warnings, "--%s: %zu of the ids are not in %s", side_flag(side, "untick").text,
                listed.count - found, c->incident[side]->name);
    sd_map_free(&listed);
}

static bool read_side(struct sd_comparison *c, enum sd_side side, const sd_settings *settings,
                      struct sd_error *err)
{
    struct sd_selection *selection = &c->selection[side];
    sd_buffer filter = {0};
    const char *text;
    for (size_t cursor = 0; (text = sd_setting_next(settings, "filter", &cursor));)
        sd_append_format(&filter, "%s%s", filter.count ? " " : "", text);
    if ((text = sd_setting(settings, side_flag(side, "filter").text)))
        sd_append_format(&filter, "%s%s", filter.count ? " " : "", text);
    if (!filter.at && c->type == SD_NONE && sd_kernel_has_mixed_runs(c->incident[SD_A]) &&
        sd_kernel_has_mixed_runs(c->incident[SD_B])) {
        sd_append_format(&filter, "service:process");
        sd_note(&c->warnings, "processes older than the recording last only as long as it does, "
                              "and are left out; --filter service:background shows them");
    }
    selection->filter = filter.at;
    for (size_t cursor = 0;
         (text = sd_setting_next(settings, side_flag(side, "untick").text, &cursor));)
        read_ticks(c, side, text);
    if ((text = sd_setting(settings, side_flag(side, "time").text)) && !read_times(text, selection))
        return sd_fail(err, "--%s takes a range of times, such as 14:00..14:05, not '%s'",
                       side_flag(side, "time").text, text);
    return read_range(settings, side_flag(side, "duration"), &selection->duration, err) &&
           read_range(settings, side_flag(side, "self"), &selection->self, err);
}

bool sd_read_choices(struct sd_comparison *c, const sd_settings *settings, struct sd_error *err)
{
    const char *type = sd_setting(settings, "type"), *focus = sd_setting(settings, "focus");
    int metric = SD_DURATION;
    if (!sd_setting_choice(settings, "metric", sd_metric_names, &metric, err))
        return false;
    c->metric = (enum sd_metric)metric;
    return (!type || read_type(c, type, err)) && (!focus || read_focus(c, focus, err)) &&
           read_side(c, SD_A, settings, err) && read_side(c, SD_B, settings, err);
}

static void describe_side(const struct sd_comparison *c, enum sd_side side, sd_settings *settings)
{
    const struct sd_selection *s = &c->selection[side];
    if (!sd_range_is_any(s->duration))
        sd_settings_add(settings, side_flag(side, "duration").text,
                        sd_duration_range_text(s->duration).text);
    if (!sd_range_is_any(s->self))
        sd_settings_add(settings, side_flag(side, "self").text,
                        sd_duration_range_text(s->self).text);
    sd_buffer text = {0};
    if (!sd_range_is_any(s->time)) {
        sd_append_format(&text, "%s..%s",
                         s->time.low == INT64_MIN ? "" : sd_rfc3339(s->time.low).text,
                         s->time.high == INT64_MAX ? "" : sd_rfc3339(s->time.high).text);
        sd_settings_add(settings, side_flag(side, "time").text, sd_buffer_text(&text));
    }
    text.count = 0;
    for (uint32_t request = 0; request < c->incident[side]->spans.requests.count; request++)
        if (s->excluded[request] & SD_UNTICKED)
            sd_append_format(&text, "%s%s", text.count ? "," : "",
                             request_key(c->incident[side], request).text);
    if (text.count)
        sd_settings_add(settings, side_flag(side, "untick").text, sd_buffer_text(&text));
    SD_FREE(text);
}

static void describe_grouping(const struct sd_comparison *c, sd_settings *settings)
{
    if (c->grouping == SD_SPLIT_BY_TIME) {
        sd_settings_add(settings, "split-at", sd_rfc3339(c->split_ns).text);
    } else if (c->grouping == SD_SPLIT_BY_VALUE) {
        char *split = sd_format("%s=%s,%s", sd_text(c->split_key), sd_text(c->split_values.at[0]),
                                sd_text(c->split_values.at[c->split_choice]));
        sd_settings_add(settings, "split", split);
        free(split);
    } else if (c->grouping != SD_TWO_INPUTS && !c->cache->is_rest[SD_A] &&
               !c->cache->is_rest[SD_B]) {
        bool chosen = sd_side_has_choices(settings, SD_A) || sd_side_has_choices(settings, SD_B);
        if (chosen || c->grouping == SD_BY_CHOICE)
            sd_settings_add(settings, "groups", c->grouping == SD_BY_CHOICE ? "all" : "slow");
    }
    if (c->swapped)
        sd_settings_add(settings, "swap", "");
}

static void describe_node(const struct sd_comparison *c, const char *flag, uint32_t node,
                          sd_settings *settings)
{
    sd_buffer path = {0};
    sd_comparison_append_path(c, node, &path);
    if (node != SD_NONE)
        sd_settings_add(settings, flag, sd_buffer_text(&path));
    SD_FREE(path);
}

void sd_comparison_describe(const struct sd_comparison *c, sd_settings *settings)
{
    const char *filter[SD_SIDES];
    for (int side = 0; side < SD_SIDES; side++)
        filter[side] = c->selection[side].filter ? c->selection[side].filter : "";
    if (c->metric != SD_DURATION)
        sd_settings_add(settings, "metric", sd_metric_names[c->metric]);
    describe_node(c, "type", c->type, settings);
    describe_node(c, "focus", c->focus, settings);
    bool shared = !strcmp(filter[SD_A], filter[SD_B]);
    if (shared && *filter[SD_A])
        sd_settings_add(settings, "filter", filter[SD_A]);
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        if (!shared && *filter[side])
            sd_settings_add(settings, side_flag(side, "filter").text, filter[side]);
        describe_side(c, side, settings);
    }
    describe_grouping(c, settings);
}

bool sd_comparison_describes(const char *flag)
{
    static const char *const fixed[] = {"types", "type-rule", "rename", "no-fold"};
    for (size_t i = 0; i < SD_LENGTH(fixed); i++)
        if (!strcmp(flag, fixed[i]))
            return false;
    for (const struct sd_option *option = sd_comparison_options; option->name; option++)
        if (!strcmp(flag, option->name))
            return true;
    return false;
}

bool sd_comparison_needs_attributes(const sd_settings *settings)
{
    static const char *const flags[] = {"filter", "a-filter", "b-filter", "split", "types"};
    for (size_t i = 0; i < SD_LENGTH(flags); i++)
        if (sd_setting(settings, flags[i]))
            return true;
    return false;
}
