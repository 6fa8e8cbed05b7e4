/* A search gives the newest or the first traces found, never random ones. So the window is searched
 * in slices, and a slice that comes back full is halved, until every request is known, or twice the
 * sample. The sample is drawn from those. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "io/system/progress.h"
#include "remote/servers/api.h"
#include "remote/servers/chooser.h"

#define FIRST_SLICES 16
#define LEAST_LIMIT 10
#define MOST_LIMIT 200
#define MOST_EARLIER_TRACES 10000
#define WIDEST_SLICE_NS (7 * SD_DAY) /* Tempo's longest search */
#define SEARCHES_PER_FIRST_SLICE 40
#define FAILURES_IN_A_ROW 8
#define GAPS_LISTED 3

struct sampler {
    struct sd_trace_server *server;
    struct sd_api api;
    struct sd_harvest harvest;
    size_t cap; /* the most traces that a reply is believed to hold; SIZE_MAX until seen */
    size_t failures, failures_in_a_row;
    struct sd_error first_failure;
};

struct slice {
    struct sampler *sampler;
    struct sd_window window;
    size_t limit, count, began_earlier;
    bool asked, failed;
};
typedef SD_VEC(struct slice) slices;

bool sd_take_spans(struct sd_trace_server *server, struct sd_http_reply *reply,
                   struct sd_harvest *harvest, size_t *count, struct sd_error *err)
{
    if (!sd_http_succeeded(reply))
        return sd_fail(err, "%s", reply->error.cause);
    SD_SCOPED_BY(sd_spans_free) struct sd_spans spans = {0};
    bool ok = sd_reply_spans(server, &reply->body, &spans, err);
    if (ok)
        *count =
            sd_harvest_take(harvest, &spans, server->ignores_attributes ? &server->search : NULL);
    return ok;
}

/* A server that is down or refuses us is spared the rest. A lost trace is no sign of that. */
static void count_outcome(struct sampler *sampler, const struct sd_http_reply *reply,
                          const struct sd_error *failure)
{
    sd_progress_add(1);
    if (failure && !sampler->failures++)
        sampler->first_failure = *failure;
    if (!failure || sd_http_succeeded(reply) || reply->status == 404 || reply->status == 422)
        sampler->failures_in_a_row = 0;
    else if (++sampler->failures_in_a_row >= FAILURES_IN_A_ROW || reply->status == 401)
        sd_http_give_up(sampler->server->http, failure->cause);
}

static void slice_done(void *context, struct sd_http_reply *reply)
{
    struct slice *slice = context;
    struct sampler *sampler = slice->sampler;
    struct sd_error err = {0};
    sampler->harvest.searched = slice->window;
    sampler->harvest.began_earlier = 0;
    slice->failed =
        !sampler->api.take_search(sampler->server, reply, &sampler->harvest, &slice->count, &err);
    slice->began_earlier = sampler->harvest.began_earlier;
    count_outcome(sampler, reply, slice->failed ? &err : NULL);
}

static void queue_path(struct sampler *sampler, sd_buffer *path,
                       void (*done)(void *, struct sd_http_reply *), void *context)
{
    SD_SCOPED char *url = sd_format("%s%s", sampler->server->address.base, sd_buffer_text(path));
    sd_http_queue(sampler->server->http,
                  &(struct sd_http_request){.url = url, .done = done, .context = context});
}

static void run_queue(struct sampler *sampler, const char *doing, size_t count, const char *unit)
{
    SD_SCOPED char *what = sd_format("%s %s", doing, sampler->server->address.url.host);
    sd_progress_begin(what, count, unit);
    sd_http_run(sampler->server->http);
    sd_progress_end();
}

/* Returns the number of searches made. */
static size_t search_slices(struct sampler *sampler, slices *all)
{
    size_t count = 0;
    SD_EACH (slice, *all) {
        if (slice->asked)
            continue;
        slice->asked = true;
        SD_SCOPED sd_buffer path = {0};
        sampler->api.search_url(&sampler->server->search, slice->window, slice->limit, &path);
        queue_path(sampler, &path, slice_done, slice);
        count++;
    }
    run_queue(sampler, "Searching", count, "searches");
    return count;
}

