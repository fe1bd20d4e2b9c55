/* The response plane that the Gabor filters write (gabor.c) and the reductions read (moments.c).
 *
 * An image is cut into upright strips of STRIP columns, stored one after another, so that both
 * passes walk memory in order and a strip's working rows stay in L1 at any image width.
 * Neighbouring strips overlap by two columns: each then holds the 3x3 neighbourhood of every column
 * that it owns. Each row has a mirrored value on either side, for the image's own edges. */
#ifndef FW_PLANES_H
#define FW_PLANES_H

#include "kernels.h"
#include "scratch.h"
#include "simd.h"

#define PI 3.14159265358979323846
enum { STRIP = 128, SURVEY_ROWS = 16 };

typedef struct {
    int64_t origin;      /* the image column of the strip's first column */
    int64_t columns;     /* how many it holds */
    int64_t first, last; /* it owns columns [first, last) of those */
} strip;

typedef struct {
    float *values;
    int64_t height, width, stride;
    double shifted[3][3];      /* sums of the whole plane shifted by -1, 0 and 1 (down, right) */
    double column_sums[STRIP]; /* of the strip being written */
    float peak;
} plane;

INLINE int64_t mirror(int64_t index, int64_t size) {
    if (index >= 0 && index < size)
        return index;
    if (size == 1)
        return 0;
    int64_t folded = llabs(index) % (2 * size - 2);
    return folded < size ? folded : 2 * size - 2 - folded;
}

INLINE int64_t strip_count(int64_t width) { return greater(1, divide_up(width - 2, STRIP - 2)); }

INLINE strip strip_at(int64_t width, int64_t index) {
    int64_t origin = index * (STRIP - 2);
    int64_t columns = lesser(STRIP, width - origin);
    return (strip){origin, columns, index > 0, columns - (origin + columns < width)};
}

INLINE int64_t plane_stride(int64_t width) { return round_up(lesser(width, STRIP), LANES) + LANES; }

INLINE int64_t plane_bytes(int64_t height, int64_t width) {
    return (strip_count(width) * height * plane_stride(width) + 2 * LANES) * 4;
}

INLINE float *plane_row(const plane *p, int64_t index, int64_t y) {
    return p->values + LANES + (index * p->height + y) * p->stride;
}

/* tanh(x) for x >= 0 to a relative 2e-5: a minimax rational function on [0, 6.5]. */
INLINE vfloat tanh_positive(vfloat x) {
    x = minimum(x, splat(6.5f));
    vfloat t = x * x;
    vfloat above = (1.45344398e-3f * t + 1.13867065e-1f) * t + 9.99987784e-1f;
    vfloat below = ((5.24469374e-5f * t + 1.72483533e-2f) * t + 4.47121265e-1f) * t + 1;
    return x * above / below;
}

void TARGETED(begin_plane)(plane *p, float *values, int64_t height, int64_t width);
/* Call after writing each row in order, or at least every SURVEY_ROWS-th row and the last. */
void TARGETED(finish_row)(plane *p, int64_t index, int64_t y);
void TARGETED(reduce_plane)(const plane *p, fw_reduction reduction, float *out);

INLINE int feature_count(fw_reduction reduction) { return reduction == FW_MOMENTS ? 5 : 2; }

#endif
