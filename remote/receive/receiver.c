#include "remote/receive/receiver.h"
#include "core/base/text.h"
#include "formats/spans/otlp.h"
#include "io/source/source.h"
#include "remote/receive/address.h"
#include "remote/receive/grpc.h"
#include "remote/receive/port.h"
#include "remote/receive/responses.h"
#include <string.h>

/* As the specification of OTLP recommends. */
#define DEFAULT_BODY_BYTES ((uint64_t)64 << 20)
#define JSON_TYPE "application/json"
#define PROTOBUF_TYPE "application/x-protobuf"

enum status {
    ACCEPTED = 200,
    BAD_REQUEST = 400,
    NOT_FOUND = 404,
    WRONG_METHOD = 405,
    TOO_LARGE = 413,
    WRONG_TYPE = 415,
    TRY_LATER = 503,
};

struct sd_receiver {
    struct sd_listener listener;
    struct sd_port *port;
    struct sd_uploads uploads;
    sd_deliver *deliver;
    void *context;
    uint64_t incomplete, other_signals;
};

const struct sd_flag sd_receiver_options[] = {
    {"otlp", "[HOST:]PORT", "receive spans over OTLP (HTTP or gRPC), by default on 127.0.0.1", 0},
    {"max-body", "SIZE", "the largest OTLP request, also once unpacked (default: 64M)", 0},
    {0},
};

static enum status refuse(enum status status, struct sd_error *err, const char *why)
{
    sd_fail(err, "%s", why);
    return status;
}

static enum status too_large(const struct sd_receiver *receiver, struct sd_error *err)
{
    return refuse(TOO_LARGE, err,
                  sd_lasting("the body is larger than %s (--max-body)",
                             sd_bytes((double)receiver->uploads.body_limit).text));
}

static enum status check(const struct sd_receiver *receiver, const struct sd_posting *posting,
                         struct sd_error *err)
{
    const char *encoding = posting->content_encoding;
    if (strcmp(posting->method, "POST") != 0)
        return refuse(WRONG_METHOD, err, "this receiver takes only POST");
    if (!posting->is_grpc && !sd_header_is(posting->content_type, JSON_TYPE) &&
        !sd_header_is(posting->content_type, PROTOBUF_TYPE))
        return refuse(WRONG_TYPE, err, "the Content-Type must be " PROTOBUF_TYPE " or " JSON_TYPE);
    if (*encoding && !sd_header_is(encoding, "identity") && !sd_header_is(encoding, "gzip") &&
        !sd_header_is(encoding, "zstd"))
        return refuse(WRONG_TYPE, err, "the Content-Encoding must be gzip, zstd or none");
    if (posting->intake == SD_BODY_NO_ROOM)
        return refuse(TRY_LATER, err, "too many uploads at once");
    return posting->intake == SD_BODY_TOO_LARGE ? too_large(receiver, err) : ACCEPTED;
}

static enum status unpack(const struct sd_receiver *receiver, struct sd_chars body,
                          sd_buffer *plain, struct sd_error *err)
{
    SD_OWNED(sd_source) *source = sd_source_memory(body.at, body.length, "", err);
    if (!source)
        return BAD_REQUEST;
    char chunk[16384];
    for (size_t got = 1; got; sd_append(plain, chunk, got)) {
        if (!sd_source_read(source, chunk, sizeof chunk, &got, err))
            return BAD_REQUEST;
        if (got > receiver->uploads.body_limit - plain->count)
            return too_large(receiver, err);
    }
    return sd_source_cut(source) ? refuse(BAD_REQUEST, err, "the compressed body is cut short")
                                 : ACCEPTED;
}

/* A batch with a fault is refused whole, so that what is kept can always be read. */
static enum status take_spans(struct sd_receiver *receiver, struct sd_chars body, bool protobuf,
                              uint64_t *incomplete, struct sd_error *err)
{
    SD_SCOPED sd_buffer plain = {0};
    SD_SCOPED_BY(sd_spans_free) struct sd_spans spans = {0};
    enum status status = body.length ? unpack(receiver, body, &plain, err) : ACCEPTED;
    if (status != ACCEPTED || !plain.count)
        return status;
    if (!(protobuf ? sd_otlp_add_traces : sd_otlp_add_json)(&spans, SD_SPANS, sd_chars_in(&plain),
                                                            incomplete, err))
        return BAD_REQUEST;
    if (spans.count)
        receiver->deliver(receiver->context, &(struct sd_batch){plain.at, plain.count, protobuf},
                          &spans);
    return ACCEPTED;
}

static bool is_for(const struct sd_posting *posting, const char *path, const char *service)
{
    if (!posting->is_grpc)
        return strcmp(posting->path, path) == 0;
    SD_SCOPED char *method = sd_format("/opentelemetry.proto.collector.%sService/Export", service);
    return strcmp(posting->path, method) == 0;
}

