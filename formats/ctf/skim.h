/* Passes over events of a fixed size several times as fast as sd_ctf_next, decoding only the fields
 * that the caller then asks for. Nothing here branches on the kind of event, which no processor
 * could predict. Between sd_ctf_skim_begin and sd_ctf_skim_end the cursor must not be used. */
#pragma once
#include "formats/ctf/decoding.h"

struct sd_ctf_skimmed {
    const struct sd_ctf_binding *binding;
    const char *fields; /* valid until sd_ctf_next */
};

struct sd_ctf_skim {
    const char *at, *end;
    const struct sd_ctf_by_id *by_id;
    uint64_t ids, id_mask, clock_mask, clock, count;
    unsigned id_bits, header_bytes;
    int64_t zero_ns; /* an event's time is this plus the clock */
};

/* False where nothing can be skimmed; sd_ctf_skim_end is then not called. */
static inline bool sd_ctf_skim_begin(struct sd_ctf_skim *skim, const struct sd_ctf_cursor *cursor)
{
    const struct sd_ctf_decoding *decoding = cursor->decoding;
    if (!decoding || !cursor->count || !decoding->layout->short_ids)
        return false;
    const struct sd_ctf_layout *layout = decoding->layout;
    const struct sd_ctf_machine *machine = &decoding->machine;
    if (machine->at % 8 || machine->at >= machine->end)
        return false;
    *skim = (struct sd_ctf_skim){
        .at = machine->data + machine->at / 8,
        .end = machine->data + machine->end / 8,
        .by_id = decoding->by_id.at,
        .ids = decoding->by_id.count,
        .id_mask = (UINT64_C(1) << layout->id_bits) - 1,
        .clock_mask = (UINT64_C(1) << layout->clock_bits) - 1,
        .clock = machine->slots[SD_CTF_CLOCK].number,
        .id_bits = layout->id_bits,
        .header_bytes = (layout->id_bits + layout->clock_bits) / 8,
        .zero_ns = decoding->zero_ns,
    };
    /* The clock must stay in range however far each event in the window moves it. */
    uint64_t reach;
    return !__builtin_mul_overflow(skim->clock_mask, machine->end / 8, &reach) &&
           skim->clock < decoding->plain_cycles && reach < decoding->plain_cycles - skim->clock &&
           skim->zero_ns + (int64_t)skim->clock == cursor->time_ns;
}

/* False at an event that needs sd_ctf_next. */
static inline bool sd_ctf_skim_next(struct sd_ctf_skim *skim, struct sd_ctf_skimmed *event)
{
    uint64_t header = sd_ctf_word_at(skim->at), id = header & skim->id_mask;
    if (id >= skim->ids || skim->by_id[id].skim_bytes - 1 >= (size_t)(skim->end - skim->at))
        return false;
    skim->clock += ((header >> skim->id_bits) - skim->clock) & skim->clock_mask;
    *event = (struct sd_ctf_skimmed){&skim->by_id[id].kind->binding, skim->at + skim->header_bytes};
    skim->at += skim->by_id[id].skim_bytes;
    skim->count++;
    return true;
}

static inline int64_t sd_ctf_skim_time(const struct sd_ctf_skim *skim)
{
    return skim->zero_ns + (int64_t)skim->clock;
}

static inline void sd_ctf_skim_end(const struct sd_ctf_skim *skim, struct sd_ctf_cursor *cursor)
{
    struct sd_ctf_machine *machine = &cursor->decoding->machine;
    machine->at = (uint64_t)(skim->at - machine->data) * 8;
    machine->slots[SD_CTF_CLOCK].number = skim->clock;
    cursor->count += skim->count;
    cursor->time_ns = sd_ctf_skim_time(skim);
}

static inline uint64_t sd_ctf_skimmed_number(struct sd_ctf_skimmed event, size_t field)
{
    const struct sd_ctf_place *place = &event.binding->places[field];
    uint64_t bits = sd_ctf_word_at(event.fields + place->offset) & place->mask;
    return (bits ^ place->sign) - place->sign;
}

static inline struct sd_ctf_value sd_ctf_skimmed_text(struct sd_ctf_skimmed event, size_t field)
{
    const struct sd_ctf_place *place = &event.binding->places[field];
    return (struct sd_ctf_value){place->text_bytes, event.fields + place->offset};
}
