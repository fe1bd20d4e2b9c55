/* Packing and the integer product. shortlist.h has the bound and the layout. */
#include "shortlist.h"

#define LENGTH 32000.f
#define USUAL_BYTE_ERROR 0.005f
enum { CENTRE_SAMPLE = 256, MAX_QUANTIZED_FEATURES = 1 << 24 };

/* 1 for the Euclidean metric; for the cosine, what makes the row a unit vector, or 0. */
static float unit_factor(fw_metric metric, const float *row, int64_t features) {
    if (metric != FW_COSINE)
        return 1;
    vdouble sum = {0};
    for (int64_t f = 0; f < features; f += LANES) {
        vfloat value = load_some(row + f, features - f);
        sum += widen(value, 0) * widen(value, 0) + widen(value, 1) * widen(value, 1);
    }
    double squared = sum_doubles(sum);
    return squared > 1e-60 && squared < 1e60 ? (float)(1 / sqrt(squared)) : 0;
}

int TARGETED(find_centre)(fw_metric metric, const float *rows, int64_t count, int64_t features,
                          float *centre) {
    int64_t taken = lesser(count, CENTRE_SAMPLE);
    memset(centre, 0, (size_t)features * 4);
    for (int64_t i = 0; i < taken; i++) {
        const float *row = rows + i * count / taken * features;
        float weight = unit_factor(metric, row, features) / (float)(taken + 1);
        for (int64_t f = 0; f < features; f++)
            centre[f] += weight * row[f];
    }
    for (int64_t f = 0; f < features; f++) {
        double mean = (double)centre[f] * (double)(taken + 1) / (double)greater(taken, 1);
        centre[f] = fabs(mean) < FLT_MAX ? (float)mean : centre[f];
    }
    return within(centre, features, FLT_MAX);
}

INLINE vfloat centred(const packing *p, const float *row, float factor, int64_t f) {
    if (f >= p->features)
        return splat(0);
    return load_some(row + f, p->features - f) * factor - load_some(p->centre + f, p->features - f);
}

static void round_to_pairs(const packing *p, const float *row, float factor, float scale,
                           int32_t *words) {
    float inverse = 1 / scale;
    for (int64_t f = 0; f < p->features; f += 2 * LANES) {
        vint low = nearest(centred(p, row, factor, f) * inverse);
        vint high = nearest(centred(p, row, factor, f + LANES) * inverse);
        *(vint *)(words + f / 2) =
            (SHUFFLE(low, high, EVEN_LANES) & 0xffff) | SHUFFLE(low, high, ODD_LANES) * 0x10000;
    }
}

/* Returns the squared length of what rounding changed, in steps. */
static float round_to_bytes(const packing *p, const float *row, float factor, row_terms *terms,
                            int32_t *words) {
    float inverse = 1 / terms->scale;
    vfloat errors[2] = {{0}};
    vint total = {0};
    for (int64_t f = 0; f < p->features; f += 4 * LANES) {
        vint steps[4];
        UNROLL
        for (int i = 0; i < 4; i++) {
            vfloat exact = centred(p, row, factor, f + i * LANES) * inverse;
            steps[i] = nearest(exact);
            vfloat error = exact - __builtin_convertvector(steps[i], vfloat);
            errors[i % 2] += error * error;
            total += steps[i];
        }
        *(vbyte *)(words + f / 4) = narrow(steps[0], steps[1], steps[2], steps[3]);
    }
    terms->start = -128 * (int32_t)sum_lanes(__builtin_convertvector(total, vfloat));
    return sum_lanes(errors[0] + errors[1]);
}

int TARGETED(quantize)(const packing *p, const float *row, int32_t *words, row_terms *terms) {
    float factor = unit_factor(p->metric, row, p->features);
    vfloat sums[2] = {{0}}, peak = {0};
    for (int64_t f = 0; f < p->features; f += 2 * LANES) {
        vfloat low = centred(p, row, factor, f), high = centred(p, row, factor, f + LANES);
        sums[0] += low * low;
        sums[1] += high * high;
        peak = maximum(peak, maximum(absolute(low), absolute(high)));
    }
    float squared = sum_lanes(sums[0] + sums[1]);
    if (!(factor > 0 && squared > 1e-28f && squared < 1e36f &&
          p->features <= MAX_QUANTIZED_FEATURES)) {
        memset(words, 0, (size_t)row_size(p) * 4);
        *terms = (row_terms){0, -INFINITY, 0};
        return within(row, p->features, FLT_MAX);
    }
    float usual, squared_error;
    if (p->coarse) {
        terms->scale = largest_lane(peak) / 127;
        float step = terms->scale * terms->scale / squared;
        squared_error = 1.01f * step * round_to_bytes(p, row, factor, terms, words);
        usual = USUAL_BYTE_ERROR;
    } else {
        *terms = (row_terms){sqrtf(squared) / LENGTH, 0, 0};
        round_to_pairs(p, row, factor, terms->scale, words);
        usual = 0.51f * sqrtf((float)p->features) / LENGTH;
        squared_error = usual * usual;
    }
    float slack = usual + squared_error * (1 + 1 / usual) + 2e-6f + 2e-8f * (float)p->features;
    terms->offset = (1 - slack) * squared;
    return 1;
}

