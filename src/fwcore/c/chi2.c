/* The matrix of chi-squared distances. chi2.h has the formula and the layout. */
#include "chi2.h"

enum { TILE_BYTES = 256 * 1024 };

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

/* Long sums are split into runs, so that rounding does not grow with the number of features. */
INLINE void chi2_product(const float *rows, int count, int64_t features, const float *panel,
                         float *out, int64_t stride) {
    for (int64_t start = 0; start < features; start += CHI2_RUN) {
        vfloat sums[CHI2_ROWS][PANEL_VECTORS] = {{{0}}};
        for (int64_t f = start; f < lesser(start + CHI2_RUN, features); f++) {
            UNROLL
            for (int row = 0; row < count; row++) {
                vfloat x = splat(rows[row * features + f]), floored = x + CHI2_FLOOR;
                UNROLL
                for (int i = 0; i < PANEL_VECTORS; i++) {
                    vfloat y = load(panel + f * PANEL + i * LANES);
                    sums[row][i] += (x - y) * quotient(x - y, floored + y);
                }
            }
        }
        UNROLL
        for (int row = 0; row < count; row++) {
            UNROLL
            for (int i = 0; i < PANEL_VECTORS; i++) {
                float *to = out + row * stride + i * LANES;
                store(to, start ? load(to) + sums[row][i] : sums[row][i]);
            }
        }
    }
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