static void add_parts(slices *all, struct slice whole, int64_t parts)
{
    int64_t step = whole.sampler->api.resolution_ns;
    int64_t from = whole.window.from_ns / step, steps = (whole.window.to_ns - 1) / step + 1 - from;
    parts = SD_MIN(parts, steps);
    for (int64_t i = 0; i < parts; i++) {
        int64_t to = from + steps / parts + (i < steps % parts);
        SD_PUSH(*all, (struct slice){.sampler = whole.sampler,
                                     .window = {from * step, to * step},
                                     .limit = whole.limit});
        from = to;
    }
}

/* Some stores return a little less than they are asked for. */
static bool is_full(const struct slice *slice)
{
    size_t limit = SD_MIN(slice->limit - slice->limit / 10, slice->sampler->cap);
    return !slice->failed && slice->count >= limit;
}

static bool can_halve(const struct slice *slice)
{
    return slice->window.to_ns - slice->window.from_ns > slice->sampler->api.resolution_ns;
}

/* Long traces fill the halves of a slice as they fill the whole, so it is asked for more instead.
 */
static bool is_crowded_by_long_traces(const struct slice *slice)
{
    return slice->began_earlier * 2 > slice->count && slice->limit < MOST_EARLIER_TRACES &&
           slice->limit < slice->sampler->cap;
}

/* Replaces each full slice by its halves, or asks it for more. False if there is none. */
static bool refine(slices *all, size_t wanted)
{
    slices next = {0};
    bool any = false;
    SD_EACH (slice, *all) {
        bool can_grow = slice->limit < wanted && slice->limit < slice->sampler->cap;
        if (is_full(slice) && is_crowded_by_long_traces(slice)) {
            slice->limit = SD_MIN(slice->limit * 4, (size_t)MOST_EARLIER_TRACES);
            add_parts(&next, *slice, 1);
            any = true;
            continue;
        }
        if (!is_full(slice) || !(can_halve(slice) || can_grow)) {
            SD_PUSH(next, *slice);
            continue;
        }
        if (!can_halve(slice))
            slice->limit = SD_MIN(slice->limit * 4, wanted);
        add_parts(&next, *slice, 2);
        any = true;
    }
    SD_FREE(*all);
    *all = next;
    return any;
}

/* A server may have a lower limit than ours and not say so. It shows when the halves of the fullest
 * slice hold traces that the whole did not. */
static bool find_hidden_cap(struct sampler *sampler, slices *all)
{
    const struct slice *fullest = NULL;
    SD_EACH (slice, *all) {
        if (!is_full(slice) && can_halve(slice) && (!fullest || slice->count > fullest->count))
            fullest = slice;
    }
    if (!fullest || fullest->count < LEAST_LIMIT || sampler->cap != SIZE_MAX)
        return false;
    SD_SCOPED slices halves = {0};
    size_t known = sampler->harvest.finds.count, failures = sampler->failures;
    add_parts(&halves, *fullest, 2);
    search_slices(sampler, &halves);
    sampler->failures = failures; /* nothing is missing for want of these */
    if (sampler->harvest.finds.count > known)
        sampler->cap = fullest->count;
    return sampler->cap != SIZE_MAX;
}

static void warn_of_gaps(struct sampler *sampler, slices *all)
{
    SD_SCOPED sd_buffer gaps = {0};
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++) {
        if (!all->at[i].failed)
            continue;
        struct sd_window gap = all->at[i].window;
        while (i + 1 < all->count && all->at[i + 1].failed)
            gap.to_ns = all->at[++i].window.to_ns;
        if (count++ < GAPS_LISTED)
            sd_append_format(&gaps, "%s%s", gaps.count ? ", " : "", sd_window_text(gap).text);
    }
    if (count > GAPS_LISTED)
        sd_append_format(&gaps, " and %zu more stretches", count - GAPS_LISTED);
    if (count)
        sd_server_warn(sampler->server, "requests are missing from %s: the search failed: %s",
                       sd_buffer_text(&gaps), sampler->first_failure.cause);
}

static void describe_sample(struct sampler *sampler, struct sd_window window, slices *all)
{
    size_t found = sd_harvest_count(&sampler->harvest, window), full = 0;
    size_t sample = SD_MIN(found, sampler->server->search.sample);
    SD_EACH (slice, *all)
        full += is_full(slice);
    sampler->server->load->incident->capped |= full || sample < found;
    if (full)
        sd_server_warn(sampler->server,
                       "still capped from %s: %zu of %zu slices came back full, so the %s requests "
                       "taken under-represent the busiest moments; narrow the search or raise "
                       "--sample",
                       sd_window_text(window).text, full, all->count, sd_count(sample).text);
    else if (sample < found)
        sd_server_warn(sampler->server, "took %s of the %s requests from %s, at random",
                       sd_count(sample).text, sd_count(found).text, sd_window_text(window).text);
    warn_of_gaps(sampler, all);
}

