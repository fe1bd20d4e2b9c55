/* Filters that do not separate, by overlap-save FFT on square tiles.
 *
 *   response = inverse(gains x forward(tile)),   right but for `radius` pixels along each edge.
 *
 * A tile is kept as panels of LANES columns, and a transform runs down a panel with the lanes as
 * independent columns; between the two axes the tile is transposed. One routine does all four
 * passes: rows are put in bit-reversed order whenever they are copied, and swapping the real and
 * imaginary parts turns it into the inverse. A panel stays in L1, and a tile in L2. */
#include "planes.h"

enum { LARGEST_SIDE = 1 << 15 };

typedef struct {
    vfloat re, im;
} phasors;

typedef struct {
    int64_t side, radius, height, width;
    int32_t *reversed; /* each index with its bits reversed */
    float *turns;      /* the cosine and sine of -2 pi j / side */
    phasors *spectrum, *tile, *panel;
} workspace;

INLINE phasors turned(phasors value, const float *turn) {
    return (phasors){value.re * turn[0] - value.im * turn[1],
                     value.re * turn[1] + value.im * turn[0]};
}

INLINE void butterfly(phasors *a, phasors *b) {
    phasors sum = {a->re + b->re, a->im + b->im};
    *b = (phasors){a->re - b->re, a->im - b->im};
    *a = sum;
}

/* Join four transforms of `length` into one. `turn` is 0 for their first values. */
INLINE void join_quarters(const workspace *w, phasors *at, int64_t length, int64_t turn) {
    phasors a = at[0], b = at[length], c = at[2 * length], d = at[3 * length];
    if (turn) {
        b = turned(b, w->turns + 4 * turn);
        c = turned(c, w->turns + 2 * turn);
        d = turned(d, w->turns + 6 * turn);
    }
    butterfly(&a, &b);
    butterfly(&c, &d);
    d = (phasors){d.im, -d.re};
    butterfly(&a, &c);
    butterfly(&b, &d);
    at[0] = a, at[length] = b, at[2 * length] = c, at[3 * length] = d;
}

/* From bit-reversed order to natural order, in place. */
static void transform(const workspace *w, phasors *panel) {
    int64_t side = w->side, length = 1;
    if (__builtin_ctzll((uint64_t)side) % 2) {
        for (int64_t i = 0; i < side; i += 2)
            butterfly(panel + i, panel + i + 1);
        length = 2;
    }
    for (int64_t step = side / length / 4; length < side; length *= 4, step /= 4) {
        for (int64_t start = 0; start < side; start += 4 * length) {
            join_quarters(w, panel + start, length, 0);
            for (int64_t j = 1; j < length; j++)
                join_quarters(w, panel + start + j, length, j * step);
        }
    }
}

/* Write `count` rows of the panel at `column` as columns of another tile. */
static void transpose_panel(const workspace *w, const phasors *rows, int64_t count, int64_t column,
                            phasors *to) {
    for (int64_t first = 0; first < count; first += LANES, to += w->side) {
        UNROLL
        for (int imaginary = 0; imaginary < 2; imaginary++) {
            vfloat block[LANES];
            UNROLL
            for (int i = 0; i < LANES; i++)
                block[i] = imaginary ? rows[first + i].im : rows[first + i].re;
            transpose(block);
            UNROLL
            for (int i = 0; i < LANES; i++) {
                phasors *row = to + w->reversed[column + i];
                *(imaginary ? &row->im : &row->re) = block[i];
            }
        }
    }
}

static void take_spectrum(const workspace *w, const float *image, int64_t top, int64_t left) {
    for (int64_t column = 0; column < w->side; column += LANES) {
        int64_t x = left - w->radius + column, sources[LANES];
        for (int i = 0; i < LANES; i++)
            sources[i] = mirror(x + i, w->width);
        for (int64_t y = 0; y < w->side; y++) {
            const float *row = image + mirror(top - w->radius + y, w->height) * w->width;
#define MIRRORED(i) row[sources[i]]
            int inside = x >= 0 && x + LANES <= w->width;
            vfloat values = inside ? load(row + x) : (vfloat){EACH_LANE(MIRRORED)};
            w->panel[w->reversed[y]] = (phasors){values, {0}};
        }
        transform(w, w->panel);
        transpose_panel(w, w->panel, w->side, column, w->spectrum);
    }
    for (int64_t column = 0; column < w->side; column += LANES)
        transform(w, w->spectrum + column / LANES * w->side);
}

static void respond(const workspace *w, const float *gains, int real, int64_t rows, int64_t columns,
                    float *out) {
    int64_t side = w->side;
    for (int64_t column = 0; column < side; column += LANES) {
        const phasors *spectrum = w->spectrum + column / LANES * side;
        for (int64_t i = 0; i < side; i++) {
            vfloat gain = load(gains + i * side + column);
            w->panel[w->reversed[i]] = (phasors){spectrum[i].im * gain, spectrum[i].re * gain};
        }
        transform(w, w->panel);
        transpose_panel(w, w->panel + w->radius, columns, column, w->tile);
    }
    for (int64_t x = 0; x < columns; x += LANES)
        transform(w, w->tile + x / LANES * side);
    for (int64_t y = 0; y < rows; y++) {
        for (int64_t x = 0; x < columns; x += LANES) {
            phasors swapped = w->tile[x / LANES * side + w->radius + y];
            vfloat square = swapped.re * swapped.re + swapped.im * swapped.im;
            store_some(out + y * w->width + x, real ? swapped.im : root_by_products(square),
                       columns - x);
        }
    }
}

static void set_tables(const workspace *w) {
    w->reversed[0] = 0;
    for (int64_t j = 0; j < w->side; j++) {
        w->reversed[j] = (int32_t)(w->reversed[j / 2] / 2 + j % 2 * w->side / 2);
        w->turns[2 * j] = (float)cos(2 * PI * (double)j / (double)w->side);
        w->turns[2 * j + 1] = (float)-sin(2 * PI * (double)j / (double)w->side);
    }
}

fw_status TARGETED(filter_by_fft)(const float *image, int64_t height, int64_t width,
                                  const fw_spectra *filters, int real, float *out) {
    int64_t side = filters->side, step = side - 2 * filters->radius;
    if (height < 1 || width < 1 || side < 16 || side > LARGEST_SIDE || side & (side - 1) ||
        filters->radius < 0 || step < 1)
        return FW_BAD_ARGUMENT;
    if (!within(image, height * width, 1e15f))
        return FW_BAD_VALUE;
    /* The last block of a transposition may reach past the panel's end. */
    int64_t bytes[] = {side * 4, side * 8, side * side * 8, side * side * 8,
                       (side + LANES) * LANES * 8};
    void *arrays[5], *block = carve(5, bytes, arrays);
    if (!block)
        return FW_NO_MEMORY;
    workspace w = {side,      filters->radius, height,    width,    arrays[0],
                   arrays[1], arrays[2],       arrays[3], arrays[4]};
    memset(w.panel + side, 0, LANES * sizeof(phasors));
    set_tables(&w);
    for (int64_t top = 0; top < height; top += step) {
        for (int64_t left = 0; left < width; left += step) {
            take_spectrum(&w, image, top, left);
            for (int64_t c = 0; c < filters->count; c++)
                respond(&w, filters->gains + c * side * side, real, lesser(step, height - top),
                        lesser(step, width - left), out + (c * height + top) * width + left);
        }
    }
    free(block);
    return FW_OK;
}
