/* One row of one layer of a network:
 *
 *     sum = bias + weights . input + skip_gain * skip
 *     byte = clamp((sum * multiplier + 2^21) >> 22)
 *
 * A row of a map is a line for each block of 16 channels, and a line has 16 bytes a pixel. Lanes
 * are output channels. A tile of sums stays in registers while each quad of the input is broadcast
 * and multiplied by its weights, so the input is never gathered or copied. */
#ifndef FW_CONVOLVE_H
#define FW_CONVOLVE_H

#include "fwcore.h"
#include "network.h"
#include "simd.h"

enum {
    VECTORS = BLOCK / LANES, /* of a block */
    TILE_BLOCKS = LANES == 16 ? 3 : 1,
    TILE_PIXELS = LANES == 16 ? 8
    : LANES == 8              ? 6
                              : REGISTERS / 8,
    TILE_VECTORS = TILE_PIXELS * VECTORS, /* of a block, by pixel and then by channel */
};

typedef struct {
    const char *block;
    int64_t block_bytes, quads, pixels;
    const uint8_t *input;
    const int64_t *offsets; /* of the first pixel's quads in the input */
    int64_t step;           /* from one pixel's quads to the next's */
    const uint8_t *skip;    /* or NULL */
    int64_t skip_line_bytes;
    int enlarged; /* whether a pixel of the skip serves two */
    uint8_t *out;
    int64_t line_bytes;
} row_task;

typedef vint tile[TILE_BLOCKS][TILE_VECTORS];

INLINE vint lanes_of(const void *values, int vector) {
    return ((const vint *)values)[vector % VECTORS];
}

INLINE const block_head *head_of(const row_task *task, int block) {
    return (const block_head *)(task->block + block * task->block_bytes);
}

INLINE void add_quads(const row_task *task, const uint8_t *input, int64_t step, int blocks,
                      int64_t first, int64_t stop, tile sums) {
    int64_t quad = first;
    do {
        const uint8_t *bytes = input + task->offsets[quad];
        vint weights[TILE_BLOCKS][VECTORS];
        UNROLL
        for (int b = 0; b < blocks; b++) {
            UNROLL
            for (int v = 0; v < VECTORS; v++) {
                weights[b][v] = lanes_of((const char *)head_of(task, b) + weights_at(quad), v);
                IN_REGISTER(weights[b][v]);
            }
        }
        UNROLL
        for (int p = 0; p < TILE_PIXELS; p++) {
            vint four = splat_quad(bytes + p * step);
            UNROLL
            for (int b = 0; b < blocks; b++) {
                UNROLL
                for (int v = 0; v < VECTORS; v++) {
                    int i = p * VECTORS + v;
                    sums[b][i] = add_quad_products(sums[b][i], four, weights[b][v]);
                }
            }
        }
    } while (++quad < stop);
}

INLINE void sum_tile(const row_task *task, const uint8_t *input, int64_t step, int blocks,
                     tile sums) {
    UNROLL
    for (int b = 0; b < blocks; b++) {
        const block_head *head = head_of(task, b);
        UNROLL
        for (int i = 0; i < TILE_VECTORS; i++)
            sums[b][i] = lanes_of(WHOLE_QUADS ? head->bias : head->spell_bias, i);
    }
    if (WHOLE_QUADS) {
        add_quads(task, input, step, blocks, 0, task->quads, sums);
        return;
    }
    const char *starts = task->block + starts_at(task->quads);
    const int32_t *stop = (const int32_t *)(task->block + stops_at(task->quads));
    for (int64_t first = 0; first < task->quads; first = *stop++, starts += QUAD_WEIGHTS) {
        tile halves;
        UNROLL
        for (int i = 0; i < TILE_VECTORS; i++)
            halves[0][i] = lanes_of(starts, i);
        add_quads(task, input, step, 1, first, *stop, halves);
        UNROLL
        for (int i = 0; i < TILE_VECTORS; i++)
            sums[0][i] = add_pair_products(sums[0][i], halves[0][i], (vint){0} + 0x10001);
    }
}

INLINE void add_skip(const block_head *head, const uint8_t *skip, int enlarged, vint *sums) {
    UNROLL
    for (int i = 0; i < TILE_VECTORS; i++) {
        vint values = widen_bytes(skip + (i / VECTORS >> enlarged) * BLOCK + i % VECTORS * LANES);
        sums[i] = add_pair_products(sums[i], values, lanes_of(head->skip_gains, i));
    }
}

INLINE void rescale(const block_head *head, vint *sums, uint8_t *out) {
    UNROLL
    for (int i = 0; i < TILE_VECTORS; i++) {
        vint sum = clamp_ints(sums[i], lanes_of(head->low, i), lanes_of(head->high, i));
        sum = sum * lanes_of(head->multipliers, i) + (1 << (FW_RESCALE_SHIFT - 1));
        sums[i] = sum >> FW_RESCALE_SHIFT;
    }
    UNROLL
    for (int i = 0; i < TILE_VECTORS; i += 4)
        *(vbyte *)(out + i * LANES) = narrow(sums[i], sums[i + 1], sums[i + 2], sums[i + 3]);
}

INLINE void convolve_tiles(row_task task, int64_t step, int blocks) {
    for (int64_t x = 0; x < task.pixels; x += TILE_PIXELS) {
        tile sums;
        sum_tile(&task, task.input + x * step, step, blocks, sums);
        UNROLL
        for (int b = 0; b < blocks; b++) {
            const block_head *head = head_of(&task, b);
            if (task.skip && task.enlarged)
                add_skip(head, task.skip + b * task.skip_line_bytes + x / 2 * BLOCK, 1, sums[b]);
            else if (task.skip)
                add_skip(head, task.skip + b * task.skip_line_bytes + x * BLOCK, 0, sums[b]);
            rescale(head, sums[b], task.out + b * task.line_bytes + x * BLOCK);
        }
    }
}

/* A step that the compiler knows needs no register for each pixel's address. */
INLINE void convolve_blocks(const row_task *task, int blocks) {
    if (task->step == BLOCK)
        convolve_tiles(*task, BLOCK, blocks);
    else if (task->step == 2 * BLOCK)
        convolve_tiles(*task, 2 * BLOCK, blocks);
    else if (task->step == QUAD)
        convolve_tiles(*task, QUAD, blocks);
    else
        convolve_tiles(*task, task->step, blocks);
}

/* Writes signed bytes. It reads and writes whole tiles, even past the row's last pixel. */
static __attribute__((noinline)) void convolve_row(row_task task, int64_t blocks) {
    while (blocks) {
        /* A block by itself is bound by loads, so four are done as two and two. */
        int now = TILE_BLOCKS == 1 || blocks == 1 ? 1 : blocks == 2 || blocks == 4 ? 2 : 3;
        if (now == 1)
            convolve_blocks(&task, 1);
        else if (now == 2)
            convolve_blocks(&task, TILE_BLOCKS > 1 ? 2 : 1);
        else
            convolve_blocks(&task, TILE_BLOCKS);
        blocks -= now;
        task.block += now * task.block_bytes;
        task.out += now * task.line_bytes;
        if (task.skip)
            task.skip += now * task.skip_line_bytes;
    }
}

#endif
