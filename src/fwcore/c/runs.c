/* Connected components, their measures and transposition, on runs of ink. A page of print has about
 * one run for 50 pixels, so these cost a fraction of one more pass over the pixels. */
#include "runs.h"
#include <math.h>
#include <string.h>

static inline int32_t find_root(int32_t *parents, int32_t run) {
    while (parents[run] != run)
        run = parents[run] = parents[parents[run]];
    return run;
}

/* Walk two neighbouring rows in step. A root is always the earliest run of its component. */
static void join_rows(const fw_run *runs, int32_t *parents, int64_t above, int64_t first,
                      int64_t last) {
    for (int64_t below = first; above < first && below < last;) {
        fw_run upper = runs[above], lower = runs[below];
        int touching = (upper.start <= lower.stop) & (lower.start <= upper.stop);
        int32_t own = parents[below], other = parents[above];
        if (touching & (own != below) & (own != other)) {
            int32_t a = find_root(parents, own), b = find_root(parents, other);
            parents[a > b ? a : b] = a > b ? b : a;
        } else {
            parents[below] = touching ? other : own;
        }
        above += upper.stop < lower.stop;
        below += upper.stop >= lower.stop;
    }
}

fw_status fw_label_runs(const fw_run *runs, int64_t count, int32_t *labels, int64_t *components) {
    if (!runs_are_ordered(runs, count))
        return FW_BAD_ARGUMENT;
    for (int64_t i = 0; i < count; i++)
        labels[i] = (int32_t)i;
    for (int64_t above = 0, first = 0, last; first < count; above = first, first = last) {
        last = row_end(runs, first, count, runs[first].row);
        if (runs[above].row + 1 == runs[first].row)
            join_rows(runs, labels, above, first, last);
    }
    int32_t next = 0;
    for (int64_t i = 0; i < count; i++)
        labels[i] = labels[i] == i ? next++ : labels[labels[i]];
    *components = next;
    return FW_OK;
}

static inline double least(double a, double b) { return a < b ? a : b; }
static inline double most(double a, double b) { return a > b ? a : b; }

fw_status fw_measure_runs(const fw_run *runs, const int32_t *labels, int64_t count, int64_t groups,
                          double angle, double *out) {
    double cosine = cos(angle), sine = sin(angle);
    for (int64_t group = 0; group < groups; group++)
        memcpy(out + 8 * group, (double[8]){INFINITY, INFINITY, -INFINITY, -INFINITY}, 64);
    for (int64_t i = 0; i < count; i++) {
        if (labels[i] >= groups)
            return FW_BAD_ARGUMENT;
        if (labels[i] < 0)
            continue;
        double *to = out + 8 * (int64_t)labels[i], length = (double)runs[i].stop - runs[i].start;
        double x = runs[i].start + length / 2, y = runs[i].row + 0.5;
        double centre[2] = {x * cosine + y * sine, y * cosine - x * sine};
        double reach[2] = {(length * fabs(cosine) + fabs(sine)) / 2,
                           (length * fabs(sine) + fabs(cosine)) / 2};
        for (int axis = 0; axis < 2; axis++) {
            to[axis] = least(to[axis], centre[axis] - reach[axis]);
            to[2 + axis] = most(to[2 + axis], centre[axis] + reach[axis]);
            to[5 + axis] += length * centre[axis];
        }
        to[4] += length;
        to[7] += 1;
    }
    for (double *to = out; to < out + 8 * groups; to += 8) {
        to[5] /= most(to[4], 1);
        to[6] /= most(to[4], 1);
        if (to[7] == 0)
            memset(to, 0, 32);
    }
    return FW_OK;
}

/* next[x] counts column x's runs; with `out`, it starts at the column's first slot. */
static inline void sweep_columns(const fw_run *runs, int64_t count, int64_t bridge, int64_t width,
                                 int64_t *restrict next, int64_t *restrict stops, fw_run *out) {
    for (int64_t x = 0; x < width; x++)
        stops[x] = -bridge - 1;
    for (int64_t i = 0; i < count; i++) {
        fw_run run = runs[i];
        for (int32_t x = run.start; x < run.stop; x++) {
            int fresh = stops[x] + bridge < run.row;
            stops[x] = run.row + 1;
            next[x] += fresh;
            if (out) {
                fw_run *column = out + next[x] - 1;
                if (fresh)
                    *column = (fw_run){x, run.row, 0};
                column->stop = run.row + 1;
            }
        }
    }
}

fw_status fw_transpose_runs(const fw_run *runs, int64_t count, int64_t bridge, fw_run *out,
                            int64_t capacity, int64_t *total) {
    int64_t width = 0;
    for (int64_t i = 0; i < count; i++) {
        if (runs[i].start < 0 || runs[i].row < (i ? runs[i - 1].row : 0) ||
            runs[i].row == INT32_MAX)
            return FW_BAD_ARGUMENT;
        width = greater(width, runs[i].stop);
    }
    if (bridge < 0 || bridge > INT32_MAX)
        return FW_BAD_ARGUMENT;
    int64_t *next = calloc((size_t)(2 * width + 1), 8);
    if (!next)
        return FW_NO_MEMORY;
    sweep_columns(runs, count, bridge, width, next, next + width, NULL);
    *total = 0;
    for (int64_t x = 0; x < width; x++) {
        *total += next[x];
        next[x] = *total - next[x];
    }
    if (*total && *total <= capacity)
        sweep_columns(runs, count, bridge, width, next, next + width, out);
    free(next);
    return FW_OK;
}
