/* Span and trace ids from text: hex of any case and length, with or without 0x or dashes, or
 * base64. Any other text is hashed, so that equal words still give equal ids. "" gives 0. */
#pragma once
#include "core/base/chars.h"
#include "core/trace/spans.h"

uint64_t sd_parse_span_id(struct sd_chars text);
struct sd_trace_id sd_parse_trace_id(struct sd_chars text);
/* Exactly 16 hex digits. */
bool sd_parse_sixteen_digits(const char *text, uint64_t *value);
/* From big-endian bytes, as in protobuf. Beyond 16 bytes they are taken as text. */
struct sd_trace_id sd_id_from_bytes(struct sd_chars bytes);

static inline bool sd_same_trace(struct sd_trace_id a, struct sd_trace_id b)
{
    return a.high == b.high && a.low == b.low;
}
