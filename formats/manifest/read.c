#include "core/kernel/event.h"
#include "formats/manifest/manifest.h"
#include "formats/reader.h"
#include <jansson.h>
#include <string.h>

#define MAX_BYTES ((size_t)64 << 20)

struct reading {
    struct sd_load *load;
    const char *host;
    struct sd_map named;  /* the pids that spans give for their processes */
    struct sd_map served; /* the kernel's pids of those processes */
};

static int sniff(const struct sd_head *head)
{
    const char *brace = sd_after_white(head->bytes);
    const char *key = strstr(brace, "\"spandiff_manifest\"");
    if (*brace != '{' || !key)
        return SD_NO_FIT;
    return key == sd_after_white(brace + 1) ? SD_CERTAIN : SD_PLAUSIBLE;
}

static bool read_time(json_t *clock, const char *key, int64_t *ns)
{
    json_t *value = json_object_get(clock, key);
    return json_is_string(value) &&
           sd_parse_decimal(json_string_value(value), json_string_length(value), 0, ns) &&
           *ns >= 0 && *ns <= SD_MAX_TIME;
}

static bool read_clocks(struct reading *reading, json_t *clocks, struct sd_error *err)
{
    for (size_t i = 0; i < json_array_size(clocks); i++) {
        int64_t monotonic_ns, realtime_ns;
        if (!read_time(json_array_get(clocks, i), "monotonic", &monotonic_ns) ||
            !read_time(json_array_get(clocks, i), "realtime", &realtime_ns))
            return sd_fail(
                err, "clocks[%zu] needs monotonic and realtime, as nanoseconds in a string", i);
        sd_kernel_note_clock(reading->load->incident, reading->host, monotonic_ns, realtime_ns);
    }
    return true;
}

static int32_t id_of(json_t *value)
{
    json_int_t id = json_integer_value(value);
    return id > 0 && id <= INT32_MAX ? (int32_t)id : 0;
}

static bool holds(const struct sd_map *pids, int32_t pid)
{
    return sd_map_get(pids, (uint64_t)pid, 0) != SD_NONE;
}

static bool read_threads(struct reading *reading, json_t *threads, struct sd_error *err)
{
    for (size_t i = 0; i < json_array_size(threads); i++) {
        json_t *thread = json_array_get(threads, i);
        int32_t tid = id_of(json_object_get(thread, "tid"));
        int32_t pid = id_of(json_object_get(thread, "pid"));
        if (!tid || !pid)
            return sd_fail(err, "threads[%zu] needs a tid and a pid", i);
        sd_kernel_note_thread(reading->load->incident, reading->host, tid, pid,
                              id_of(json_object_get(thread, "vtid")),
                              json_string_value(json_object_get(thread, "name")));
        if (holds(&reading->named, id_of(json_object_get(thread, "vpid"))))
            *sd_map_slot(&reading->served, (uint64_t)pid, 0) = 0;
    }
    return true;
}

/* A neighbour that runs into its own quota says nothing about the service. */
static bool limits_the_service(const struct reading *reading, json_t *cgroup)
{
    json_t *pids = json_object_get(cgroup, "pids");
    for (size_t i = 0; i < json_array_size(pids); i++) {
        int32_t pid = id_of(json_array_get(pids, i));
        if (holds(&reading->named, pid) || holds(&reading->served, pid))
            return true;
    }
    return reading->named.count == 0;
}

static double share_of(json_t *part, double whole)
{
    return whole > 0 ? SD_CLAMP(json_number_value(part) / whole, 0.0, 1.0) : 0;
}

/* The kernel adds up the throttled time of all CPUs, so the periods put a bound on it. */
static double throttled_share(json_t *cgroup, double counted_ns)
{
    double periods = json_number_value(json_object_get(cgroup, "periods"));
    double by_time = share_of(json_object_get(cgroup, "throttled_ns"), counted_ns);
    double by_periods = share_of(json_object_get(cgroup, "throttled_periods"), periods);
    return SD_MIN(by_time, by_periods);
}

static void read_limits(const struct reading *reading, json_t *root)
{
    json_t *cgroups = json_object_get(root, "cgroups"), *ticks = json_object_get(root, "cpu_ticks");
    double throttled = 0, counted_ns = json_number_value(json_object_get(root, "counted_ns"));
    for (size_t i = 0; i < json_array_size(cgroups); i++) {
        json_t *cgroup = json_array_get(cgroups, i);
        if (limits_the_service(reading, cgroup))
            throttled = SD_MAX(throttled, throttled_share(cgroup, counted_ns));
    }
    double total = json_number_value(json_object_get(ticks, "total"));
    sd_kernel_note_cpu_limits(reading->load->incident, throttled,
                              share_of(json_object_get(ticks, "stolen"), total));
}

static bool read_root(struct sd_load *load, const struct sd_source *source, json_t *root,
                      struct sd_error *err)
{
    json_int_t version = json_integer_value(json_object_get(root, "spandiff_manifest"));
    if (version != SD_MANIFEST_VERSION)
        return sd_fail(err, "the manifest has version %lld, and this spandiff reads version %d",
                       version, SD_MANIFEST_VERSION);
    struct reading reading = {.load = load,
                              .host = json_string_value(json_object_get(root, "host"))};
    SD_EACH (resource, load->incident->spans.resources)
        if (resource->pid > 0)
            *sd_map_slot(&reading.named, (uint64_t)resource->pid, 0) = 0;
    bool done = read_clocks(&reading, json_object_get(root, "clocks"), err) &&
                read_threads(&reading, json_object_get(root, "threads"), err);
    if (done)
        read_limits(&reading, root);
    json_t *warnings = json_object_get(root, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            sd_load_warn(load, source, "%s", json_string_value(json_array_get(warnings, i)));
    sd_map_free(&reading.named);
    sd_map_free(&reading.served);
    return done;
}

static bool read_manifest(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    SD_SCOPED sd_buffer text = {0};
    json_error_t fault;
    if (!sd_source_read_all(source, MAX_BYTES, &text, err))
        return false;
    json_auto_t *root = json_loadb(text.at, text.count, 0, &fault);
    return root ? read_root(load, source, root, err)
                : sd_fail_line(err, (uint64_t)SD_MAX(fault.line, 1), "%s", fault.text);
}

const struct sd_reader sd_manifest_reader = {
    .name = "manifest",
    .summary = "clocks, pid namespaces and CPU limits noted by spandiff record",
    .yields = SD_KERNEL,
    .turn = 2, /* after the spans, whose processes tell which cgroups matter */
    .sniff = sniff,
    .read = read_manifest,
};
