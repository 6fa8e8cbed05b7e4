#include "formats/requests/access_entry.h"
#include <ctype.h>

static struct sd_chars value_of(const struct sd_access_entry *entry, enum sd_access_role role)
{
    return sd_access_entry_has(entry, role) ? entry->values[role] : SD_CHARS("");
}

/* -1 for none, which is also how HAProxy writes a step that was never finished. */
static int64_t length_in(const struct sd_access_entry *entry, enum sd_access_role role,
                         struct sd_chars text)
{
    int64_t ns;
    return text.length && sd_request_length(text, entry->scales[role], &ns) ? ns : -1;
}

static int64_t length_of(const struct sd_access_entry *entry, enum sd_access_role role)
{
    return length_in(entry, role, value_of(entry, role));
}

static bool read_stamp(struct sd_access_entry *entry, struct sd_times *clock, struct sd_chars text)
{
    if (text.length &&
        sd_chars_equal(text, (struct sd_chars){entry->stamp.text, entry->stamp_length}))
        return true;
    entry->stamp_length = 0;
    if (text.length > sizeof entry->stamp.text || !sd_request_time(clock, text, &entry->stamp_ns))
        return false;
    memcpy(entry->stamp.text, text.at, text.length);
    entry->stamp_length = text.length;
    return true;
}

bool sd_access_entry_settle(struct sd_access_entry *entry, struct sd_times *clock)
{
    struct sd_chars start = value_of(entry, SD_ACCESS_START);
    struct sd_chars status = value_of(entry, SD_ACCESS_STATUS);
    if (status.length > 3 ||
        (status.length && !isdigit((unsigned char)status.at[status.length - 1])))
        return false;
    entry->duration_ns = length_of(entry, SD_ACCESS_DURATION);
    if (entry->duration_ns < 0 ||
        !read_stamp(entry, clock, start.length ? start : value_of(entry, SD_ACCESS_END)))
        return false;
    entry->start_ns = entry->stamp_ns - (start.length ? 0 : entry->duration_ns);
    return true;
}

static sd_str name_request(const struct sd_access_entry *entry, struct sd_request_log *log)
{
    struct sd_chars method = value_of(entry, SD_ACCESS_METHOD);
    struct sd_chars target = value_of(entry, SD_ACCESS_TARGET);
    struct sd_chars line = value_of(entry, SD_ACCESS_REQUEST_LINE);
    const char *space = memchr(line.at, ' ', line.length);
    if (space && isupper((unsigned char)*line.at)) {
        method = (struct sd_chars){line.at, (size_t)(space - line.at)};
        target = sd_chars_from(line, method.length + 1);
        const char *last = memrchr(target.at, ' ', target.length);
        if (last)
            target.length = (size_t)(last - target.at);
    } else if (!target.length && SD_STARTS(line, "/")) {
        target = line;
    }
    return sd_request_log_http(log, method, target);
}

static struct sd_chars take_item(struct sd_chars *list)
{
    struct sd_chars item = {list->at, 0};
    if (!list->length)
        return item;
    while (item.length < list->length && !sd_access_list_mark(sd_chars_from(*list, item.length)))
        item.length++;
    *list = sd_chars_from(*list, item.length);
    *list = sd_chars_from(*list, sd_access_list_mark(*list));
    return SD_IS(item, "-") || SD_IS(item, "<NOSRV>") ? SD_CHARS("") : item;
}

static void add_upstreams(const struct sd_access_entry *entry, struct sd_request_log *log,
                          struct sd_logged_span *root)
{
    struct sd_chars times = value_of(entry, SD_ACCESS_UPSTREAM_TIME);
    struct sd_chars connects = value_of(entry, SD_ACCESS_CONNECT_TIME);
    struct sd_chars addresses = value_of(entry, SD_ACCESS_UPSTREAM_ADDRESS);
    struct sd_chars statuses = value_of(entry, SD_ACCESS_UPSTREAM_STATUS);
    struct sd_chars status = value_of(entry, SD_ACCESS_STATUS);
    bool gave_up = !SD_STARTS(status, "1") && !SD_STARTS(status, "2") && !SD_STARTS(status, "3");
    int64_t answer_ns = length_of(entry, SD_ACCESS_ANSWER_TIME);
    do {
        struct sd_chars address = take_item(&addresses);
        int64_t connect_ns = length_in(entry, SD_ACCESS_CONNECT_TIME, take_item(&connects));
        int64_t ns = length_in(entry, SD_ACCESS_UPSTREAM_TIME, take_item(&times));
        struct sd_chars own_status = take_item(&statuses);
        if (answer_ns >= 0)
            ns = SD_MAX(connect_ns, 0) + answer_ns;
        /* Envoy and HAProxy give no time for a server that never answered, yet waited for it. */
        bool unanswered = ns < 0 && address.length && gave_up;
        if (ns < 0 && !unanswered)
            continue;
        sd_request_log_attribute(log, "server.address", address);
        uint16_t flags = sd_request_log_status(log, own_status);
        struct sd_logged_span upstream = sd_request_log_child(
            log, root,
            &(struct sd_span_record){.name = sd_intern_chars(SD_CHARS("upstream")),
                                     .start_ns = root->filled_ns,
                                     .duration_ns = unanswered ? entry->duration_ns : ns,
                                     .kind = SD_KIND_CLIENT,
                                     .flags = unanswered ? SD_SPAN_ERROR : flags});
        sd_request_log_part(log, &upstream, "connect", connect_ns);
    } while (times.length);
}

void sd_access_entry_add(const struct sd_access_entry *entry, struct sd_request_log *log)
{
    bool timed_upstream = sd_access_entry_has(entry, SD_ACCESS_UPSTREAM_TIME) ||
                          sd_access_entry_has(entry, SD_ACCESS_ANSWER_TIME);
    sd_str name = name_request(entry, log);
    uint16_t flags = sd_request_log_status(log, value_of(entry, SD_ACCESS_STATUS));
    if (!log->few) {
        sd_request_log_attribute(log, "client.address",
                                 sd_without_port(value_of(entry, SD_ACCESS_CLIENT)));
        if (!timed_upstream)
            sd_request_log_attribute(log, "server.address",
                                     value_of(entry, SD_ACCESS_UPSTREAM_ADDRESS));
    }
    SD_EACH (attribute, entry->attributes)
        sd_request_log_attribute(log, attribute->key, attribute->value);
    struct sd_logged_span root =
        sd_request_log_root(log, &(struct sd_span_record){.name = name,
                                                          .start_ns = entry->start_ns,
                                                          .duration_ns = entry->duration_ns,
                                                          .kind = SD_KIND_SERVER,
                                                          .flags = flags});
    sd_request_log_part(log, &root, "read request", length_of(entry, SD_ACCESS_READ_TIME));
    sd_request_log_part(log, &root, "queue", length_of(entry, SD_ACCESS_QUEUE_TIME));
    if (timed_upstream)
        add_upstreams(entry, log, &root);
}
