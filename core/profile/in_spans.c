#include "core/profile/in_spans.h"
#include "core/base/stats.h"
#include "core/base/timestamp.h"
#include "core/kernel/kernel.h"
#include "core/kernel/reasons.h"
#include "core/trace/timing.h"
#include <math.h>
#include <string.h>

static int32_t kernel_tid(const struct sd_incident *incident, uint32_t row)
{
    uint32_t thread = sd_span_thread(incident, row);
    return thread == SD_NONE ? incident->spans.tid[row]
                             : sd_kernel_thread(incident->kernel, thread)->tid;
}

/* Samples are put on the epoch where the recording allows it. Spans that count from boot, as
 * Chrome's events do, need the same step. */
static int64_t shift_to_samples(const struct sd_profile *profile, int64_t start_ns)
{
    return start_ns < profile->clock_offset_ns - 365 * SD_DAY ? profile->clock_offset_ns : 0;
}

struct tally {
    struct sd_span_samples *result;
    struct sd_map rows;
    bool skips_libc;
};

/* Every wait ends in the C library, which says nothing of who waits. 0 if no caller is known. */
static sd_str callers_of_libc(const struct sd_profiles *profiles, uint32_t stack)
{
    enum { FRAMES_SHOWN = 5 };
    for (; stack != SD_NONE; stack = profiles->tree.nodes.at[stack].parent) {
        sd_str function = profiles->tree.nodes.at[stack].name;
        const char *module = sd_text(sd_profiles_module(profiles, function));
        if (*module && !sd_is_listed("libc.so* libc-* libpthread* ld-*", module))
            return sd_place_text(profiles, (struct sd_place){stack, 0}, FRAMES_SHOWN);
    }
    return 0;
}

static void count_sample(struct tally *tally, enum sd_side side, sd_str name, double weight)
{
    uint32_t row = SD_ROW_OF(tally->result->functions, &tally->rows, name, 0,
                             (struct sd_sampled_function){.name = name});
    tally->result->functions.at[row].mean[side] += weight;
    tally->result->functions.at[row].samples[side]++;
    tally->result->samples[side]++;
}

static void count_side(struct tally *tally, enum sd_side side, const struct sd_span_rows *spans,
                       const struct sd_profile *profile)
{
    const struct sd_incident *incident = spans->incident;
    SD_SCOPED sd_stretches stretches = {0};
    for (size_t i = 0; i < spans->count; i++) {
        int32_t tid = kernel_tid(incident, spans->rows[i]);
        if (!tid)
            continue;
        sd_self_stretches(&incident->spans, spans->rows[i], &stretches);
        SD_EACH (stretch, stretches) {
            int64_t shift = shift_to_samples(profile, stretch->start_ns);
            for (size_t at = sd_profile_sample_at(profile, stretch->start_ns + shift);
                 at < profile->samples.count &&
                 profile->samples.at[at].time_ns - shift < stretch->end_ns;
                 at++) {
                const struct sd_sample *sample = &profile->samples.at[at];
                if (sample->tid != tid)
                    continue;
                sd_str name = tally->skips_libc
                                  ? callers_of_libc(incident->profiles, sample->stack)
                                  : incident->profiles->tree.nodes.at[sample->stack].name;
                count_sample(tally, side, name, sample->weight / (double)spans->count);
            }
        }
    }
}

static int by_growth(const void *left, const void *right, void *context)
{
    const struct sd_sampled_function *a = left, *b = right;
    double sign = *(bool *)context ? -1 : 1;
    int order =
        SD_ORDER(b->mean[SD_B] + sign * b->mean[SD_A], a->mean[SD_B] + sign * a->mean[SD_A]);
    return order ? order : sd_str_order(a->name, b->name);
}

/* Were nothing changed, a function's samples would fall on the sides as the spans do. */
static bool has_grown(const struct sd_sampled_function *function,
                      const struct sd_span_rows spans[SD_SIDES])
{
    double samples = (double)(function->samples[SD_A] + function->samples[SD_B]);
    double share = (double)spans[SD_B].count / (double)(spans[SD_A].count + spans[SD_B].count);
    double excess = (double)function->samples[SD_B] - samples * share - 0.5;
    return function->mean[SD_B] > function->mean[SD_A] * (1 + SD_SMALLEST_CHANGE) && excess > 0 &&
           sd_normal_p(excess / sqrt(samples * share * (1 - share))) < SD_DISCOVERY_RATE;
}

static bool shows_time(const struct sd_profile *profile)
{
    return profile && profile->samples.count && !profile->is_amount && !profile->is_tracepoint &&
           strcmp(sd_text(profile->event), SD_LONG_WAITS) != 0;
}

/* The event of that name, or with NULL the first that can say where time went. */
static const struct sd_profile *timed_event(const struct sd_profiles *profiles, const char *event)
{
    const struct sd_profile *profile = sd_profiles_find(profiles, event);
    for (size_t i = 0; profile && !event && !shows_time(profile) && i < profiles->events.count; i++)
        profile = profiles->events.at[i];
    return shows_time(profile) ? profile : NULL;
}

bool sd_samples_in_spans(const struct sd_span_rows spans[SD_SIDES], struct sd_span_samples *result)
{
    *result = (struct sd_span_samples){0};
    struct tally tally = {.result = result};
    const char *event = NULL;
    int sampled_sides = 0;
    for (enum sd_side side = SD_A; side < SD_SIDES; side++) {
        const struct sd_profile *profile =
            spans[side].count ? timed_event(spans[side].incident->profiles, event) : NULL;
        if (!profile)
            continue;
        event = sd_text(profile->event);
        result->unit = sd_text(profile->unit);
        count_side(&tally, side, &spans[side], profile);
        sampled_sides++;
    }
    sd_map_free(&tally.rows);
    bool compared = sampled_sides == SD_SIDES;
    SD_SORT(result->functions, by_growth, &compared);
    if (compared && result->functions.count && has_grown(result->functions.at, spans))
        result->grown = result->functions.at[0].name;
    return result->functions.count > 0;
}

struct sd_sampled_function sd_waiting_function(const struct sd_span_rows spans[SD_SIDES])
{
    struct sd_span_samples samples = {0};
    struct tally tally = {.result = &samples, .skips_libc = true};
    for (enum sd_side side = SD_A; side < SD_SIDES; side++) {
        const struct sd_profile *waits =
            spans[side].count ? sd_profiles_find(spans[side].incident->profiles, SD_LONG_WAITS)
                              : NULL;
        if (waits)
            count_side(&tally, side, &spans[side], waits);
    }
    bool compared = true;
    SD_SORT(samples.functions, by_growth, &compared);
    struct sd_sampled_function most = {0};
    if (samples.functions.count)
        most = samples.functions.at[0];
    sd_map_free(&tally.rows);
    SD_FREE(samples.functions);
    return most;
}
