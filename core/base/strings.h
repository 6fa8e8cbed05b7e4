/* One copy of each name, in a pool that lasts as long as the process. Equal bytes get equal ids,
 * so matching compares integers. Thread-safe; ids therefore vary from run to run, and no output
 * may depend on their order. */
#pragma once
#include "core/base/memory.h"

typedef uint32_t sd_str; /* 0 is the empty string */

sd_str sd_intern(const char *text, size_t length);
sd_str sd_intern_text(const char *text);
/* Ends in a NUL, and never moves. */
SD_NONNULL const char *sd_text(sd_str id);
size_t sd_text_length(sd_str id);
/* Order by text. */
int sd_str_order(sd_str a, sd_str b);
/* Forgets every string, for fuzz targets. No other thread may be running. */
void sd_strings_reset(void);
