/* Reductions of a response plane E, whose values already carry the gain.
 *
 *   moments:     mean |tanh(M - mean M)| for M = E * m00, m10, m01, m20, m11 (3x3, mirrored)
 *   statistics:  the mean and standard deviation of E, or of its 3x3 average
 *
 * The masks are linear, so mean M follows from nine shifted sums of E, which are gathered while
 * the plane is written. One more pass then rolls down each column of vectors with the last two
 * rows' sums and differences in registers: no moment image is ever stored. Where the plane's peak
 * bounds the arguments, tanh is a short polynomial. Bands are summed in float32 and added in
 * float64, in a fixed order. */
#include "planes.h"

enum { BAND = 32, MASKS = 5 };
typedef enum { SMALL_TANH, ANY_TANH, SPREAD, SMOOTH_SPREAD } statistic;

void TARGETED(begin_plane)(plane *p, float *values, int64_t height, int64_t width) {
    p->values = values;
    p->height = height;
    p->width = width;
    p->stride = plane_stride(width);
    p->peak = 0;
    memset(p->shifted, 0, sizeof p->shifted);
}

INLINE vint owned_lanes(strip s, int64_t x) {
    vint column = LANE_NUMBERS + (int32_t)x;
    return (column >= (int32_t)s.first) & (column < (int32_t)s.last);
}

/* Add a column of vectors to its sums, and return its peak. Two chains hide the latency. */
INLINE vfloat survey_column(const float *column, int64_t stride, int rows, double *totals) {
    vfloat sums[2] = {{0}}, peaks[2] = {{0}};
    UNROLL
    for (int y = 0; y < SURVEY_ROWS; y++) {
        vfloat value = y < rows ? load(column + y * stride) : splat(0);
        IN_REGISTER(value);
        sums[y % 2] += value;
        peaks[y % 2] = maximum(peaks[y % 2], value);
    }
    ((vdouble *)totals)[0] += widen(sums[0] + sums[1], 0);
    ((vdouble *)totals)[1] += widen(sums[0] + sums[1], 1);
    return maximum(peaks[0], peaks[1]);
}

static void survey(plane *p, int64_t index, strip s, int64_t top, int64_t bottom) {
    vfloat peak = {0};
    int rows = (int)(bottom - top);
    if (top == 0)
        memset(p->column_sums, 0, sizeof p->column_sums);
    for (int64_t x = 0; x < s.columns; x += LANES) {
        const float *column = plane_row(p, index, top) + x;
        double *totals = p->column_sums + x;
        peak = maximum(peak, rows == SURVEY_ROWS
                                 ? survey_column(column, p->stride, SURVEY_ROWS, totals)
                                 : survey_column(column, p->stride, rows, totals));
    }
    int64_t left = lesser(1, s.columns - 1), right = greater(0, s.columns - 2);
    for (int64_t y = top; y < bottom; y++) {
        float *row = plane_row(p, index, y);
        row[-1] = row[left];
        row[round_up(s.columns, LANES)] = 0;
        row[s.columns] = row[right];
    }
    p->peak = largest_lane(maximum(peak, splat(p->peak)));
}

/* Shifting down or right by one swaps the line that leaves for the mirrored one that enters. */
static void add_shifted_sums(plane *p, int64_t index, strip s) {
    int64_t entering[3] = {mirror(-1, p->height), 0, mirror(p->height, p->height)};
    int64_t leaving[3] = {p->height - 1, 0, 0};
    int64_t edges[4] = {mirror(s.first - 1, s.columns), s.last - 1, mirror(s.last, s.columns),
                        s.first};
    double own = 0;
    for (int64_t x = s.first; x < s.last; x++)
        own += p->column_sums[x];
    for (int down = 0; down < 3; down++) {
        const float *in = plane_row(p, index, entering[down]);
        const float *out = plane_row(p, index, leaving[down]);
        vdouble change = {0};
        for (int64_t x = 0; x < s.last; x += LANES) {
            vfloat step = keep(owned_lanes(s, x), load(in + x) - load(out + x));
            change += widen(step, 0) + widen(step, 1);
        }
        double total = own + sum_doubles(change), edge[4];
        for (int i = 0; i < 4; i++)
            edge[i] = p->column_sums[edges[i]] + ((double)in[edges[i]] - out[edges[i]]);
        p->shifted[down][0] += total + (edge[0] - edge[1]);
        p->shifted[down][1] += total;
        p->shifted[down][2] += total + (edge[2] - edge[3]);
    }
}

