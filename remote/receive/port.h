/* One listening socket for both HTTP/1 and HTTP/2. A connection's first bytes say which it speaks,
 * so a service may keep whichever exporter it has. */
#pragma once
#include "remote/receive/posting.h"

/* Takes the listening socket, even on failure. `uploads` outlives the port. */
struct sd_port *sd_port_open(int socket, struct sd_uploads *uploads, struct sd_error *err);
/* A descriptor that has input when there is work. */
int sd_port_descriptor(const struct sd_port *port);
/* Does the work that needs no waiting. True if there may be more of it. */
bool sd_port_run(struct sd_port *port);
void sd_port_close(struct sd_port *port);
