#include "core/cause/remembered.h"

struct sd_waits *sd_remembered_waits(struct sd_remembered *remembered, sd_str service, sd_str name)
{
    return &SD_ITEM_OF(remembered->operations, &remembered->rows, service, name,
                       (struct sd_remembered_operation){.service = service, .name = name})
                ->waits;
}

static void add_share(sd_parts *sum, const sd_parts *parts, double calls)
{
    SD_EACH (part, *parts)
        sd_add_part(sum, part->name, 0, part->ns / calls)->count += part->count / calls;
}

void sd_waits_add_remembered(struct sd_waits *waits, const struct sd_incident *incident,
                             uint32_t row)
{
    const struct sd_spans *spans = &incident->spans;
    uint32_t index =
        sd_map_get(&incident->remembered->rows, sd_span_service(spans, row), spans->name[row]);
    const struct sd_waits *all =
        index == SD_NONE ? NULL : &incident->remembered->operations.at[index].waits;
    if (!all || all->calls < 1)
        return;
    waits->calls++;
    waits->page_faults += all->page_faults / all->calls;
    waits->reclaim_ns += all->reclaim_ns / all->calls;
    add_share(&waits->syscalls, &all->syscalls, all->calls);
    for (int kind = 0; kind < SD_WAIT_KINDS; kind++) {
        waits->ns[kind] += all->ns[kind] / all->calls;
        add_share(&waits->syscalls_of[kind], &all->syscalls_of[kind], all->calls);
    }
}

void sd_remembered_free(void *object)
{
    struct sd_remembered *remembered = object;
    SD_EACH (operation, remembered->operations)
        sd_waits_free(&operation->waits);
    SD_FREE(remembered->operations);
    sd_map_free(&remembered->rows);
    free(remembered);
}
