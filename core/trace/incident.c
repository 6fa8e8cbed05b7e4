#include "core/trace/incident.h"

struct sd_incident *sd_incident_new(const char *name)
{
    struct sd_incident *incident = SD_NEW(struct sd_incident, 1);
    incident->name = sd_strdup(name);
    return incident;
}

void sd_incident_own(struct sd_incident *incident, void *object, void (*release)(void *object))
{
    SD_PUSH(incident->owned, (struct sd_owned){object, release});
}

void sd_incident_add_format(struct sd_incident *incident, const char *name)
{
    sd_str format = sd_intern_text(name);
    if (!SD_FIND(known, incident->formats, *known == format))
        SD_PUSH(incident->formats, format);
}

void sd_incident_free(struct sd_incident *incident)
{
    if (!incident)
        return;
    while (incident->owned.count) {
        struct sd_owned owned = incident->owned.at[--incident->owned.count];
        owned.release(owned.object);
    }
    SD_FREE(incident->owned);
    SD_FREE(incident->formats);
    SD_FREE(incident->baseline_starts);
    sd_spans_free(&incident->spans);
    sd_notes_free(&incident->warnings);
    free(incident->name);
    free(incident);
}
