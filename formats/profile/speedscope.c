/* speedscope's own format. Keys come in any order, so stacks are first merged by frame number. */
#include "formats/profile/common.h"
#include "formats/symbols/names.h"
#include "io/text/json.h"
#include <math.h>

/* A long stay in one stack is cut into samples, so that a timeline shows it for as long. */
#define TIME_STEPS 2048

struct stay {
    uint32_t stack; /* in the tree of frame numbers; SD_NONE while nothing runs */
    double weight;
};

struct track {
    SD_VEC(struct stay) stays;
    sd_numbers weights; /* of a sampled profile */
    double start;
    sd_str unit;
    bool evented;
};

struct frame {
    sd_str name, file;
};

struct speedscope {
    struct sd_json_in json;
    struct sd_tree numbered;
    SD_VEC(struct track) tracks;
    SD_VEC(struct frame) frames;
};

static int sniff(const struct sd_head *head)
{
    const char *text = head->bytes;
    if (head->binary || *sd_after_white(text) != '{')
        return SD_NO_FIT;
    if (strstr(text, "speedscope.app/file-format-schema") ||
        strstr(text, "speedscope.app\\/file-format-schema"))
        return SD_CERTAIN;
    bool has_frames = strstr(text, "\"shared\"") && strstr(text, "\"frames\"");
    bool has_profiles = strstr(text, "\"profiles\"") &&
                        (strstr(text, "\"evented\"") || strstr(text, "\"sampled\""));
    return has_frames || has_profiles ? SD_PLAUSIBLE + 10 : SD_NO_FIT;
}

static double pull_amount(struct sd_json_in *json, const char *what)
{
    double value = 0;
    if (sd_pull_double(json, &value) && fabs(value) <= SD_MAX_WEIGHT)
        return value;
    sd_pull_fail(json, "%s must be a number of a sensible size", what);
    return 0;
}

static uint32_t pull_frame_number(struct sd_json_in *json)
{
    int64_t number = 0;
    if (sd_pull_integer(json, 0, &number) && number >= 0 && number < INT32_MAX)
        return (uint32_t)number;
    sd_pull_fail(json, "a frame must be given by its number");
    return 0;
}

static void read_samples(struct speedscope *file, struct track *track)
{
    SD_EACH_ELEMENT (&file->json) {
        uint32_t stack = SD_NONE;
        SD_EACH_ELEMENT (&file->json)
            stack = sd_tree_child(&file->numbered, stack, 0, pull_frame_number(&file->json));
        SD_PUSH(track->stays, (struct stay){stack, 1});
    }
}

static void read_events(struct speedscope *file, struct track *track)
{
    struct sd_json_in *json = &file->json;
    uint32_t stack = SD_NONE;
    double last = NAN;
    track->evented = true;
    while (sd_pull_element(json) && sd_pull_object(json)) {
        double at = NAN;
        uint32_t frame = SD_NONE;
        bool opens = false;
        for (struct sd_chars key; sd_pull_member(json, &key);)
            if (SD_IS(key, "at"))
                at = pull_amount(json, "an event's time");
            else if (SD_IS(key, "frame"))
                frame = pull_frame_number(json);
            else if (SD_IS(key, "type"))
                opens = sd_chars_equal(sd_pull_text(json), SD_CHARS("O"));
            else
                sd_pull_skip(json);
        if (isnan(at) || frame == SD_NONE || at < last)
            sd_pull_fail(json, "each event needs a frame, and a time no earlier than the last");
        else if (!opens && (stack == SD_NONE || file->numbered.nodes.at[stack].name != frame))
            sd_pull_fail(json, "frame %u is closed, but is not the innermost open one", frame);
        if (json->failed)
            return;
        if (isnan(last))
            track->start = at;
        else if (at > last)
            SD_PUSH(track->stays, (struct stay){stack, at - last});
        last = at;
        stack = opens ? sd_tree_child(&file->numbered, stack, 0, frame)
                      : file->numbered.nodes.at[stack].parent;
    }
}

static void read_track(struct speedscope *file)
{
    struct sd_json_in *json = &file->json;
    struct track track = {0};
    for (struct sd_chars key; sd_pull_member(json, &key);)
        if (SD_IS(key, "unit")) {
            track.unit = sd_intern_chars(sd_pull_text(json));
        } else if (SD_IS(key, "startValue") && !track.evented) {
            track.start = pull_amount(json, "startValue");
        } else if (SD_IS(key, "samples")) {
            read_samples(file, &track);
        } else if (SD_IS(key, "events")) {
            if (sd_pull_array(json))
                read_events(file, &track);
        } else if (SD_IS(key, "weights")) {
            SD_EACH_ELEMENT (json) {
                SD_PUSH(track.weights, pull_amount(json, "a weight"));
                if (SD_LAST(track.weights) < 0)
                    sd_pull_fail(json, "a weight is negative");
            }
        } else {
            sd_pull_skip(json);
        }
    if (track.weights.count && track.weights.count != track.stays.count)
        sd_pull_fail(json, "a profile has %zu samples but %zu weights", track.stays.count,
                     track.weights.count);
    for (size_t i = 0; i < SD_MIN(track.weights.count, track.stays.count); i++)
        track.stays.at[i].weight = track.weights.at[i];
    SD_FREE(track.weights);
    SD_PUSH(file->tracks, track);
}

static void read_frame(struct speedscope *file)
{
    struct frame frame = {0};
    for (struct sd_chars key; sd_pull_member(&file->json, &key);)
        if (SD_IS(key, "name"))
            frame.name = sd_intern_chars(sd_pull_text(&file->json));
        else if (SD_IS(key, "file"))
            frame.file = sd_intern_chars(sd_pull_text(&file->json));
        else
            sd_pull_skip(&file->json);
    SD_PUSH(file->frames, frame);
}

