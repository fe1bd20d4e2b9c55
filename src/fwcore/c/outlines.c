/* Resampling and filling of outlines. Scaling, turning and thickening a curve costs a few
 * operations a point, where the same on an image would touch every pixel. */
#include "fwcore.h"
#include "scratch.h"
#include <math.h>
#include <string.h>

enum { MIN_POINTS = 4 };
#define MAX_COORDINATE 1e7f

/* Copy a curve's ends around it, so that loops need no wrapping. */
static inline void wrap(fw_point *curve, int64_t size) {
    curve[-1] = curve[size - 1];
    curve[size] = curve[0];
}

/* Map and smooth `size` points into `to`, and put the length of each step in `steps`. */
static double smooth_curve(const fw_point *from, int64_t size, const float *m,
                           fw_point *restrict mapped, fw_point *restrict to,
                           float *restrict steps) {
    for (int64_t i = 0; i < size; i++)
        mapped[i] = (fw_point){m[0] * from[i].x + m[1] * from[i].y + m[2],
                               m[3] * from[i].x + m[4] * from[i].y + m[5]};
    wrap(mapped, size);
    for (int64_t i = 0; i < size; i++) {
        to[i].x = (mapped[i - 1].x + mapped[i + 1].x + 2 * mapped[i].x) / 4;
        to[i].y = (mapped[i - 1].y + mapped[i + 1].y + 2 * mapped[i].y) / 4;
    }
    wrap(to, size);
    for (int64_t i = 0; i < size; i++) {
        float dx = to[i + 1].x - to[i].x, dy = to[i + 1].y - to[i].y;
        steps[i] = sqrtf(dx * dx + dy * dy) + 1e-6f;
    }
    double length = 0;
    for (int64_t i = 0; i < size; i++)
        length += steps[i];
    return length;
}

/* Each step marks the first output that it covers; outputs left unmarked share the step before. No
 * branch depends on the data. */
static void space_evenly(const fw_point *curve, const float *steps, int64_t size, double length,
                         int64_t count, double *restrict reached, int32_t *restrict marks,
                         fw_point *restrict out) {
    double spacing = length / (double)count, density = 1 / spacing, along = 0;
    memset(marks, 0, (size_t)(count + 2) * 4);
    for (int64_t i = 0; i < size; along += steps[i++]) {
        reached[i] = along;
        marks[(int64_t)(along * density + 0.999999)] = (int32_t)i;
    }
    for (int64_t j = 0, i = 0; j < count; j++) {
        i = greater(i, marks[j]);
        float share = (float)((double)j * spacing - reached[i]) / steps[i];
        out[j].x = curve[i].x + share * (curve[i + 1].x - curve[i].x);
        out[j].y = curve[i].y + share * (curve[i + 1].y - curve[i].y);
    }
}

static void spread_curve(fw_point *restrict curve, int64_t size, float spread,
                         fw_point *restrict out) {
    wrap(curve, size);
    for (int64_t i = 0; i < size; i++) {
        float dx = curve[i + 1].x - curve[i - 1].x, dy = curve[i + 1].y - curve[i - 1].y;
        out[i].x = (curve[i - 1].x + curve[i + 1].x + 2 * curve[i].x) / 4 - spread * dy / 2;
        out[i].y = (curve[i - 1].y + curve[i + 1].y + 2 * curve[i].y) / 4 + spread * dx / 2;
    }
}

fw_status fw_resample_outlines(const fw_outlines *outlines, const int64_t *chosen,
                               int64_t chosen_count, const double *matrix, double spread,
                               fw_point *points, int64_t capacity, int64_t *starts) {
    int64_t longest = 0, room = 0;
    for (int64_t i = 0; i < chosen_count; i++) {
        if (chosen[i] < 0 || chosen[i] >= outlines->count)
            return FW_BAD_ARGUMENT;
        longest = greater(longest, outlines->starts[chosen[i] + 1] - outlines->starts[chosen[i]]);
    }
    float m[6];
    for (int i = 0; i < 6; i++)
        m[i] = (float)matrix[i];
    int64_t bytes[] = {(longest + 2) * 8, (longest + 2) * 8, longest * 4, longest * 8};
    void *in[4], *out[2] = {NULL, NULL}, *block = carve(4, bytes, in), *out_block = NULL;
    fw_status status = block && longest < INT32_MAX ? FW_OK : FW_NO_MEMORY;
    starts[0] = 0;
    for (int64_t i = 0; i < chosen_count && status == FW_OK; i++) {
        int64_t first = outlines->starts[chosen[i]], size = outlines->starts[chosen[i] + 1] - first;
        fw_point *smooth = (fw_point *)in[1] + 1;
        double length = size < 1 ? 0
                                 : smooth_curve(outlines->points + first, size, m,
                                                (fw_point *)in[0] + 1, smooth, in[2]);
        if (!(length < 1e9)) {
            status = FW_BAD_VALUE;
            break;
        }
        int64_t count = length + 0.5 < MIN_POINTS ? 0 : (int64_t)(length + 0.5);
        starts[i + 1] = starts[i] + count;
        if (count == 0 || starts[i + 1] > capacity)
            continue;
        if (count > room) {
            free(out_block);
            room = 2 * count;
            if (!(out_block = carve(2, (int64_t[]){(room + 2) * 4, (room + 2) * 8}, out))) {
                status = FW_NO_MEMORY;
                break;
            }
        }
        space_evenly(smooth, in[2], size, length, count, in[3], out[0], (fw_point *)out[1] + 1);
        spread_curve((fw_point *)out[1] + 1, count, (float)spread, points + starts[i]);
    }
    free(block);
    free(out_block);
    return status;
}

/* The first pixel whose centre is past `position`, within [0, size]. */
static inline int64_t pixel_after(float position, int64_t size) {
    float shifted = position + 0.5f;
    return lesser((int64_t)(shifted > 0 ? shifted : 0), size);
}

static inline int in_range(fw_point point) {
    return fabsf(point.x) + fabsf(point.y) < 2 * MAX_COORDINATE;
}

/* Each edge adds its direction to the winding number where it crosses a column's centre. A running
 * sum down the columns, which vectorises, then gives every pixel's. */
fw_status fw_fill_outlines(const fw_outlines *outlines, int64_t height, int64_t width,
                           uint8_t *out) {
    if (height < 1 || width < 1)
        return FW_BAD_ARGUMENT;
    memset(out, 0, (size_t)(height * width));
    for (int64_t curve = 0; curve < outlines->count; curve++) {
        int64_t first = outlines->starts[curve], last = outlines->starts[curve + 1];
        if (first == last)
            continue;
        fw_point a = outlines->points[last - 1], b;
        if (!in_range(a))
            return FW_BAD_VALUE;
        for (int64_t i = first, from = pixel_after(a.x, width), to; i < last;
             i++, a = b, from = to) {
            if (!in_range(b = outlines->points[i]))
                return FW_BAD_VALUE;
            to = pixel_after(b.x, width);
            for (int64_t x = lesser(from, to); x < greater(from, to); x++) {
                float share = ((float)x + 0.5f - a.x) / (b.x - a.x);
                int64_t y = pixel_after(a.y + share * (b.y - a.y), height);
                if (y < height)
                    out[y * width + x] += to < from ? 1 : 255;
            }
        }
    }
    for (int64_t y = 0; y < height; y++) {
        uint8_t *restrict row = out + y * width, *restrict below = row + width;
        for (int64_t x = 0; y + 1 < height && x < width; x++)
            below[x] += row[x];
        for (int64_t x = 0; x < width; x++)
            row[x] = (int8_t)row[x] > 0;
    }
    return FW_OK;
}
