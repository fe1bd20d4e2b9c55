/* Outlines from runs.
 *
 * Edge 2 i is run i's left end, walked downwards, and edge 2 i + 1 its right end, walked upwards.
 * On the line between two rows, take the edges of both in order of x: they pair off, first with
 * second, third with fourth, and each pair bounds a stretch where only one row has ink. One edge of
 * a pair arrives at the line and the other leaves it, which links every edge to its successor in a
 * single merge. On a tie left ends go first, so ink that touches at a corner is connected. */
#include "runs.h"

static inline int32_t edge_x(const fw_run *runs, int64_t edge) {
    const int32_t *fields = (const int32_t *)(runs + (edge >> 1));
    return fields[1 + (edge & 1)];
}

/* Rows [above, first) and [first, last); either may be empty. */
static void link_rows(const fw_run *runs, int32_t *next, int64_t above, int64_t first,
                      int64_t last) {
    int64_t upper = 2 * above, lower = 2 * first;
    for (int64_t pairs = last - above; pairs > 0; pairs--) {
        int64_t ends[2], arrives = 0;
        for (int i = 0; i < 2; i++) {
            int64_t a =
                upper < 2 * first ? 2 * (int64_t)edge_x(runs, upper) + (upper & 1) : INT64_MAX;
            int64_t b =
                lower < 2 * last ? 2 * (int64_t)edge_x(runs, lower) + (lower & 1) : INT64_MAX;
            int64_t from_upper = a <= b;
            ends[i] = lower + ((upper - lower) & -from_upper);
            arrives = from_upper ^ (ends[i] & 1);
            upper += from_upper;
            lower += 1 - from_upper;
        }
        next[ends[arrives]] = (int32_t)ends[1 - arrives];
    }
}

/* How far the grey edge lies beyond the pixel side between ink (x, y) and its neighbour. */
static inline float overhang(const fw_page *page, int64_t x, int64_t y, int dx, int dy) {
    if (!page || (uint64_t)(x + dx) >= (uint64_t)page->width ||
        (uint64_t)(y + dy) >= (uint64_t)page->height)
        return 0;
    const uint8_t *at = page->pixels + y * page->width + x;
    int ink = *at, paper = at[dy * page->width + dx];
    int limit = page->thresholds[(y >> 3) * ((page->width + 7) >> 3) + (x >> 3)];
    /* Cleaning may have cut the ink where the grey has no edge. */
    if (ink >= limit || paper < limit)
        return 0;
    return ((float)(limit - ink) - 0.5f) / (float)(paper - ink) - 0.5f;
}

static fw_point *walk(const fw_run *runs, int32_t *next, int32_t edge, const fw_page *page,
                      fw_point *to) {
    while (next[edge] >= 0) {
        int32_t following = next[edge], right = edge & 1, side = 2 * right - 1;
        int32_t x = edge_x(runs, edge), y = runs[edge >> 1].row, goal = edge_x(runs, following);
        *to++ = (fw_point){(float)x + (float)side * overhang(page, x - right, y, side, 0),
                           (float)y + 0.5f};
        int32_t line = y + 1 - right;
        for (; x < goal; x++)
            *to++ = (fw_point){(float)x + 0.5f, (float)line + overhang(page, x, line - 1, 0, 1)};
        for (; x > goal; x--)
            *to++ = (fw_point){(float)x - 0.5f, (float)line - overhang(page, x - 1, line, 0, -1)};
        next[edge] = -1;
        edge = following;
    }
    return to;
}

fw_status fw_trace_runs(const fw_run *runs, int64_t count, const fw_page *page, fw_point *points,
                        int64_t *starts, int64_t *owners, int64_t *curves) {
    if (!runs_are_ordered(runs, count))
        return FW_BAD_ARGUMENT;
    for (int64_t i = 0; page && i < count; i++) {
        if (runs[i].row >= page->height || runs[i].stop > page->width)
            return FW_BAD_ARGUMENT;
    }
    int32_t *next = malloc((size_t)(2 * count + 1) * 4);
    if (!next)
        return FW_NO_MEMORY;
    for (int64_t above = 0, first = 0, last; above < count; above = first, first = last) {
        int adjacent = first < count && (above == first || runs[above].row + 1 == runs[first].row);
        last = adjacent ? row_end(runs, first, count, runs[first].row) : first;
        link_rows(runs, next, above, first, last);
    }
    *curves = starts[0] = 0;
    for (int64_t run = 0; run < count; run++) {
        if (next[2 * run] < 0)
            continue;
        int64_t end = walk(runs, next, (int32_t)(2 * run), page, points + starts[*curves]) - points;
        owners[*curves] = run;
        starts[++*curves] = end;
    }
    free(next);
    return FW_OK;
}
