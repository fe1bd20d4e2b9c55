/* Lower bounds on distances, cheap enough to compute for every pair (see knn.c).
 *
 * Euclidean: rows are centred, scaled to length 32000 and rounded to int16, whose products run at
 * twice the rate of float32's and take half the memory. Rounding moves a row by at most
 * e = 0.5 sqrt(features) / 32000 of its length, so a dot product is off by at most
 * (2 e + e^2) |q| |g|. As 2 |q| |g| <= |q|^2 + |g|^2, with c = 2 e + e^2 + float32 slack,
 *
 *   |q - g|^2  >=  (1 - c) (|q|^2 + |g|^2) - 2 dot.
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
} packing;

typedef struct {
    float scale, offset;
} row_terms;

INLINE packing packing_of(fw_metric metric, int64_t features, const float *centre) {
    return (packing){metric, features, metric == FW_CHI2 ? features : round_up(features, 2) / 2,
                     centre};
}

INLINE int64_t panel_size(const packing *p) { return (p->words + 2) * PANEL; }
INLINE int64_t row_size(const packing *p) { return round_up(p->features, 2 * LANES) / 2; }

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
