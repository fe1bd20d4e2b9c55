/* The directions of chords along a closed curve, a vector of points at a time. */
#ifndef FW_DIRECTIONS_H
#define FW_DIRECTIONS_H

#include "kernels.h"
#include "scratch.h"
#include "simd.h"

INLINE vfloat choose(vint mask, vfloat yes, vfloat no) {
    return (vfloat)((mask & (vint)yes) | (~mask & (vint)no));
}

/* The direction from from[i] to to[i] in turns, in [0, 1], to 3e-6. NaN gives some such value. */
INLINE vfloat chord_turns(const fw_point *from, const fw_point *to) {
    const float *a = &from->x, *b = &to->x;
    vfloat low = load(b) - load(a), high = load(b + LANES) - load(a + LANES);
    vfloat x = SHUFFLE(low, high, EVEN_LANES), y = SHUFFLE(low, high, ODD_LANES);
    vfloat across = absolute(x), down = absolute(y);
    vfloat ratio = minimum(across, down) / (maximum(across, down) + 1e-30f);
    ratio = keep(ratio <= 1, ratio);
    /* Abramowitz and Stegun 4.4.47, over 2 pi. */
    vfloat t = ratio * ratio;
    vfloat turns =
        ratio * (0.15913362f +
                 t * (-0.05256880f + t * (0.02867033f + t * (-0.01354934f + t * 0.00331601f))));
    turns = choose(down > across, 0.25f - turns, turns);
    turns = choose(x < 0, 0.5f - turns, turns);
    return choose(y < 0, 1 - turns, turns);
}

INLINE int64_t longest_curve(const fw_outlines *outlines) {
    int64_t longest = 0;
    for (int64_t i = 0; i < outlines->count; i++)
        longest = greater(longest, outlines->starts[i + 1] - outlines->starts[i]);
    return longest;
}

/* Room for unroll_curve's copy. */
INLINE int64_t unrolled_bytes(int64_t longest) { return (2 * longest + LANES) * 8; }

/* Copy a curve and its first `extra` points again, with zeros up to a whole vector. */
INLINE void unroll_curve(const fw_point *curve, int64_t size, int64_t extra, fw_point *to) {
    memcpy(to, curve, (size_t)size * 8);
    memcpy(to + size, curve, (size_t)extra * 8);
    memset(to + size + extra, 0, LANES * 8);
}

#endif
