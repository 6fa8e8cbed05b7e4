/* The parts of the parser of TSDL, the C-like metadata language of CTF 1.8. After an error every
 * token is the end, so that the parser unwinds without a check at each step. */
#pragma once
#include "formats/ctf/schema.h"

enum sd_tsdl_token { SD_TSDL_END, SD_TSDL_WORD, SD_TSDL_NUMBER, SD_TSDL_TEXT, SD_TSDL_SIGN };

struct sd_tsdl_alias {
    sd_str name;
    uint32_t space;  /* plain names, and those of structures, variants and enumerations */
    uint32_t hidden; /* the alias of an outer block that has this name, or SD_NONE */
    struct sd_ctf_field *type;
};

struct sd_tsdl {
    const char *at, *end;
    uint64_t line;
    enum sd_tsdl_token token;
    const char *start; /* of the token */
    size_t length;
    uint64_t number;
    bool failed;
    struct sd_error *err;
    struct sd_ctf_schema *schema;
    SD_VEC(struct sd_tsdl_alias) aliases;
    struct sd_map alias_rows;
    int depth;
    sd_buffer scratch;
};

/* The right side of `name = value;`. */
struct sd_tsdl_value {
    bool is_number;
    uint64_t number;
    sd_str text; /* a string, or words joined by dots */
};

void sd_tsdl_advance(struct sd_tsdl *parser);
SD_PRINTF(2, 3) void sd_tsdl_fail(struct sd_tsdl *parser, const char *format, ...);
/* Whether the token is this word or sign. */
bool sd_tsdl_is(const struct sd_tsdl *parser, const char *text);
bool sd_tsdl_accept(struct sd_tsdl *parser, const char *text);
void sd_tsdl_expect(struct sd_tsdl *parser, const char *text);
/* True until the closing brace, which it consumes. */
bool sd_tsdl_in_block(struct sd_tsdl *parser);
sd_str sd_tsdl_word(struct sd_tsdl *parser);
sd_str sd_tsdl_dotted(struct sd_tsdl *parser);
uint64_t sd_tsdl_number(struct sd_tsdl *parser);
struct sd_tsdl_value sd_tsdl_value(struct sd_tsdl *parser);

/* NULL after an error. */
struct sd_ctf_field *sd_tsdl_type(struct sd_tsdl *parser);
/* Parses a typealias or a typedef, if one is next. */
bool sd_tsdl_alias(struct sd_tsdl *parser);
/* Forgets the aliases after the first `count`, at the end of their block. */
void sd_tsdl_leave_block(struct sd_tsdl *parser, size_t count);
enum sd_ctf_order sd_tsdl_order(struct sd_tsdl *parser, struct sd_tsdl_value value);

static inline bool sd_tsdl_named(sd_str name, const char *text)
{
    return !__builtin_strcmp(sd_text(name), text);
}
