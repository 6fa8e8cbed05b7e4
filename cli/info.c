/* spandiff info: what was read, and what was wrong with it. */
#include "report/results/info.h"
#include "cli/inputs.h"

static enum sd_exit run_info(struct sd_arguments *arguments, struct sd_error *err)
{
    unsigned wanted = SD_EVERYTHING & ~(unsigned)(SD_ATTRIBUTES | SD_EVENTS);
    SD_OWNED(sd_incident) *incident = sd_open_incident(arguments, wanted, err);
    if (incident)
        sd_print_info(incident, arguments->format);
    return sd_exit_of(incident);
}

const struct sd_command sd_info_command = {
    .name = "info",
    .operands = "IN...",
    .summary = "Say what was read, and what was wrong with it",
    .examples = "spandiff info traces.json.gz\nspandiff info incident.tar.zst --format json\n",
    .formats = SD_TABLE_FORMATS,
    .reads = true,
    .run = run_info,
};
