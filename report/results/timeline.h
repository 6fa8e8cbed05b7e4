/* The time-sliced flat map, for programs. */
#pragma once
#include "core/profile/sliced_map.h"
#include "report/write/listing.h"

/* JSON has a row for each function, and CSV one for each of its slices. */
void sd_print_timeline_data(const struct sd_sliced_map *timeline, enum sd_output_format format);
