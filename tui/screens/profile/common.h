/* What the screens about profiles, heaps and locks have in common. */
#pragma once
#include "core/profile/findings.h"
#include "core/profile/profile.h"
#include "tui/widgets/page.h"
#include "tui/widgets/panes.h"

/* "A: " or "B: " where there are two inputs, else "". */
const char *sd_side_prefix(const struct sd_tui *tui);

/* NULL if the user gives up. With `timed`, only events whose samples have times are offered. */
const struct sd_profile *sd_pick_event(struct sd_tui *tui, const struct sd_profiles *profiles,
                                       const struct sd_profile *present, bool timed);
/* Replaces the page's text. */
void sd_page_of_findings(struct sd_page *page, const sd_findings *findings);
