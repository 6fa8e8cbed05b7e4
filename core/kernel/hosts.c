/* Puts all hosts on the clock of one, from the messages between them: TCP segments if the kernel
 * traces have them, else calls from one host's spans to another's. */
#include "core/base/order.h"
#include "core/kernel/crossings.h"
#include <math.h>

enum { MAX_CALLS = 20000, TRIMMED_PERCENT = 5 };

struct host_clock {
    struct sd_clock_fit fit;
    bool placed;
    bool unapplied; /* placed, with its spans still where they were */
};

struct sd_hosts {
    SD_VEC(struct sd_host) list;
    SD_VEC(struct host_clock) clocks;
    struct sd_map rows; /* by short name */
};

/* Times are on each host's own wall clock. */
struct message {
    uint32_t from, to;
    int64_t sent_ns, received_ns;
};
typedef SD_VEC(struct message) messages;

/* ---- The list of hosts ---- */

/* A host's name without its domain; an address stays whole. */
static size_t short_length(sd_str name)
{
    const char *text = sd_text(name);
    return text[strspn(text, "0123456789.")] ? strcspn(text, ".") : strlen(text);
}

bool sd_same_host(sd_str a, sd_str b)
{
    size_t length = short_length(a);
    return a && length == short_length(b) && !memcmp(sd_text(a), sd_text(b), length);
}

static void free_hosts(void *object)
{
    struct sd_hosts *hosts = object;
    SD_FREE(hosts->list);
    SD_FREE(hosts->clocks);
    sd_map_free(&hosts->rows);
    free(hosts);
}

/* Adds the host if it is new. SD_NONE for no name. */
static uint32_t host_row(struct sd_incident *incident, sd_str name)
{
    if (!name)
        return SD_NONE;
    if (!incident->hosts) {
        incident->hosts = SD_NEW(struct sd_hosts, 1);
        sd_incident_own(incident, incident->hosts, free_hosts);
    }
    struct sd_hosts *hosts = incident->hosts;
    uint32_t *row = sd_map_slot(&hosts->rows, sd_intern(sd_text(name), short_length(name)), 0);
    if (*row == SD_NONE) {
        *row = (uint32_t)hosts->list.count;
        SD_PUSH(hosts->list, (struct sd_host){.name = name, .bound_ns = -1, .method = "none"});
        SD_PUSH(hosts->clocks, (struct host_clock){0});
    }
    return *row;
}

/* The host of each resource; free it. */
static uint32_t *resource_hosts(struct sd_incident *incident)
{
    uint32_t *rows = SD_NEW(uint32_t, incident->spans.resources.count);
    for (size_t i = 0; i < incident->spans.resources.count; i++)
        rows[i] = host_row(incident, incident->spans.resources.at[i].host);
    return rows;
}

size_t sd_kernel_hosts(const struct sd_incident *incident, const struct sd_host **hosts)
{
    *hosts = incident->hosts ? incident->hosts->list.at : NULL;
    return incident->hosts ? incident->hosts->list.count : 0;
}

/* Unless there is one: the host, among those that talk, where most requests begin. */
static void choose_reference(struct sd_incident *incident, const uint32_t *host_of,
                             const messages *talk)
{
    struct sd_hosts *hosts = incident->hosts;
    if (SD_FIND(clock, hosts->clocks, clock->placed))
        return;
    const struct sd_spans *spans = &incident->spans;
    SD_SCOPED uint64_t *claim = SD_NEW(uint64_t, hosts->list.count);
    SD_EACH (message, *talk)
        claim[message->from] = claim[message->to] = SD_MAX_SPANS;
    for (uint32_t row = 0; hosts->list.count > 1 && row < spans->count; row++)
        if (!spans->parent_id[row] && host_of[spans->resource[row]] != SD_NONE)
            claim[host_of[spans->resource[row]]]++;
    size_t best = 0;
    for (size_t row = 1; row < hosts->list.count; row++)
        if (claim[row] > claim[best] ||
            (claim[row] == claim[best] &&
             sd_str_order(hosts->list.at[row].name, hosts->list.at[best].name) < 0))
            best = row;
    hosts->clocks.at[best].placed = true;
    hosts->list.at[best].method = "reference";
    hosts->list.at[best].bound_ns = 0;
}

