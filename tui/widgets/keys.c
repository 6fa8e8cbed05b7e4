#include "tui/widgets/keys.h"
#include "tui/widgets/view.h"
#include <stdio.h>
#include <string.h>

/* The keys of "ACTION=KEYS", if it is about this row. */
static const char *keys_in_binding(const char *binding, const struct sd_key *row)
{
    size_t length = strlen(row->action);
    bool named = strncmp(binding, row->action, length) == 0 && binding[length] == '=';
    return named ? binding + length + 1 : NULL;
}

const char *sd_bound_keys(const sd_settings *settings, const struct sd_key *row)
{
    const char *keys = row->keys, *binding;
    for (size_t cursor = 0; (binding = sd_setting_next(settings, "key", &cursor));)
        if (keys_in_binding(binding, row))
            keys = keys_in_binding(binding, row);
    return keys;
}

static bool next_name(const char **keys, struct sd_key_name *name)
{
    *keys += strspn(*keys, " ");
    size_t length = strcspn(*keys, " ");
    snprintf(name->text, sizeof name->text, "%.*s", (int)length, *keys);
    *keys += length;
    return length > 0;
}

struct sd_key_name sd_nth_key(const char *keys, int nth)
{
    struct sd_key_name name = {""};
    for (int place = 0; place <= nth; place++)
        next_name(&keys, &name);
    return name;
}

static int place_among(const char *keys, const char *name)
{
    struct sd_key_name key;
    for (int place = 0; next_name(&keys, &key); place++)
        if (strcmp(key.text, name) == 0)
            return place;
    return -1;
}

bool sd_keys_include(const char *keys, const char *name)
{
    return place_among(keys, name) >= 0;
}

static const struct sd_key *find_among(const struct sd_key_layers *layers, const char *name,
                                       bool rebound, struct sd_press *press)
{
    for (const struct sd_key_layer *layer = layers->at; layer < layers->at + layers->count;
         layer++) {
        for (const struct sd_key *row = layer->keys; row->action; row++) {
            const char *keys = sd_bound_keys(layers->tui->settings, row);
            *press = (struct sd_press){layers->tui, layer->state, row->argument, row->screen,
                                       place_among(keys, name)};
            if ((keys != row->keys) == rebound && press->nth >= 0 &&
                (!row->when || row->when(*press)))
                return row;
        }
    }
    return NULL;
}

const struct sd_key *sd_find_key(const struct sd_key_layers *layers, const char *name,
                                 struct sd_press *press)
{
    /* The user's own choice of a key beats whatever had that key before. */
    const struct sd_key *row = find_among(layers, name, true, press);
    return row ? row : find_among(layers, name, false, press);
}

struct sd_key_name sd_live_key(const struct sd_key_layers *layers, const struct sd_key *row)
{
    const char *keys = sd_bound_keys(layers->tui->settings, row);
    struct sd_key_name name;
    struct sd_press press;
    while (next_name(&keys, &name) && sd_find_key(layers, name.text, &press) != row)
        continue;
    return name;
}

static bool check_binding(const char *binding, const struct sd_key_layer *layers, size_t count,
                          struct sd_error *err)
{
    const char *keys = NULL;
    for (size_t i = 0; i < count; i++)
        for (const struct sd_key *row = layers[i].keys; !keys && row->action; row++)
            keys = keys_in_binding(binding, row);
    if (!keys)
        return sd_fail(err, "--key %s: expected ACTION=KEYS, with an action from --list-keys",
                       binding);
    for (struct sd_key_name name; next_name(&keys, &name);)
        if (!sd_is_key_name(name.text))
            return sd_fail(err, "--key %s: no key is called \"%s\"; see spandiff-keys(7)", binding,
                           name.text);
    return true;
}

bool sd_check_bindings(const sd_settings *settings, const struct sd_key_layer *layers, size_t count,
                       struct sd_error *err)
{
    const char *binding;
    for (size_t cursor = 0; (binding = sd_setting_next(settings, "key", &cursor));)
        if (!check_binding(binding, layers, count, err))
            return false;
    return true;
}
