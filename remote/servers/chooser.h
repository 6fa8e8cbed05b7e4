/* What the services that a server knows say about a search. */
#pragma once
#include "remote/servers/server.h"

/* For a search without --service: takes the server's only service. With several it sorts them, and
 * lists them in the error for the user to pick from. */
bool sd_settle_service(struct sd_trace_search *search, sd_texts *services, struct sd_error *err);
/* Fails, saying what was searched for in vain. */
bool sd_fail_empty_search(const struct sd_trace_search *search, const sd_texts *services,
                          struct sd_error *err);
