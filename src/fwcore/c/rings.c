/* Ring patterns: binary patterns of 8 points on a circle, on ink and on paper apart.
 *
 * The image is copied with a margin of paper, as bytes of 0 and 255. Eight shifted loads, each
 * masked to its bit, then give a whole vector of patterns. Neighbours mostly share a pattern, so a
 * bit mask finds where it changes, and each stretch is counted at once. */
#include "kernels.h"
#include "scratch.h"
#include "simd.h"

enum { MAX_RADIUS = 4096, PATTERNS = 512 };

/* Each pixel's ring, for a row. `rings` has room for a vector more. */
INLINE void find_rings(const uint8_t *row, int64_t width, const int64_t *offsets, uint8_t *rings) {
    for (int64_t x = 0; x < width; x += BYTES) {
        vbyte ring = {0};
        UNROLL
        for (int k = 0; k < 4; k++) {
            ring |= *(const vbyte *)(row + x + offsets[k]) & (uint8_t)(1 << k);
            ring |= *(const vbyte *)(row + x - offsets[k]) & (uint8_t)(16 << k);
        }
        *(vbyte *)(rings + x) = ring;
    }
}

static void count_patterns(const uint8_t *image, int64_t height, int64_t width, int64_t stride,
                           int64_t radius, uint8_t *rings, float *out) {
    int64_t corner = (int64_t)((double)radius * sqrt(0.5) + 0.5), counts[PATTERNS] = {0};
    int64_t offsets[4] = {radius, corner * (stride + 1), radius * stride, corner * (stride - 1)};
    for (const uint8_t *row = image; row < image + height * stride; row += stride) {
        find_rings(row, width, offsets, rings);
        int64_t done = -1;
        for (int64_t x = 0; x < width - 1; x += BYTES) {
            vbyte changes = *(const vbyte *)(rings + x) ^ *(const vbyte *)(rings + x + 1);
            changes |= *(const vbyte *)(row + x) ^ *(const vbyte *)(row + x + 1);
            uint64_t ends = bytes_below((vbyte){0}, changes);
            if (width - 1 - x < BYTES)
                ends &= (1ull << (width - 1 - x)) - 1;
            for (; ends; ends &= ends - 1) {
                int64_t last = x + __builtin_ctzll(ends);
                counts[(row[last] & 1) << 8 | rings[last]] += last - done;
                done = last;
            }
        }
        counts[(row[width - 1] & 1) << 8 | rings[width - 1]] += width - 1 - done;
    }
    for (int i = 0; i < PATTERNS; i++)
        out[i] = (float)counts[i];
}

fw_status TARGETED(ring_patterns)(const uint8_t *ink, int64_t height, int64_t width,
                                  const int64_t *radii, int64_t radius_count, float *out) {
    int64_t margin = 0;
    for (int64_t i = 0; i < radius_count; i++) {
        if (radii[i] < 1 || radii[i] > MAX_RADIUS)
            return FW_BAD_ARGUMENT;
        margin = greater(margin, radii[i]);
    }
    if (height < 1 || width < 1)
        return FW_BAD_ARGUMENT;
    int64_t stride = width + margin;
    int64_t size = (height + 2 * margin + 1) * stride + BYTES;
    uint8_t *padded = calloc((size_t)(size + width + BYTES), 1);
    if (!padded)
        return FW_NO_MEMORY;
    uint8_t *image = padded + margin * stride + margin;
    for (int64_t y = 0; y < height; y++) {
        for (int64_t x = 0; x < width; x++)
            image[y * stride + x] = ink[y * width + x] ? 255 : 0;
    }
    for (int64_t i = 0; i < radius_count; i++)
        count_patterns(image, height, width, stride, radii[i], padded + size, out + i * PATTERNS);
    free(padded);
    return FW_OK;
}
