/* How a module receives LTTng's user-space events. It defines an sd_ctf_listener, which gets a row
 * in listeners.def. Events come in time order over all of an incident's traces, one at a time,
 * though not always on the same thread. */
#pragma once
#include "formats/ctf/value.h"
#include "formats/reader.h"

#define SD_CTF_LISTENER_FIELDS 10

struct sd_ctf_subscription {
    const char *event; /* a name or a shell pattern, "lttng_ust_libc:*"; NULL ends a list */
    /* The fields to decode, by name. "msg|message" takes either; "$name" is a context field. */
    const char *fields[SD_CTF_LISTENER_FIELDS];
    bool as_text; /* fills sd_ctf_event.text, which is slow */
};

/* Valid during the call only. */
struct sd_ctf_event {
    struct sd_load *load;
    size_t subscription; /* the first of the listener's that matches */
    sd_str name;
    int64_t time_ns;
    sd_str host, process; /* 0 if unknown */
    int32_t pid, tid;     /* as the process sees them, else from the kernel trace; 0 if unknown */
    uint64_t ip;          /* the `ip` context, or 0 */
    const struct sd_ctf_value *fields; /* in the subscription's order */
    uint64_t present;                  /* bit i: this kind of event has field i */
    const char *text;                  /* every field, as `spandiff events` shows them */
    struct sd_ctf_programs *programs;  /* for the two functions below */
};

struct sd_ctf_listener {
    unsigned yields; /* enum sd_content: it is left out unless some of this is wanted */
    const struct sd_ctf_subscription *subscriptions;
    /* Or, where they depend on a flag, this gives them. */
    const struct sd_ctf_subscription *(*subscribe)(const struct sd_load *load);
    /* The state starts as zeros at the first event that it subscribes to. Without one, none of
     * these is called. */
    size_t state_size;
    void (*begin)(void *state, struct sd_load *load); /* may be NULL, as may `end` */
    void (*receive)(void *state, const struct sd_ctf_event *event);
    /* Releases what the state holds. `end_ns` is the time of the last event of any kind. */
    void (*end)(void *state, struct sd_load *load, int64_t end_ns);
};

/* The function that holds an address of the event's process: its name where the state dump and
 * the binary give one, else "program+0x1a2b", else the address. */
sd_str sd_ctf_function_name(const struct sd_ctf_event *event, uint64_t address);
/* The names of the traced functions that the event's thread is in, outermost first. Returns how
 * many, which is 0 without function tracing. */
size_t sd_ctf_call_stack(const struct sd_ctf_event *event, const sd_str **names);
