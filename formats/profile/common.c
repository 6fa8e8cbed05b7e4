#include "formats/profile/common.h"
#include "core/base/timestamp.h"
#include <ctype.h>

struct sd_perf_forms {
    SD_VEC(struct sd_perf_form) all;
};

static bool finish(struct sd_load *load, struct sd_error *err)
{
    (void)err;
    struct sd_profiles *profiles = load->incident->profiles;
    if (profiles->forms)
        SD_EACH (form, profiles->forms->all) {
            sd_profiles_take(profiles, &form->profiles, form->clock_offset_ns);
            SD_EACH (warning, form->warnings)
                sd_note(&load->incident->warnings, "%s", *warning);
        }
    sd_profiles_finish(profiles);
    return true;
}

struct sd_profiles *sd_load_profiles(struct sd_load *load)
{
    sd_load_finally(load, finish);
    return sd_incident_profiles(load->incident);
}

void sd_perf_form_add(struct sd_perf_form *form, struct sd_profile *profile,
                      struct sd_sample sample)
{
    /* The text has microseconds only. */
    int64_t time = sample.time_ns == SD_NO_TIME ? SD_NO_TIME : sample.time_ns / SD_US * SD_US;
    if (!form->samples++ || time < form->first_ns ||
        (time == form->first_ns && sample.tid < form->first_tid)) {
        form->first_ns = time;
        form->first_tid = sample.tid;
    }
    sd_profile_add_sample(profile, sample);
}

void sd_perf_form_free(struct sd_perf_form *form)
{
    sd_profiles_free(&form->profiles);
    sd_notes_free(&form->warnings);
}

static void release_forms(void *object)
{
    struct sd_perf_forms *forms = object;
    SD_EACH (form, forms->all)
        sd_perf_form_free(form);
    SD_FREE(forms->all);
    free(forms);
}

/* The text may be cut short, or may have names that this machine cannot find. */
static void keep_better(struct sd_perf_form *kept, struct sd_perf_form *other)
{
    int64_t offset = kept->clock_offset_ns ? kept->clock_offset_ns : other->clock_offset_ns;
    if (other->samples != kept->samples ? other->samples > kept->samples
                                        : other->named_frames > kept->named_frames) {
        sd_perf_form_free(kept);
        *kept = *other;
    } else {
        sd_perf_form_free(other);
    }
    kept->clock_offset_ns = offset;
}

void sd_load_perf_form(struct sd_load *load, struct sd_perf_form *form)
{
    if (!form->samples) {
        sd_perf_form_free(form);
        return;
    }
    struct sd_profiles *profiles = sd_load_profiles(load);
    if (!profiles->forms) {
        profiles->forms = SD_NEW(struct sd_perf_forms, 1);
        sd_incident_own(load->incident, profiles->forms, release_forms);
    }
    SD_EACH (kept, profiles->forms->all)
        if (kept->first_ns != SD_NO_TIME && kept->first_ns == form->first_ns &&
            kept->first_tid == form->first_tid) {
            keep_better(kept, form);
            return;
        }
    SD_PUSH(profiles->forms->all, *form);
}

struct sd_profile *sd_perf_form_event(struct sd_perf_form *form, struct sd_chars event,
                                      bool has_period)
{
    struct sd_chars unit = {event.at, 0};
    while (unit.length < event.length && !strchr(":/", event.at[unit.length]))
        unit.length++;
    if (!has_period)
        unit = SD_CHARS("samples");
    else if (SD_IS(unit, "cpu-clock") || SD_IS(unit, "task-clock"))
        unit = SD_CHARS("nanoseconds");
    else if (event.length - unit.length > strlen(":uppp")) /* a tracepoint, or cpu/event=0x3c/ */
        unit = SD_CHARS("events");
    return sd_profiles_event(&form->profiles, sd_intern_chars(event), sd_intern_chars(unit));
}

bool sd_parse_weight(struct sd_chars text, double *weight)
{
    char copy[64], *end;
    if (!text.length || text.length >= sizeof copy)
        return false;
    memcpy(copy, text.at, text.length);
    copy[text.length] = '\0';
    if (!(isdigit((unsigned char)copy[0]) || copy[0] == '.') ||
        strspn(copy, "0123456789.eE+-") != text.length)
        return false;
    *weight = strtod(copy, &end);
    return !*end && *weight <= SD_MAX_WEIGHT;
}

struct sd_chars sd_take_word(struct sd_chars *text)
{
    *text = sd_chars_trimmed(*text);
    struct sd_chars word = {text->at, 0};
    while (word.length < text->length && !isblank((unsigned char)text->at[word.length]))
        word.length++;
    *text = sd_chars_trimmed(sd_chars_from(*text, word.length));
    return word;
}

struct sd_chars sd_take_last_word(struct sd_chars *text)
{
    *text = sd_chars_trimmed(*text);
    size_t start = text->length;
    while (start && !isblank((unsigned char)text->at[start - 1]))
        start--;
    struct sd_chars word = sd_chars_from(*text, start);
    *text = sd_chars_trimmed((struct sd_chars){text->at, start});
    return word;
}

bool sd_take_head_line(const struct sd_head *head, struct sd_chars *rest, struct sd_chars *line)
{
    const char *end = memchr(rest->at, '\n', rest->length);
    if (!rest->length || (!end && !head->whole))
        return false;
    *line = (struct sd_chars){rest->at, end ? (size_t)(end - rest->at) : rest->length};
    *rest = sd_chars_from(*rest, line->length + (end != NULL));
    line->length -= line->length && line->at[line->length - 1] == '\r';
    return true;
}
