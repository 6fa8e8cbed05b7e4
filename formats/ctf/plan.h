/* A plan decodes one layout. It is compiled from the fields and from what the caller wants of them:
 * a run of fields of fixed size becomes one step, which reads only the wanted ones. */
#pragma once
#include "formats/ctf/schema.h"
#include "formats/ctf/value.h"
#include <endian.h>

#define SD_CTF_MAX_WANTED 64
/* Loads fetch whole words, so this many bytes after the data must be readable. */
#define SD_CTF_PADDING 16

enum sd_ctf_load_kind { SD_CTF_LOAD_LITTLE, SD_CTF_LOAD_BIG, SD_CTF_LOAD_BYTES };

struct sd_ctf_load {
    uint32_t offset; /* bits from the start of its block */
    uint32_t size;   /* in bits; in bytes for SD_CTF_LOAD_BYTES */
    uint32_t slot;
    uint8_t kind;
    bool is_signed;
};

enum sd_ctf_action {
    SD_CTF_BLOCK,  /* aligns, passes `size` bits, and does `count` loads from `first` */
    SD_CTF_SCAN,   /* a string or a variable-length integer, into `slot` */
    SD_CTF_SKIP,   /* an array of elements of `size` bits, into `slot` as bytes */
    SD_CTF_COPY,   /* the slot `first` to `slot` */
    SD_CTF_TICK,   /* the slot `first` has the clock's low `size` bits */
    SD_CTF_LOOP,   /* starts an array, or goes to step `first` if it is empty */
    SD_CTF_REPEAT, /* goes back to step `first` while elements remain */
    SD_CTF_CHOOSE, /* goes to the jump of the chosen option: these follow it */
    SD_CTF_JUMP,   /* to step `first` */
    SD_CTF_SHOW_NAME,
    SD_CTF_SHOW_BRACKET, /* the character `size` */
    SD_CTF_SHOW_VALUE,   /* of `slot` */
};

struct sd_ctf_step {
    enum sd_ctf_action action;
    uint32_t align, size, first, count, slot;
    const struct sd_ctf_field *field;
};

/* All zeros is an empty plan. */
struct sd_ctf_plan {
    SD_VEC(struct sd_ctf_step) steps;
    SD_VEC(struct sd_ctf_load) loads;
    uint64_t present; /* bit i: the layout has wanted field i */
    bool branches;    /* it may leave some of those unread */
};

struct sd_ctf_wishes {
    const char *const *fields; /* as in sd_ctf_binding */
    size_t count;
    uint32_t first_slot; /* where they go */
    bool as_text;
};

/* The slots that any plan may use: the schema's, and one for passing values. */
static inline uint32_t sd_ctf_common_slots(const struct sd_ctf_schema *schema)
{
    return schema->slot_count + 1;
}

/* Compiles the fields `first` and `second`, which follow each other. Either may be NULL. With
 * `third`, which is an event's payload, they are its contexts. `wishes` may be NULL. */
void sd_ctf_plan_compile(struct sd_ctf_plan *plan, const struct sd_ctf_schema *schema,
                         const struct sd_ctf_field *first, const struct sd_ctf_field *second,
                         const struct sd_ctf_field *third, const struct sd_ctf_wishes *wishes);
void sd_ctf_plan_free(struct sd_ctf_plan *plan);

/* What a plan runs on. */
struct sd_ctf_machine {
    const struct sd_ctf_schema *schema;
    const char *data;
    uint64_t at, end; /* bits */
    struct sd_ctf_value *slots;
    sd_buffer *text; /* NULL to show nothing */
};

enum sd_ctf_outcome { SD_CTF_DECODED, SD_CTF_SHORT, SD_CTF_NO_OPTION };

enum sd_ctf_outcome sd_ctf_plan_run(const struct sd_ctf_plan *plan, struct sd_ctf_machine *machine);

/* The clock after a timestamp that has only its low bits, which may have wrapped once. */
static inline uint64_t sd_ctf_tick(uint64_t clock, uint64_t low, unsigned bits)
{
    return clock + ((low - clock) & (UINT64_MAX >> (64 - bits)));
}

static inline uint64_t sd_ctf_word_at(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

static inline uint64_t sd_ctf_load_integer(const char *data, uint64_t at,
                                           const struct sd_ctf_load *load)
{
    const char *bytes = data + at / 8;
    unsigned skipped = at % 8, unused = 64 - load->size;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    /* Either way, the field ends up in the word's high bits. */
    if (load->kind == SD_CTF_LOAD_LITTLE) {
        word = le64toh(word);
        if (skipped)
            word = word >> skipped | (uint64_t)(uint8_t)bytes[8] << (64 - skipped);
        word <<= unused;
    } else {
        word = be64toh(word) << skipped | (uint64_t)(uint8_t)bytes[8] >> (8 - skipped);
    }
    return load->is_signed ? (uint64_t)((int64_t)word >> unused) : word >> unused;
}

/* Inline, because most events are one block. */
static inline bool sd_ctf_run_block(const struct sd_ctf_plan *plan, const struct sd_ctf_step *block,
                                    struct sd_ctf_machine *machine)
{
    uint64_t start = (machine->at + block->align - 1) & -(uint64_t)block->align;
    if (start + block->size > machine->end)
        return false;
    machine->at = start + block->size;
    const char *data = machine->data;
    struct sd_ctf_value *slots = machine->slots;
    for (uint32_t i = block->first, end = i + block->count; i < end; i++) {
        const struct sd_ctf_load *load = &plan->loads.at[i];
        uint64_t at = start + load->offset;
        if (load->kind == SD_CTF_LOAD_BYTES)
            slots[load->slot] = (struct sd_ctf_value){load->size, data + at / 8};
        else
            slots[load->slot] = (struct sd_ctf_value){sd_ctf_load_integer(data, at, load), NULL};
    }
    return true;
}
