/* The kinds of event that a cursor has met. */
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

/* False unless all that is wanted lies at whole bytes, little-endian, in an event of one size. */
static bool find_places(struct sd_ctf_event_kind *kind, const struct sd_ctf_layout *layout)
{
    if (!kind->binding.skim || !kind->is_block || kind->block.align > 8 || kind->block.size % 8 ||
        !layout->short_ids || (layout->id_bits + layout->clock_bits) % 8)
        return false;
    SD_EACH (load, kind->plan.loads) {
        if (load->offset % 8 || load->kind == SD_CTF_LOAD_BIG)
            return false;
        if (load->slot >= kind->first_slot && load->slot - kind->first_slot < SD_CTF_PLACES)
            kind->binding.places[load->slot - kind->first_slot] = place_of(load);
    }
    return true;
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
    kind->can_skim = find_places(kind, decoding->layout);
    return kind;
}

static void remember(struct sd_ctf_decoding *decoding, uint64_t id, struct sd_ctf_event_kind *kind)
{
    const struct sd_ctf_layout *layout = decoding->layout;
    while (decoding->by_id.count <= id)
        SD_PUSH(decoding->by_id, (struct sd_ctf_by_id){0});
    struct sd_ctf_by_id *entry = &decoding->by_id.at[id];
    *entry = (struct sd_ctf_by_id){kind, 0};
    if (kind->can_skim && id < layout->short_ids)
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
        free(*kind);
    }
    SD_FREE(decoding->kinds);
    SD_FREE(decoding->by_id);
    sd_map_free(&decoding->kind_rows);
}
