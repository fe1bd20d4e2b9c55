/* The chi-squared product of a few rows with a panel, shared by the matrix and the search.
 *
 *   sum (x - y)^2 / (x + y),   as   d * (d / s),
 *
 * which neither overflows nor underflows from 1e-30 to 1e30. A panel holds PANEL gallery rows
 * transposed, so that lanes are independent outputs and nothing is summed across a vector.
 *
 * For one or two rows, transposing would cost more than the sums, so the gallery is read as it
 * lies. Both ways add in the same order, and so give the same bits: features that are LANES apart
 * make a strand, of at most STRAND terms, and the strands are added one after another. */
#ifndef FW_CHI2_H
#define FW_CHI2_H

#include "kernels.h"
#include "scratch.h"
#include "simd.h"

enum { PANEL_VECTORS = REGISTERS / 8, PANEL = PANEL_VECTORS * LANES, CHI2_ROWS = 4, STRAND = 32 };

/* Added to y in the denominator alone, this makes 0/0 come out as 0. */
#define CHI2_FLOOR 2e-38f
#define CHI2_LIMIT 1e37f

INLINE int chi2_allows(const float *values, int64_t count) {
    vint good = ~(vint){0};
    for (int64_t i = 0; i < count; i += LANES) {
        vfloat value = load_some(values + i, count - i);
        good &= (value >= 0) & (value <= CHI2_LIMIT);
    }
    return all_lanes(good);
}

/* Transpose up to PANEL rows of 32-bit words into a panel, with zeros for the rows that are
 * missing. */
void TARGETED(fill_panel)(const float *rows, int64_t count, int64_t words, int64_t stride,
                          float *panel);

/* out[row * stride + i] is the distance from each of at most CHI2_ROWS rows to row i of the panel.
 */
void TARGETED(chi2_panel)(const float *rows, int64_t count, int64_t features, const float *panel,
                          float *out, int64_t stride);

#endif
