/* What an incident holds, in a few counts. */
#pragma once
#include "core/trace/incident.h"
#include "report/write/listing.h"

/* As text, JSON or CSV. */
void sd_print_info(const struct sd_incident *incident, enum sd_output_format format);
