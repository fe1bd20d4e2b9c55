/* The inner loops of gabor.c: the row filters into the ring, and the column filters out of it.
 *
 * Every filter is even or odd, so taps fold: one multiplication serves two pixels. A shifted load
 * costs double, so the image is kept with its even and odd columns apart. What an even column needs
 * at distance k its odd neighbour needed at k - 1, and each load serves both. */
#ifndef FW_GABOR_H
#define FW_GABOR_H

#include "planes.h"

enum { ROW_WINDOWS = REGISTERS / 16, COLUMN_VECTORS = REGISTERS / 8, RING_STRIDE = 3 * STRIP + 16 };

/* The taps at one distance from the centre: the envelope times a cosine, a sine, and alone. */
typedef struct {
    float even, odd, plain;
} taps;

/* The row filters' sums at a vector of even columns and at the odd ones beside them. */
typedef struct {
    vfloat even[2], odd[2], plain[2];
    vfloat before, after; /* the values that were taken in last */
} window;

/* The channels at pi and pi / 2 share a pass too, each with the plain envelope across its wave. */
typedef enum { OBLIQUE, AXES } heading;

typedef struct {
    int64_t height, width, margin, padded_stride;
    fw_reduction reduction;
    float *padded; /* the image in strips, each with `margin` mirrored columns on either side */
    float *line;   /* one row of it, whole and in order */
    float *ring;
    int32_t *slots; /* for rows -radius to height + radius, their offsets in the ring */
    taps *across, *down;
    int64_t radius;
    int channels;
    plane planes[2];
} workspace;

INLINE void store_in_order(float *to, const vfloat *parities) {
    store(to, SHUFFLE(parities[0], parities[1], FIRST_ZIPPED));
    store(to + LANES, SHUFFLE(parities[0], parities[1], SECOND_ZIPPED));
}

INLINE void widen_along(window *windows, taps tap, const float *left, const float *right,
                        int count) {
    UNROLL
    for (int i = 0; i < count; i++) {
        window *w = &windows[i];
        vfloat earlier[2] = {load(left + i * LANES), w->before};
        vfloat later[2] = {w->after, load(right + i * LANES)};
        IN_REGISTER(earlier[0]);
        IN_REGISTER(later[1]);
        UNROLL
        for (int j = 0; j < 2; j++) {
            w->even[j] += tap.even * (later[j] + earlier[j]);
            w->odd[j] += tap.odd * (later[j] - earlier[j]);
            w->plain[j] += tap.plain * (later[j] + earlier[j]);
        }
        w->before = earlier[0];
        w->after = later[1];
    }
}

INLINE void filter_row(const workspace *w, const float *evens, float *to, heading way, int count) {
    const float *odds = evens + w->padded_stride / 2;
    window windows[ROW_WINDOWS];
    UNROLL
    for (int i = 0; i < count; i++) {
        vfloat left = load(evens + i * LANES), right = load(odds + i * LANES);
        vfloat near = w->across[0].plain * left, far = w->across[0].plain * right;
        windows[i] = (window){{near, far}, {{0}}, {near, far}, left, right};
    }
    int64_t step = 1;
    for (; 2 * step <= w->radius; step++) {
        widen_along(windows, w->across[2 * step - 1], odds - step, evens + step, count);
        widen_along(windows, w->across[2 * step], evens - step, odds + step, count);
    }
    if (w->radius % 2)
        widen_along(windows, w->across[w->radius], odds - step, evens + step, count);
    UNROLL
    for (int i = 0; i < count; i++) {
        store_in_order(to + 2 * i * LANES, windows[i].even);
        store_in_order(to + STRIP + 2 * i * LANES, windows[i].odd);
        if (way == AXES)
            store_in_order(to + 2 * STRIP + 2 * i * LANES, windows[i].plain);
    }
}

/* The two channels take their roots in different units, which then work side by side. */
INLINE vfloat rectify(vfloat real, vfloat imaginary, fw_reduction reduction, int channel) {
    vfloat square = real * real + imaginary * imaginary;
    if (reduction < FW_EVEN_STATISTICS)
        return channel ? root_by_products(square) : root(square);
    return reduction == FW_EVEN_STATISTICS ? absolute(real) : tanh_positive(absolute(real));
}

INLINE void filter_columns(const workspace *w, int64_t y, int64_t x, float *const *to, heading way,
                           int count) {
    const int32_t *slots = w->slots + y;
    const float *ring = w->ring + x;
    const taps *tap = w->down;
    fw_reduction reduction = w->reduction;
    vfloat even[3][COLUMN_VECTORS], odd[3][COLUMN_VECTORS]; /* of C, of S and of the plain rows */
    int kinds = way == AXES ? 3 : 2;
    UNROLL
    for (int i = 0; i < count; i++) {
        UNROLL
        for (int j = 0; j < kinds; j++) {
            even[j][i] = tap[0].plain * load(ring + slots[0] + j * STRIP + i * LANES);
            odd[j][i] = splat(0);
        }
    }
    for (int64_t k = 1; k <= w->radius; k++) {
        const float *lower = ring + slots[k], *upper = ring + slots[-k];
        UNROLL
        for (int i = 0; i < count; i++) {
            UNROLL
            for (int j = 0; j < kinds; j++) {
                vfloat after = load(lower + j * STRIP + i * LANES);
                vfloat before = load(upper + j * STRIP + i * LANES);
                IN_REGISTER(after);
                IN_REGISTER(before);
                even[j][i] +=
                    (way == AXES && j < 2 ? tap[k].plain : tap[k].even) * (after + before);
                odd[j][i] += tap[k].odd * (after - before);
            }
        }
    }
    UNROLL
    for (int i = 0; i < count; i++) {
        float *first = to[0] + x + i * LANES, *second = to[1] + x + i * LANES;
        if (way == AXES) {
            store(first, rectify(even[0][i], even[1][i], reduction, 0));
            store(second, rectify(even[2][i], odd[2][i], reduction, 1));
        } else {
            store(first, rectify(even[0][i] - odd[1][i], even[1][i] + odd[0][i], reduction, 0));
            store(second, rectify(even[0][i] + odd[1][i], even[1][i] - odd[0][i], reduction, 1));
        }
    }
}

#endif