void TARGETED(finish_row)(plane *p, int64_t index, int64_t y) {
    if ((y + 1) % SURVEY_ROWS && y + 1 < p->height)
        return;
    strip s = strip_at(p->width, index);
    survey(p, index, s, y - y % SURVEY_ROWS, y + 1);
    if (y + 1 == p->height)
        add_shifted_sums(p, index, s);
}

/* Minimax polynomials for |tanh x|, to a relative 3e-5. They are factored and monic to save
 * multiplications; SMALL_SCALE holds the leading coefficients. */
static const float SMALL_RANGE[MASKS] = {0.85f, 0.5f, 0.5f, 0.5f, 0.2f};
static const double SMALL_SCALE[MASKS] = {-0.031815664335, 0.115209763562, 0.115209763562,
                                          0.115209763562, -0.328076374404};

INLINE vfloat add_small_tanh(vfloat sum, vfloat x, int mask) {
    if (mask == 4)
        return sum + absolute(x) * (x * x - 3.04799089f);
    if (mask == 0) {
        vfloat pair = x * x - 0.20768716f;
        return sum + absolute(x) * (x * x - 3.49761261f) * (pair * pair + 8.9430577f);
    }
    vfloat pair = x * x - 1.43951127f;
    return sum + absolute(x) * (pair * pair + 6.60743135f);
}

INLINE void sum_band(const plane *p, int64_t index, int64_t top, const float *means, statistic kind,
                     double *totals) {
    strip s = strip_at(p->width, index);
    int64_t rows = lesser(BAND, p->height - top), stride = p->stride;
    int masks = kind <= ANY_TANH ? MASKS : 1;
    const float *above = plane_row(p, index, mirror(top - 1, p->height));
    const float *start = plane_row(p, index, top);
    const float *below = plane_row(p, index, mirror(top + rows, p->height));
    uintptr_t next_band = (uintptr_t)(start + rows * stride);
    vfloat band[MASKS] = {{0}};
    for (int64_t x = 0; x < s.last; x += LANES) {
        const float *at = start + x;
        vfloat sums[MASKS] = {{0}};
        vfloat sum0 = load(above + x - 1) + load(above + x) + load(above + x + 1);
        vfloat step0 = load(above + x + 1) - load(above + x - 1);
        vfloat sum1 = load(at - 1) + load(at) + load(at + 1);
        vfloat step1 = load(at + 1) - load(at - 1);
        UNROLL_TWICE
        for (int64_t y = 0; y < rows; y++, at += stride) {
            const float *next = y + 1 < rows ? at + stride : below + x;
            __builtin_prefetch((const void *)next_band, 0, 2);
            next_band += BYTES + BYTES / 8;
            vfloat left = load(next - 1), right = load(next + 1);
            vfloat sum2 = left + load(next) + right, step2 = right - left, outer = sum0 + sum2;
            vfloat moments[MASKS] = {kind == SPREAD ? load(at) : outer + sum1, sum2 - sum0,
                                     step0 + step1 + step2, outer, step2 - step0};
            UNROLL
            for (int m = 0; m < masks; m++) {
                vfloat centred = moments[m] - means[m];
                if (kind == SMALL_TANH)
                    sums[m] = add_small_tanh(sums[m], centred, m);
                else
                    sums[m] +=
                        kind == ANY_TANH ? tanh_positive(absolute(centred)) : centred * centred;
            }
            sum0 = sum1, sum1 = sum2, step0 = step1, step1 = step2;
        }
        vint owned = owned_lanes(s, x);
        UNROLL
        for (int m = 0; m < masks; m++)
            band[m] += keep(owned, sums[m]);
    }
    UNROLL
    for (int m = 0; m < masks; m++)
        totals[m] += sum_lanes(band[m]);
}

