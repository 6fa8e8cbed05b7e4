/* V8's .cpuprofile, from node --cpu-prof and Chrome's DevTools. */
#include "core/base/order.h"
#include "core/base/timestamp.h"
#include "formats/profile/common.h"
#include "formats/symbols/names.h"
#include "io/text/json.h"
#include <inttypes.h>

struct node {
    int64_t id, hits, line;
    sd_str name, url;
    uint32_t stack;
    bool placed, on_path;
};

typedef SD_VEC(int64_t) integers;

struct cpuprofile {
    struct sd_json_in json;
    SD_VEC(struct node) nodes;
    struct sd_map rows;    /* id -> row */
    struct sd_map parents; /* id -> index of parent_ids */
    integers parent_ids, samples, deltas_ns;
    int64_t start_ns, end_ns;
};

static int sniff(const struct sd_head *head)
{
    const char *text = head->bytes;
    if (head->binary || *sd_after_white(text) != '{')
        return SD_NO_FIT;
    /* A Chrome trace can hold the same keys, deep within its events. */
    bool is_trace = strstr(text, "\"traceEvents\"") || strstr(text, "\"ph\"");
    return !is_trace && strstr(text, "\"nodes\"") && strstr(text, "\"callFrame\"") ? SD_CERTAIN
                                                                                   : SD_NO_FIT;
}

static int64_t pull_number(struct sd_json_in *json, int scale, struct sd_chars key)
{
    int64_t value = 0;
    if (sd_pull_integer(json, scale, &value) && value > -SD_MAX_TIME && value < SD_MAX_TIME)
        return value;
    sd_pull_fail(json, "'%.*s' needs numbers of a sensible size", SD_SHOWN(key));
    return 0;
}

static void pull_numbers(struct sd_json_in *json, int scale, const char *key, integers *out)
{
    SD_EACH_ELEMENT (json)
        SD_PUSH(*out, pull_number(json, scale, sd_chars_of(key)));
}

static void set_parent(struct cpuprofile *file, int64_t child, int64_t parent)
{
    *sd_map_slot(&file->parents, (uint64_t)child, 0) = (uint32_t)file->parent_ids.count;
    SD_PUSH(file->parent_ids, parent);
}

static void read_call_frame(struct sd_json_in *json, struct node *node)
{
    SD_EACH_MEMBER (key, json)
        if (SD_IS(key, "functionName"))
            node->name = sd_intern_chars(sd_pull_text(json));
        else if (SD_IS(key, "url"))
            node->url = sd_intern_chars(sd_pull_text(json));
        else if (SD_IS(key, "lineNumber"))
            node->line = pull_number(json, 0, key) + 1;
        else
            sd_pull_skip(json);
}

static void read_node(struct cpuprofile *file)
{
    struct sd_json_in *json = &file->json;
    struct node node = {0};
    SD_SCOPED integers children = {0};
    int64_t parent = -1;
    for (struct sd_chars key; sd_pull_member(json, &key);)
        if (SD_IS(key, "id"))
            node.id = pull_number(json, 0, key);
        else if (SD_IS(key, "hitCount"))
            node.hits = pull_number(json, 0, key);
        else if (SD_IS(key, "parent"))
            parent = pull_number(json, 0, key);
        else if (SD_IS(key, "children"))
            pull_numbers(json, 0, "children", &children);
        else if (SD_IS(key, "callFrame"))
            read_call_frame(json, &node);
        else
            sd_pull_skip(json);
    SD_EACH (child, children)
        set_parent(file, *child, node.id);
    if (parent >= 0)
        set_parent(file, node.id, parent);
    *sd_map_slot(&file->rows, (uint64_t)node.id, 0) = (uint32_t)file->nodes.count;
    SD_PUSH(file->nodes, node);
}

static void read_document(struct cpuprofile *file)
{
    struct sd_json_in *json = &file->json;
    /* The inspector's answer has the profile within "profile", or "result" and "profile". */
    for (int depth = 1; depth; depth--)
        for (struct sd_chars key; sd_pull_member(json, &key);)
            if (SD_IS(key, "profile") || SD_IS(key, "result"))
                depth += sd_pull_object(json);
            else if (SD_IS(key, "nodes"))
                SD_EACH_OBJECT (json)
                    read_node(file);
            else if (SD_IS(key, "samples"))
                pull_numbers(json, 0, "samples", &file->samples);
            else if (SD_IS(key, "timeDeltas"))
                pull_numbers(json, 3, "timeDeltas", &file->deltas_ns);
            else if (SD_IS(key, "startTime"))
                file->start_ns = pull_number(json, 3, key);
            else if (SD_IS(key, "endTime"))
                file->end_ns = pull_number(json, 3, key);
            else
                sd_pull_skip(json);
}

static uint32_t parent_row(const struct cpuprofile *file, uint32_t row)
{
    uint32_t index = sd_map_get(&file->parents, (uint64_t)file->nodes.at[row].id, 0);
    return index == SD_NONE ? SD_NONE
                            : sd_map_get(&file->rows, (uint64_t)file->parent_ids.at[index], 0);
}

