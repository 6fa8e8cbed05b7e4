#include "core/base/memory.h"
#include "core/base/buffer.h"
#include <string.h>

static void (*out_of_memory_handler)(void);

void sd_on_out_of_memory(void (*handler)(void))
{
    out_of_memory_handler = handler;
}

void sd_out_of_memory(void)
{
    if (out_of_memory_handler)
        out_of_memory_handler();
    _Exit(2);
}

void *sd_alloc(size_t count, size_t size)
{
    void *block = calloc(count ? count : 1, size ? size : 1);
    if (!block)
        sd_out_of_memory();
    return block;
}

void *sd_resize(void *block, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        sd_out_of_memory();
    void *resized = realloc(block, bytes ? bytes : 1);
    if (!resized)
        sd_out_of_memory();
    return resized;
}

void *sd_grow(void *items, size_t *capacity, size_t needed, size_t size)
{
    size_t grown = *capacity + *capacity / 2 + 8;
    *capacity = SD_MAX(needed, grown);
    return sd_resize(items, *capacity, size);
}

char *sd_strndup(const char *text, size_t length)
{
    char *copy = sd_resize(NULL, length + 1, 1);
    if (length)
        memcpy(copy, text, length);
    copy[length] = 0;
    return copy;
}

char *sd_strdup(const char *text)
{
    return sd_strndup(text, strlen(text));
}

char *sd_format(const char *format, ...)
{
    return SD_FORMATTED(format);
}

void sd_sort(void *items, size_t count, size_t size,
             int (*order)(const void *, const void *, void *context), void *context)
{
    const char *at = items;
    size_t in_order = 1;
    while (in_order < count &&
           order(at + (in_order - 1) * size, at + in_order * size, context) <= 0)
        in_order++;
    if (in_order < count) /* much comes in order already */
        qsort_r(items, count, size, order, context);
}

/* An SD_VEC starts with its pointer, so one function serves both. */
void sd_free_scoped(const void *variable)
{
    void *block;
    memcpy(&block, variable, sizeof block);
    free(block);
}
