/* Reads one large JSON file on several threads.
 *
 * The main parser reads from the start as if it were alone. Helpers each guess where a record
 * begins in a later part of the file, and read the records from there into a table of their own.
 * When the main parser arrives at that very byte, the guess was right: it takes the table and jumps
 * past the part. Any other part, and any with a fault, it reads itself. So neither the result nor
 * an error message depends on the threads. */
#pragma once
#include "formats/spans/json_file.h"

/* What lies between the records. */
enum sd_record_run { SD_IN_LIST = 1 << 0, SD_BACK_TO_BACK = 1 << 1 };

/* Calls `read`, with helpers if the format and the source allow it and threads are free. */
void sd_split_read(struct sd_span_json *in, void (*read)(struct sd_span_json *, void *context),
                   void *context);
/* At the start of a record, if in->split is set. True if it consumed that record and others. */
bool sd_split_take(struct sd_span_json *in, enum sd_record_run run);
