#include "formats/requests/request_log.h"
#include "core/base/fold.h"
#include "core/base/text.h"
#include "core/trace/sample.h"
#include "formats/logs/sink.h"

/* Far beyond any request, and short enough to add a few of them to a date. */
#define LONGEST_NS (3650 * SD_DAY)

bool sd_request_log_open(struct sd_request_log *log, struct sd_load *load,
                         const struct sd_source *source, const char *service, struct sd_error *err)
{
    size_t length;
    const char *head = sd_source_head(source, &length);
    uint64_t hash = sd_hash(head, length);
    *log = (struct sd_request_log){
        .load = load,
        .source = source,
        .spans = &load->incident->spans,
        .details = load->wanted & SD_ATTRIBUTES,
        .few = load->wanted & SD_FEW_ATTRIBUTES,
        .folds = !sd_setting(load->settings, "no-fold") && !sd_setting(load->settings, "rename"),
        /* A file gets the same ids whatever else is read, unless another starts as it does. */
        .seed = hash + sd_mix(sd_map_count(&load->request_logs, hash, 0) - 1),
    };
    log->resource = sd_spans_resource(log->spans, sd_intern_text(service), 0, 0, NULL, 0);
    log->clock = sd_log_times_of(load, source);
    return sd_check_time_flags(load->settings, err);
}

bool sd_request_log_close(struct sd_request_log *log, bool ok, const char *what,
                          struct sd_error *err)
{
    SD_FREE(log->name);
    sd_spans_discard_pending(log->spans);
    if (!ok)
        return false;
    if (log->full)
        return sd_fail(err, SD_TOO_MANY_SPANS);
    if (!log->requests && log->left_out)
        return sd_fail_line(err, log->first_left_out, "neither this nor any later record is %s",
                            what);
    if (log->left_out)
        sd_load_warn(log->load, log->source, "left out %s record%s, the first at line %s: not %s",
                     sd_count(log->left_out).text, sd_plural(log->left_out),
                     sd_count(log->first_left_out).text, what);
    sd_times_report(&log->clock, log->load);
    return true;
}

void sd_request_log_leave_out(struct sd_request_log *log, uint64_t line)
{
    sd_spans_discard_pending(log->spans);
    if (!log->left_out++)
        log->first_left_out = line;
}

bool sd_request_time(struct sd_times *clock, struct sd_chars text, int64_t *ns)
{
    return sd_read_time(clock, text, ns) && *ns >= 0 && *ns <= SD_MAX_TIME - 2 * LONGEST_NS;
}

/* A short cut for the usual 0.125 or 125. */
static bool read_short_length(struct sd_chars text, int scale, int64_t *ns)
{
    enum { LONGEST = 8 };
    static const int64_t tens[] = {1,      10,      100,      1000,      10000,
                                   100000, 1000000, 10000000, 100000000, 1000000000};
    int64_t digits = 0;
    size_t point = 0;
    if (!text.length || text.length > LONGEST)
        return false;
    for (size_t i = 0; i < text.length; i++) {
        if (text.at[i] >= '0' && text.at[i] <= '9')
            digits = digits * 10 + (text.at[i] - '0');
        else if (text.at[i] == '.' && i && !point)
            point = i;
        else
            return false;
    }
    scale -= point ? (int)(text.length - point - 1) : 0;
    *ns = digits * tens[SD_MAX(scale, 0)];
    return scale >= 0;
}

bool sd_request_length(struct sd_chars text, int scale, int64_t *ns)
{
    return (read_short_length(text, scale, ns) ||
            sd_parse_decimal(text.at, text.length, scale, ns) ||
            sd_parse_duration(text.at, text.length, ns)) &&
           *ns >= 0 && *ns <= LONGEST_NS;
}

void sd_request_log_attribute(struct sd_request_log *log, const char *key, struct sd_chars value)
{
    if (log->details && value.length)
        sd_spans_add_attribute(log->spans, sd_intern_text(key), sd_intern_chars(value));
}

struct sd_chars sd_without_port(struct sd_chars address)
{
    const char *colon = memrchr(address.at, ':', address.length);
    if (colon && *address.at == '[' && colon[-1] == ']')
        return (struct sd_chars){address.at + 1, (size_t)(colon - address.at) - 2};
    if (colon && colon == memchr(address.at, ':', address.length))
        address.length = (size_t)(colon - address.at);
    return address;
}

