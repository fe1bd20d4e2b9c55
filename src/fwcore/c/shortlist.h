/* Lower bounds on distances, cheap enough to compute for every pair (see knn.c).
 *
 * Euclidean: rows are centred, scaled and rounded to integers, whose products run at twice the rate
 * of float32's in int16, and with AVX-512 at four times in bytes. If rounding moves each row by a
 * share e of its length, a dot product is off by at most (e_q + e_g + e_q e_g) |q| |g|. As
 * 2 a b <= t a^2 + b^2 / t for any t > 0, with c = t + e^2 (1 + 1 / t) + float32 slack for each
 * row,
 *
 *   |q - g|^2  >=  (1 - c_q) |q|^2 + (1 - c_g) |g|^2 - 2 dot.
 *
 * The bound is tightest where t is e. In int16, rows have length 32000, so both are
 * 0.5 sqrt(features) / 32000. In bytes, a row's largest value is 127, e is measured and t is usual.
 *
 * Cosine is the same on unit rows, where |q - g|^2 is twice the cosine distance. A row too long or
 * too short for float32 gets the bound minus infinity, so it is always measured exactly.
 * Chi-squared: the float32 distance, less its error.
 *
 * A packed panel is PANEL scales, PANEL offsets, then PANEL transposed rows of 32-bit words. */
#ifndef FW_SHORTLIST_H
#define FW_SHORTLIST_H

#include "chi2.h"

enum { DOT_ROWS = REGISTERS == 32 ? 6 : 4 };

typedef struct {
    fw_metric metric;
    int64_t features, words;
    const float *centre;
    int coarse; /* whether a word is four bytes, and not two int16 */
} packing;

typedef struct {
    float scale, offset;
    int32_t start; /* of a query's dot products: it undoes the 128 added to the gallery's bytes */
} row_terms;

INLINE packing packing_of(fw_metric metric, int64_t features, const float *centre, int coarse) {
    int64_t words = metric == FW_CHI2 ? features : divide_up(features, coarse ? 4 : 2);
    return (packing){metric, features, words, centre, coarse};
}

INLINE int64_t panel_size(const packing *p) { return (p->words + 2) * PANEL; }
INLINE int64_t row_size(const packing *p) { return round_up(p->words, LANES); }

/* Each returns 0 on a value that the metric does not allow. */
int TARGETED(find_centre)(fw_metric metric, const float *rows, int64_t count, int64_t features,
                          float *centre);
int TARGETED(quantize)(const packing *p, const float *row, int32_t *words, row_terms *terms);
/* `words` is scratch for PANEL rows. */
int TARGETED(pack_panels)(const packing *p, const float *rows, int64_t count, int32_t *words,
                          float *panels);

/* bounds[row * stride + i] + terms[row].offset is at most the squared distance to gallery row i,
 * and lowest[row] holds the least of them, lane by lane. */
void TARGETED(bound_dots)(const packing *p, const int32_t *words, const row_terms *terms,
                          int64_t count, const float *panels, int64_t size, float *bounds,
                          int64_t stride, vfloat *lowest);

#endif
