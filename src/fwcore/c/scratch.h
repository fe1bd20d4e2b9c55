/* Sizes and working memory: one block a call, carved into cache-aligned arrays. */
#ifndef FW_SCRATCH_H
#define FW_SCRATCH_H

#include <stdint.h>
#include <stdlib.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

enum { CACHE_LINE = 64, HUGE_PAGE = 1 << 21 };

static inline int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t greater(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t round_up(int64_t a, int64_t b) { return divide_up(a, b) * b; }

/* Fetch `count` values from `ahead` further on. That never faults, so it may lie past the array. */
static inline void prefetch(const float *values, int64_t ahead, int64_t count) {
    for (int64_t x = 0; x < count; x += CACHE_LINE / 4)
        __builtin_prefetch((const void *)((uintptr_t)values + 4 * (ahead + x)));
}

/* Touching a large block for the first time, 4 KB a fault, would take a fifth of a kernel's time.
 */
static inline void prefer_huge_pages(char *block, int64_t bytes) {
#ifdef MADV_HUGEPAGE
    int64_t skipped = -(uintptr_t)block % HUGE_PAGE;
    if (bytes >= 2 * HUGE_PAGE)
        madvise(block + skipped, (size_t)(bytes - skipped), MADV_HUGEPAGE);
#else
    (void)block, (void)bytes;
#endif
}

/* Point arrays[i] at bytes[i] bytes. Returns the block to free, or NULL. */
static inline void *carve(int count, const int64_t *bytes, void **arrays) {
    int64_t total = CACHE_LINE;
    for (int i = 0; i < count; i++)
        total += round_up(bytes[i], CACHE_LINE);
    char *block = malloc((size_t)total);
    if (!block)
        return NULL;
    prefer_huge_pages(block, total);
    char *next = block + (CACHE_LINE - (uintptr_t)block % CACHE_LINE);
    for (int i = 0; i < count; i++) {
        arrays[i] = next;
        next += round_up(bytes[i], CACHE_LINE);
    }
    return block;
}

#endif
