/* Measures of outlines: each curve's box and area, and the course that a line of them follows. */
#include "fwcore.h"
#include "scratch.h"
#include <math.h>
#include <string.h>

enum { STRIDE = 3, FIT_STRIDE = 4 /* of those points */, TERMS = 4 };

fw_status fw_measure_outlines(const fw_outlines *outlines, double *out) {
    for (int64_t curve = 0; curve < outlines->count; curve++, out += 6) {
        const fw_point *points = outlines->points + outlines->starts[curve];
        int64_t size = outlines->starts[curve + 1] - outlines->starts[curve];
        fw_point before = size ? points[size - 1] : (fw_point){0, 0}, low = before, high = before;
        double area = 0, heights = 0;
        for (int64_t i = 0; i < size; before = points[i++]) {
            fw_point point = points[i];
            low.x = low.x < point.x ? low.x : point.x;
            low.y = low.y < point.y ? low.y : point.y;
            high.x = high.x > point.x ? high.x : point.x;
            high.y = high.y > point.y ? high.y : point.y;
            area += (double)(point.x - before.x) * ((double)point.y + before.y);
            heights += point.y;
        }
        memcpy(out, (double[6]){low.x, low.y, high.x, high.y, area / 2, heights}, 48);
    }
    return FW_OK;
}

/* Least squares, from the sums of t^k and of y t^k, by elimination. The highest power is first. */
static void fit_polynomial(const double *powers, const double *products, int terms, double *out) {
    double rows[TERMS][TERMS + 1];
    for (int i = 0; i < terms; i++) {
        for (int j = 0; j < terms; j++)
            rows[i][j] = powers[i + j] + (i == j) * 1e-9;
        rows[i][terms] = products[i];
    }
    for (int pivot = 0; pivot < terms; pivot++) {
        for (int i = 0; i < terms; i++) {
            double share = i == pivot ? 0 : rows[i][pivot] / rows[pivot][pivot];
            for (int j = 0; j <= terms; j++)
                rows[i][j] -= share * rows[pivot][j];
        }
    }
    for (int i = 0; i < TERMS; i++)
        out[TERMS - 1 - i] = i < terms ? rows[i][terms] / rows[i][i] : 0;
}

/* `along` runs from 0 to 1. */
static void fit_course(const double *along, const double *across, int64_t count, fw_course *out) {
    double powers[2 * TERMS - 1] = {0}, products[TERMS] = {0};
    for (int64_t i = 0; i < count; i += FIT_STRIDE) {
        double power = 1;
        for (int k = 0; k < 2 * TERMS - 1; k++, power *= along[i]) {
            powers[k] += power;
            if (k < TERMS)
                products[k] += power * across[i];
        }
    }
    for (int cubic = 0; cubic < 2; cubic++) {
        double *terms = out->polynomials[cubic], low = INFINITY, high = -INFINITY;
        fit_polynomial(powers, products, cubic ? TERMS : 2, terms);
        for (int64_t i = 0; i < count; i += FIT_STRIDE) {
            double t = along[i], value = ((terms[0] * t + terms[1]) * t + terms[2]) * t + terms[3];
            low = low < value ? low : value;
            high = high > value ? high : value;
        }
        out->rises[cubic] = high - low;
    }
}

fw_status fw_measure_course(const fw_outlines *outlines, const int64_t *chosen,
                            int64_t chosen_count, double angle, fw_course *out) {
    int64_t total = 0, count = 0;
    for (int64_t i = 0; i < chosen_count; i++) {
        if (chosen[i] < 0 || chosen[i] >= outlines->count)
            return FW_BAD_ARGUMENT;
        total += outlines->starts[chosen[i] + 1] - outlines->starts[chosen[i]];
    }
    *out = (fw_course){.points = (double)total};
    if (!total)
        return FW_OK;
    int64_t room = divide_up(total, STRIDE);
    double *along = malloc((size_t)room * 16);
    if (!along)
        return FW_NO_MEMORY;
    double *across = along + room, cosine = cos(angle), sine = sin(angle);
    double left = INFINITY, right = -INFINITY, middle = 0, spread = 0;
    for (int64_t i = 0, skipped = 0; i < chosen_count; i++) {
        int64_t at = outlines->starts[chosen[i]] + skipped, stop = outlines->starts[chosen[i] + 1];
        for (; at < stop; at += STRIDE, count++) {
            fw_point point = outlines->points[at];
            double u = along[count] = point.x * cosine + point.y * sine;
            middle += across[count] = point.y * cosine - point.x * sine;
            left = left < u ? left : u;
            right = right > u ? right : u;
        }
        skipped = at - stop;
    }
    middle /= (double)count;
    double inverse = right > left ? 1 / (right - left) : 0;
    for (int64_t i = 0; i < count; i++) {
        spread += fabs(across[i] - middle);
        along[i] = (along[i] - left) * inverse;
    }
    out->left = left;
    out->length = right - left;
    out->spread = spread / (double)count;
    fit_course(along, across, count, out);
    free(along);
    return isfinite(spread) ? FW_OK : FW_BAD_VALUE;
}
