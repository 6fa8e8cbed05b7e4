#include "formats/profile/perf_forms.h"
#include "core/base/timestamp.h"

struct sd_perf_forms {
    SD_VEC(struct sd_perf_form) all;
};

static struct sd_chars unit_of(struct sd_chars event, bool has_period, bool is_tracepoint)
{
    struct sd_chars name = {event.at, strcspn(event.at, ":/")};
    if (!has_period && !is_tracepoint)
        return SD_CHARS("samples");
    if (SD_IS(name, "cpu-clock") || SD_IS(name, "task-clock"))
        return SD_CHARS("nanoseconds");
    return is_tracepoint || event.at[name.length] == '/' ? SD_CHARS("events") : name;
}

/* A processor with two kinds of core counts an event once for each: "cpu_atom/cycles/P" and
 * "cpu_core/cycles/P" are both "cycles:P". Events given by number differ between the kinds. */
static sd_str on_any_core(sd_str event)
{
    static const char *const cores[] = {"cpu_core/", "cpu_atom/", "cpu_lowpower/",
                                        "armv8_",    "armv9_",    "apple_"};
    const char *text = sd_text(event), *open = strchr(text, '/'), *close = strrchr(text, '/');
    if (open == close || strchr(text, '='))
        return event;
    for (size_t i = 0; i < SD_LENGTH(cores); i++)
        if (!strncmp(text, cores[i], strlen(cores[i])))
            return sd_intern_text(sd_lasting("%.*s%s%s", (int)(close - open - 1), open + 1,
                                             close[1] && close[1] != ':' ? ":" : "", close + 1));
    return event;
}

struct sd_profile *sd_perf_form_event(struct sd_perf_form *form, sd_str event, bool has_period,
                                      bool is_tracepoint)
{
    event = on_any_core(event);
    struct sd_chars unit = unit_of(sd_chars_of(sd_text(event)), has_period, is_tracepoint);
    struct sd_profile *profile = sd_profiles_event(&form->profiles, event, sd_intern_chars(unit));
    profile->is_tracepoint = is_tracepoint;
    return profile;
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

static void free_form(struct sd_perf_form *form)
{
    sd_profiles_free(&form->profiles);
    sd_notes_free(&form->warnings);
}

static void release_forms(void *object)
{
    struct sd_perf_forms *forms = object;
    SD_EACH (form, forms->all)
        free_form(form);
    SD_FREE(forms->all);
    free(forms);
}

static bool take_forms(struct sd_load *load, struct sd_error *err)
{
    (void)err;
    struct sd_incident *incident = load->incident;
    SD_EACH (form, incident->profiles->forms->all) {
        sd_profiles_take(incident->profiles, &form->profiles,
                         SD_CLAMP(form->clock_offset_ns, -SD_MAX_TIME, SD_MAX_TIME));
        if (form->lost && !incident->lost_events) /* else counted with its tracepoints */
            sd_note(&form->warnings, "perf lost %s samples, so some weights are too low",
                    sd_count(incident->lost_events = form->lost).text);
        SD_EACH (warning, form->warnings)
            sd_note(&incident->warnings, "%s: %s", sd_text(form->file), *warning);
    }
    sd_profiles_finish(incident->profiles);
    return true;
}

/* The text may be cut short, or may have names that this machine cannot find. */
static void keep_better(struct sd_perf_form *kept, struct sd_perf_form *other)
{
    int64_t offset = kept->clock_offset_ns ? kept->clock_offset_ns : other->clock_offset_ns;
    uint64_t lost = SD_MAX(kept->lost, other->lost);
    if (other->samples != kept->samples ? other->samples > kept->samples
                                        : other->named_frames > kept->named_frames) {
        free_form(kept);
        *kept = *other;
    } else {
        free_form(other);
    }
    kept->clock_offset_ns = offset;
    kept->lost = lost;
}

void sd_load_perf_form(struct sd_load *load, const struct sd_source *source,
                       struct sd_perf_form *form)
{
    if (!form->samples) {
        free_form(form);
        return;
    }
    struct sd_profiles *profiles = sd_incident_profiles(load->incident);
    form->file = sd_intern_text(sd_source_name(source));
    sd_load_finally(load, take_forms);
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
