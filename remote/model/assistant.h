/* A conversation set up from the user's flags, for `spandiff ask` and the Ask screen. */
#pragma once
#include "core/ask/conversation.h"
#include "io/text/settings.h"
#include <jansson.h>

/* --endpoint, --model, --token-budget, --prompts and so on. */
extern const struct sd_flag sd_model_options[];

struct sd_assistant {
    struct sd_conversation *conversation;
    char *endpoint; /* as it may be shown; NULL when nothing leaves the machine */

    struct sd_model *model;
    struct sd_prompts prompts;
    struct sd_aliases *aliases;
};

/* `groups` and `settings` must outlive it. With a list as `preview`, requests are appended to that
 * (see endpoint.h) and nothing is sent. Close it after a failure too. */
bool sd_assistant_open(struct sd_assistant *assistant, const struct sd_log_groups *groups,
                       const struct sd_log_filter *filter, const struct sd_alias_options *aliases,
                       const sd_settings *settings, json_t *preview, struct sd_error *err);
void sd_assistant_close(struct sd_assistant *assistant);
