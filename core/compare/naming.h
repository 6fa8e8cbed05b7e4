/* The names under which spans merge: the user's --rename rules first, then folded ids. A name is
 * folded only if that joins it to another, so "HTTP/1.1" stays as it is. */
#pragma once
#include "core/base/pattern.h"
#include "core/base/settings.h"
#include "core/trace/spans.h"

/* "PATTERN=>TEXT", as --rename and --type-rule take it. */
struct sd_rule {
    struct sd_pattern *pattern;
    char *text;
};
typedef SD_VEC(struct sd_rule) sd_rules;
bool sd_rules_read(const sd_settings *settings, const char *flag, sd_rules *rules,
                   struct sd_error *err);
void sd_rules_free(sd_rules *rules);

struct sd_naming;

struct sd_naming *sd_naming_new(const sd_settings *settings, struct sd_error *err);
/* Show it every name before asking for any. */
void sd_naming_learn(struct sd_naming *naming, sd_str name);
sd_str sd_naming_apply(struct sd_naming *naming, sd_str name);
/* Says what was folded, if anything. */
void sd_naming_describe(const struct sd_naming *naming, sd_notes *notes);
void sd_naming_free(struct sd_naming *naming);