static void sum_plane(const plane *p, const float *means, statistic kind, double *totals) {
    for (int64_t index = 0; index < strip_count(p->width); index++) {
        for (int64_t top = 0; top < p->height; top += BAND) {
            if (kind == SMALL_TANH)
                sum_band(p, index, top, means, SMALL_TANH, totals);
            else if (kind == ANY_TANH)
                sum_band(p, index, top, means, ANY_TANH, totals);
            else if (kind == SPREAD)
                sum_band(p, index, top, means, SPREAD, totals);
            else
                sum_band(p, index, top, means, SMOOTH_SPREAD, totals);
        }
    }
}

static void moment_means(const plane *p, float *means) {
    double rows[3], steps[3], area = (double)p->height * (double)p->width;
    for (int i = 0; i < 3; i++) {
        rows[i] = (p->shifted[i][0] + p->shifted[i][1] + p->shifted[i][2]) / area;
        steps[i] = (p->shifted[i][2] - p->shifted[i][0]) / area;
    }
    means[0] = (float)(rows[0] + rows[1] + rows[2]);
    means[1] = (float)(rows[2] - rows[0]);
    means[2] = (float)(steps[0] + steps[1] + steps[2]);
    means[3] = (float)(rows[0] + rows[2]);
    means[4] = (float)(steps[2] - steps[0]);
}

/* 0 <= E <= peak, so each mask's response lies between these multiples of the peak. */
static int arguments_are_small(const plane *p, const float *means) {
    static const float lowest[MASKS] = {0, -3, -3, 0, -2}, highest[MASKS] = {9, 3, 3, 6, 2};
    for (int m = 0; m < MASKS; m++) {
        if (highest[m] * p->peak - means[m] > SMALL_RANGE[m] ||
            means[m] - lowest[m] * p->peak > SMALL_RANGE[m])
            return 0;
    }
    return 1;
}

void TARGETED(reduce_plane)(const plane *p, fw_reduction reduction, float *out) {
    double totals[MASKS] = {0}, area = (double)p->height * (double)p->width;
    float means[MASKS];
    moment_means(p, means);
    if (reduction == FW_MOMENTS) {
        int small = arguments_are_small(p, means);
        sum_plane(p, means, small ? SMALL_TANH : ANY_TANH, totals);
        for (int m = 0; m < MASKS; m++)
            out[m] = (float)fabs(totals[m] / area * (small ? SMALL_SCALE[m] : 1));
        return;
    }
    int smooth = reduction == FW_SIGMOID_STATISTICS;
    if (!smooth)
        means[0] = (float)(p->shifted[1][1] / area);
    sum_plane(p, means, smooth ? SMOOTH_SPREAD : SPREAD, totals);
    out[0] = means[0] / (smooth ? 9.f : 1.f);
    out[1] = (float)sqrt(totals[0] / area) / (smooth ? 9.f : 1.f);
}

fw_status TARGETED(reduce_response)(const float *response, int64_t height, int64_t width,
                                    fw_reduction reduction, double gain, float *out) {
    if (height < 1 || width < 1 || reduction <= FW_ENERGY_IMAGES ||
        reduction > FW_SIGMOID_STATISTICS)
        return FW_BAD_ARGUMENT;
    void *values, *block = carve(1, (int64_t[]){plane_bytes(height, width)}, &values);
    if (!block)
        return FW_NO_MEMORY;
    plane p;
    TARGETED(begin_plane)(&p, values, height, width);
    for (int64_t index = 0; index < strip_count(width); index++) {
        strip s = strip_at(width, index);
        for (int64_t y = 0; y < height; y++) {
            const float *from = response + y * width + s.origin;
            for (int64_t x = 0; x < s.columns; x += LANES) {
                vfloat value = absolute(load_some(from + x, s.columns - x) * (float)gain);
                store(plane_row(&p, index, y) + x,
                      reduction == FW_SIGMOID_STATISTICS ? tanh_positive(value) : value);
            }
            TARGETED(finish_row)(&p, index, y);
        }
    }
    TARGETED(reduce_plane)(&p, reduction, out);
    free(block);
    return FW_OK;
}
