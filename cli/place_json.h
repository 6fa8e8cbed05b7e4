/* A place in a program, for the JSON of heap and locks. */
#pragma once
#include "core/profile/profile.h"
#include "formats/write/json.h"

/* {"stack": [outermost, ..., innermost], "line": "file.c:12" or null} */
json_t *sd_place_json(const struct sd_profiles *profiles, struct sd_place place);
