/* Kernel and user-space events in time order. They stay in their files: each reader registers a
 * source that can list its events from any time on, and pages are merged on demand. */
#pragma once
#include "core/base/buffer.h"
#include "core/trace/incident.h"

struct sd_event {
    int64_t time_ns;
    sd_str name, host, thread_name;
    int32_t cpu, tid; /* -1 if unknown */
    int32_t pid;      /* 0 if unknown */
    bool user_space;
    const char *fields; /* "fd=3 count=4096" */
};

/* Returns false to stop. The event is valid during the call only. */
typedef bool sd_event_visitor(void *context, const struct sd_event *event);

struct sd_recording;
struct sd_event_source {
    /* Visits the events from `from_ns` on, in the source's own clock, always in the same order. */
    bool (*scan)(struct sd_event_source *self, int64_t from_ns, sd_event_visitor *visit,
                 void *context, struct sd_error *err);
    void (*release)(struct sd_event_source *self);
    /* Rising times, from the first event's on, at most some thousands of events apart. The
     * incident frees them. */
    SD_VEC(int64_t) marks;
    int64_t end_ns; /* of the last event */
    uint64_t count;
    sd_str host;
    struct sd_recording *recording; /* the kernel trace whose clock it shares, or NULL */
};

/* The incident releases the source. */
void sd_events_add(struct sd_incident *incident, struct sd_event_source *source);

/* Visits all sources' events in [from_ns, to_ns], merged, on the spans' clock. */
bool sd_events_scan(const struct sd_incident *incident, int64_t from_ns, int64_t to_ns,
                    sd_event_visitor *visit, void *context, struct sd_error *err);
/* A time some thousands of events before `time_ns`, to page back from; false at the start. */
bool sd_events_earlier(const struct sd_incident *incident, int64_t time_ns, int64_t *earlier_ns);
/* False when there are no events. */
bool sd_events_extent(const struct sd_incident *incident, int64_t *first_ns, int64_t *last_ns,
                      uint64_t *count);
/* Whether the events come from more than one host. */
bool sd_events_span_hosts(const struct sd_incident *incident);
