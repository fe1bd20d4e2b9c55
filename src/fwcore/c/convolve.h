/* A row of one layer of a network:
 *
 *     sum = bias + weights . input + skip_gain * skip
 *     byte = clamp((sum * multiplier + 2^21) >> 22)
 *
 * A row of a map is a line for each block of 16 channels, and a line has 16 bytes a pixel. Lanes
 * are output channels. A tile of sums stays in registers while each quad of the input is broadcast
 * and multiplied by its weights, so the input is never gathered into patches. */
#ifndef FW_CONVOLVE_H
#define FW_CONVOLVE_H

#include "fwcore.h"
#include "network.h"
#include "scratch.h"
#include "simd.h"

/* A tile is as large as the registers allow. */
#if LANES == 16
enum { TILE_BLOCKS = 3, TILE_PIXELS = 8 };
#elif LANES == 8
enum { TILE_BLOCKS = 1, TILE_PIXELS = 6 };
#else
enum { TILE_BLOCKS = 1, TILE_PIXELS = REGISTERS / 8 };
#endif

enum {
    VECTORS = BLOCK / LANES,              /* of a block */
    TILE_VECTORS = TILE_PIXELS * VECTORS, /* of a block, by pixel and then by channel */
    /* A pair of rows is mixed a stretch at a time, so that the mixtures stay in the first cache. */
    STRETCH = 6 * TILE_PIXELS,
    STRETCH_BYTES = STRETCH * BLOCK + CACHE_LINE,
};

typedef vint tile[TILE_BLOCKS][TILE_VECTORS];

/* What a tile sums. The next block's weights and bias lie block_bytes further on. */
typedef struct {
    const char *weights;
    const int32_t *bias;
    int64_t block_bytes, quads;
    const int64_t *offsets; /* of the first pixel's quads in the input */
    int64_t step;           /* from one pixel's quads to the next's */
} filter;

/* Where a row's sums go, and what is added to them. */
typedef struct {
    uint8_t *out;
    const uint8_t *skip; /* or NULL */
    int64_t line_bytes, skip_line_bytes;
    int enlarged; /* whether a pixel of the skip serves two */
} destination;

INLINE vint lanes_of(const void *values, int vector) {
    return ((const vint *)values)[vector % VECTORS];
}