static void read_list(struct speedscope *file, void (*read_item)(struct speedscope *))
{
    SD_EACH_ELEMENT (&file->json)
        if (sd_pull_object(&file->json))
            read_item(file);
        else
            sd_pull_fail(&file->json, "each profile and frame must be an object");
}

static void read_shared(struct speedscope *file)
{
    SD_EACH_MEMBER (key, &file->json)
        if (SD_IS(key, "frames"))
            read_list(file, read_frame);
        else
            sd_pull_skip(&file->json);
}

static void read_document(struct speedscope *file)
{
    SD_EACH_MEMBER (key, &file->json)
        if (SD_IS(key, "profiles"))
            read_list(file, read_track);
        else if (SD_IS(key, "shared"))
            read_shared(file);
        else
            sd_pull_skip(&file->json);
}

/* 0 for a unit that is not of time. */
static double nanoseconds_in(sd_str unit)
{
    static const char *const names[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
    for (size_t i = 0; i < SD_LENGTH(names); i++)
        if (strcmp(sd_text(unit), names[i]) == 0)
            return pow(1000, (double)i);
    return 0;
}

static struct sd_profile *event_of(struct sd_profiles *profiles, const struct track *track)
{
    sd_str unit = track->unit;
    sd_str time = sd_intern_text("time"), samples = sd_intern_text("samples");
    if (strcmp(sd_text(unit), "bytes") == 0)
        return sd_profiles_event(profiles, sd_intern_text("memory"), unit);
    if (nanoseconds_in(unit) == 0)
        return sd_profiles_event(profiles, samples, samples);
    if (track->evented) /* measured times, as those of spans are */
        unit = sd_intern_text("nanoseconds");
    const struct sd_profile *earlier = sd_profiles_find(profiles, "time");
    return sd_profiles_event(profiles, time,
                             earlier && nanoseconds_in(earlier->unit) > 0 ? earlier->unit : unit);
}

static void add_times(struct sd_profile *profile, struct sd_sample whole, double start_ns,
                      double length_ns, double step_ns)
{
    int steps = step_ns > 0 ? (int)SD_CLAMP(length_ns / step_ns, 1, TIME_STEPS) : 1;
    whole.weight /= steps;
    for (int step = 0; step < steps; step++) {
        whole.time_ns = (int64_t)SD_CLAMP(start_ns + length_ns * step / steps, -1e18, 2e18);
        SD_PUSH(profile->samples, whole);
    }
}

static void add_track(struct sd_profiles *profiles, const struct track *track,
                      const uint32_t *named)
{
    struct sd_profile *profile = event_of(profiles, track);
    double unit_ns = nanoseconds_in(track->unit), length = 0, now = track->start;
    double scale = unit_ns > 0 ? unit_ns / nanoseconds_in(profile->unit) : 1;
    bool is_count = profile->event == profile->unit;
    SD_EACH (stay, track->stays)
        length += stay->weight;
    SD_EACH (stay, track->stays) {
        now += stay->weight;
        if (track->evented && stay->stack == SD_NONE)
            continue;
        struct sd_sample sample = {
            .weight = stay->weight * scale,
            .stack = stay->stack != SD_NONE ? named[stay->stack]
                                            : sd_profiles_stack(profiles, SD_NONE, NULL, 0),
        };
        double samples = track->evented ? 0 : is_count ? stay->weight : 1;
        sd_profile_add(profile, sample.stack, (struct sd_weight){sample.weight, samples});
        if (unit_ns > 0)
            add_times(profile, sample, (now - stay->weight) * unit_ns, stay->weight * unit_ns,
                      length * unit_ns / TIME_STEPS);
    }
}

static bool add_tracks(struct sd_profiles *profiles, const struct speedscope *file,
                       struct sd_error *err)
{
    SD_SCOPED uint32_t *named = SD_NEW(uint32_t, file->numbered.nodes.count);
    for (size_t i = 0; i < file->numbered.nodes.count; i++) {
        const struct sd_tree_node *node = &file->numbered.nodes.at[i];
        if (node->name >= file->frames.count)
            return sd_fail(err, "a stack has frame %u, but shared.frames has only %zu", node->name,
                           file->frames.count);
        const struct frame *frame = &file->frames.at[node->name];
        sd_str name = frame->name ? frame->name : sd_intern_text("(anonymous)");
        named[i] = sd_profiles_frame(profiles,
                                     node->parent == SD_NONE ? SD_NONE : named[node->parent], name);
        sd_profiles_set_module(profiles, name, sd_intern_text(sd_base_name(sd_text(frame->file))));
    }
    SD_EACH (track, file->tracks)
        add_track(profiles, track, named);
    return true;
}

static bool read_speedscope(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct speedscope file = {0};
    sd_json_in_open(&file.json, source);
    if (sd_pull_document(&file.json))
        read_document(&file);
    if (sd_pull_document(&file.json))
        sd_pull_fail(&file.json, "more follows the profile");
    bool ok = sd_json_in_close(&file.json, err) && add_tracks(sd_load_profiles(load), &file, err);
    SD_EACH (track, file.tracks)
        SD_FREE(track->stays);
    SD_FREE(file.tracks);
    SD_FREE(file.frames);
    sd_tree_free(&file.numbered);
    return ok;
}

const struct sd_reader sd_speedscope_reader = {
    .name = "speedscope",
    .summary = "speedscope's JSON, sampled or evented",
    .yields = SD_PROFILES,
    .sniff = sniff,
    .read = read_speedscope,
};
