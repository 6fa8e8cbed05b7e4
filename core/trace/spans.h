/* Spans as rows of flat columns. Readers add rows in any order; sd_link (link.h) then sorts them
 * into requests and fills the derived columns. All zeros is an empty table. */
#pragma once
#include "core/base/map.h"
#include "core/base/strings.h"
#include "core/base/units.h"
#include "core/trace/attribute_lists.h"

#define SD_MAX_SPANS 200000000U
#define SD_TOO_MANY_SPANS "more spans than the limit of 200 million"
/* Readers refuse times and lengths beyond this (the year 2116), so that a sum of two fits. */
#define SD_MAX_TIME (INT64_MAX / 2)

/* A pass over fewer rows is not worth a thread. */
#define SD_ROWS_PER_THREAD 16384U

struct sd_trace_id {
    uint64_t high, low;
};

enum sd_span_kind { /* numbered as in OTLP */
                    SD_KIND_UNKNOWN,
                    SD_KIND_INTERNAL,
                    SD_KIND_SERVER,
                    SD_KIND_CLIENT,
                    SD_KIND_PRODUCER,
                    SD_KIND_CONSUMER,
};

enum sd_span_flag {
    /* Set by readers. */
    SD_SPAN_ERROR = 1 << 0,
    SD_SPAN_UNFINISHED = 1 << 1, /* linking runs it to the end of the recording */
    SD_SPAN_FOLLOWS = 1 << 2,    /* its parent is a follows-from reference */
    SD_SPAN_TRACER = 1 << 3,     /* from LTTng or the like: tid is the kernel's, and a copy from
                                    an exporter is merged into it rather than kept apart */
    SD_SPAN_PARTIAL = 1 << 4,    /* its trace is known to lack spans */
    /* Set by linking. */
    SD_SPAN_ORPHAN = 1 << 5,   /* its parent is missing: it hangs from the root, taking no time */
    SD_SPAN_OUTSIDE = 1 << 6,  /* not within its parent's interval */
    SD_SPAN_SHIFTED = 1 << 7,  /* moved to correct clock skew */
    SD_SPAN_CRITICAL = 1 << 8, /* on the critical path */
    /* Set by Zipkin's reader, for pieces.h. */
    SD_SPAN_PIECE = 1 << 9,    /* rows with its id may be its other parts, or its other half */
    SD_SPAN_SHARED = 1 << 10,  /* a server's, under the id of its client */
    SD_SPAN_UNTIMED = 1 << 11, /* its start is not known */
    /* Set by readers of formats that tell where the parent ran. */
    SD_SPAN_REMOTE_PARENT = 1 << 12, /* in another process, which may not be in the input */
    SD_SPAN_LOCAL_PARENT = 1 << 13,
    SD_SPAN_OK = 1 << 14, /* its status says so, where most say nothing */
};

/* The process that spans came from. Row 0 stands for "unknown". */
struct sd_resource {
    sd_str service, host;
    int32_t pid; /* 0 if unknown */
    uint32_t first_attribute, attribute_count;
};

struct sd_span_event {
    uint32_t span;
    sd_str text; /* "name key=value ..." */
    int64_t time_ns;
};

struct sd_request {
    uint32_t root;  /* its spans are the rows [root, subtree_end[root]) */
    uint16_t flags; /* the union of its spans' flags */
    float weight;   /* how many requests it stands for: 1 unless it says otherwise (weight.h) */
};

#define SD_READ_COLUMNS(X)                                           \
    X(uint32_t, trace) /* a row of trace_ids */                      \
    X(uint64_t, id)                                                  \
    X(uint64_t, parent_id) /* as read; 0 for none */                 \
    X(int64_t, start_ns)                                             \
    X(int64_t, duration_ns)                                          \
    X(sd_str, name) /* as read; the call tree has the folded name */ \
    X(uint32_t, resource)                                            \
    X(int32_t, tid)     /* as the input gives it; 0 if unknown */    \
    X(int32_t, end_tid) /* where it ended, if elsewhere; else 0 */   \
    X(uint32_t, first_attribute)                                     \
    X(uint16_t, attribute_count)                                     \
    X(uint16_t, flags)                                               \
    X(uint8_t, kind)

/* After linking, each request's rows are adjacent and in pre-order, children by start time. */
#define SD_LINKED_COLUMNS(X)                                     \
    X(uint32_t, parent)      /* a row; SD_NONE for a root */     \
    X(uint32_t, subtree_end) /* the row after its descendants */ \
    X(int64_t, self_ns)                                          \
    X(int64_t, critical_ns)                                      \
    X(uint16_t, running) /* how many of its siblings were under way when it began */

/* See sample.h. */
struct sd_sampling {
    uint64_t budget;   /* in bytes; 0 for none */
    unsigned halvings; /* one trace in 2^halvings is kept */
};

