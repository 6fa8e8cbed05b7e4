/* A descriptor that is closed when its block ends: `SD_CLOSING int in = open(...)`. It may be -1.
 */
#pragma once
#include "core/base/memory.h"
#include <errno.h>
#include <unistd.h>

#define SD_CLOSING SD_SCOPED_BY(sd_close_keeping_errno)

static inline void sd_close_keeping_errno(const int *descriptor)
{
    int cause = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    errno = cause;
}
