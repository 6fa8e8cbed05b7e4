#include "formats/load/detect.h"
#include "formats/load/foreign.h"
#include "formats/load/mistakes.h"
#include "formats/load/state.h"
#include "formats/requests/advice.h"
#include <string.h>

/* Attributes and event indexes only refine these. */
#define SUBSTANCE (SD_SPANS | SD_KERNEL | SD_PROFILES | SD_LOGS | SD_COUNTERS)

#define FURTHEST_BYTES ((size_t)16 << 20)

static int least_fit(const struct sd_load *load)
{
    bool any_text = (load->wanted & SD_ANY_TEXT) || !(load->wanted & SD_SPANS);
    return any_text ? SD_NO_FIT + 1 : SD_FALLBACK + 1;
}

static bool is_wanted(const struct sd_load *load, const struct sd_reader *reader)
{
    return reader->yields & load->wanted & (SUBSTANCE | SD_EVENTS);
}

static bool may_share(const struct sd_load *load, const struct sd_reader *owner,
                      const struct sd_reader *other)
{
    return is_wanted(load, other) && !(other->yields & owner->yields & SUBSTANCE) &&
           (!owner->shares_only_with || !strcmp(owner->shares_only_with, other->name));
}

static struct sd_head head_of(const struct sd_load *load, const struct sd_source *source)
{
    struct sd_head head = {
        .name = sd_source_name(source), .named = load->named, .settings = load->settings};
    head.bytes = sd_source_head(source, &head.length);
    head.whole = head.length < SD_HEAD_BYTES;
    head.binary = memchr(head.bytes, 0, head.length);
    return head;
}

/* An error answer could pass for a line of a log, or a web page for a table. */
static bool is_mistaken(const struct sd_load *load, const struct sd_head *head,
                        const struct sd_detection *found)
{
    bool sure = found->fit >= SD_CERTAIN && !(found->readers[0]->yields & SD_LOGS);
    return !sure && least_fit(load) > SD_FALLBACK && sd_is_mistake(head, SD_UNREPORTED);
}

/* A file that the user named gets the benefit of the doubt, unless it is a log of requests: that
 * may be read as a log, and as nothing else. */
static int fit_to_beat(const struct sd_load *load, const struct sd_detection *found,
                       int unwanted_fit)
{
    if (found->unwanted->is_request_log)
        return found->readers[0]->yields == SD_LOGS ? SD_NO_FIT : unwanted_fit;
    return load->named ? SD_MIN(unwanted_fit, SD_PLAUSIBLE) : unwanted_fit;
}

static struct sd_detection detect_in(const struct sd_load *load, struct sd_head head,
                                     const struct sd_reader *forced)
{
    struct sd_detection found = {0};
    const struct sd_reader *certain[SD_LENGTH(found.readers)];
    size_t certain_count = 0;
    const struct sd_reader *as_log = NULL;
    int unwanted_fit = SD_FALLBACK, log_fit = least_fit(load) - 1;
    for (const struct sd_reader *const *r = sd_readers; *r && head.length; r++) {
        if (found.fit >= SD_CERTAIN && !may_share(load, found.readers[0], *r))
            continue;
        int fit = (*r)->sniff && (!forced || *r == forced) ? (*r)->sniff(&head) : SD_NO_FIT;
        if (!is_wanted(load, *r)) {
            found.unwanted = fit > unwanted_fit ? *r : found.unwanted;
            unwanted_fit = SD_MAX(fit, unwanted_fit);
            continue;
        }
        if (fit > found.fit && fit >= least_fit(load)) {
            found.readers[0] = *r;
            found.fit = fit;
        }
        if (fit > log_fit && (*r)->yields == SD_LOGS) {
            as_log = *r;
            log_fit = fit;
        }
        if (fit >= ((*r)->standalone ? SD_AMID_TEXT : SD_CERTAIN) &&
            certain_count < SD_LENGTH(certain))
            certain[certain_count++] = *r;
    }
    /* The lines of an access log in JSON have no message, and so look like no log. */
    const struct sd_reader *owner = found.fit ? found.readers[0] : found.unwanted;
    if (!as_log && !forced && load->wanted & SD_LOGS &&
        (owner ? !strcmp(owner->name, "access-json") : sd_is_untimed_access_json(&head))) {
        as_log = sd_reader_named("log", SD_UNREPORTED);
        if (!found.fit)
            found = (struct sd_detection){{as_log}, .fit = SD_LIKELY};
    }
    if (!found.fit || (found.unwanted && found.fit < fit_to_beat(load, &found, unwanted_fit)) ||
        is_mistaken(load, &head, &found))
        return found;
    found.count = 1;
    if (found.readers[0]->is_request_log && as_log && may_share(load, found.readers[0], as_log))
        found.readers[found.count++] = as_log;
    unsigned yielded =
        (found.readers[0]->yields | found.readers[found.count - 1]->yields) & SUBSTANCE;
    for (size_t i = 0; i < certain_count && found.count < SD_LENGTH(found.readers); i++) {
        if (!(certain[i]->yields & yielded) && certain[i] != found.readers[0]) {
            found.readers[found.count++] = certain[i];
            yielded |= certain[i]->yields & SUBSTANCE;
        }
    }
    return found;
}

