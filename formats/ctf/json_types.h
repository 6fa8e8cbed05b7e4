/* The field classes of CTF 2. */
#pragma once
#include "formats/ctf/schema.h"
#include <jansson.h>

struct sd_ctf_json {
    struct sd_ctf_schema *schema;
    struct sd_error *err;
    SD_VEC(struct sd_ctf_field *) aliases;
    struct sd_map alias_rows; /* by name */
    bool knows_order;
};

/* `type` is a field class or the name of an alias. NULL on an error. */
struct sd_ctf_field *sd_ctf_json_type(struct sd_ctf_json *parser, json_t *type, int depth);
/* 0 unless the object has a string there. */
sd_str sd_ctf_json_text(const json_t *object, const char *key);
