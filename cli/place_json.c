#include "cli/place_json.h"

json_t *sd_place_json(const struct sd_profiles *profiles, struct sd_place place)
{
    sd_rows names = {0};
    json_t *stack = json_array();
    sd_profiles_frames(profiles, place.stack, &names);
    SD_EACH (name, names)
        json_array_append_new(stack, sd_json_str(*name));
    SD_FREE(names);
    return json_pack("{soso}", "stack", stack, "line", sd_json_str(place.line));
}
