/* The matrix of chi-squared distances. chi2.h has the formula and the layout. */
#include "chi2.h"

enum { TILE_BYTES = 256 * 1024, RUN = STRAND * LANES };
/* For up to FEW_ROWS rows, the gallery is read as it lies, TOGETHER rows at a time. */
enum { FEW_ROWS = 2, TOGETHER = 4, FETCHED_AHEAD = 1024 };

void TARGETED(fill_panel)(const float *rows, int64_t count, int64_t words, int64_t stride,
                          float *panel) {
    for (int64_t first = 0; first < PANEL; first += LANES) {
        for (int64_t word = 0; word < words; word += LANES) {
            vfloat square[LANES];
            UNROLL
            for (int i = 0; i < LANES; i++)
                square[i] = first + i < count
                                ? load_some(rows + (first + i) * stride + word, words - word)
                                : splat(0);
            transpose(square);
            UNROLL
            for (int i = 0; i < LANES; i++) {
                if (word + i < words)
                    store(panel + (word + i) * PANEL + first, square[i]);
            }
        }
    }
}

INLINE vfloat add_term(vfloat sum, vfloat x, vfloat y, int turn) {
    return add_square_over(sum, x - y, x + (y + CHI2_FLOOR), turn);
}

/* Add one or two of a strand's terms. Together, the two kinds of turn keep all units busy. */
INLINE void add_terms(vfloat sums[][PANEL_VECTORS], const float *values, int count,
                      int64_t features, const float *column, int turns) {
    UNROLL
    for (int i = 0; i < PANEL_VECTORS; i++) {
        UNROLL
        for (int row = 0; row < count; row++) {
            UNROLL
            for (int turn = 0; turn < turns; turn++) {
                vfloat x = splat(values[row * features + turn * LANES]);
                vfloat y = load(column + turn * LANES * PANEL + i * LANES);
                sums[row][i] = add_term(sums[row][i], x, y, turn);
            }
        }
    }
}

INLINE void chi2_product(const float *rows, int count, int64_t features, const float *panel,
                         float *out, int64_t stride) {
    vfloat totals[CHI2_ROWS][PANEL_VECTORS] = {{{0}}};
    for (int64_t start = 0; start < features; start += RUN) {
        int64_t stop = lesser(start + RUN, features);
        for (int64_t first = start; first < lesser(start + LANES, stop); first++) {
            vfloat sums[CHI2_ROWS][PANEL_VECTORS] = {{{0}}};
            int64_t f = first;
            for (; f + LANES < stop; f += 2 * LANES)
                add_terms(sums, rows + f, count, features, panel + f * PANEL, 2);
            if (f < stop)
                add_terms(sums, rows + f, count, features, panel + f * PANEL, 1);
            UNROLL
            for (int row = 0; row < count; row++) {
                UNROLL
                for (int i = 0; i < PANEL_VECTORS; i++)
                    totals[row][i] += sums[row][i];
            }
        }
    }
    UNROLL
    for (int row = 0; row < count; row++) {
        UNROLL
        for (int i = 0; i < PANEL_VECTORS; i++)
            store(out + row * stride + i * LANES, totals[row][i]);
    }
}

/* Add `count` features of x and of each row. `largest` gathers the rows' bit patterns. */
INLINE void add_across(vfloat *sums, const float *x, const float *const *rows, int64_t f,
                       int64_t count, int turn, vint *largest) {
    vfloat own = load_some(x + f, count);
    UNROLL
    for (int i = 0; i < TOGETHER; i++) {
        vfloat other = load_some(rows[i] + f, count);
        IN_REGISTER(other);
        prefetch(rows[i] + f, FETCHED_AHEAD, 1);
        *largest = larger_unsigned(*largest, (vint)other);
        sums[i] = add_term(sums[i], own, other, turn);
    }
}

/* The strands between x and each row, a lane each, of features [f, stop). */
INLINE void sum_strands(vfloat *sums, const float *x, const float *const *rows, int64_t f,
                        int64_t stop, vint *largest) {
    UNROLL
    for (int i = 0; i < TOGETHER; i++)
        sums[i] = splat(0);
    for (; f + 2 * LANES <= stop; f += 2 * LANES) {
        add_across(sums, x, rows, f, LANES, 0, largest);
        add_across(sums, x, rows, f + LANES, LANES, 1, largest);
    }
    if (f < stop)
        add_across(sums, x, rows, f, stop - f, 0, largest);
    if (f + LANES < stop)
        add_across(sums, x, rows, f + LANES, stop - f - LANES, 1, largest);
}