static const struct sd_reader *span_reader_for(const struct sd_head *window,
                                               const struct sd_reader *expected)
{
    if (expected)
        return expected->sniff(window) ? expected : NULL;
    for (const struct sd_reader *const *r = sd_readers; *r; r++)
        if ((*r)->standalone && (*r)->sniff(window) >= SD_AMID_TEXT)
            return *r;
    return NULL;
}

/* Spans may follow much metadata, or much of a program's other output. Those of an `expected`
 * reader, if there is one, are looked for to the end. */
static const struct sd_reader *find_spans_further_on(const struct sd_source *source,
                                                     const struct sd_reader *expected)
{
    SD_OWNED(sd_source) *again = sd_source_again(source, SD_UNREPORTED);
    SD_SCOPED char *bytes = SD_NEW(char, SD_HEAD_BYTES + 1);
    struct sd_head window = {bytes, .name = sd_source_name(source)};
    const struct sd_reader *reader = NULL;
    for (size_t passed = 0; again && !reader && (expected || passed < FURTHEST_BYTES);
         passed += window.length) {
        if (!sd_source_read(again, bytes, SD_HEAD_BYTES, &window.length, SD_UNREPORTED) ||
            !window.length)
            break;
        bytes[window.length] = 0;
        reader = passed ? span_reader_for(&window, expected) : NULL;
    }
    return reader;
}

/* With a threshold, PostgreSQL may log much else before its first slow statement. */
static const struct sd_reader *find_late_statements(const struct sd_source *source,
                                                    const struct sd_head *head,
                                                    const struct sd_reader *forced)
{
    const struct sd_reader *postgresql = sd_reader_named("postgresql", SD_UNREPORTED);
    if ((forced && forced != postgresql) || !sd_is_untimed_postgresql_log(head))
        return NULL;
    return find_spans_further_on(source, postgresql);
}

struct sd_detection sd_detect(const struct sd_load *load, const struct sd_source *source,
                              const struct sd_reader *forced)
{
    if (forced && load->named)
        return (struct sd_detection){{forced}, 1, SD_CERTAIN, NULL};
    struct sd_head head = head_of(load, source);
    const char *foreign = forced ? NULL : sd_foreign_format(&head);
    if (foreign)
        return (struct sd_detection){.foreign = foreign};
    struct sd_detection found = detect_in(load, head, forced);
    const struct sd_reader *best = found.count ? found.readers[0] : found.unwanted, *later = NULL;
    bool may_hide_spans =
        found.count < 2 && (!best || best->yields == SD_LOGS) && !head.whole && !head.binary;
    may_hide_spans &= load->wanted & SD_SPANS && sd_source_path(source);
    if (may_hide_spans && load->named)
        later = find_spans_further_on(source, NULL);
    if (may_hide_spans && !later)
        later = find_late_statements(source, &head, forced);
    if (later)
        found.readers[found.count++] = later;
    return found;
}

static bool wants_requests(const struct sd_load *load)
{
    return load->wanted & SD_SPANS && !(load->wanted & SD_ANY_TEXT);
}

