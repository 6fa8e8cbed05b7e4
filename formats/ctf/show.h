/* Fields as text: fd=3 name="eth0" args=[1 2] header={ttl=64}. Both decoders write through these.
 */
#pragma once
#include "core/base/buffer.h"

/* False for the fields that have a column of their own, and for perf's bookkeeping. */
bool sd_ctf_is_shown(const char *name, bool in_context);
/* Whether a field answers to an entry of a list of wanted fields (cursor.h). */
bool sd_ctf_is_wanted(const char *wanted, const char *parent, const char *name, bool in_context);

void sd_ctf_show_name(sd_buffer *out, const char *name);
/* One of [ ] { }. */
void sd_ctf_show_bracket(sd_buffer *out, char bracket);
void sd_ctf_show_integer(sd_buffer *out, uint64_t value, bool is_signed, unsigned base,
                         unsigned bits);
void sd_ctf_show_label(sd_buffer *out, const char *label);
void sd_ctf_show_real(sd_buffer *out, double value);
/* Up to the first NUL, in quotes. */
void sd_ctf_show_text(sd_buffer *out, const char *text, size_t length);
