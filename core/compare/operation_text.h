/* An operation as people read it. */
#pragma once
#include "core/base/strings.h"

/* "auth session-lookup", or the name alone without a service; free it. */
static inline char *sd_operation_text(sd_str service, sd_str name)
{
    return sd_format("%s%s%s", sd_text(service), service ? " " : "", sd_text(name));
}