/* Takes "http://shop" from the start of a target, and returns "shop". */
static struct sd_chars take_authority(struct sd_chars *target)
{
    const char *mark =
        SD_STARTS(*target, "/") ? NULL : memmem(target->at, target->length, "://", 3);
    if (!mark)
        return SD_CHARS("");
    struct sd_chars rest = sd_chars_from(*target, (size_t)(mark + 3 - target->at));
    size_t start = 0, end = 0;
    for (; end < rest.length && rest.at[end] != '/' && rest.at[end] != '?'; end++)
        if (rest.at[end] == '@') /* a password may stand before it */
            start = end + 1;
    *target = sd_chars_from(rest, end);
    return (struct sd_chars){rest.at + start, end - start};
}

sd_str sd_request_log_http(struct sd_request_log *log, struct sd_chars method,
                           struct sd_chars target)
{
    struct sd_chars authority = take_authority(&target), path = target, query = SD_CHARS("");
    const char *mark = memchr(target.at, '?', target.length);
    if (mark) {
        path.length = (size_t)(mark - target.at);
        query = sd_chars_from(target, path.length + 1);
    }
    if (!path.length && authority.length)
        path = SD_CHARS("/");
    if (!log->few) {
        sd_request_log_attribute(log, "http.request.method", method);
        sd_request_log_attribute(log, "url.domain", authority);
        sd_request_log_attribute(log, "url.path", path);
        sd_request_log_attribute(log, "url.query", query);
    }
    if (!path.length)
        return sd_intern_chars(SD_CHARS("(malformed request)"));
    log->name.count = 0;
    sd_append_chars(&log->name, method);
    sd_append(&log->name, " ", method.length != 0);
    if (log->folds) /* now, since a log may hold millions of paths */
        sd_fold_ids(&log->name, path.at, path.length);
    else
        sd_append_chars(&log->name, path);
    return sd_intern(log->name.at, log->name.count);
}

uint16_t sd_request_log_status(struct sd_request_log *log, struct sd_chars status)
{
    if (!log->few)
        sd_request_log_attribute(log, "http.response.status_code", status);
    return status.length == 3 && *status.at == '5' ? SD_SPAN_ERROR : 0;
}

static struct sd_trace_id trace_of(const struct sd_request_log *log)
{
    return (struct sd_trace_id){.low = sd_mix(log->seed + log->requests)};
}

static struct sd_logged_span add(struct sd_request_log *log, struct sd_span_record *span)
{
    span->trace = trace_of(log);
    span->id = ++log->last_span_id;
    span->resource = log->resource;
    if (log->spans->sampling.halvings && !sd_sample_keeps(log->spans, span->trace))
        sd_spans_discard_pending(log->spans);
    else
        log->full |= sd_spans_add(log->spans, span) == SD_NONE;
    if (sd_sample_is_due(log->spans))
        sd_sample_trim(log->spans, NULL);
    return (struct sd_logged_span){span->id, span->start_ns, span->start_ns + span->duration_ns};
}

struct sd_logged_span sd_request_log_root(struct sd_request_log *log, struct sd_span_record *span)
{
    log->requests++;
    log->last_span_id = 0;
    if (sd_sample_keeps(log->spans, trace_of(log)))
        SD_PUSH(log->spans->trace_ids, trace_of(log));
    return add(log, span);
}

struct sd_logged_span sd_request_log_child(struct sd_request_log *log,
                                           struct sd_logged_span *parent,
                                           struct sd_span_record *span)
{
    span->parent_id = parent->id;
    span->start_ns = SD_MIN(span->start_ns, parent->end_ns);
    span->duration_ns = SD_MIN(span->duration_ns, parent->end_ns - span->start_ns);
    parent->filled_ns = span->start_ns + span->duration_ns;
    return add(log, span);
}

void sd_request_log_part(struct sd_request_log *log, struct sd_logged_span *parent,
                         const char *name, int64_t length_ns)
{
    if (length_ns >= 0)
        sd_request_log_child(log, parent,
                             &(struct sd_span_record){.name = sd_intern_text(name),
                                                      .start_ns = parent->filled_ns,
                                                      .duration_ns = length_ns});
}
