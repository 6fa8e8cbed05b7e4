#include "formats/servers/chooser.h"
#include "core/base/buffer.h"
#include "core/base/strings.h"
#include <string.h>

#define MAX_LIST_BYTES 450

static sd_service_chooser *ask_user;
static sd_str chosen; /* kept, so that side B is not asked again */

void sd_choose_service_with(sd_service_chooser *chooser)
{
    ask_user = chooser;
}

const char *sd_chosen_service(void)
{
    return chosen ? sd_text(chosen) : NULL;
}

static int by_text(const void *a, const void *b, void *context)
{
    (void)context;
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void fail_with_list(const sd_notes *services, struct sd_error *err)
{
    sd_buffer list = {0};
    size_t listed = 0;
    for (; listed < services->count && list.count < MAX_LIST_BYTES; listed++)
        sd_append_format(&list, "%s%.80s", listed ? ", " : "", services->at[listed]);
    if (listed < services->count)
        sd_append_format(&list, " and %zu more", services->count - listed);
    sd_fail(err, "choose a service with --service: %s", sd_buffer_text(&list));
    SD_FREE(list);
}

const char *sd_choose_service(const char *server, sd_notes *services, struct sd_error *err)
{
    if (!services->count) {
        sd_fail(err, "the server knows no service");
        return NULL;
    }
    SD_SORT(*services, by_text, NULL);
    SD_EACH (service, *services) {
        if (services->count == 1 || (chosen && strcmp(*service, sd_text(chosen)) == 0))
            return sd_text(sd_intern_text(*service));
    }
    if (!ask_user) {
        fail_with_list(services, err);
        return NULL;
    }
    char *title = sd_format("Services of %s", server);
    int pick = ask_user(title, (const char *const *)services->at, services->count);
    free(title);
    if (pick < 0) {
        sd_fail(err, "no service was chosen");
        return NULL;
    }
    chosen = sd_intern_text(services->at[pick]);
    return sd_text(chosen);
}
