/* Zipkin lets a span be sent in parts, and lets a call's client and server share one id. Before
 * linking, this makes ordinary spans of the rows marked SD_SPAN_PIECE: parts are joined, and a
 * server becomes its client's child, under an id made from the shared one. */
#pragma once
#include "core/trace/link.h"

void sd_join_pieces(struct sd_spans *spans, struct sd_repairs *repairs);
