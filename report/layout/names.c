#include "report/layout/names.h"
#include "core/base/text.h"
#include <ctype.h>
#include <string.h>

enum {
    SHORTEST_LAST_PART = 4, /* so that "parser.c" and "libc.so" are one part */
    SHORTEST_STEM = 3,
    SHORTEST_JOINED_SUFFIX = 6, /* "cartservice" has no separator to go by */
    LONGEST_AFFIX = 64,
    FEWEST_SHARING = 3,
};

/* Compilers add these to a function's name: "parse.constprop.0". */
static bool is_clone_suffix(const char *at)
{
    static const char *const suffixes[] = {".constprop", ".isra",     ".part",
                                           ".cold",      ".lto_priv", ".llvm"};
    for (size_t i = 0; i < SD_LENGTH(suffixes); i++) {
        size_t length = strlen(suffixes[i]);
        if (strncmp(at, suffixes[i], length) == 0 && (!at[length] || at[length] == '.'))
            return true;
    }
    return false;
}

static bool starts_part(const char *at)
{
    return strchr("/.:", at[-1]) && !(at[-1] == ':' && at[-2] == '/') &&
           (isalpha((unsigned char)*at) || strchr("_(", *at)) && !is_clone_suffix(at - 1) &&
           strnlen(at, SHORTEST_LAST_PART) == SHORTEST_LAST_PART;
}

/* Where each part of a qualified name begins, the first included. Brackets hold no parts, and words
 * outside them make a sentence, which has one part. */
static void find_parts(const char *name, sd_rows *parts)
{
    int depth = 0;
    SD_PUSH(*parts, 0);
    for (const char *at = name; *at; at++) {
        if (!depth && *at == ' ') {
            parts->count = 1;
            return;
        }
        if (!depth && at >= name + 2 && starts_part(at))
            SD_PUSH(*parts, (uint32_t)(at - name));
        depth += strchr("(<[{", *at) != NULL;
        depth -= depth && strchr(")>]}", *at);
    }
}

/* The route at the end of "GET /shop/basket", or NULL. */
static const char *route_of(const char *name)
{
    const char *space = strrchr(name, ' ');
    return space && space[1] == '/' && space[2] ? space + 1 : NULL;
}

static int append_after_ellipsis(sd_buffer *out, const char *tail, int columns)
{
    SD_SCOPED char *marked = sd_format("…%s", tail);
    return sd_append_fitted(out, marked, columns);
}

/* "Travel….getTickets": the last part, and the start of the one that it belongs to. */
static int append_last_parts(sd_buffer *out, const char *owner, const char *last, int columns)
{
    const char *joint = last;
    while (joint > owner && strchr("/.:", joint[-1]))
        joint--;
    int room = columns - sd_text_width(joint);
    if (room < SHORTEST_STEM)
        return append_after_ellipsis(out, last, columns);
    SD_SCOPED char *stem = sd_strndup(owner, (size_t)(joint - owner));
    int used = sd_append_fitted(out, stem, room);
    return used + sd_append_fitted(out, joint, columns - used);
}

static int append_qualified(sd_buffer *out, const char *name, int columns)
{
    SD_SCOPED sd_rows parts = {0};
    find_parts(name, &parts);
    size_t first = parts.count - SD_MIN(parts.count, 2);
    int room = columns - sd_text_width("…"), used;
    while (first > 1 && sd_text_width(name + parts.at[first - 1]) <= room)
        first--;
    if (parts.count == 1 || sd_text_width(name) <= columns)
        used = sd_append_fitted(out, name, columns);
    else if (first && sd_text_width(name + parts.at[first]) <= room)
        used = append_after_ellipsis(out, name + parts.at[first], columns);
    else
        used = append_last_parts(out, name + parts.at[first], name + SD_LAST(parts), columns);
    return used;
}

static int least_qualified_width(const char *name)
{
    SD_SCOPED sd_rows parts = {0};
    find_parts(name, &parts);
    int width = sd_text_width(name);
    if (parts.count > 2)
        width = SD_MIN(width, sd_text_width("…") + sd_text_width(name + parts.at[parts.count - 2]));
    return width;
}