void sd_advise_on_log(struct sd_load *load, const struct sd_source *source)
{
    struct sd_head head = head_of(load, source);
    struct sd_error advice;
    if (load->named && wants_requests(load) && sd_lacks_durations(&head, &advice))
        sd_load_warn(load, source, "%s", advice.cause);
}

bool sd_is_untimed_access_log(const struct sd_load *load, const struct sd_source *source)
{
    if (!wants_requests(load))
        return false;
    struct sd_head head = head_of(load, source);
    const struct sd_reader *forced = load->state->forced;
    const char *format = sd_is_untimed_access_text(&head)   ? "access-log"
                         : sd_is_untimed_access_json(&head) ? "access-json"
                                                            : NULL;
    return format && (!forced || !strcmp(forced->name, format));
}

struct sd_label sd_content_text(unsigned content)
{
    static const struct {
        unsigned bit;
        const char *name;
    } names[] = {{SD_SPANS, "spans"},
                 {SD_KERNEL, "kernel events"},
                 {SD_PROFILES, "profiles"},
                 {SD_LOGS, "logs"},
                 {SD_COUNTERS, "counters"}};
    struct sd_label text = {{0}};
    content &= SUBSTANCE;
    for (size_t i = 0; i < SD_LENGTH(names); i++) {
        if (content & names[i].bit) {
            content &= ~names[i].bit;
            text = sd_label_of("%s%s%s", text.text,
                               !text.text[0] ? ""
                               : content     ? ", "
                                             : " or ",
                               names[i].name);
        }
    }
    return text.text[0] ? text : sd_label_of("events");
}

static const char *command_for(unsigned content)
{
    return content & SD_SPANS      ? "'spandiff diff'"
           : content & SD_PROFILES ? "'spandiff profile'"
           : content & SD_COUNTERS ? "'spandiff counters'"
           : content & SD_LOGS     ? "'spandiff logs', with --compare for two"
                                   : "'spandiff info'";
}

bool sd_fail_undetected(const struct sd_load *load, const struct sd_source *source,
                        const struct sd_detection *detection, struct sd_error *err)
{
    struct sd_head whole = head_of(load, source);
    size_t length = whole.length;
    const char *head = whole.bytes, *text = sd_after_white(head);
    if (sd_source_cut(source))
        return sd_fail(err, "%s, before anything readable", sd_source_cut(source));
    if (detection->foreign)
        return sd_fail(err, "this is %s", detection->foreign);
    if (text == head + length)
        return sd_fail(err, "is empty");
    if (sd_is_mistake(&whole, err) || (load->wanted & SD_SPANS && sd_lacks_durations(&whole, err)))
        return false;
    if (!text[strspn(text, "[]{} \t\r\n")] && length < 8 && !whole.binary)
        return sd_fail(err, "holds no spans, only %.*s", (int)strcspn(text, "\r\n"), text);
    if (detection->unwanted)
        return sd_fail(err, "holds %s (%s), and this command reads %s; try %s",
                       sd_content_text(detection->unwanted->yields).text, detection->unwanted->name,
                       sd_content_text(load->wanted).text,
                       command_for(detection->unwanted->yields));
    const char *advice = "spandiff-formats(7) lists those that are read";
    if (whole.binary)
        return sd_fail_byte(err, 0, "binary data in no known format; %s", advice);
    return sd_fail_line(err, 1, "no known format of %s begins with '%.*s'; %s",
                        sd_content_text(load->wanted).text,
                        (int)SD_MIN(strcspn(text, "\r\n"), (size_t)40), text, advice);
}

const struct sd_reader *sd_reader_named(const char *name, struct sd_error *err)
{
    for (const struct sd_reader *const *r = sd_readers; *r; r++)
        if ((*r)->read && !strcmp((*r)->name, name))
            return *r;
    SD_SCOPED sd_buffer names = {0};
    for (const struct sd_reader *const *r = sd_readers; *r; r++)
        if ((*r)->read)
            sd_append_format(&names, "%s%s", names.count ? ", " : "", (*r)->name);
    sd_fail(err, "--input-format takes one of %s; not '%s'", sd_buffer_text(&names), name);
    return NULL;
}
