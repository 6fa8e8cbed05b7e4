#include "core/compare/naming.h"
#include "core/base/fold.h"
#include "core/base/secrets.h"
#include <string.h>

enum { MOST_NUMBERED = 3 };

/* One folded name, and the names that give it. */
struct form {
    sd_str folded, first;
    uint32_t names;
    bool has_long_id;
};

struct sd_naming {
    sd_rules renames;
    bool fold;
    SD_VEC(struct form) forms;
    struct sd_map form_of_name, form_of_folded;
    sd_buffer text;
};

struct sd_naming *sd_naming_new(const struct sd_naming_options *options)
{
    struct sd_naming *naming = SD_NEW(struct sd_naming, 1);
    naming->fold = !options->no_fold;
    naming->renames = options->renames;
    return naming;
}

sd_str sd_naming_rename(struct sd_naming *naming, sd_str name)
{
    SD_EACH (rule, naming->renames) {
        struct sd_error too_costly; /* the rule was checked; a name it cannot match stays */
        naming->text.count = 0;
        if (sd_pattern_replace(rule->pattern, sd_text(name), sd_text_length(name), rule->text,
                               &naming->text, &too_costly))
            name = sd_intern(naming->text.at, naming->text.count);
    }
    return name;
}

static struct form *form_of(struct sd_naming *naming, sd_str raw)
{
    uint32_t *known = sd_map_slot(&naming->form_of_name, raw, 0);
    if (*known != SD_NONE)
        return &naming->forms.at[*known];
    /* The names that a database counted for us have not been through the loader. */
    sd_str name = sd_naming_rename(naming, sd_masked_name(raw));
    sd_str folded = naming->fold ? sd_folded(sd_text(name), sd_text_length(name)) : name;
    *known = SD_ROW_OF(naming->forms, &naming->form_of_folded, folded, 0,
                       (struct form){folded, name, .names = 1});
    struct form *form = &naming->forms.at[*known];
    form->names += form->first != name;
    form->has_long_id |= naming->fold && sd_has_long_id(sd_text(name), sd_text_length(name));
    return form;
}

void sd_naming_learn(struct sd_naming *naming, sd_str name)
{
    form_of(naming, name);
}

bool sd_naming_renames(struct sd_naming *naming, sd_str name)
{
    return sd_naming_rename(naming, name) != name;
}

/* A few names with short numbers are versions, shards or steps, as /api/1 and /api/2 are. */
static bool joins_ids(const struct form *form)
{
    return form->names > (form->has_long_id ? 1 : MOST_NUMBERED);
}

sd_str sd_naming_apply(struct sd_naming *naming, sd_str name)
{
    const struct form *form = form_of(naming, name);
    return joins_ids(form)    ? form->folded
           : form->names == 1 ? form->first
                              : sd_naming_rename(naming, sd_masked_name(name));
}

void sd_naming_describe(const struct sd_naming *naming, sd_notes *notes)
{
    const struct form *commonest = NULL;
    uint64_t names = 0, forms = 0;
    SD_EACH (form, naming->forms) {
        if (!joins_ids(form))
            continue;
        names += form->names;
        forms++;
        commonest = commonest && commonest->names >= form->names ? commonest : form;
    }
    if (commonest)
        sd_note(notes,
                "folded the ids in %s names into %s, as '%.80s' into '%.80s'; --no-fold "
                "keeps them apart",
                sd_count(names).text, sd_count(forms).text, sd_text(commonest->first),
                sd_text(commonest->folded));
}

void sd_naming_free(struct sd_naming *naming)
{
    if (!naming)
        return;
    SD_FREE(naming->forms);
    sd_map_free(&naming->form_of_name);
    sd_map_free(&naming->form_of_folded);
    SD_FREE(naming->text);
    free(naming);
}
