/* Sizes and working memory: one block a call, carved into cache-aligned arrays. */
#ifndef FW_SCRATCH_H
#define FW_SCRATCH_H

#include <stdint.h>
#include <stdlib.h>

enum { CACHE_LINE = 64 };

static inline int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t greater(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t round_up(int64_t a, int64_t b) { return divide_up(a, b) * b; }

/* Point arrays[i] at bytes[i] bytes. Returns the block to free, or NULL. */
static inline void *carve(int count, const int64_t *bytes, void **arrays) {
    int64_t total = CACHE_LINE;
    for (int i = 0; i < count; i++)
        total += round_up(bytes[i], CACHE_LINE);
    char *block = malloc((size_t)total);
    if (!block)
        return NULL;
    char *next = block + (CACHE_LINE - (uintptr_t)block % CACHE_LINE);
    for (int i = 0; i < count; i++) {
        arrays[i] = next;
        next += round_up(bytes[i], CACHE_LINE);
    }
    return block;
}

#endif
