/* Zipkin's JSON, v2 and v1. Records become rows as they are; linking joins the parts of a span and
 * tells apart the client and the server that share an id, since those may lie in several files. */
#include "formats/spans/json_file.h"

#define MICROSECONDS 3

/* The annotations that v1 has in place of a kind, a start and a duration. */
enum moment { CLIENT_SEND, CLIENT_RECEIVE, SERVER_RECEIVE, SERVER_SEND, PRODUCE, CONSUME, MOMENTS };

struct annotation {
    int64_t time_ns;
    sd_str key, value; /* a key makes it one of v1's binary annotations */
    uint32_t endpoint; /* a resource, in v1 */
    bool seen;
};

struct zipkin {
    struct annotation moments[MOMENTS];
    SD_VEC(struct annotation) others;
    uint32_t any_endpoint;
};

static void release(void *state)
{
    struct zipkin *zipkin = state;
    SD_FREE(zipkin->others);
}

static enum moment moment_named(struct sd_chars value)
{
    static const char names[MOMENTS][3] = {"cs", "cr", "sr", "ss", "ms", "mr"};
    enum moment moment = CLIENT_SEND;
    while (moment < MOMENTS && (value.length != 2 || memcmp(value.at, names[moment], 2) != 0))
        moment++;
    return moment;
}

static void read_annotation(struct sd_span_json *in)
{
    struct zipkin *zipkin = in->state;
    struct annotation annotation = {0};
    struct sd_chars key;
    in->key.count = in->value.count = 0;
    while (sd_pull_member(&in->json, &key)) {
        if (SD_IS(key, "timestamp"))
            annotation.seen = sd_pull_time(&in->json, MICROSECONDS, &annotation.time_ns);
        else if (SD_IS(key, "key"))
            sd_append_chars(&in->key, sd_pull_text(&in->json));
        else if (SD_IS(key, "value"))
            sd_append_chars(&in->value, sd_pull_text(&in->json));
        else if (SD_IS(key, "endpoint"))
            annotation.endpoint = sd_pull_shared_resource(in);
        else
            sd_pull_skip(&in->json);
    }
    struct sd_chars value = sd_chars_in(&in->value);
    key = sd_chars_in(&in->key);
    if (SD_IS(key, "sa") || SD_IS(key, "ca") || SD_IS(key, "ma")) /* the peer's address */
        return;
    if (!zipkin->any_endpoint)
        zipkin->any_endpoint = annotation.endpoint;
    if (!key.length && annotation.seen && moment_named(value) < MOMENTS) {
        zipkin->moments[moment_named(value)] = annotation;
    } else if (sd_draft_wants(&in->draft, SD_OF_SPAN, key)) {
        annotation.key = sd_intern_chars(key);
        annotation.value = sd_intern_chars(value);
        SD_PUSH(zipkin->others, annotation);
    }
}

static void read_annotations(struct sd_span_json *in)
{
    const unsigned timed = SD_GIVEN_START | SD_GIVEN_DURATION;
    const struct sd_draft *draft = &in->draft;
    if (!draft->details && draft->span.kind && draft->span.resource &&
        (draft->given & timed) == timed)
        sd_pull_skip(&in->json);
    else
        SD_EACH_OBJECT (&in->json)
            read_annotation(in);
}

static void read_peer(struct sd_span_json *in)
{
    if (!in->draft.details) {
        sd_pull_skip(&in->json);
    } else {
        SD_EACH_MEMBER (key, &in->json) {
            struct sd_chars value = sd_pull_text(&in->json);
            if (SD_IS(key, "serviceName") && value.length)
                sd_draft_attribute(&in->draft, SD_OF_SPAN, SD_CHARS("peer.service"), value);
        }
    }
}

static struct sd_chars chars_of_str(sd_str text)
{
    return (struct sd_chars){sd_text(text), sd_text_length(text)};
}

static sd_str service_of(const struct sd_draft *draft, uint32_t resource)
{
    return resource ? draft->spans->resources.at[resource].service : 0;
}

/* Adds the draft with the annotations that are of `service`, or with `but`, with all the others. */
static void add_with_annotations(struct sd_span_json *in, sd_str service, bool but)
{
    struct zipkin *zipkin = in->state;
    struct sd_draft *draft = &in->draft;
    SD_EACH (other, zipkin->others) {
        if ((service && service_of(draft, other->endpoint) == service) == but)
            continue;
        if (other->key) {
            sd_draft_attribute(draft, SD_OF_SPAN, chars_of_str(other->key),
                               chars_of_str(other->value));
        } else {
            sd_draft_event_name(draft, chars_of_str(other->value));
            sd_draft_end_event(draft, other->time_ns);
        }
    }
    if (!(draft->given & SD_GIVEN_START))
        draft->span.flags |= SD_SPAN_UNTIMED;
    /* A message is sent or received in an instant, unless the record says otherwise. */
    if (draft->span.kind == SD_KIND_PRODUCER || draft->span.kind == SD_KIND_CONSUMER)
        draft->given |= SD_GIVEN_DURATION;
    draft->span.flags |= SD_SPAN_PIECE;
    draft->given |= SD_GIVEN_START;
    sd_span_json_add(in);
}

