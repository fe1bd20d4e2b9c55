/* Enlarge a grey image by 2 or 3 with Keys's cubic (a = -1/2), along the rows and then down the
 * columns. At a whole factor the cubic has only that many sets of four taps, which are small
 * integers, so both passes work in 16 bits. Four widened rows are kept, and stay in cache. */
#include "kernels.h"
#include "scratch.h"
#include "simd.h"

enum { TAPS = 4, BORDER = 2, LIFT = 32 /* levels, that keep an undershoot positive */ };

/* The value at a pixel's side, from that pixel, the two beyond it and the one behind it. */
INLINE uint8_t towards(uint8_t behind, uint8_t own, uint8_t next, uint8_t last, int factor) {
    uint16_t total = factor == 2 ? 128 : 27;
    uint16_t sum = (uint16_t)(factor == 2 ? 111 * own + 29 * next - 9 * behind - 3 * last
                                          : 21 * own + 9 * next - 2 * behind - last);
    int16_t level = (int16_t)((uint16_t)(sum + total * LIFT + total / 2) / total - LIFT);
    return (uint8_t)(level < 0 ? 0 : level > 255 ? 255 : level);
}

INLINE void widen_row(const uint8_t *row, int64_t width, int factor, uint8_t *restrict padded,
                      uint8_t *restrict out) {
    uint8_t *in = memcpy(padded + BORDER, row, (size_t)width);
    in[-2] = in[-1] = row[0];
    in[width] = in[width + 1] = row[width - 1];
    for (int64_t x = 0; x < width; x++) {
        out[factor * x] = towards(in[x + 1], in[x], in[x - 1], in[x - 2], factor);
        if (factor == 3)
            out[3 * x + 1] = in[x];
        out[factor * x + factor - 1] = towards(in[x - 1], in[x], in[x + 1], in[x + 2], factor);
    }
}

INLINE void blend_rows(const uint8_t *behind, const uint8_t *own, const uint8_t *next,
                       const uint8_t *last, int64_t width, int factor, uint8_t *restrict out) {
    for (int64_t x = 0; x < width; x++)
        out[x] = towards(behind[x], own[x], next[x], last[x], factor);
}

INLINE void enlarge_by(const uint8_t *pixels, int64_t height, int64_t width, int factor,
                       uint8_t *padded, uint8_t *ring, uint8_t *out) {
    int64_t wide = factor * width;
    /* With rows y - 3 to y at hand, make what lies between the middles of rows y - 2 and y - 1. */
    for (int64_t y = -BORDER; y < height + BORDER; y++) {
        uint8_t *rows[TAPS];
        for (int i = 0; i < TAPS; i++)
            rows[i] = ring + (y + TAPS + i) % TAPS * wide;
        widen_row(pixels + lesser(greater(y, 0), height - 1) * width, width, factor, padded,
                  rows[3]);
        int64_t border = (y - 1) * factor;
        if (y > 1)
            blend_rows(rows[0], rows[1], rows[2], rows[3], wide, factor, out + (border - 1) * wide);
        if (y < 1 || y > height)
            continue;
        blend_rows(rows[3], rows[2], rows[1], rows[0], wide, factor, out + border * wide);
        if (factor == 3)
            memcpy(out + (border + 1) * wide, rows[2], (size_t)wide);
    }
}

fw_status TARGETED(enlarge)(const uint8_t *pixels, int64_t height, int64_t width, int factor,
                            uint8_t *out) {
    if (height < 1 || width < 1 || factor < 2 || factor > 3)
        return FW_BAD_ARGUMENT;
    void *arrays[2];
    void *block = carve(2, (int64_t[]){width + 2 * BORDER, TAPS * factor * width}, arrays);
    if (!block)
        return FW_NO_MEMORY;
    if (factor == 2)
        enlarge_by(pixels, height, width, 2, arrays[0], arrays[1], out);
    else
        enlarge_by(pixels, height, width, 3, arrays[0], arrays[1], out);
    free(block);
    return FW_OK;
}
