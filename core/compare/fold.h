/* Ids in span names: "GET /user/4711" is a call of "GET /user/{n}". */
#pragma once
#include "core/base/buffer.h"

/* Appends `text` with each word that is a number, hex of eight digits or more, or a UUID replaced
 * by {n}, {hex} or {uuid}. Words such as v2 and sha256 stay, and so do code addresses, which stand
 * for functions without a symbol. */
void sd_fold_ids(sd_buffer *out, const char *text, size_t length);
