/* What proves who we are to one server, and who it is to us. Never print any of it. */
#pragma once
#include "io/http/url.h"

/* Each is an owned string or NULL. */
struct sd_credentials {
    char *token; /* sent as a bearer token */
    char *user, *password;
    char *tenant;            /* sent as X-Scope-OrgID */
    char *certificate, *key; /* paths of a client certificate and its key, in PEM */
    char *ca_file;           /* trusted in place of the system's authorities */
    sd_notes headers;        /* "Name: value" */
};

/* Fills `credentials` for a trace server. Later sources override earlier ones: the environment
 * (SPANDIFF_HTTP_TOKEN and so on), the host's section of `file` (NULL for the usual one), and the
 * URL itself. Free them after a failure too. */
bool sd_credentials_find(const struct sd_url *url, const char *file,
                         struct sd_credentials *credentials, struct sd_error *err);
/* Replaces every secret in `text` by "hidden": servers quote what they refuse. */
void sd_credentials_hide(const struct sd_credentials *credentials, sd_buffer *text);
void sd_credentials_free(struct sd_credentials *credentials);