struct sd_spans {
    uint32_t count, capacity;
#define SD_COLUMN(type, column) type *column;
    SD_READ_COLUMNS(SD_COLUMN)
    SD_LINKED_COLUMNS(SD_COLUMN)
#undef SD_COLUMN
    SD_VEC(struct sd_request) requests; /* by start time */
    /* A reader that makes up an id may push it just before its spans, and save the look-up. */
    SD_VEC(struct sd_trace_id) trace_ids;
    SD_VEC(struct sd_resource) resources;
    /* Rows with equal lists share one, so what depends on a list alone can be cached by its
     * first_attribute and attribute_count. */
    SD_VEC(struct sd_attribute) attributes, resource_attributes;
    SD_VEC(struct sd_span_event) events; /* by span and time, once linked */
    int64_t recording_end_ns;            /* readers raise it if they saw time beyond any span */
    int64_t stopped_ns; /* when the tracer stopped, which may be long after; or 0 */
    struct sd_sampling sampling;
    struct sd_map event_originals; /* see original.h: an event's members, by its text */
    struct sd_map trace_rows, resource_rows;
    struct sd_attribute_lists lists; /* until linking */
    uint32_t taken_attributes;
    uint64_t attributes_of_rows; /* shared ones counted for each row */
};

struct sd_span_record {
    struct sd_trace_id trace;
    uint64_t id, parent_id;
    int64_t start_ns, duration_ns; /* linking repairs a negative length */
    sd_str name;
    uint32_t resource;
    int32_t tid, end_tid;
    uint16_t flags;
    uint8_t kind;
};

/* Attributes and events belong to the span that is added next. */
void sd_spans_add_attribute(struct sd_spans *spans, sd_str key, sd_str value);
void sd_spans_add_event(struct sd_spans *spans, int64_t time_ns, sd_str text);
/* Forgets those, when their span turns out to be none. */
void sd_spans_discard_pending(struct sd_spans *spans);
/* Returns the row, whose columns a reader may still patch, or SD_NONE past SD_MAX_SPANS. */
uint32_t sd_spans_add(struct sd_spans *spans, const struct sd_span_record *record);
/* The row of this resource, added if new. */
uint32_t sd_spans_resource(struct sd_spans *spans, sd_str service, sd_str host, int32_t pid,
                           const struct sd_attribute *attributes, size_t count);
uint32_t sd_spans_trace(struct sd_spans *spans, struct sd_trace_id id);
/* Moves the rows of `from` to the end of `spans`, leaving it empty. Neither is linked yet. */
void sd_spans_take(struct sd_spans *spans, struct sd_spans *from);
/* Drops the attributes that no row refers to any more. */
void sd_spans_pack_attributes(struct sd_spans *spans);
/* Keeps the rows order[0..count), in that order. Drops the linked columns and the requests. */
void sd_spans_reorder(struct sd_spans *spans, const uint32_t *order, uint32_t count);
void sd_spans_free(struct sd_spans *spans);

static inline const struct sd_resource *sd_span_resource(const struct sd_spans *spans, uint32_t row)
{
    return &spans->resources.at[spans->resource[row]];
}

static inline sd_str sd_span_service(const struct sd_spans *spans, uint32_t row)
{
    return sd_span_resource(spans, row)->service;
}

/* A parent's id of 0 means none, unless the span was linked to a root of that id. */
static inline bool sd_span_names_parent(const struct sd_spans *spans, uint32_t row)
{
    return spans->parent_id[row] ||
           (spans->parent[row] != SD_NONE && spans->id[row] && !spans->id[spans->parent[row]] &&
            !(spans->flags[row] & SD_SPAN_ORPHAN));
}

static inline int64_t sd_span_end(const struct sd_spans *spans, uint32_t row)
{
    return spans->start_ns[row] + spans->duration_ns[row];
}

#define SD_EACH_CHILD(child, spans, row)                                \
    for (uint32_t child = (row) + 1; child < (spans)->subtree_end[row]; \
         child = (spans)->subtree_end[child])

/* The spans of a request, in pre-order. */
#define SD_EACH_SPAN(row, spans, request)                                                          \
    for (uint32_t row = (spans)->requests.at[request].root, row##_end = (spans)->subtree_end[row]; \
         row < row##_end; row++)

/* The span's value for `key`, else its resource's, else 0. */
sd_str sd_span_attribute(const struct sd_spans *spans, uint32_t row, sd_str key);
/* The span's events; returns how many. */
size_t sd_span_events(const struct sd_spans *spans, uint32_t row,
                      const struct sd_span_event **events);
/* Why the span failed, in its own words: its status message, else the type and message of its last
 * exception, else what its attributes say; or 0. Whether it failed is SD_SPAN_ERROR: a span that
 * got over an exception has a text too. Needs SD_ATTRIBUTES. */
sd_str sd_span_error_text(const struct sd_spans *spans, uint32_t row);
/* "HTTP 503" or "gRPC 14", or 0. A status of 4xx is an error only if the span says so. */
sd_str sd_span_failed_status(const struct sd_spans *spans, uint32_t row);
/* The request that holds a row. */
uint32_t sd_span_request(const struct sd_spans *spans, uint32_t row);

/* Lower-case hex: 16 digits, or 32 for a trace id with a high half. */
struct sd_label sd_trace_id_text(struct sd_trace_id id);
struct sd_label sd_span_trace_text(const struct sd_spans *spans, uint32_t row);
struct sd_label sd_span_id_text(uint64_t id);
