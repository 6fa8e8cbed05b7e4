/* Only the character set follows the locale: numbers must read and print alike everywhere. */
#pragma once

/* Sets LC_CTYPE from the environment, and tells core/base/text.h whether that is UTF-8. */
void sd_use_character_set(void);
