/* The kinds of event that a cursor has met, and the quick way through those of a fixed size. */
#include "formats/ctf/decoding.h"

#define SMALL_IDS 65536

static struct sd_ctf_place place_of(const struct sd_ctf_load *load)
{
    struct sd_ctf_place place = {.offset = load->offset / 8};
    if (load->kind == SD_CTF_LOAD_BYTES) {
        place.text_bytes = load->size;
    } else {
        place.mask = UINT64_MAX >> (64 - load->size);
        place.sign = (uint64_t)load->is_signed << (load->size - 1);
    }
    return place;
}

/* NULL unless all that is wanted lies at whole bytes, little-endian, in an event of one size. */
static struct sd_ctf_place *find_places(const struct sd_ctf_event_kind *kind,
                                        const struct sd_ctf_layout *layout)
{
    if (!kind->binding.skim || !kind->is_block || kind->block.align > 8 || kind->block.size % 8 ||
        !layout->short_ids || (layout->id_bits + layout->clock_bits) % 8)
        return NULL;
    SD_EACH (load, kind->plan.loads)
        if (load->offset % 8 || load->kind == SD_CTF_LOAD_BIG)
            return NULL;
    struct sd_ctf_place *places = SD_NEW(struct sd_ctf_place, kind->binding.field_count);
    SD_EACH (load, kind->plan.loads)
        if (load->slot >= kind->first_slot)
            places[load->slot - kind->first_slot] = place_of(load);
    return places;
}

static struct sd_ctf_event_kind *compile_kind(struct sd_ctf_cursor *cursor,
                                              const struct sd_ctf_event_class *event)
{
    struct sd_ctf_decoding *decoding = cursor->decoding;
    struct sd_ctf_event_kind *kind = SD_NEW(struct sd_ctf_event_kind, 1);
    struct sd_ctf_binding *binding = &kind->binding;
    binding->name = event->name;
    cursor->bind(cursor->bind_context, binding);
    /* Each kind has slots of its own, so that the fields it lacks stay zero at no cost. */
    kind->first_slot = decoding->slot_count;
    decoding->slot_count += (uint32_t)binding->field_count;
    struct sd_ctf_value *slots =
        sd_resize(decoding->machine.slots, decoding->slot_count, sizeof *slots);
    memset(slots + kind->first_slot, 0, binding->field_count * sizeof *slots);
    decoding->machine.slots = slots;
    struct sd_ctf_wishes wishes = {binding->fields, binding->field_count, kind->first_slot,
                                   binding->as_text};
    sd_ctf_plan_compile(&kind->plan, &cursor->trace->schema, decoding->class->common_context,
                        event->context, event->payload, &wishes);
    binding->present = kind->plan.present;
    kind->block = kind->plan.steps.count ? kind->plan.steps.at[0]
                                         : (struct sd_ctf_step){SD_CTF_BLOCK, .align = 1};
    kind->is_block =
        !binding->as_text && kind->plan.steps.count <= 1 && kind->block.action == SD_CTF_BLOCK;
    binding->places = find_places(kind, decoding->layout);
    return kind;
}

static void remember(struct sd_ctf_decoding *decoding, uint64_t id, struct sd_ctf_event_kind *kind)
{
    const struct sd_ctf_layout *layout = decoding->layout;
    while (decoding->by_id.count <= id)
        SD_PUSH(decoding->by_id, (struct sd_ctf_by_id){0});
    struct sd_ctf_by_id *entry = &decoding->by_id.at[id];
    *entry = (struct sd_ctf_by_id){kind, .is_wanted = kind->binding.field_count != 0};
    if (kind->binding.places && id < layout->short_ids)
        entry->skim_bytes = (layout->id_bits + layout->clock_bits + kind->block.size) / 8;
}

struct sd_ctf_event_kind *sd_ctf_find_kind(struct sd_ctf_cursor *cursor, uint64_t id)
{
    struct sd_ctf_decoding *decoding = cursor->decoding;
    const struct sd_ctf_schema *schema = &cursor->trace->schema;
    uint32_t event = sd_map_get(&schema->event_rows, decoding->class->id, id);
    if (event == SD_NONE)
        return NULL;
    uint32_t *row = sd_map_slot(&decoding->kind_rows, id, 0);
    if (*row == SD_NONE) {
        *row = (uint32_t)decoding->kinds.count;
        struct sd_ctf_event_kind *kind = compile_kind(cursor, &schema->events.at[event]);
        SD_PUSH(decoding->kinds, kind);
    }
    if (id < SMALL_IDS)
        remember(decoding, id, decoding->kinds.at[*row]);
    return decoding->kinds.at[*row];
}

void sd_ctf_kinds_free(struct sd_ctf_decoding *decoding)
{
    SD_EACH (kind, decoding->kinds) {
        sd_ctf_plan_free(&(*kind)->plan);
        free((*kind)->binding.places);
        free(*kind);
    }
    SD_FREE(decoding->kinds);
    SD_FREE(decoding->by_id);
    sd_map_free(&decoding->kind_rows);
}

/* The loop has no branch that depends on the kind of event, which no processor could predict. */
size_t sd_ctf_skim(struct sd_ctf_cursor *cursor, struct sd_ctf_skimmed *events, size_t room)
{
    struct sd_ctf_decoding *decoding = cursor->decoding;
    if (!decoding || !cursor->count || decoding->machine.at % 8 || !decoding->layout->short_ids ||
        decoding->machine.at >= decoding->machine.end)
        return 0;
    struct sd_ctf_machine *machine = &decoding->machine;
    const struct sd_ctf_by_id *by_id = decoding->by_id.at;
    const unsigned id_bits = decoding->layout->id_bits, clock_bits = decoding->layout->clock_bits;
    const uint64_t ids = decoding->by_id.count, plain_cycles = decoding->plain_cycles;
    const int64_t zero_ns = decoding->zero_ns;
    const char *at = machine->data + machine->at / 8, *end = machine->data + machine->end / 8;
    uint64_t clock = machine->slots[SD_CTF_CLOCK].number, passed = 0;
    if (clock >= plain_cycles || zero_ns + (int64_t)clock < cursor->time_ns)
        return 0;
    struct sd_ctf_skimmed *event = events;
    for (; event < events + room; passed++) {
        uint64_t header = sd_ctf_word_at(at), id = header & ((UINT64_C(1) << id_bits) - 1);
        uint64_t ticked = sd_ctf_tick(clock, header >> id_bits, clock_bits);
        if (id >= ids || by_id[id].skim_bytes - UINT64_C(1) >= (size_t)(end - at) ||
            ticked >= plain_cycles || ticked < clock)
            break;
        clock = ticked;
        *event = (struct sd_ctf_skimmed){zero_ns + (int64_t)clock, &by_id[id].kind->binding,
                                         at + (id_bits + clock_bits) / 8};
        event += by_id[id].is_wanted;
        at += by_id[id].skim_bytes;
    }
    machine->at = (uint64_t)(at - machine->data) * 8;
    machine->slots[SD_CTF_CLOCK].number = clock;
    cursor->count += passed;
    if (passed)
        cursor->time_ns = zero_ns + (int64_t)clock;
    return (size_t)(event - events);
}
