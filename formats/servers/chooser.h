/* Asking the user for a service, when a server is searched without --service. */
#pragma once
#include "core/base/memory.h"

/* Returns the index picked, or -1 if none was. */
typedef int sd_service_chooser(const char *title, const char *const *services, size_t count);
/* Without a chooser, such a search fails with a list of the services. */
void sd_choose_service_with(sd_service_chooser *chooser);
