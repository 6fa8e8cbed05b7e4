/* What the readers of access logs, slow logs and load tests share. Each record of such a file
 * becomes a request: a root span, and the parts of its time as children.
 *
 *     sd_request_log_attribute(&log, "url.path", path);        belongs to the next span
 *     struct sd_logged_span root = sd_request_log_root(&log, &(struct sd_span_record){...});
 *     sd_request_log_part(&log, &root, "wait", wait_ns);       parts follow each other
 */
#pragma once
#include "formats/reader.h"
#include "formats/times.h"

struct sd_request_log {
    struct sd_load *load;
    const struct sd_source *source;
    struct sd_spans *spans;
    bool details; /* attributes are wanted */
    bool few;     /* but only those of SD_FEW_ATTRIBUTES */
    bool folds;   /* ids in paths; not if the user's rules are to see them */
    struct sd_times clock;
    uint32_t resource;
    uint64_t seed, requests, last_span_id;
    uint64_t left_out, first_left_out;
    bool full;
    sd_buffer name;
};

/* A span that has been added, and how far its parts have filled it. */
struct sd_logged_span {
    uint64_t id;
    int64_t filled_ns, end_ns;
};

/* `service` may be "". Close it even if this fails. */
bool sd_request_log_open(struct sd_request_log *log, struct sd_load *load,
                         const struct sd_source *source, const char *service, struct sd_error *err);
/* Warns of the records that were left out, as not being `what` ("a request in this layout"), and
 * fails if all were. */
bool sd_request_log_close(struct sd_request_log *log, bool ok, const char *what,
                          struct sd_error *err);
void sd_request_log_leave_out(struct sd_request_log *log, uint64_t line);

/* These refuse what no span could have, so that sums and differences of their results fit. */
bool sd_request_time(struct sd_times *clock, struct sd_chars text, int64_t *ns);
/* A number times 10^scale ns, or one with its own unit, such as 12ms. */
bool sd_request_length(struct sd_chars text, int scale, int64_t *ns);

/* A client's port is new for each connection, and would hide that the client is the same. */
struct sd_chars sd_without_port(struct sd_chars address);

/* An empty value is left out. */
void sd_request_log_attribute(struct sd_request_log *log, const char *key, struct sd_chars value);
/* "GET /cart/{n}" for a target such as http://shop/cart/7?a=b, whose pieces become attributes. */
sd_str sd_request_log_http(struct sd_request_log *log, struct sd_chars method,
                           struct sd_chars target);
/* Keeps an HTTP status as an attribute. Returns SD_SPAN_ERROR for 5xx, else 0. */
uint16_t sd_request_log_status(struct sd_request_log *log, struct sd_chars status);

/* Of `span`, give the name, times, kind and flags; they fill in the rest. */
struct sd_logged_span sd_request_log_root(struct sd_request_log *log, struct sd_span_record *span);
/* It is cut to fit its parent, because logs round each figure by itself. */
struct sd_logged_span sd_request_log_child(struct sd_request_log *log,
                                           struct sd_logged_span *parent,
                                           struct sd_span_record *span);
/* A child that starts where the last one ended. A negative length adds nothing. */
void sd_request_log_part(struct sd_request_log *log, struct sd_logged_span *parent,
                         const char *name, int64_t length_ns);
