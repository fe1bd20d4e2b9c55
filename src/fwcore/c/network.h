/* A packed network, which layers.c writes and network.c runs. It is the same for every target.
 *
 * A quad is four neighbouring bytes of a layer's input: four channels of one pixel, or four pixels
 * of a row of the image. A block is 16 output channels, with four weights each for every quad.
 *
 * A CPU with no instruction for a quad's dot product sums pairs of products in 16 bits, and
 * widening those sums costs as much as making them. So the quads are cut into spells, each as long
 * as its weights prove that no input can overflow, and sums are widened once a spell.
 *
 * With AVX-512, two rows of a 3x3 layer are made from four terms instead of six, by
 * Winograd's F(2, 3). For the filter's rows a, b, c and the input's rows p, q, r, s:
 *
 *     t0 = a . (p - r)    t1 = (a + b + c) . (q + r)    upper = t0 + (t1 + t2) / 2
 *     t3 = c . (s - q)    t2 = (a - b + c) . (r - q)    lower = t3 + (t1 - t2) / 2
 *
 * That is exact. The mixtures of seven-bit inputs fit a byte, once differences are lifted by 128,
 * and a layer is `paired` if those of its weights do too. */
#ifndef FW_NETWORK_H
#define FW_NETWORK_H

#include "scratch.h"

enum { BLOCK = 16, QUAD = 4, QUAD_WEIGHTS = BLOCK * QUAD, BRIGHTEST = 127, LONGEST_STRIDE = 8 };
enum { TERMS = 4, LIFT = 128 };

typedef struct {
    int32_t bias[BLOCK];
    int32_t spell_bias[BLOCK];       /* the bias less what the spells start from */
    int32_t term_bias[TERMS][BLOCK]; /* with the lift taken out again */
    int32_t multipliers[BLOCK];
    int32_t low[BLOCK], high[BLOCK]; /* sums beyond these give the same byte, and could overflow */
    int32_t skip_gains[BLOCK];
    /* Then come the weights, each spell's 16-bit starting sums, the quad after each spell, and
     * the terms' weights. */
} block_head;

/* A map and the layer that makes it. The first stage is the image. */
typedef struct {
    int64_t channels, level;
    int64_t source, skip, side, stride, dilation, padding, shuffle;
    int64_t quads, paired;
    int64_t offset, block_bytes; /* where its blocks lie in the packed network */
} stage;

typedef struct {
    int64_t count;
    stage stages[];
} packed_network;

/* Where the parts of a block begin. Any two quads fit in a spell. */
static inline int64_t most_spells(int64_t quads) { return (quads + 1) / 2; }
static inline int64_t weights_at(int64_t quad) { return sizeof(block_head) + quad * QUAD_WEIGHTS; }
static inline int64_t starts_at(int64_t quads) { return weights_at(quads); }
static inline int64_t stops_at(int64_t quads) { return weights_at(quads + most_spells(quads)); }
static inline int64_t term_at(int64_t quads, int term) {
    int64_t first = round_up(stops_at(quads) + 4 * most_spells(quads), CACHE_LINE);
    return first + term * (quads / 3) * QUAD_WEIGHTS;
}

#endif