static void search_window(struct sampler *sampler, struct sd_window window)
{
    size_t sample = sampler->server->search.sample, wanted = 2 * sample;
    size_t limit = SD_CLAMP(sample / FIRST_SLICES + 1, LEAST_LIMIT, MOST_LIMIT);
    int64_t parts = SD_MAX((int64_t)SD_MAX(FIRST_SLICES, sample / limit),
                           (window.to_ns - window.from_ns) / WIDEST_SLICE_NS + 2);
    SD_SCOPED slices all = {0};
    add_parts(&all, (struct slice){.sampler = sampler, .window = window, .limit = limit}, parts);

    size_t searches = search_slices(sampler, &all);
    while (sampler->failures_in_a_row < FAILURES_IN_A_ROW &&
           searches < (size_t)parts * SEARCHES_PER_FIRST_SLICE &&
           sd_harvest_count(&sampler->harvest, window) < wanted &&
           (refine(&all, wanted) || (find_hidden_cap(sampler, &all) && refine(&all, wanted))))
        searches += search_slices(sampler, &all);
    describe_sample(sampler, window, &all);
}

static void trace_done(void *context, struct sd_http_reply *reply)
{
    struct sampler *sampler = context;
    struct sd_error err = {0};
    size_t count = 0;
    bool ok = sampler->api.take_trace(sampler->server, reply, &sampler->harvest, &count, &err) &&
              (count || sd_fail(&err, "the server has no such trace"));
    count_outcome(sampler, reply, ok ? NULL : &err);
}

/* Fetches the chosen traces that are known only by id. */
static void look_up(struct sampler *sampler)
{
    size_t asked = 0, missing = 0, earlier_failures = sampler->failures;
    struct sd_trace_id example = {0};
    SD_EACH (find, sampler->harvest.finds) {
        if (!find->chosen || find->has_spans)
            continue;
        SD_SCOPED sd_buffer path = {0};
        sampler->api.trace_url(find->id, &path);
        queue_path(sampler, &path, trace_done, sampler);
        asked++;
    }
    sampler->failures = 0;
    run_queue(sampler, "Fetching from", asked, "traces");
    SD_EACH (find, sampler->harvest.finds) {
        if (find->chosen && !find->has_spans && !missing++)
            example = find->id;
    }
    if (missing)
        sd_server_warn(sampler->server, "%s of %s trace%s could not be fetched (%s%s): %s",
                       sd_count(missing).text, sd_count(asked).text, sd_plural(asked),
                       sd_trace_id_text(example).text, missing > 1 ? " and others" : "",
                       sampler->first_failure.cause);
    sampler->failures += earlier_failures;
}

static bool explain_nothing(struct sampler *sampler, struct sd_error *err)
{
    if (sampler->failures)
        return sd_fail(err, "%s", sampler->first_failure.cause);
    SD_SCOPED sd_texts services = {0};
    sampler->api.services(sampler->server, &services, err);
    return sd_fail_empty_search(&sampler->server->search, &services, err);
}

bool sd_sample_server(struct sd_trace_server *server, const struct sd_api *api,
                      struct sd_error *err)
{
    struct sd_trace_search *search = &server->search;
    struct sampler sampler = {.server = server, .api = *api, .cap = SIZE_MAX};
    bool by_id = search->trace_ids.count;
    SD_SCOPED sd_texts services = {0};
    if (!by_id && !search->service &&
        !(api->services(server, &services, err) && sd_settle_service(search, &services, err)))
        return false;
    if (!api->negotiate(server, &sampler.api, err))
        return false;

    SD_EACH (id, search->trace_ids)
        sd_harvest_find(&sampler.harvest, *id, 0)->chosen = true;
    for (size_t i = 0; !by_id && i < search->window_count; i++)
        search_window(&sampler, search->windows[i]);
    for (size_t i = 0; !by_id && i < search->window_count; i++)
        sd_harvest_choose(&sampler.harvest, search->windows[i], search->sample);
    look_up(&sampler);

    bool ok = sd_harvest_deliver(&sampler.harvest, server) || explain_nothing(&sampler, err);
    sd_incident_add_format(server->load->incident, api->name);
    sd_harvest_free(&sampler.harvest);
    return ok;
}
