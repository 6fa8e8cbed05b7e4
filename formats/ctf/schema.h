/* What a trace's metadata says: the layout of its packets and events. Both metadata languages
 * (TSDL for CTF 1.8, JSON for CTF 2) are parsed into this. */
#pragma once
#include "core/base/buffer.h"
#include "core/base/error.h"
#include "core/base/map.h"
#include "core/base/strings.h"

/* Functions on fields recurse, but no deeper than this. */
#define SD_CTF_MAX_DEPTH 48
#define SD_CTF_MAX_FIELDS 1000000
#define SD_CTF_MAX_ALIGN 4096          /* bits */
#define SD_CTF_RECORD_SEPARATOR '\x1e' /* starts each JSON fragment of CTF 2 */

enum sd_ctf_kind {
    SD_CTF_INTEGER,
    SD_CTF_VARINT,
    SD_CTF_FLOAT,
    SD_CTF_STRING, /* ends in a NUL */
    SD_CTF_STRUCT,
    SD_CTF_ARRAY,
    SD_CTF_VARIANT,
};

enum sd_ctf_order { SD_CTF_TRACE_ORDER, SD_CTF_LITTLE, SD_CTF_BIG };

enum sd_ctf_scope {
    SD_CTF_PACKET_HEADER,
    SD_CTF_PACKET_CONTEXT,
    SD_CTF_EVENT_HEADER,
    SD_CTF_COMMON_CONTEXT,
    SD_CTF_EVENT_CONTEXT,
    SD_CTF_PAYLOAD,
    SD_CTF_SCOPES,
    SD_CTF_RELATIVE = SD_CTF_SCOPES,
};

/* What a field means to the decoder. Each role is also the number of a slot, where its value is
 * kept; the slots after these hold lengths and selectors. */
enum sd_ctf_role {
    SD_CTF_NO_ROLE,
    SD_CTF_MAGIC,
    SD_CTF_STREAM_CLASS,
    SD_CTF_STREAM_ID,
    SD_CTF_PACKET_BITS,
    SD_CTF_CONTENT_BITS,
    SD_CTF_CLOCK,
    SD_CTF_END_CLOCK,
    SD_CTF_DISCARDED,
    SD_CTF_SEQUENCE,
    SD_CTF_CPU,
    SD_CTF_EVENT_ID,
    SD_CTF_ROLES,
};

/* Values that have a label, or that choose an option of a variant. */
struct sd_ctf_range {
    uint64_t low, high;
    sd_str label;
    uint32_t option;
};

/* Where an array's length or a variant's selector lies. */
struct sd_ctf_path {
    enum sd_ctf_scope origin;
    uint32_t up;           /* structures to leave first, if relative */
    uint32_t first, count; /* in sd_ctf_schema.names; no names means no path */
};

struct sd_ctf_field {
    enum sd_ctf_kind kind;
    sd_str name;
    uint32_t align, bits;
    enum sd_ctf_order order;
    enum sd_ctf_role role;
    sd_str clock;
    uint8_t base;
    uint8_t unit_bytes; /* of a character, in a text; else 0 */
    bool is_signed;
    bool optional;   /* a variant that may choose nothing */
    uint64_t length; /* of an array without a path */
    struct sd_ctf_path path;
    uint32_t first_range, range_count;
    struct sd_ctf_field *child, *next; /* members, options, or the element */
    /* Set by sd_ctf_schema_finish. */
    uint32_t slot;                     /* where it is kept for a later field, or 0 */
    const struct sd_ctf_field *source; /* what `path` leads to */
};

struct sd_ctf_clock {
    sd_str name;
    uint64_t frequency;
    int64_t offset_seconds, offset_cycles;
};

struct sd_ctf_stream_class {
    uint64_t id;
    struct sd_ctf_field *packet_context, *event_header, *common_context;
    sd_str clock_name;
    struct sd_ctf_clock clock;
};

struct sd_ctf_event_class {
    uint64_t id, stream_id;
    bool names_stream;
    sd_str name;
    struct sd_ctf_field *context, *payload;
};

struct sd_ctf_variable {
    sd_str key, value;
};
typedef SD_VEC(struct sd_ctf_variable) sd_ctf_environment;

/* All zeros is empty. */
struct sd_ctf_schema {
    sd_str uuid;
    bool big_endian;
    bool lost_origin; /* a clock had an offset of centuries, which is left out */
    struct sd_ctf_field *packet_header;
    sd_ctf_environment environment;
    SD_VEC(struct sd_ctf_clock) clocks;
    SD_VEC(struct sd_ctf_stream_class) streams;
    SD_VEC(struct sd_ctf_event_class) events;
    SD_VEC(struct sd_ctf_range) ranges;
    SD_VEC(sd_str) names;
    SD_VEC(struct sd_ctf_field *) fields; /* owns them all */
    struct sd_map stream_rows;            /* by id */
    struct sd_map event_rows;             /* by stream id and id */
    uint32_t slot_count;
};

/* Whether a file that starts so is CTF metadata. */
bool sd_ctf_is_metadata(const char *bytes, size_t length);
/* Reads metadata of either version, plain or in packets. Free the schema even on failure. */
bool sd_ctf_schema_read(struct sd_ctf_schema *schema, const char *bytes, size_t length,
                        struct sd_error *err);
void sd_ctf_schema_free(struct sd_ctf_schema *schema);
/* Saturates at +-SD_MAX_TIME. */
int64_t sd_ctf_clock_ns(const struct sd_ctf_clock *clock, uint64_t cycles);

static inline bool sd_ctf_in_range(const struct sd_ctf_range *range, uint64_t value)
{
    return value - range->low <= range->high - range->low; /* right for either signedness */
}

/* For the parsers. The first two return NULL past the limits above. */
struct sd_ctf_field *sd_ctf_field_new(struct sd_ctf_schema *schema, enum sd_ctf_kind kind);
struct sd_ctf_field *sd_ctf_field_copy(struct sd_ctf_schema *schema,
                                       const struct sd_ctf_field *field);
bool sd_ctf_valid_align(uint64_t bits);
bool sd_ctf_parse_tsdl(struct sd_ctf_schema *schema, const char *text, size_t length,
                       struct sd_error *err);
bool sd_ctf_parse_json(struct sd_ctf_schema *schema, const char *text, size_t length,
                       struct sd_error *err);
/* Follows every path, and settles alignments, byte orders and clocks. */
bool sd_ctf_schema_finish(struct sd_ctf_schema *schema, struct sd_error *err);