int sd_least_name_width(const char *name)
{
    const char *route = route_of(name);
    if (!route)
        return least_qualified_width(name);
    return sd_text_width(name) - sd_text_width(route) + least_qualified_width(route);
}

int sd_append_short_name(sd_buffer *out, const char *name, int columns)
{
    enum { LONGEST_METHOD = 7 }; /* OPTIONS */
    const char *route = route_of(name);
    if (sd_text_width(name) <= columns || columns <= SHORTEST_STEM)
        return sd_append_fitted(out, name, columns);
    if (!route)
        return append_qualified(out, name, columns);
    if (columns <= 2 * LONGEST_METHOD)
        return sd_append_fitted(out, name, columns);
    SD_SCOPED char *words = sd_strndup(name, (size_t)(route - 1 - name));
    int room = SD_MAX(columns - 1 - least_qualified_width(route), LONGEST_METHOD);
    int used = sd_append_fitted(out, words, room) + 1;
    sd_append_text(out, " ");
    return used + append_qualified(out, route, columns - used);
}

enum end { START, FINISH, ENDS };

static bool is_separator(char character)
{
    return character == '-' || character == '_' || character == '.';
}

/* A hash of the first or last `length` bytes of a service; 0 where no word ends there. */
static uint64_t affix_of(sd_str service, enum end end, size_t length)
{
    const char *affix = sd_text(service) + (end == START ? 0 : sd_text_length(service) - length);
    bool is_word = end == START ? is_separator(affix[length - 1])
                                : is_separator(*affix) || (length >= SHORTEST_JOINED_SUFFIX &&
                                                           isalpha((unsigned char)*affix));
    return is_word ? sd_hash(affix, length) : 0;
}

static size_t longest_affix(sd_str service)
{
    size_t length = sd_text_length(service);
    return SD_MIN(length - SD_MIN(length, SHORTEST_STEM), LONGEST_AFFIX);
}

static void count_affixes(struct sd_map *counts, sd_str service)
{
    for (enum end end = 0; end < ENDS; end++)
        for (size_t length = longest_affix(service); length; length--)
            sd_map_count(counts, affix_of(service, end, length), end);
}

static sd_str stem_of(struct sd_map *counts, sd_str service, size_t fewest)
{
    size_t cut[ENDS] = {0}, whole = sd_text_length(service);
    for (enum end end = 0; end < ENDS; end++) {
        for (size_t length = longest_affix(service); length && !cut[end]; length--) {
            uint64_t affix = affix_of(service, end, length);
            if (affix && sd_map_get(counts, affix, end) >= fewest &&
                cut[START] + length + SHORTEST_STEM <= whole)
                cut[end] = length;
        }
    }
    return sd_intern(sd_text(service) + cut[START], whole - cut[START] - cut[FINISH]);
}

void sd_short_services_set(struct sd_short_services *services, const struct sd_tree *tree)
{
    SD_SCOPED_BY(sd_map_free)
    struct sd_map counts = {0}, owners = {0}; /* of a name, the one service that goes by it */
    SD_SCOPED sd_rows distinct = {0};
    sd_map_clear(&services->shorter);
    SD_EACH (node, tree->nodes) {
        uint32_t *owner = sd_map_slot(&owners, node->service, 0);
        if (*owner == SD_NONE && node->service) {
            SD_PUSH(distinct, node->service);
            count_affixes(&counts, node->service);
        }
        *owner = node->service;
    }
    SD_EACH (service, distinct) {
        sd_str stem = stem_of(&counts, *service, SD_MAX(distinct.count / 2 + 1, FEWEST_SHARING));
        uint32_t *owner = sd_map_slot(&owners, stem, 0);
        if (*owner == SD_NONE) {
            *owner = *service;
            *sd_map_slot(&services->shorter, *service, 0) = stem;
        } else { /* two would read alike, so both stay whole */
            sd_map_remove(&services->shorter, *owner, 0);
        }
    }
}

sd_str sd_short_service(const struct sd_short_services *services, sd_str service)
{
    uint32_t shorter = sd_map_get(&services->shorter, service, 0);
    return shorter == SD_NONE ? service : shorter;
}

void sd_short_services_free(struct sd_short_services *services)
{
    sd_map_free(&services->shorter);
}
