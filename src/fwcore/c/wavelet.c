/* Haar detail and packet energies of each block.
 *
 * One Haar step turns a 2x2 cell [a b; c d] into A = (a+b+c+d)/2, H = (a+b-c-d)/2,
 * V = (a-b+c-d)/2 and D = (a-b-c+d)/2. The general path repeats that step down the tree.
 *
 * The paper's shape (3 levels, level-2 packets) has a shortcut. The 16 packets are the 4x4
 * Walsh-Hadamard transform of each cell, which fits in four vectors and never leaves the
 * registers. The transform is orthonormal, so a level-1 band's energy is the sum of its four
 * packets', and the level-2 bands are packets themselves. Only level 3 needs one more step.
 *
 * Pixels are floats or bytes, as their size, `unit`, says. Sums of bytes are exact in any order, so
 * both give the same bits. */
#include "kernels.h"
#include "scratch.h"
#include "simd.h"

#define SIGN_1(i) (i & 1 ? -1.f : 1.f)
#define SIGN_2(i) (i & 2 ? -1.f : 1.f)
/* The signs that both steps across give a cell's pixels in lane i, as four bytes. */
#define SIGN_BYTES(i) (int32_t)(0x01010101u ^ (i & 1 ? 0xfe00fe00 : 0) ^ (i & 2 ? 0xfefe0000 : 0))
#define EVEN_QUADS(i) (i / 4 * 8 + i % 4)
#define ODD_QUADS(i) (i / 4 * 8 + i % 4 + 4)

/* Where a product of bytes is one instruction, it does both steps across as the pixels are read. */
INLINE int across_when_read(int unit) { return unit == 1 && UNSIGNED_QUADS; }

INLINE vfloat read_row(const uint8_t *at, int unit) {
    if (unit != 1)
        return load((const float *)at);
    vint signs = {EACH_LANE(SIGN_BYTES)};
    vint row = across_when_read(unit) ? add_quad_products((vint){0}, repeat_quads(at), signs)
                                      : widen_bytes(at);
    return __builtin_convertvector(row, vfloat);
}

/* Transform the cells that start at `at`. In energies[j][i], bit 0 of j and of i says that the
 * first step took a difference (down, across), and bit 1 the second. Returns the cells' sums. */
INLINE vfloat add_cells(const uint8_t *at, int64_t stride, int unit, vfloat *energies) {
    vfloat a = read_row(at, unit), b = read_row(at + stride, unit);
    vfloat c = read_row(at + 2 * stride, unit), d = read_row(at + 3 * stride, unit);
    vfloat rows[4] = {(a + b) + (c + d), (a - b) + (c - d), (a + b) - (c + d), (a - b) - (c - d)};
    UNROLL
    for (int j = 0; j < 4; j++) {
        if (!across_when_read(unit)) {
            rows[j] = rows[j] * (vfloat){EACH_LANE(SIGN_1)} + SHUFFLE(rows[j], rows[j], ACROSS_1);
            rows[j] = rows[j] * (vfloat){EACH_LANE(SIGN_2)} + SHUFFLE(rows[j], rows[j], ACROSS_2);
        }
        energies[j] += rows[j] * rows[j];
    }
    return rows[0];
}

/* The stride is in bytes. */
INLINE void paper_block(const uint8_t *block, int64_t stride, int64_t size, int unit,
                        uintptr_t ahead, float *out) {
    vfloat energies[4] = {{0}}, coarse[3] = {{0}};
    for (int64_t y = 0; y < size; y += 8) {
        for (int64_t x = 0; x < size; x += 2 * LANES) {
            vfloat sums[2], steps[2];
            UNROLL
            for (int line = 0; line < LANES * unit / 4; line++, ahead += CACHE_LINE)
                __builtin_prefetch((const void *)ahead);
            UNROLL
            for (int i = 0; i < 2; i++) {
                const uint8_t *at = block + y * stride + (x + i * LANES) * unit;
                vfloat upper = add_cells(at, stride, unit, energies);
                vfloat lower = add_cells(at + 4 * stride, stride, unit, energies);
                sums[i] = upper + lower;
                steps[i] = upper - lower;
            }
            vfloat left = SHUFFLE(steps[0], steps[1], EVEN_QUADS);
            vfloat right = SHUFFLE(steps[0], steps[1], ODD_QUADS);
            vfloat across =
                SHUFFLE(sums[0], sums[1], EVEN_QUADS) - SHUFFLE(sums[0], sums[1], ODD_QUADS);
            coarse[0] += (left + right) * (left + right);
            coarse[1] += across * across;
            coarse[2] += (left - right) * (left - right);
        }
    }
    float packets[16], per_coefficient = 16.f / (float)(size * size);
    UNROLL
    for (int j = 0; j < 4; j++) {
        vfloat total = sum_quads(energies[j]) * (1.f / 16);
        UNROLL
        for (int i = 0; i < 4; i++)
            packets[4 * ((j & 1) + 2 * (i & 1)) + (j >> 1) + 2 * (i >> 1)] = total[i];
    }
    UNROLL
    for (int band = 0; band < 3; band++) {
        const float *children = packets + 4 * (band + 1);
        out[band] = (children[0] + children[1]) + (children[2] + children[3]);
        out[3 + band] = packets[band + 1];
        out[6 + band] = sum_quads(coarse[band])[0] * (1.f / 64);
    }
    UNROLL
    for (int i = 0; i < 16; i++)
        out[9 + i] = packets[i] * per_coefficient;
}