static uint32_t add_frame(struct sd_profiles *profiles, uint32_t caller, const struct node *node)
{
    if (caller == SD_NONE && strcmp(sd_text(node->name), "(root)") == 0)
        return SD_NONE;
    const char *file = sd_base_name(sd_text(node->url));
    sd_str name = node->name;
    if (!name)
        name = sd_intern_text(*file ? sd_lasting("(anonymous) %s:%" PRId64, file, node->line)
                                    : "(anonymous)");
    sd_profiles_set_module(profiles, name, sd_intern_text(file));
    return sd_profiles_frame(profiles, caller, name);
}

static bool place_nodes(struct cpuprofile *file, struct sd_profiles *profiles, struct sd_error *err)
{
    struct node *nodes = file->nodes.at;
    SD_SCOPED sd_rows path = {0};
    for (uint32_t first = 0; first < file->nodes.count; first++) {
        uint32_t row = first;
        for (; row != SD_NONE && !nodes[row].on_path; row = parent_row(file, row)) {
            nodes[row].on_path = true;
            SD_PUSH(path, row);
        }
        if (row != SD_NONE && !nodes[row].placed)
            return sd_fail(err, "node %" PRId64 " is its own ancestor", nodes[row].id);
        for (uint32_t stack = row == SD_NONE ? SD_NONE : nodes[row].stack; path.count;) {
            struct node *node = &nodes[path.at[--path.count]];
            stack = node->stack = add_frame(profiles, stack, node);
            node->placed = true;
        }
    }
    SD_EACH (node, file->nodes)
        if (node->stack == SD_NONE)
            node->stack = sd_profiles_frame(profiles, SD_NONE, node->name);
    return true;
}

/* A sample weighs the time until the next. They can be slightly out of order. */
static bool add_samples(const struct cpuprofile *file, struct sd_profiles *profiles,
                        struct sd_error *err)
{
    SD_SCOPED SD_VEC(struct sd_sample) samples = {0};
    int64_t time = file->start_ns;
    bool ok = file->samples.count == file->deltas_ns.count ||
              sd_fail(err, "there are %zu samples but %zu timeDeltas", file->samples.count,
                      file->deltas_ns.count);
    for (size_t i = 0; ok && i < file->samples.count; i++) {
        uint32_t row = sd_map_get(&file->rows, (uint64_t)file->samples.at[i], 0);
        time += file->deltas_ns.at[i];
        if (row == SD_NONE)
            ok = sd_fail(err, "sample %zu is of node %" PRId64 ", which the file lacks", i + 1,
                         file->samples.at[i]);
        else if (time < -SD_DAY || time > SD_MAX_TIME)
            ok = sd_fail(err, "the time of sample %zu is out of range", i + 1);
        else
            SD_PUSH(samples,
                    (struct sd_sample){.time_ns = time, .stack = file->nodes.at[row].stack});
    }
    SD_SORT_BY(samples, SD_RISING(time_ns), SD_RISING(stack));
    struct sd_profile *profile =
        sd_profiles_event(profiles, sd_intern_text("time"), sd_intern_text("nanoseconds"));
    SD_EACH (sample, samples) {
        int64_t next = sample == &SD_LAST(samples) ? file->end_ns : sample[1].time_ns;
        sample->weight = (double)(SD_MAX(next, sample->time_ns) - sample->time_ns);
        sd_profile_add_sample(profile, *sample);
    }
    return ok;
}

static void add_hits(const struct cpuprofile *file, struct sd_profiles *profiles)
{
    sd_str samples = sd_intern_text("samples");
    struct sd_profile *profile = sd_profiles_event(profiles, samples, samples);
    SD_EACH (node, file->nodes)
        if (node->hits > 0)
            sd_profile_add(profile, node->stack,
                           (struct sd_weight){(double)node->hits, (double)node->hits});
}

static bool read_cpuprofile(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct cpuprofile file = {0};
    struct sd_profiles *profiles = sd_load_profiles(load);
    sd_json_in_open(&file.json, source);
    if (sd_pull_document(&file.json) && sd_pull_object(&file.json))
        read_document(&file);
    if (sd_pull_document(&file.json))
        sd_pull_fail(&file.json, "more follows the profile");
    bool ok = sd_json_in_close(&file.json, err) && place_nodes(&file, profiles, err);
    if (ok && file.deltas_ns.count)
        ok = add_samples(&file, profiles, err);
    else if (ok)
        add_hits(&file, profiles);
    SD_FREE(file.nodes);
    SD_FREE(file.parent_ids);
    SD_FREE(file.samples);
    SD_FREE(file.deltas_ns);
    sd_map_free(&file.rows);
    sd_map_free(&file.parents);
    return ok;
}

const struct sd_reader sd_cpuprofile_reader = {
    .name = "cpuprofile",
    .summary = "V8's .cpuprofile, from Node.js, Deno and Chrome",
    .yields = SD_PROFILES,
    .sniff = sniff,
    .read = read_cpuprofile,
};