static enum status route(struct sd_receiver *receiver, const struct sd_posting *posting,
                         bool protobuf, uint64_t *incomplete, struct sd_error *err)
{
    /* A service that has one address for all its signals would log an error for each refusal. */
    if (is_for(posting, "/v1/metrics", "metrics.v1.Metrics") ||
        is_for(posting, "/v1/logs", "logs.v1.Logs")) {
        receiver->other_signals++;
        return ACCEPTED;
    }
    /* An address without a path suits gRPC exporters too, and HTTP's then post to the root. */
    if (!is_for(posting, "/v1/traces", "trace.v1.Trace") && strcmp(posting->path, "/") != 0)
        return refuse(NOT_FOUND, err,
                      "spans go to /v1/traces, or to OTLP's TraceService over gRPC");
    enum status status = check(receiver, posting, err);
    struct sd_chars body = {posting->body.at, posting->body.count};
    if (status == ACCEPTED && posting->is_grpc && !sd_grpc_message(&posting->body, &body, err))
        return BAD_REQUEST;
    return status == ACCEPTED ? take_spans(receiver, body, protobuf, incomplete, err) : status;
}

static void answer_posting(void *context, const struct sd_posting *posting,
                           struct sd_posting_reply *reply)
{
    struct sd_receiver *receiver = context;
    struct sd_error err = {0};
    uint64_t incomplete = 0;
    bool protobuf = posting->is_grpc || sd_header_is(posting->content_type, PROTOBUF_TYPE);
    reply->content_type = protobuf ? PROTOBUF_TYPE : JSON_TYPE;
    reply->status = route(receiver, posting, protobuf, &incomplete, &err);
    SD_SCOPED char *refusal = reply->status == ACCEPTED ? NULL : sd_error_text(&err);
    if (refusal) {
        sd_append_export_refusal(&reply->body, refusal, protobuf);
        sd_count_refusal(&receiver->uploads, &err);
    } else {
        sd_append_export_response(&reply->body, incomplete, protobuf);
        receiver->incomplete += incomplete;
    }
    if (posting->is_grpc)
        sd_grpc_reply(reply, refusal);
}

struct sd_receiver *sd_receiver_open(const sd_settings *settings, sd_deliver *deliver,
                                     void *context, struct sd_error *err)
{
    const char *address = sd_setting(settings, "otlp");
    uint64_t limit = DEFAULT_BODY_BYTES;
    struct sd_receiver *receiver = SD_NEW(struct sd_receiver, 1);
    if (sd_setting_size(settings, "max-body", &limit, err) &&
        sd_listen(address ? address : "", &receiver->listener, err)) {
        receiver->uploads = (struct sd_uploads){.body_limit = (size_t)SD_MIN(limit, SIZE_MAX / 8),
                                                .answer = answer_posting,
                                                .context = receiver};
        receiver->deliver = deliver;
        receiver->context = context;
        receiver->port = sd_port_open(receiver->listener.socket, &receiver->uploads, err);
    }
    if (receiver->port)
        return receiver;
    free(receiver);
    return NULL;
}

const char *sd_receiver_url(const struct sd_receiver *receiver)
{
    return receiver->listener.url;
}

char *sd_receiver_greeting(const struct sd_receiver *receiver)
{
    return sd_format(
        "Receiving OTLP at %s%s", receiver->listener.url,
        receiver->listener.loopback ? "" : " from any host that reaches it, unauthenticated");
}

int sd_receiver_descriptor(const struct sd_receiver *receiver)
{
    return sd_port_descriptor(receiver->port);
}

bool sd_receiver_run(struct sd_receiver *receiver)
{
    return sd_port_run(receiver->port);
}

void sd_receiver_complaints(struct sd_receiver *receiver, sd_notes *notes)
{
    if (receiver->uploads.refused) {
        SD_SCOPED char *first = sd_error_text(&receiver->uploads.first_refusal);
        sd_note(notes, "the receiver refused %s request%s (the first: %s)",
                sd_count(receiver->uploads.refused).text, sd_plural(receiver->uploads.refused),
                first);
    }
    if (receiver->incomplete)
        sd_note(notes, "the receiver left out %s span%s with no id or start time",
                sd_count(receiver->incomplete).text, sd_plural(receiver->incomplete));
    if (receiver->other_signals)
        sd_note(notes,
                "the receiver keeps only spans, and dropped %s request%s with metrics or logs",
                sd_count(receiver->other_signals).text, sd_plural(receiver->other_signals));
    receiver->uploads.refused = receiver->incomplete = receiver->other_signals = 0;
}

void sd_receiver_close(struct sd_receiver *receiver)
{
    if (receiver)
        sd_port_close(receiver->port);
    free(receiver);
}