/* ---- Placing hosts ---- */

static int64_t on_reference(const struct sd_clock_fit *fit, int64_t wall_ns)
{
    return sd_saturating_subtract(wall_ns, sd_clock_lead(fit, wall_ns));
}

static void drop_tightest(sd_clock_limits *limits, bool from_below)
{
    SD_SORT_BY(*limits, SD_SORT_KEY(lead_ns, from_below ? 1 : -1));
    limits->count -= limits->count * TRIMMED_PERCENT / 100;
}

static bool allows_no_lead(const sd_clock_limits *at_most, const sd_clock_limits *at_least,
                           int64_t *bound_ns)
{
    int64_t highest = INT64_MAX, lowest = -INT64_MAX;
    SD_EACH (limit, *at_most)
        highest = SD_MIN(highest, limit->lead_ns);
    SD_EACH (limit, *at_least)
        lowest = SD_MAX(lowest, limit->lead_ns);
    *bound_ns = SD_MAX(highest, -lowest);
    return lowest <= 0 && highest >= 0;
}

struct placing {
    struct sd_incident *incident;
    bool by_spans;
    const struct message *first, *end; /* those between one pair of hosts */
};

static bool fit_host(const struct placing *placing, uint32_t host, uint32_t peer, bool trimmed,
                     struct sd_clock_fit *fit)
{
    const struct sd_clock_fit *known = &placing->incident->hosts->clocks.at[peer].fit;
    SD_SCOPED sd_clock_limits at_most = {0}, at_least = {0};
    for (const struct message *message = placing->first; message < placing->end; message++) {
        bool inbound = message->to == host;
        int64_t own_ns = inbound ? message->received_ns : message->sent_ns;
        int64_t other_ns = on_reference(known, inbound ? message->sent_ns : message->received_ns);
        sd_clock_limits *limits = inbound ? &at_most : &at_least;
        SD_PUSH(*limits, (struct sd_clock_limit){own_ns, sd_saturating_subtract(own_ns, other_ns)});
    }
    if (trimmed) {
        drop_tightest(&at_most, false);
        drop_tightest(&at_least, true);
    }
    /* Calls are too coarse to second-guess clocks that they do not contradict. */
    *fit = (struct sd_clock_fit){0};
    return (placing->by_spans && allows_no_lead(&at_most, &at_least, &fit->bound_ns)) ||
           sd_fit_clock(&at_most, &at_least, fit);
}

static bool place_host(const struct placing *placing, uint32_t host, uint32_t peer)
{
    struct sd_hosts *hosts = placing->incident->hosts;
    struct sd_clock_fit fit;
    if (!fit_host(placing, host, peer, false, &fit))
        return false;
    if (fit.violated) /* a caller gave up early, or a segment was taken for another */
        fit_host(placing, host, peer, true, &fit);
    if (fit.violated && placing->by_spans)
        return false;
    struct sd_host *shown = &hosts->list.at[host];
    if (fit.violated)
        sd_note(&placing->incident->warnings,
                "no steady clock of %s fits all its packets, so it was probably stepped; "
                "its times may be off by %s",
                sd_text(shown->name), sd_duration((double)fit.bound_ns).text);
    hosts->clocks.at[host] = (struct host_clock){.fit = fit, .placed = true, .unapplied = true};
    shown->offset_ns = fit.offset_ns;
    shown->drift = fit.drift;
    shown->bound_ns = sd_saturating_add(fit.bound_ns, hosts->list.at[peer].bound_ns);
    shown->method = placing->by_spans ? "spans" : "packets";
    return true;
}

static uint64_t pair_of(const struct message *message)
{
    return (uint64_t)SD_MIN(message->from, message->to) << 32 | SD_MAX(message->from, message->to);
}

