#include "tui/screens/profile/common.h"

const char *sd_side_prefix(const struct sd_tui *tui)
{
    if (tui->comparison->incident[SD_A] == tui->comparison->incident[SD_B])
        return "";
    return tui->side == SD_A ? "A: " : "B: ";
}

void sd_page_of_findings(struct sd_page *page, const sd_findings *findings)
{
    sd_page_clear(page);
    SD_EACH (line, *findings)
        sd_page_add(page, line->is_heading ? 0 : 2, "", line->is_heading ? SD_WARNING : SD_PLAIN,
                    sd_text(line->text));
}

const struct sd_profile *sd_pick_event(struct sd_tui *tui, const struct sd_profiles *profiles,
                                       const struct sd_profile *present, bool timed)
{
    SD_SCOPED SD_VEC(const struct sd_profile *) events = {0};
    SD_SCOPED SD_VEC(const char *) names = {0};
    uint32_t initial = 0;
    SD_EACH (event, profiles->events) {
        if (timed && !(*event)->samples.count)
            continue;
        if (*event == present)
            initial = (uint32_t)events.count;
        SD_PUSH(events, *event);
        SD_PUSH(names, sd_text((*event)->event));
    }
    uint32_t choice = sd_tui_pick(tui, "Event", names.at, names.count, initial);
    return choice < events.count ? events.at[choice] : NULL;
}
