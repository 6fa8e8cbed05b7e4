/* One copy of each name, in a pool that lasts until sd_strings_reset. Equal bytes get equal ids,
 * so matching compares integers. Thread-safe; ids therefore vary from run to run, and no output
 * may depend on their order. */
#pragma once
#include "core/base/memory.h"

typedef uint32_t sd_str; /* 0 is the empty string */

/* Texts that something else owns, such as the pool. */
typedef SD_VEC(const char *) sd_texts;

sd_str sd_intern(const char *text, size_t length);
sd_str sd_intern_text(const char *text);
/* An id that has the text of `shown`, and is equal only to the other stand-ins for `original`. */
sd_str sd_str_stand_in(sd_str original, sd_str shown);
/* What a stand-in stands for; any other id comes back as it is. */
sd_str sd_str_original(sd_str id);
/* Ends in a NUL, and never moves. */
SD_NONNULL const char *sd_text(sd_str id);
size_t sd_text_length(sd_str id);
/* printf into the pool, for a short text that nobody should have to free. */
SD_NONNULL SD_PRINTF(1, 2) const char *sd_lasting(const char *format, ...);
/* Order by text. */
int sd_str_order(sd_str a, sd_str b);
/* Forgets every string, for fuzz targets and endless recordings. No other thread may be running. */
void sd_strings_reset(void);
