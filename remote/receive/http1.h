/* Serves the connections of a port that speak HTTP/1, with libmicrohttpd. */
#pragma once
#include "remote/receive/posting.h"

/* *descriptor has input when there is work. */
struct sd_http1 *sd_http1_open(struct sd_uploads *uploads, int *descriptor, struct sd_error *err);
/* Takes the connection, even on failure. */
void sd_http1_add(struct sd_http1 *server, int connection);
/* True if there is more to do at once. */
bool sd_http1_run(struct sd_http1 *server);
void sd_http1_close(struct sd_http1 *server);