static float sum_squares(const float *values, int64_t size, int64_t stride) {
    double total = 0;
    for (int64_t y = 0; y < size; y++) {
        vfloat row = {0};
        for (int64_t x = 0; x < size; x += LANES) {
            vfloat value = load_some(values + y * stride + x, size - x);
            row += value * value;
        }
        total += sum_lanes(row);
    }
    return (float)total;
}

/* Visit a node with `levels` of details and `depth` of packets still below it (depth < 0: none). */
static void descend(const float *node, int64_t stride, int64_t size, int levels, int depth,
                    float *restrict scratch, float *details, float *packets) {
    if (depth == 0)
        *packets = sum_squares(node, size, stride) / (float)(size * size);
    if (levels <= 0 && depth <= 0)
        return;
    int64_t half = size / 2, area = half * half;
    for (int64_t y = 0; y < half; y++) {
        const float *upper = node + 2 * y * stride, *lower = upper + stride;
        for (int64_t x = 0; x < half; x++) {
            float a = upper[2 * x], b = upper[2 * x + 1], c = lower[2 * x], d = lower[2 * x + 1];
            scratch[y * half + x] = ((a + b) + (c + d)) / 2;
            scratch[area + y * half + x] = ((a + b) - (c + d)) / 2;
            scratch[2 * area + y * half + x] = ((a - b) + (c - d)) / 2;
            scratch[3 * area + y * half + x] = ((a - b) - (c - d)) / 2;
        }
    }
    for (int band = 0; band < 4; band++) {
        if (band && levels > 0)
            details[band - 1] = sum_squares(scratch + band * area, half, half);
        descend(scratch + band * area, half, half, band ? 0 : levels - 1, depth - 1,
                scratch + 4 * area, levels > 0 ? details + 3 : details,
                depth > 0 ? packets + ((int64_t)band << 2 * (depth - 1)) : packets);
    }
}

static void copy_block(const uint8_t *block, int64_t stride, int64_t size, float *to) {
    for (int64_t y = 0; y < size; y++) {
        for (int64_t x = 0; x < size; x++)
            to[y * size + x] = block[y * stride + x];
    }
}

INLINE fw_status block_energies(const uint8_t *images, int unit, int64_t count, int64_t height,
                                int64_t width, int64_t block, int levels, int packet_level,
                                float *out) {
    int64_t deepest = greater(levels, packet_level);
    if (levels < 0 || packet_level < 0 || deepest > 24 || block < 1 || block % (1 << deepest) ||
        height < 1 || width < 1 || height % block || width % block)
        return FW_BAD_ARGUMENT;
    /* Larger blocks would gather too many terms in float32. */
    int shortcut = levels == 3 && packet_level == 2 && block % (2 * LANES) == 0 && block <= 128;
    float *scratch = shortcut ? NULL : malloc((size_t)(3 * block * block) * 4);
    if (!shortcut && !scratch)
        return FW_NO_MEMORY;
    int64_t features = 3 * levels + ((int64_t)1 << 2 * packet_level);
    float *to = out;
    for (int64_t y = 0; y < count * height; y += block) {
        const uint8_t *row = images + y * width * unit;
        for (int64_t x = 0; x < width; x += block, to += features) {
            if (shortcut) {
                /* Fetch the next row of blocks in address order, a block's worth at a time. */
                uintptr_t ahead = (uintptr_t)row + unit * block * (width + x);
                paper_block(row + x * unit, width * unit, block, unit, ahead, to);
            } else if (unit == 1) {
                float *copy = scratch + 2 * block * block;
                copy_block(row + x, width, block, copy);
                descend(copy, block, block, levels, packet_level, scratch, to, to + 3 * levels);
            } else {
                descend((const float *)row + x, width, block, levels, packet_level, scratch, to,
                        to + 3 * levels);
            }
        }
    }
    free(scratch);
    /* Every pixel reaches some energy, so a NaN or an infinity shows here. */
    return within(out, to - out, FLT_MAX) ? FW_OK : FW_BAD_VALUE;
}

fw_status TARGETED(wavelet_energy)(const float *images, int64_t count, int64_t height,
                                   int64_t width, int64_t block, int levels, int packet_level,
                                   float *out) {
    return block_energies((const uint8_t *)images, 4, count, height, width, block, levels,
                          packet_level, out);
}

fw_status TARGETED(wavelet_energy_of_bytes)(const uint8_t *images, int64_t count, int64_t height,
                                            int64_t width, int64_t block, int levels,
                                            int packet_level, float *out) {
    return block_energies(images, 1, count, height, width, block, levels, packet_level, out);
}
