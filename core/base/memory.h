/* Allocation and growable arrays. Nothing here returns NULL: when memory runs out, the program
 * ends through the handler below with a message and exit status 2, so callers need no checks. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define SD_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define SD_NONNULL __attribute__((returns_nonnull))
#define SD_LENGTH(array) (sizeof(array) / sizeof(*(array)))
#define SD_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SD_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SD_CLAMP(x, low, high) SD_MAX(low, SD_MIN(x, high))
/* -1, 0 or 1, for comparison functions. */
#define SD_ORDER(a, b) (((a) > (b)) - ((a) < (b)))
/* "No row", for any 32-bit index. */
#define SD_NONE UINT32_MAX

/* All of these are released with free(). sd_alloc zeroes; sd_resize does not. */
SD_NONNULL void *sd_alloc(size_t count, size_t size);
SD_NONNULL void *sd_resize(void *block, size_t count, size_t size);
SD_NONNULL char *sd_strdup(const char *text);
SD_NONNULL char *sd_strndup(const char *text, size_t length);
SD_NONNULL SD_PRINTF(1, 2) char *sd_format(const char *format, ...);
#define SD_NEW(type, count) ((type *)sd_alloc(count, sizeof(type)))

/* Also for a library's failed allocation. The handler reports, and must not return. */
_Noreturn void sd_out_of_memory(void);
void sd_on_out_of_memory(void (*handler)(void));

/* A growable array: all zeros is empty. Growing moves the items, so keep indexes, not pointers. */
#define SD_VEC(type)            \
    struct {                    \
        type *at;               \
        size_t count, capacity; \
    }
SD_NONNULL void *sd_grow(void *items, size_t *capacity, size_t needed, size_t size);
/* Makes room for `more` items beyond the present ones. */
#define SD_RESERVE(vec, more)                                                         \
    ((vec).at && (vec).count + (more) <= (vec).capacity                               \
         ? (void)0                                                                    \
         : (void)((vec).at = sd_grow((vec).at, &(vec).capacity, (vec).count + (more), \
                                     sizeof(__typeof__(*(vec).at)))))
#define SD_PUSH(vec, ...)                      \
    do {                                       \
        SD_RESERVE(vec, 1);                    \
        (vec).at[(vec).count] = (__VA_ARGS__); \
        (vec).count++;                         \
    } while (0)
#define SD_LAST(vec) ((vec).at[(vec).count - 1])
#define SD_FREE(vec) (free((vec).at), (vec).at = NULL, (vec).count = (vec).capacity = 0)
/* `item` points at each element in turn. The array must not grow meanwhile. */
#define SD_EACH(item, vec) \
    for (__typeof__(&*(vec).at) item = (vec).at; item && item < (vec).at + (vec).count; item++)

/* The first element for which `condition`, an expression of the pointer `item`, holds; or NULL. */
#define SD_FIND(item, vec, condition)               \
    ({                                              \
        __typeof__(&*(vec).at) item##_found = NULL; \
        SD_EACH (item, vec)                         \
            if (condition) {                        \
                item##_found = item;                \
                break;                              \
            }                                       \
        item##_found;                               \
    })
/* Drops the elements for which it does not hold. The others keep their order. */
#define SD_KEEP(item, vec, condition)          \
    do {                                       \
        size_t sd_kept = 0;                    \
        SD_EACH (item, vec)                    \
            if (condition)                     \
                (vec).at[sd_kept++] = *(item); \
        (vec).count = sd_kept;                 \
    } while (0)
/* Appends the elements of another array. */
#define SD_PUSH_ALL(vec, other)       \
    do {                              \
        SD_EACH (sd_pushed, other)    \
            SD_PUSH(vec, *sd_pushed); \
    } while (0)

/* Before a local variable's type: releases it when its block ends, by whichever way out.
 * SD_SCOPED is for a pointer to free(), and for an SD_VEC; others name their function:
 *
 *     SD_SCOPED char *path = sd_format("%s/metadata", folder);
 *     SD_SCOPED_BY(sd_map_free) struct sd_map seen = {0};
 *
 * Give it a value at once, and do not return it or hand it over. */
#define SD_SCOPED_BY(release) __attribute__((cleanup(release)))
#define SD_SCOPED SD_SCOPED_BY(sd_free_scoped)
void sd_free_scoped(const void *variable);
/* The same for a pointer to a struct whose header has an SD_RELEASED_BY. It may be NULL.
 *
 *     SD_OWNED(sd_source) *source = sd_source_open(path, path, err);
 */
#define SD_OWNED(tag) SD_SCOPED_BY(tag##_leave) struct tag
#define SD_RELEASED_BY(tag, release)                   \
    static inline void tag##_leave(struct tag **owned) \
    {                                                  \
        release(*owned);                               \
    }                                                  \
    struct tag

/* qsort_r that accepts an empty array. Not stable: break ties in `order`. */
void sd_sort(void *items, size_t count, size_t size,
             int (*order)(const void *, const void *, void *context), void *context);
#define SD_SORT(vec, order, context) \
    sd_sort((vec).at, (vec).count, sizeof(__typeof__(*(vec).at)), order, context)

typedef SD_VEC(uint32_t) sd_rows;
typedef SD_VEC(double) sd_numbers;