/* Sum quads [first, stop) onto `starts`. With WHOLE_QUADS, all the quads make one spell. */
INLINE void sum_spell(const filter *taps, const void *starts, const uint8_t *input, int64_t step,
                      int blocks, int64_t first, int64_t stop, tile sums) {
    UNROLL
    for (int b = 0; b < blocks; b++) {
        UNROLL
        for (int i = 0; i < TILE_VECTORS; i++)
            sums[b][i] = lanes_of((const char *)starts + b * taps->block_bytes, i);
    }
    int64_t quad = first;
    do {
        const uint8_t *bytes = input + taps->offsets[quad];
        vint weights[TILE_BLOCKS][VECTORS];
        UNROLL
        for (int b = 0; b < blocks; b++) {
            const char *block = taps->weights + b * taps->block_bytes;
            UNROLL
            for (int v = 0; v < VECTORS; v++)
                weights[b][v] = lanes_of(block + quad * QUAD_WEIGHTS, v);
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

INLINE void sum_tile(filter taps, const uint8_t *input, int64_t step, int blocks, tile out) {
    tile sums;
    if (WHOLE_QUADS) {
        sum_spell(&taps, taps.bias, input, step, blocks, 0, taps.quads, sums);
        UNROLL
        for (int b = 0; b < blocks; b++) {
            UNROLL
            for (int i = 0; i < TILE_VECTORS; i++)
                out[b][i] = sums[b][i];
        }
        return;
    }
    UNROLL
    for (int i = 0; i < TILE_VECTORS; i++)
        out[0][i] = lanes_of(taps.bias, i);
    const char *block = taps.weights - weights_at(0), *starts = block + starts_at(taps.quads);
    const int32_t *stop = (const int32_t *)(block + stops_at(taps.quads));
    for (int64_t first = 0; first < taps.quads; first = *stop++, starts += QUAD_WEIGHTS) {
        sum_spell(&taps, starts, input, step, 1, first, *stop, sums);
        UNROLL
        for (int i = 0; i < TILE_VECTORS; i++)
            out[0][i] = add_pair_products(out[0][i], sums[0][i], (vint){0} + 0x10001);
    }
}

/* A step that the compiler knows needs no register for each pixel's address. */
INLINE void sum_by_step(const filter *taps, const uint8_t *input, int blocks, tile out) {
    if (taps->step == BLOCK)
        sum_tile(*taps, input, BLOCK, blocks, out);
    else if (taps->step == QUAD)
        sum_tile(*taps, input, QUAD, blocks, out);
    else if (taps->step == 2 * BLOCK)
        sum_tile(*taps, input, 2 * BLOCK, blocks, out);
    else
        sum_tile(*taps, input, taps->step, blocks, out);
}

/* Kept apart from its callers, so that the sums have all the registers. */
static __attribute__((noinline)) void sum_blocks(const filter *taps, const uint8_t *input,
                                                 int blocks, tile out) {
    if (TILE_BLOCKS == 1 || blocks == 1)
        sum_by_step(taps, input, 1, out);
    else if (blocks == 2)
        sum_by_step(taps, input, 2, out);
    else
        sum_by_step(taps, input, TILE_BLOCKS, out);
}

/* A block by itself is bound by loads, so four are taken as two and two. */
INLINE int blocks_at_once(int64_t left) { return (int)lesser(left == 4 ? 2 : left, TILE_BLOCKS); }

INLINE void add_skip(const block_head *head, const uint8_t *skip, int enlarged, vint *sums) {
    UNROLL
    for (int i = 0; i < TILE_VECTORS; i++) {
        vint values = widen_bytes(skip + (i / VECTORS >> enlarged) * BLOCK + i % VECTORS * LANES);
        sums[i] = add_pair_products(sums[i], values, lanes_of(head->skip_gains, i));
    }
}

/* Turn one block of the tile at column x into signed bytes. */
INLINE void finish(const block_head *head, const destination *row, int64_t block, int64_t x,
                   const vint *from) {
    vint sums[TILE_VECTORS];
    UNROLL
    for (int i = 0; i < TILE_VECTORS; i++)
        sums[i] = from[i];
    if (row->skip && row->enlarged)
        add_skip(head, row->skip + block * row->skip_line_bytes + x * (BLOCK / 2), 1, sums);
    else if (row->skip)
        add_skip(head, row->skip + block * row->skip_line_bytes + x * BLOCK, 0, sums);
    UNROLL
    for (int i = 0; i < TILE_VECTORS; i++) {
        vint sum = clamp_ints(sums[i], lanes_of(head->low, i), lanes_of(head->high, i));
        sum = sum * lanes_of(head->multipliers, i) + (1 << (FW_RESCALE_SHIFT - 1));
        sums[i] = sum >> FW_RESCALE_SHIFT;
    }
    uint8_t *out = row->out + block * row->line_bytes + x * BLOCK;
    UNROLL
    for (int i = 0; i < TILE_VECTORS; i += 4)
        *(vbyte *)(out + i * LANES) = narrow(sums[i], sums[i + 1], sums[i + 2], sums[i + 3]);
}

INLINE const block_head *head_of(const packed_network *network, const stage *layer, int64_t block) {
    return (const block_head *)((const char *)network + layer->offset + block * layer->block_bytes);
}

/* Like convolve_pair, this reads and writes whole tiles, even past the row's last pixel. */
static void convolve_row(const packed_network *network, const stage *layer, const uint8_t *input,
                         const int64_t *offsets, int64_t pixels, destination row) {
    int64_t blocks = divide_up(layer->channels, BLOCK);
    int64_t step = layer->stride * (layer->source ? BLOCK : 1);
    for (int64_t first = 0, now; first < blocks; first += now) {
        now = blocks_at_once(blocks - first);
        const block_head *head = head_of(network, layer, first);
        filter taps = {(const char *)head + weights_at(0),
                       WHOLE_QUADS ? head->bias : head->spell_bias,
                       layer->block_bytes,
                       layer->quads,
                       offsets,
                       step};
        for (int64_t x = 0; x < pixels; x += TILE_PIXELS) {
            _Alignas(BYTES) tile sums;
            sum_blocks(&taps, input + x * step, (int)now, sums);
            for (int64_t b = 0; b < now; b++)
                finish(head_of(network, layer, first + b), &row, first + b, x, sums[b]);
        }
    }
}

/* The four input rows of a pair, from the pixel before the first. */
typedef struct {
    const uint8_t *rows[TERMS];
    int64_t lines, line_bytes;
    uint8_t *mixtures; /* room for TERMS x lines x STRETCH_BYTES */
} pair_input;

INLINE void mix_rows(pair_input input, int64_t x, int64_t pixels) {
    int64_t term_bytes = input.lines * STRETCH_BYTES;
    for (int64_t line = 0; line < input.lines; line++) {
        for (int64_t byte = 0; byte < (pixels + 2) * BLOCK; byte += BYTES) {
            vbyte rows[TERMS];
            UNROLL
            for (int i = 0; i < TERMS; i++)
                rows[i] =
                    *(const vbyte *)(input.rows[i] + line * input.line_bytes + x * BLOCK + byte);
            uint8_t *out = input.mixtures + line * STRETCH_BYTES + byte;
            *(vbyte *)out = rows[0] - rows[2] + LIFT;
            *(vbyte *)(out + term_bytes) = rows[1] + rows[2];
            *(vbyte *)(out + 2 * term_bytes) = rows[2] - rows[1] + LIFT;
            *(vbyte *)(out + 3 * term_bytes) = rows[3] - rows[1] + LIFT;
        }
    }
}

/* Two rows from four terms, as network.h describes. `offsets` is room for a term's quads. */
static void convolve_pair(const packed_network *network, const stage *layer, pair_input input,
                          int64_t *offsets, int64_t pixels, destination upper, destination lower) {
    int64_t blocks = divide_up(layer->channels, BLOCK), quads = layer->quads / 3;
    for (int64_t line = 0, quad = 0; line < input.lines; line++) {
        for (int64_t byte = 0; byte < 3 * BLOCK; byte += QUAD)
            offsets[quad++] = line * STRETCH_BYTES + byte;
    }
    for (int64_t left = 0; left < pixels; left += STRETCH) {
        int64_t right = lesser(left + STRETCH, pixels);
        mix_rows(input, left, right - left);
        for (int64_t first = 0, now; first < blocks; first += now) {
            now = blocks_at_once(blocks - first);
            const block_head *head = head_of(network, layer, first);
            for (int64_t x = left; x < right; x += TILE_PIXELS) {
                _Alignas(BYTES) tile terms[TERMS];
                for (int t = 0; t < TERMS; t++) {
                    const char *weights = (const char *)head + term_at(layer->quads, t);
                    filter taps = {weights, head->term_bias[t], layer->block_bytes, quads, offsets,
                                   BLOCK};
                    const uint8_t *mixture = input.mixtures + t * input.lines * STRETCH_BYTES;
                    sum_blocks(&taps, mixture + (x - left) * BLOCK, (int)now, terms[t]);
                }
                for (int64_t b = 0; b < now; b++) {
                    vint above[TILE_VECTORS], below[TILE_VECTORS];
                    UNROLL
                    for (int i = 0; i < TILE_VECTORS; i++) {
                        vint half = (terms[1][b][i] + terms[2][b][i]) >> 1;
                        above[i] = terms[0][b][i] + half;
                        below[i] = terms[3][b][i] + (half - terms[2][b][i]);
                    }
                    finish(head_of(network, layer, first + b), &upper, first + b, x, above);
                    finish(head_of(network, layer, first + b), &lower, first + b, x, below);
                }
            }
        }
    }
}

#endif
