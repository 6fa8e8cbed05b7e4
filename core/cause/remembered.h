/* What a baseline keeps of its kernel trace: where each operation's self time went. */
#pragma once
#include "core/cause/waits.h"

struct sd_remembered_operation {
    sd_str service, name; /* as read */
    struct sd_waits waits;
};

struct sd_remembered {
    SD_VEC(struct sd_remembered_operation) operations;
    struct sd_map rows;
};

/* Added if new. */
struct sd_waits *sd_remembered_waits(struct sd_remembered *remembered, sd_str service, sd_str name);
/* Adds the share of one call of this span's operation, if that is known. */
void sd_waits_add_remembered(struct sd_waits *waits, const struct sd_incident *incident,
                             uint32_t row);
/* Frees the structure itself too, as sd_incident_own wants. */
void sd_remembered_free(void *object);