/* Fills in what the record did not say from a pair of v1's annotations. */
static void take_moments(struct sd_draft *draft, const struct annotation *first,
                         const struct annotation *last, enum sd_span_kind kind)
{
    if (!first->seen && !last->seen)
        return;
    if (!draft->span.kind)
        draft->span.kind = (uint8_t)kind;
    if (!draft->span.resource)
        draft->span.resource = first->seen ? first->endpoint : last->endpoint;
    if (first->seen && !(draft->given & SD_GIVEN_START)) {
        draft->span.start_ns = first->time_ns;
        draft->given |= SD_GIVEN_START;
    }
    if (last != first && last->seen && draft->given & SD_GIVEN_START &&
        !(draft->given & SD_GIVEN_DURATION)) {
        draft->end_ns = last->time_ns;
        draft->given |= SD_GIVEN_END;
    }
}

static void add_record(struct sd_span_json *in)
{
    const struct zipkin *zipkin = in->state;
    const struct annotation *at = zipkin->moments;
    struct sd_draft *draft = &in->draft;
    struct sd_span_record ids = draft->span;
    bool client = at[CLIENT_SEND].seen || at[CLIENT_RECEIVE].seen;
    bool both = client && at[SERVER_RECEIVE].endpoint && !draft->span.resource;
    take_moments(draft, &at[CLIENT_SEND], &at[CLIENT_RECEIVE], SD_KIND_CLIENT);
    if (!client)
        take_moments(draft, &at[SERVER_RECEIVE], &at[SERVER_SEND], SD_KIND_SERVER);
    take_moments(draft, &at[PRODUCE], &at[PRODUCE], SD_KIND_PRODUCER);
    take_moments(draft, &at[CONSUME], &at[CONSUME], SD_KIND_CONSUMER);
    if (!draft->span.resource)
        draft->span.resource = zipkin->any_endpoint;
    sd_str server = both ? service_of(draft, at[SERVER_RECEIVE].endpoint) : 0;
    add_with_annotations(in, server, true);
    if (!both)
        return;
    draft->span = (struct sd_span_record){.trace = ids.trace,
                                          .id = ids.id,
                                          .parent_id = ids.parent_id,
                                          .name = ids.name,
                                          .flags = SD_SPAN_SHARED};
    draft->given = SD_GIVEN_ID;
    take_moments(draft, &at[SERVER_RECEIVE], &at[SERVER_SEND], SD_KIND_SERVER);
    add_with_annotations(in, server, false);
}

static void read_object(struct sd_span_json *in)
{
    struct sd_json_in *json = &in->json;
    struct sd_chars key;
    struct zipkin *zipkin = in->state;
    memset(zipkin->moments, 0, sizeof zipkin->moments);
    zipkin->others.count = zipkin->any_endpoint = 0;
    while (sd_pull_member(json, &key)) {
        if (SD_IS(key, "traceId")) {
            sd_pull_trace_id(in);
        } else if (SD_IS(key, "id")) {
            sd_pull_span_id(in);
        } else if (SD_IS(key, "parentId")) {
            sd_pull_parent_id(in);
        } else if (SD_IS(key, "name")) {
            sd_pull_name(in);
        } else if (SD_IS(key, "timestamp")) {
            sd_pull_start(in, MICROSECONDS);
        } else if (SD_IS(key, "duration")) {
            sd_pull_duration(in, MICROSECONDS);
        } else if (SD_IS(key, "kind")) {
            sd_draft_kind(&in->draft, sd_pull_text(json));
        } else if (SD_IS(key, "shared")) {
            struct sd_chars value = sd_pull_text(json);
            in->draft.span.flags |= SD_IS(value, "true") ? SD_SPAN_SHARED : 0;
        } else if (SD_IS(key, "localEndpoint")) {
            in->draft.span.resource = sd_pull_shared_resource(in);
        } else if (SD_IS(key, "remoteEndpoint")) {
            read_peer(in);
        } else if (SD_IS(key, "tags")) {
            sd_pull_attributes(in, SD_OF_SPAN);
        } else if (SD_IS(key, "annotations") || SD_IS(key, "binaryAnnotations")) {
            read_annotations(in);
        } else {
            sd_pull_other(in, key);
        }
    }
    if (in->draft.given & SD_GIVEN_TRACE)
        add_record(in);
    else
        sd_draft_discard(&in->draft);
}

static int sniff(const struct sd_head *head)
{
    if (!sd_head_has_key(head, "\"traceId\"") || !sd_head_has_key(head, "\"id\""))
        return SD_NO_FIT;
    if (SD_HEAD_HAS_ANY(head, "\"localEndpoint\"", "\"endpoint\"", "\"binaryAnnotations\""))
        return sd_json_fit(head) - (sd_head_has_key(head, "\"spanId\"") ? 30 : 0);
    return sd_head_has_key(head, "\"timestamp\"") && !sd_head_has_key(head, "\"spanId\"")
               ? (sd_head_has_key(head, "\"duration\"") ? SD_LIKELY + 15 : SD_PLAUSIBLE)
               : SD_NO_FIT;
}

static bool read_file(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    static const struct sd_span_json_format format = {
        .read_object = read_object,
        .state_size = sizeof(struct zipkin),
        .release = release,
    };
    return sd_span_json_read(&format, load, source, err);
}

const struct sd_reader sd_zipkin_reader = {
    .name = "zipkin",
    .summary = "Zipkin JSON, v2 and v1",
    .yields = SD_SPANS | SD_ATTRIBUTES,
    .standalone = true,
    .shares_only_with = "",
    .sniff = sniff,
    .read = read_file,
};
