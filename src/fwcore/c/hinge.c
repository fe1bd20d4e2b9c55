/* Contour hinge histograms (after Bulacu and Schomaker).
 *
 * The chord that arrives at point i left point i - leg, so one direction a point serves both legs
 * of the hinge. Directions are found in vectors; only the counting is scalar. */
#include "directions.h"

enum { MAX_DIRECTIONS = 256 };

static void count_hinges(const fw_point *curve, int64_t size, int64_t leg, int32_t directions,
                         int32_t *bins, int64_t *counts) {
    for (int64_t i = 0; i < size; i += LANES) {
        vint bin = nearest(chord_turns(curve + i, curve + i + leg) * (float)directions);
        *(vint *)(bins + i) = bin & (bin != directions);
    }
    memcpy(bins + size, bins, (size_t)leg * 4);
    /* Neighbours often share a bin: taking the halves in turn keeps the increments independent. */
    int64_t half = size / 2;
    for (int64_t i = 0; i < half; i++) {
        counts[bins[i] * directions + bins[i + leg]]++;
        counts[bins[half + i] * directions + bins[half + i + leg]]++;
    }
    if (size % 2)
        counts[bins[size - 1] * directions + bins[size - 1 + leg]]++;
}

fw_status TARGETED(hinge_histograms)(const fw_outlines *outlines, const int64_t *legs,
                                     int64_t leg_count, int64_t directions, float *out) {
    int64_t longest = longest_curve(outlines), reach = 0, area = directions * directions;
    if (directions < 1 || directions > MAX_DIRECTIONS || leg_count < 0)
        return FW_BAD_ARGUMENT;
    for (int64_t i = 0; i < leg_count; i++) {
        if (legs[i] < 1 || legs[i] > INT32_MAX)
            return FW_BAD_ARGUMENT;
        reach = greater(reach, legs[i]);
    }
    int64_t bytes[] = {unrolled_bytes(longest), (2 * longest + LANES) * 4, leg_count * area * 8};
    void *arrays[3], *block = carve(3, bytes, arrays);
    if (!block)
        return FW_NO_MEMORY;
    int64_t *counts = memset(arrays[2], 0, (size_t)bytes[2]);
    for (int64_t curve = 0; curve < outlines->count; curve++) {
        int64_t size = outlines->starts[curve + 1] - outlines->starts[curve];
        unroll_curve(outlines->points + outlines->starts[curve], size, lesser(size, reach),
                     arrays[0]);
        for (int64_t i = 0; i < leg_count; i++) {
            if (size > 2 * legs[i])
                count_hinges(arrays[0], size, legs[i], (int32_t)directions, arrays[1],
                             counts + i * area);
        }
    }
    for (int64_t i = 0; i < leg_count * area; i++)
        out[i] = (float)counts[i];
    free(block);
    return FW_OK;
}
