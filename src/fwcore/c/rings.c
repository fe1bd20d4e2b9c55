/* Ring patterns: binary patterns of 8 points on a circle, on ink and on paper apart.
 *
 * The image is copied with a margin of paper, as bytes of 0 and 255. Eight shifted loads, each
 * masked to its bit, then give a whole vector of patterns. Most pixels are paper with a blank ring:
 * a bit mask skips them, and their number is what is left over. */
#include "kernels.h"
#include "scratch.h"
#include "simd.h"

enum { MAX_RADIUS = 4096, PATTERNS = 512 };

static void count_patterns(const uint8_t *image, int64_t height, int64_t width, int64_t stride,
                           int64_t radius, float *out) {
    int64_t corner = (int64_t)((double)radius * sqrt(0.5) + 0.5), counts[2][PATTERNS] = {{0}};
    int64_t offsets[4] = {radius, corner * (stride + 1), radius * stride, corner * (stride - 1)};
    for (int64_t y = 0; y < height; y++) {
        for (int64_t x = 0; x < width; x += BYTES) {
            const uint8_t *at = image + y * stride + x;
            vbyte ring = {0};
            UNROLL
            for (int k = 0; k < 4; k++) {
                ring |= *(const vbyte *)(at + offsets[k]) & (uint8_t)(1 << k);
                ring |= *(const vbyte *)(at - offsets[k]) & (uint8_t)(16 << k);
            }
            uint64_t busy = bytes_below((vbyte){0}, ring | *(const vbyte *)at);
            if (width - x < BYTES)
                busy &= (1ull << (width - x)) - 1;
            uint8_t patterns[BYTES];
            memcpy(patterns, &ring, BYTES);
            for (; busy; busy &= busy - 1) {
                int i = __builtin_ctzll(busy);
                counts[i & 1][(at[i] & 1) << 8 | patterns[i]]++;
            }
        }
    }
    int64_t blank = height * width;
    for (int i = 1; i < PATTERNS; i++) {
        out[i] = (float)(counts[0][i] + counts[1][i]);
        blank -= counts[0][i] + counts[1][i];
    }
    out[0] = (float)blank;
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
    uint8_t *padded = calloc((size_t)((height + 2 * margin + 1) * stride + BYTES), 1);
    if (!padded)
        return FW_NO_MEMORY;
    uint8_t *image = padded + margin * stride + margin;
    for (int64_t y = 0; y < height; y++) {
        for (int64_t x = 0; x < width; x++)
            image[y * stride + x] = ink[y * width + x] ? 255 : 0;
    }
    for (int64_t i = 0; i < radius_count; i++)
        count_patterns(image, height, width, stride, radii[i], out + i * PATTERNS);
    free(padded);
    return FW_OK;
}