static int by_pair(const void *a, const void *b, void *context)
{
    (void)context;
    return SD_ORDER(pair_of(a), pair_of(b));
}

/* Each round places the hosts that talk to one placed already. */
static void place_hosts(struct sd_incident *incident, const uint32_t *host_of, messages *talk,
                        bool by_spans)
{
    enum { MAX_ROUNDS = 32 };
    choose_reference(incident, host_of, talk);
    SD_SORT(*talk, by_pair, NULL);
    const struct host_clock *clocks = incident->hosts->clocks.at;
    bool progress = talk->count;
    for (int round = 0; progress && round < MAX_ROUNDS; round++) {
        progress = false;
        struct placing placing = {incident, by_spans, talk->at, talk->at};
        for (; placing.first < talk->at + talk->count; placing.first = placing.end) {
            while (placing.end < talk->at + talk->count &&
                   pair_of(placing.end) == pair_of(placing.first))
                placing.end++;
            uint32_t a = placing.first->from, b = placing.first->to;
            if (clocks[a].placed != clocks[b].placed)
                progress |=
                    clocks[a].placed ? place_host(&placing, b, a) : place_host(&placing, a, b);
        }
    }
}

/* ---- Moving what was recorded on them ---- */

static void move_spans(struct sd_spans *spans, const uint32_t *host_of,
                       const struct sd_clock_fit *const *fits)
{
    SD_EACH (event, spans->events) {
        uint32_t host =
            event->span < spans->count ? host_of[spans->resource[event->span]] : SD_NONE;
        if (host != SD_NONE && fits[host])
            event->time_ns = on_reference(fits[host], event->time_ns);
    }
    for (uint32_t row = 0; row < spans->count; row++) {
        uint32_t host = host_of[spans->resource[row]];
        if (host == SD_NONE || !fits[host])
            continue;
        int64_t start_ns = on_reference(fits[host], spans->start_ns[row]);
        int64_t end_ns = on_reference(fits[host], sd_span_end(spans, row));
        if (start_ns < -SD_MAX_TIME || start_ns > SD_MAX_TIME || end_ns > SD_MAX_TIME)
            continue;
        spans->start_ns[row] = start_ns;
        spans->duration_ns[row] = end_ns - start_ns;
        spans->flags[row] |= SD_SPAN_SHIFTED;
    }
}

/* Only hosts with a kernel trace are moved: skew in spans alone is corrected on request. */
static bool apply_fits(struct sd_incident *incident, const uint32_t *host_of)
{
    struct sd_hosts *hosts = incident->hosts;
    SD_SCOPED const struct sd_clock_fit **fits =
        SD_NEW(const struct sd_clock_fit *, hosts->list.count);
    bool moved = false;
    SD_EACH (recording, incident->kernel->recordings) {
        uint32_t host = host_row(incident, (*recording)->host);
        const struct host_clock *clock = host == SD_NONE ? NULL : &hosts->clocks.at[host];
        if (!clock || !clock->unapplied || (!clock->fit.offset_ns && clock->fit.drift == 0))
            continue;
        (*recording)->skew = clock->fit;
        fits[host] = &clock->fit;
        moved = true;
        const struct sd_host *shown = &hosts->list.at[host];
        sd_note(&incident->warnings, "the clock of %s was %s %s (± %s, from %s), and is corrected",
                sd_text(shown->name), sd_duration(fabs((double)shown->offset_ns)).text,
                shown->offset_ns < 0 ? "behind" : "ahead",
                sd_duration((double)shown->bound_ns).text, shown->method);
    }
    if (moved)
        move_spans(&incident->spans, host_of, fits);
    SD_EACH (clock, hosts->clocks)
        clock->unapplied = false;
    return moved;
}

/* ---- Packets ---- */

