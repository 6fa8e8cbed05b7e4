/* The help and --list-keys, both made from the key table. */
#include "tui/shell/shell.h"
#include "tui/widgets/icicle.h"
#include "tui/widgets/page.h"
#include "tui/widgets/tree.h"

enum { MARGIN = 21 };

static const struct sd_term comparison_terms[] = {
    {"A, B", "The two groups of requests. A is the baseline, and a change is (B - A) / A."},
    {"request", "One trace. Its type is the service and name of its root span."},
    {"node", "A path of calls from the root. Its times are means per request of its type."},
    {"duration", "From a span's start to its end, with its children."},
    {"self time", "A span's duration less the time that any of its children covers."},
    {"critical path", "The chain of spans that the request waited for, inferred by stepping back "
                      "from each span's end into the child that finished last."},
    {"critical time", "A span's own time on the critical path. Over a request it adds up to the "
                      "request's duration."},
    {"slower, faster", "Changed by more than 5% and beyond noise. The p is the chance of such a "
                       "difference if nothing had changed."},
    {"~", "The same, as far as the data can tell."},
    {"new, gone", "Found in B only, or in A only."},
    {0},
};

static void add_heading(struct sd_page *page, const char *title)
{
    sd_page_add(page, 0, "", SD_PLAIN, "");
    sd_page_add(page, 0, "", SD_HEADING, title);
}

static void add_terms(struct sd_page *page, const struct sd_term *terms)
{
    for (; terms && terms->term; terms++)
        sd_page_add(page, MARGIN, terms->term, SD_PLAIN, terms->meaning);
}

static void add_keys(struct sd_page *page, const struct sd_tui *tui, struct sd_key_layer layer)
{
    add_heading(page, layer.title);
    for (const struct sd_key *row = layer.keys; row->action; row++)
        sd_page_add(page, MARGIN, sd_bound_keys(tui->settings, row), SD_PLAIN, row->help);
}

void sd_shell_help(struct sd_tui *tui)
{
    const struct sd_view *view = tui->shell->current->view;
    struct sd_key_layers layers;
    SD_SCOPED_BY(sd_page_free) struct sd_page page = {0};
    sd_page_add(&page, 0, "", SD_PLAIN, view->summary ? view->summary : view->title);
    sd_shell_key_layers(tui, tui->shell->current, &layers);
    for (size_t i = 0; i < layers.count; i++)
        add_keys(&page, tui, layers.at[i]);
    sd_page_add(&page, MARGIN, "Ctrl-Z, Ctrl-C", SD_PLAIN, "Suspend, and quit at once");
    if (view->terms || view->compares_spans)
        add_heading(&page, "Terms");
    add_terms(&page, view->terms);
    add_terms(&page, view->more_terms);
    add_terms(&page, view->compares_spans ? comparison_terms : NULL);
    SD_SCOPED char *title = sd_format("Help: %s, its keys and then its terms", view->title);
    sd_tui_show_page(tui, title, &page);
}

void sd_all_key_lists(sd_key_lists *lists)
{
    static const struct sd_key_layer shared[] = {
        {"everywhere", sd_general_keys, NULL}, {"comparison", sd_comparison_keys, NULL},
        {"lists", sd_table_keys, NULL},        {"trees", sd_tree_keys, NULL},
        {"icicles", sd_icicle_keys, NULL},     {"dialogues", sd_dialogue_keys, NULL},
        {"dialogues", sd_picker_keys, NULL},   {"dialogues", sd_page_keys, NULL},
    };
    for (size_t i = 0; i < SD_LENGTH(shared); i++)
        SD_PUSH(*lists, shared[i]);
    for (const struct sd_view *const *view = sd_views; *view; view++)
        if ((*view)->keys)
            SD_PUSH(*lists, (struct sd_key_layer){(*view)->name, (*view)->keys, NULL});
}

void sd_tui_list_keys(const sd_settings *settings, FILE *out)
{
    SD_SCOPED sd_key_lists lists = {0};
    sd_all_key_lists(&lists);
    SD_EACH (list, lists)
        for (const struct sd_key *row = list->keys; row->action; row++)
            fprintf(out, "%s\t%s\t%s\t%s\n", list->title, row->action, sd_bound_keys(settings, row),
                    row->help);
}
