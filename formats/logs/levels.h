/* The many ways in which logs say how bad a thing is. */
#pragma once
#include "core/logs/logs.h"

/* "WARN", "warning", "E", "Information" and so on; SD_LEVEL_NONE for other text. */
enum sd_level sd_level_of_word(struct sd_chars word);
/* Syslog's severities, 0 to 7. */
enum sd_level sd_level_of_priority(int64_t priority);