static void find_segments(struct sd_incident *incident, messages *talk)
{
    SD_SCOPED sd_crossings found = {0};
    sd_match_packets(incident->kernel, &found);
    SD_EACH (crossing, found) {
        struct message message = {
            .from = host_row(incident, crossing->source->host),
            .to = host_row(incident, crossing->destination->host),
            .sent_ns = sd_recording_to_spans(crossing->source, crossing->sent->time_ns),
            .received_ns =
                sd_recording_to_spans(crossing->destination, crossing->received->time_ns)};
        if (message.from != SD_NONE && message.to != SD_NONE && message.from != message.to)
            SD_PUSH(*talk, message);
    }
}

void sd_sync_by_packets(struct sd_incident *incident)
{
    SD_SCOPED messages talk = {0};
    SD_EACH (recording, incident->kernel->recordings)
        host_row(incident, (*recording)->host);
    if (incident->kernel->recordings.count > 1)
        find_segments(incident, &talk);
    if (talk.count) {
        SD_SCOPED uint32_t *host_of = resource_hosts(incident);
        place_hosts(incident, host_of, &talk, false);
        if (apply_fits(incident, host_of)) /* it may have been by a clock that was ahead */
            incident->spans.recording_end_ns = 0;
    }
}

/* ---- Spans ---- */

/* Whether a span's parent waited for it, as far as can be told without trusting the clocks. */
static bool is_awaited(const struct sd_spans *spans, uint32_t row)
{
    enum { DOUBTFUL = SD_SPAN_UNFINISHED | SD_SPAN_ERROR };
    uint32_t parent = spans->parent[row];
    return parent != SD_NONE && !(spans->flags[row] & (SD_SPAN_FOLLOWS | SD_SPAN_ORPHAN)) &&
           !((spans->flags[row] | spans->flags[parent]) & DOUBTFUL) &&
           spans->kind[row] != SD_KIND_CONSUMER && spans->kind[parent] != SD_KIND_PRODUCER &&
           spans->duration_ns[row] <= spans->duration_ns[parent];
}

static void find_calls(const struct sd_incident *incident, const uint32_t *host_of, messages *talk)
{
    const struct sd_spans *spans = &incident->spans;
    const struct host_clock *clocks = incident->hosts->clocks.at;
    size_t stride = spans->count / MAX_CALLS + 1;
    for (size_t request = 0; request < spans->requests.count; request += stride) {
        uint32_t root = spans->requests.at[request].root;
        for (uint32_t row = root + 1; row < spans->subtree_end[root]; row++) {
            uint32_t parent = spans->parent[row];
            uint32_t client = host_of[spans->resource[parent]],
                     server = host_of[spans->resource[row]];
            if (client == server || client == SD_NONE || server == SD_NONE ||
                (clocks[client].placed && clocks[server].placed) || !is_awaited(spans, row))
                continue;
            SD_PUSH(*talk, (struct message){client, server, spans->start_ns[parent],
                                            spans->start_ns[row]});
            SD_PUSH(*talk, (struct message){server, client, sd_span_end(spans, row),
                                            sd_span_end(spans, parent)});
        }
    }
}

void sd_sync_by_spans(struct sd_incident *incident)
{
    SD_SCOPED uint32_t *host_of = resource_hosts(incident);
    SD_SCOPED messages talk = {0};
    for (size_t i = 0; incident->kernel && i < incident->kernel->recordings.count; i++)
        host_row(incident, incident->kernel->recordings.at[i]->host);
    if (incident->hosts) {
        /* The spans of the hosts placed so far are on the reference's clock already. */
        SD_EACH (clock, incident->hosts->clocks)
            clock->fit = (struct sd_clock_fit){0};
        if (incident->hosts->list.count > 1)
            find_calls(incident, host_of, &talk);
        place_hosts(incident, host_of, &talk, true);
    }
    if (talk.count && incident->kernel && apply_fits(incident, host_of)) {
        struct sd_repairs again = {0};
        sd_link(&incident->spans, &again); /* siblings may have changed places */
        incident->repairs.outside = again.outside;
    }
}
