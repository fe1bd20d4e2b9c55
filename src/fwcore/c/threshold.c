/* The two passes over a page's pixels: levels for each 8x8 cell, then runs darker than a threshold
 * for each cell. Everything between them works on the cells, and everything after on the runs.
 * Both read a vector of bytes at a time; a comparison gives a bit a pixel, and a run's ends are the
 * bits that differ from their neighbours, so blank paper costs one test for 64 pixels. */
#include "kernels.h"
#include "scratch.h"
#include "simd.h"

typedef uint64_t vcell __attribute__((vector_size(BYTES)));
typedef uint8_t vlevel __attribute__((vector_size(BYTES / FW_CELL)));

/* Past the row's end its last pixel repeats. */
INLINE vbyte load_pixels(const uint8_t *row, int64_t x, int64_t width) {
    if (x + BYTES <= width)
        return *(const vbyte *)(row + x);
    uint8_t tail[BYTES];
    memset(tail, row[width - 1], BYTES);
    if (x < width)
        memcpy(tail, row + x, (size_t)(width - x));
    return *(const vbyte *)tail;
}

INLINE void store_levels(uint8_t *to, vcell cells, int64_t room) {
    vlevel levels = __builtin_convertvector(cells, vlevel);
    if (room >= BYTES / FW_CELL)
        memcpy(to, &levels, BYTES / FW_CELL);
    else
        memcpy(to, &levels, (size_t)room);
}

fw_status TARGETED(cell_levels)(const uint8_t *pixels, int64_t height, int64_t width,
                                uint8_t *out) {
    if (height < 1 || width < 1)
        return FW_BAD_ARGUMENT;
    int64_t columns = divide_up(width, FW_CELL), cells = columns * divide_up(height, FW_CELL);
    for (int64_t top = 0; top < height; top += FW_CELL, out += columns) {
        for (int64_t x = 0; x < width; x += BYTES) {
            vbyte darkest = ~(vbyte){0}, lightest = {0};
            vword pairs = {0};
            UNROLL
            for (int y = 0; y < FW_CELL; y++) {
                const uint8_t *row = pixels + lesser(top + y, height - 1) * width;
                __builtin_prefetch((const void *)((uintptr_t)row + FW_CELL * (width + x) +
                                                  y * (CACHE_LINE - width)));
                vbyte value = load_pixels(row, x, width);
                darkest = darker(darkest, value);
                lightest = lighter(lightest, value);
                pairs += ((vword)value & 0xff) + ((vword)value >> 8);
            }
            UNROLL
            for (int shift = 32; shift >= 8; shift /= 2) {
                darkest = darker(darkest, (vbyte)((vcell)darkest >> shift));
                lightest = lighter(lightest, (vbyte)((vcell)lightest >> shift));
            }
            vcell sums = (vcell)pairs + ((vcell)pairs >> 32);
            sums += sums >> 16;
            int64_t column = x / FW_CELL;
            store_levels(out + column, (vcell)darkest, columns - column);
            store_levels(out + cells + column, (vcell)lightest, columns - column);
            store_levels(out + 2 * cells + column, (sums + 32) >> 6, columns - column);
        }
    }
    return FW_OK;
}

/* The columns where a row changes between paper and ink. `limits` is zero past the row's end. */
static int64_t find_edges(const uint8_t *row, const uint8_t *limits, int64_t width,
                          int32_t *edges) {
    int64_t count = 0;
    uint64_t carry = 0;
    for (int64_t x = 0; x <= width; x += 64) {
        uint64_t ink = 0;
        UNROLL
        for (int i = 0; i < 64; i += BYTES)
            ink |= bytes_below(load_pixels(row, x + i, width), *(const vbyte *)(limits + x + i))
                   << i;
        uint64_t changes = ink ^ (ink << 1 | carry);
        carry = ink >> 63;
        /* Eight at a time, whether needed or not: a loop on the bits would mispredict each word. */
        for (int32_t *to = edges + count; changes; to += 8) {
            count += lesser(__builtin_popcountll(changes), 8);
            UNROLL
            for (int i = 0; i < 8; i++) {
                to[i] = (int32_t)(x + __builtin_ctzll(changes | 1ull << 63));
                changes &= changes - 1;
            }
        }
    }
    return count;
}

fw_status TARGETED(threshold_runs)(const fw_page *page, fw_run *runs, int64_t capacity,
                                   int64_t *count) {
    int64_t width = page->width, columns = divide_up(width, FW_CELL), found = 0;
    if (page->height < 1 || width < 1 || page->height > INT32_MAX - 128 || width > INT32_MAX - 128)
        return FW_BAD_ARGUMENT;
    void *arrays[2], *block = carve(2, (int64_t[]){width + 128, (width + 16) * 4}, arrays);
    if (!block)
        return FW_NO_MEMORY;
    uint8_t *limits = arrays[0];
    int32_t *edges = arrays[1];
    for (int64_t y = 0; y < page->height; y++) {
        if (y % FW_CELL == 0) {
            for (int64_t cell = 0; cell < columns; cell++)
                memset(limits + cell * FW_CELL, page->thresholds[y / FW_CELL * columns + cell],
                       FW_CELL);
            memset(limits + width, 0, 128);
        }
        int64_t in_row = find_edges(page->pixels + y * width, limits, width, edges) / 2;
        for (int64_t i = 0; i < lesser(in_row, capacity - found); i++)
            runs[found + i] = (fw_run){(int32_t)y, edges[2 * i], edges[2 * i + 1]};
        found += in_row;
    }
    *count = found;
    free(block);
    return FW_OK;
}