int TARGETED(pack_panels)(const packing *p, const float *rows, int64_t count, int32_t *words,
                          float *panels) {
    for (int64_t first = 0; first < count; first += PANEL, panels += panel_size(p)) {
        int64_t size = lesser(PANEL, count - first);
        const float *own = rows + first * p->features;
        if (p->metric == FW_CHI2) {
            TARGETED(fill_panel)(own, size, p->words, p->features, panels + 2 * PANEL);
            if (!chi2_allows(own, size * p->features))
                return 0;
            continue;
        }
        for (int64_t i = 0; i < PANEL; i++) {
            row_terms terms = {0, INFINITY, 0};
            if (i < size) {
                prefetch(own + i * p->features, 1024, p->features);
                if (!TARGETED(quantize)(p, own + i * p->features, words + i * row_size(p), &terms))
                    return 0;
            }
            panels[i] = -2 * terms.scale;
            panels[PANEL + i] = terms.offset;
        }
        TARGETED(fill_panel)((const float *)words, size, p->words, row_size(p), panels + 2 * PANEL);
        /* One side of a product of bytes must be unsigned. */
        for (int64_t i = 2 * PANEL; p->coarse && i < panel_size(p); i += LANES)
            *(vbyte *)(panels + i) ^= 128;
    }
    return 1;
}

INLINE void bound_rows(const packing *p, const int32_t *words, const row_terms *terms, int count,
                       int coarse, const float *panels, int64_t size, float *bounds, int64_t stride,
                       vfloat *lowest) {
    int64_t row_words = row_size(p), total = p->words;
    UNROLL
    for (int row = 0; row < count; row++)
        lowest[row] = splat(INFINITY);
    for (int64_t first = 0; first < size; first += PANEL, panels += (total + 2) * PANEL) {
        vint dots[DOT_ROWS][PANEL_VECTORS];
        UNROLL
        for (int row = 0; row < count; row++) {
            UNROLL
            for (int i = 0; i < PANEL_VECTORS; i++)
                dots[row][i] = (vint){0} + (coarse ? terms[row].start : 0);
        }
        const vint *gallery = (const vint *)(panels + 2 * PANEL);
        for (int64_t word = 0; word < total; word++, gallery += PANEL_VECTORS) {
            vint columns[PANEL_VECTORS];
            UNROLL
            for (int i = 0; i < PANEL_VECTORS; i++) {
                columns[i] = gallery[i];
                if (count == 1 && i * BYTES % CACHE_LINE == 0)
                    __builtin_prefetch((const void *)((uintptr_t)(gallery + i) + 4096));
            }
            UNROLL
            for (int row = 0; row < count; row++) {
                vint query = words[row * row_words + word] + (vint){0};
                UNROLL
                for (int i = 0; i < PANEL_VECTORS; i++)
                    dots[row][i] = coarse ? add_quad_products(dots[row][i], columns[i], query)
                                          : add_pair_products(dots[row][i], query, columns[i]);
            }
        }
        UNROLL
        for (int row = 0; row < count; row++) {
            vfloat least = lowest[row];
            UNROLL
            for (int i = 0; i < PANEL_VECTORS; i++) {
                vfloat dot = __builtin_convertvector(dots[row][i], vfloat) * terms[row].scale;
                vfloat bound = dot * load(panels + i * LANES) + load(panels + PANEL + i * LANES);
                store(bounds + row * stride + first + i * LANES, bound);
                least = minimum(least, bound);
            }
            lowest[row] = least;
        }
    }
}

void TARGETED(bound_dots)(const packing *p, const int32_t *words, const row_terms *terms,
                          int64_t count, const float *panels, int64_t size, float *bounds,
                          int64_t stride, vfloat *lowest) {
    int coarse = UNSIGNED_QUADS && p->coarse;
    if (count == DOT_ROWS && coarse) {
        bound_rows(p, words, terms, DOT_ROWS, 1, panels, size, bounds, stride, lowest);
    } else if (count == DOT_ROWS) {
        bound_rows(p, words, terms, DOT_ROWS, 0, panels, size, bounds, stride, lowest);
    } else {
        for (int64_t row = 0; row < count; row++)
            bound_rows(p, words + row * row_size(p), terms + row, 1, coarse, panels, size,
                       bounds + row * stride, stride, lowest + row);
    }
}
