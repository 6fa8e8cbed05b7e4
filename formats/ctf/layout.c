/* The plans that all events of a stream class share. */
#include "formats/ctf/trace.h"

static bool is_plain_integer(const struct sd_ctf_field *field, enum sd_ctf_role role)
{
    return field && field->kind == SD_CTF_INTEGER && field->role == role && !field->is_signed &&
           field->order == SD_CTF_LITTLE;
}

/* struct { id; variant <id> { struct { timestamp; } compact; ... } } */
static void find_short_header(struct sd_ctf_layout *layout, const struct sd_ctf_schema *schema,
                              const struct sd_ctf_field *header)
{
    if (!header || header->kind != SD_CTF_STRUCT || header->align != 8)
        return;
    const struct sd_ctf_field *id = header->child;
    if (!is_plain_integer(id, SD_CTF_EVENT_ID))
        return;
    const struct sd_ctf_field *variant = id->next;
    if (!variant || variant->next || variant->kind != SD_CTF_VARIANT || variant->source != id ||
        !variant->range_count)
        return;
    const struct sd_ctf_range *range = &schema->ranges.at[variant->first_range];
    const struct sd_ctf_field *compact = variant->child, *clock = compact->child;
    if (range->low || range->option || compact->kind != SD_CTF_STRUCT ||
        !is_plain_integer(clock, SD_CTF_CLOCK) || clock->next || clock->slot ||
        compact->align > 8 || id->bits % compact->align || id->bits + clock->bits > 64)
        return;
    layout->short_ids = range->high + 1;
    layout->id_bits = id->bits;
    layout->clock_bits = clock->bits;
}

static void note_roles(struct sd_ctf_layout *layout, const struct sd_ctf_plan *plan)
{
    SD_EACH (load, plan->loads) {
        if (load->slot < SD_CTF_ROLES)
            layout->roles |= 1U << load->slot;
        if (load->slot == SD_CTF_DISCARDED)
            layout->discarded_bits = load->size;
    }
    SD_EACH (step, plan->steps) {
        if (step->action == SD_CTF_TICK)
            layout->roles |= 1U << SD_CTF_CLOCK;
        else if (step->slot < SD_CTF_ROLES)
            layout->roles |= 1U << step->slot;
    }
}

void sd_ctf_layouts_compile(struct sd_ctf_trace *trace)
{
    const struct sd_ctf_schema *schema = &trace->schema;
    sd_ctf_plan_compile(&trace->packet_header, schema, schema->packet_header, NULL, NULL, NULL);
    struct sd_ctf_layout common = {.discarded_bits = 64};
    note_roles(&common, &trace->packet_header);
    trace->layouts = SD_NEW(struct sd_ctf_layout, schema->streams.count);
    for (size_t i = 0; i < schema->streams.count; i++) {
        const struct sd_ctf_stream_class *class = &schema->streams.at[i];
        struct sd_ctf_layout *layout = &trace->layouts[i];
        *layout = common;
        sd_ctf_plan_compile(&layout->packet_context, schema, class->packet_context, NULL, NULL,
                            NULL);
        sd_ctf_plan_compile(&layout->event_header, schema, class->event_header, NULL, NULL, NULL);
        note_roles(layout, &layout->packet_context);
        find_short_header(layout, schema, class->event_header);
    }
}
