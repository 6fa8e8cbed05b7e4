/* Trace and span ids within log text. */
#pragma once
#include "core/logs/logs.h"

/* Hex ids, with or without dashes. False, changing nothing, for other text. */
bool sd_read_trace_id(struct sd_chars text, struct sd_trace_id *id);
bool sd_read_span_id(struct sd_chars text, uint64_t *id);
/* Looks for trace_id=..., TraceID: ..., traceparent and the like anywhere in a text. */
void sd_find_trace_ids(struct sd_chars text, struct sd_log_entry *entry);
/* Takes `KEY_id=HEX` and its like from the start of `text`. */
bool sd_take_id(struct sd_chars *text, const char *key, struct sd_trace_id *id);