/* One row against a gallery as it lies. Returns 0 if the gallery has a value that is not allowed.
 */
static int chi2_row(const float *x, const float *y, int64_t count, int64_t features, float *out) {
    for (int64_t first = 0; first < count; first += LANES) {
        int64_t size = lesser(LANES, count - first);
        const float *rows[LANES];
        for (int i = 0; i < LANES; i++)
            rows[i] = y + (first + lesser(i, size - 1)) * features;
        vfloat total = {0}, square[LANES];
        vint largest = {0};
        for (int64_t start = 0; start < features; start += RUN) {
            int64_t stop = lesser(start + RUN, features);
            UNROLL
            for (int i = 0; i < LANES; i += TOGETHER)
                sum_strands(square + i, x, rows + i, start, stop, &largest);
            transpose(square);
            UNROLL
            for (int i = 0; i < LANES; i++)
                total += square[i];
        }
        store_some(out + first, total, size);
        /* Negative values have the largest patterns. So has minus zero, which is allowed. */
        int plain = all_lanes((largest >= 0) & ((vfloat)largest <= CHI2_LIMIT));
        if (!plain && !chi2_allows(rows[0], size * features))
            return 0;
    }
    return 1;
}

void TARGETED(chi2_panel)(const float *rows, int64_t count, int64_t features, const float *panel,
                          float *out, int64_t stride) {
    if (count == CHI2_ROWS) {
        chi2_product(rows, CHI2_ROWS, features, panel, out, stride);
        return;
    }
    for (int64_t row = 0; row < count; row++)
        chi2_product(rows + row * features, 1, features, panel, out + row * stride, stride);
}

fw_status TARGETED(chi2_distances)(const float *x, int64_t x_count, const float *y, int64_t y_count,
                                   int64_t features, float *out, int64_t out_stride) {
    if (features < 1 || x_count < 0 || y_count < 0)
        return FW_BAD_ARGUMENT;
    if (!chi2_allows(x, x_count * features))
        return FW_BAD_VALUE;
    if (x_count > 0 && x_count <= FEW_ROWS) {
        for (int64_t i = 0; i < x_count; i++) {
            if (!chi2_row(x + i * features, y, y_count, features, out + i * out_stride))
                return FW_BAD_VALUE;
        }
        return FW_OK;
    }
    /* A tile of panels stays in L2 while every row of x passes over it, or for a few rows in L1. */
    int64_t most = x_count > CHI2_ROWS ? TILE_BYTES / 4 / features : 1;
    int64_t tile = round_up(greater(1, lesser(y_count, most)), PANEL);
    void *packed, *block = carve(1, (int64_t[]){tile * features * 4}, &packed);
    if (!block)
        return FW_NO_MEMORY;
    float *panels = packed, ragged[CHI2_ROWS * PANEL];
    fw_status status = FW_OK;
    for (int64_t first = 0; first < y_count; first += tile) {
        int64_t size = lesser(tile, y_count - first);
        if (!chi2_allows(y + first * features, size * features)) {
            status = FW_BAD_VALUE;
            break;
        }
        for (int64_t j = 0; j < size; j += PANEL)
            TARGETED(fill_panel)(y + (first + j) * features, size - j, features, features,
                                 panels + j * features);
        for (int64_t i = 0; i < x_count; i += CHI2_ROWS) {
            int64_t rows = lesser(CHI2_ROWS, x_count - i);
            for (int64_t j = 0; j < size; j += PANEL) {
                float *to = out + i * out_stride + first + j;
                int whole = j + PANEL <= size;
                TARGETED(chi2_panel)(x + i * features, rows, features, panels + j * features,
                                     whole ? to : ragged, whole ? out_stride : PANEL);
                for (int64_t row = 0; row < rows && !whole; row++)
                    memcpy(to + row * out_stride, ragged + row * PANEL, (size_t)(size - j) * 4);
            }
        }
    }
    free(block);
    return status;
}
