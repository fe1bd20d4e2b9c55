/* Exact nearest neighbours.
 *
 * The gallery passes through L2 a tile at a time. For a few queries, a cheap lower bound on each
 * distance (shortlist.h) goes to a buffer in L1. Only rows whose bound is within a query's k-th
 * best distance so far are measured, by differences in float64, and offered to its heap. The bound
 * decides the work and never the answer, so clusters far from the origin are slower but right.
 * Many long queries start with the bound in bytes. If it proves too loose for the data, as it does
 * in tight clusters, the rest of the gallery is searched with the bound in int16.
 * The heaps live in the output: memory does not grow with queries x gallery. */
#include "shortlist.h"

enum { TILE_BYTES = 320 * 1024, TILE_ROWS = 1024, FEW_QUERIES = 2 };
/* The sizes from which bytes repay their looser bound, and the most that a 32-bit sum can take. */
enum { COARSE_QUERIES = 128, COARSE_ROWS = 2048, COARSE_FEATURES = 96, MOST_COARSE = 1 << 15 };
/* Measuring a row takes as long as bytes save on this many bounds. */
enum { BOUNDS_A_MEASURE = 64 };

typedef struct {
    const float *row;
    double *keys; /* a max-heap of squared Euclidean, cosine or chi-squared distances */
    int64_t *indices;
    float offset;
} query;

typedef struct {
    packing packing;
    const float *gallery;
    int64_t k;
    int64_t wasted; /* how many rows were measured in vain */
} search;

INLINE double measure_as(fw_metric metric, const float *a, const float *b, int64_t features) {
    vdouble sums[2] = {{0}}, a_squared = {0}, b_squared = {0};
    for (int64_t f = 0; f < features; f += LANES) {
        vfloat first = load_some(a + f, features - f), second = load_some(b + f, features - f);
        UNROLL
        for (int half = 0; half < 2; half++) {
            vdouble x = widen(first, half), y = widen(second, half), step = x - y;
            if (metric == FW_COSINE) {
                sums[half] += x * y;
                a_squared += x * x;
                b_squared += y * y;
            } else {
                sums[half] += metric == FW_CHI2 ? step * step / (x + y + 1e-300) : step * step;
            }
        }
    }
    double sum = sum_doubles(sums[0] + sums[1]);
    if (metric == FW_EUCLIDEAN)
        return sum;
    /* Drop the last bits, so that equal distances tie whatever the order of their rounding. */
    if (metric == FW_CHI2) {
        uint64_t bits;
        memcpy(&bits, &sum, 8);
        bits = (bits + 0x800) & ~(uint64_t)0xfff;
        memcpy(&sum, &bits, 8);
        return sum;
    }
    double lengths = sqrt(sum_doubles(a_squared) * sum_doubles(b_squared));
    return lengths == 0 ? 1 : fabs((4096 + (1 - sum / lengths)) - 4096);
}

static double measure(const packing *p, const float *a, const float *b) {
    if (p->metric == FW_EUCLIDEAN)
        return measure_as(FW_EUCLIDEAN, a, b, p->features);
    if (p->metric == FW_COSINE)
        return measure_as(FW_COSINE, a, b, p->features);
    return measure_as(FW_CHI2, a, b, p->features);
}

INLINE int farther(double key, int64_t index, double other_key, int64_t other_index) {
    return (key > other_key) | ((key == other_key) & (index > other_index));
}

static void replace_farthest(double *keys, int64_t *indices, int64_t size, double key,
                             int64_t index) {
    int64_t at = 0;
    for (int64_t child = 1; child < size; at = child, child = 2 * child + 1) {
        if (child + 1 < size)
            child += farther(keys[child + 1], indices[child + 1], keys[child], indices[child]);
        if (!farther(keys[child], indices[child], key, index))
            break;
        keys[at] = keys[child];
        indices[at] = indices[child];
    }
    keys[at] = key;
    indices[at] = index;
}

static void offer(search *s, const query *q, int64_t index) {
    double key = measure(&s->packing, q->row, s->gallery + index * s->packing.features);
    if (farther(q->keys[0], q->indices[0], key, index))
        replace_farthest(q->keys, q->indices, s->k, key, index);
    else
        s->wasted++;
}

/* The largest bound that a row may have and still enter the heap. */
INLINE float admitted(const search *s, const query *q) {
    double key = q->keys[0];
    if (s->packing.metric == FW_COSINE)
        key = 2 * key + 1e-6 * sqrt(key) + 2e-12; /* unit rows are rounded to float32 */
    if (s->packing.metric == FW_CHI2)
        key = key * (1.0002 + 1e-9 * (double)s->packing.features) +
              1e-37 * (double)s->packing.features;
    key = key * (1 + 1e-6) - q->offset;
    return key < 1e37 ? (float)key : INFINITY;
}

/* Offer the rows whose bounds lie in (above, most], or all up to `most` if `above` is NaN. */
static void scan(search *s, const query *q, const float *bounds, int64_t first, int64_t size,
                 float above, float most) {
    float limit = fminf(most, admitted(s, q));
    for (int64_t i = 0; i < size; i += 4 * LANES) {
        uint64_t hits = 0;
        UNROLL
        for (int j = 0; j < 4; j++) {
            vfloat bound = load(bounds + i + j * LANES);
            hits |= (uint64_t)(at_most(bound, splat(limit)) & ~at_most(bound, splat(above)))
                    << j * LANES;
        }
        for (; hits; hits &= hits - 1) {
            int64_t at = i + __builtin_ctzll(hits);
            if (at < size && bounds[at] <= limit) {
                offer(s, q, first + at);
                float now = admitted(s, q);
                limit = now < most ? now : most;
            }
        }
    }
}

/* A bound that at least k rows meet, from the minima of 4 * LANES disjoint groups of rows. */
static float seed_bound(const float *bounds, int64_t size, int64_t k) {
    float minima[4 * LANES], seed = INFINITY;
    UNROLL
    for (int j = 0; j < 4; j++) {
        vfloat least = splat(INFINITY);
        for (int64_t i = 0; i + 4 * LANES <= size; i += 4 * LANES)
            least = minimum(least, load(bounds + i + j * LANES));
        store(minima + j * LANES, least);
    }
    for (int i = 0; i < 4 * LANES; i++) {
        int rank = 0;
        UNROLL
        for (int j = 0; j < 4; j++)
            rank += __builtin_popcount(at_most(load(minima + j * LANES), splat(minima[i])));
        float candidate = rank >= k ? minima[i] : INFINITY;
        seed = candidate < seed ? candidate : seed;
    }
    return seed;
}

static void select_rows(search *s, const query *q, const float *bounds, vfloat lowest,
                        int64_t first, int64_t size) {
    float done = NAN;
    /* An empty heap would take nearly every early row in turn: try the most promising first. */
    if (first == 0 && q->keys[0] == INFINITY) {
        done = seed_bound(bounds, size, s->k);
        scan(s, q, bounds, first, size, NAN, done);
    }
    if (at_most(lowest, splat(admitted(s, q))))
        scan(s, q, bounds, first, size, done, INFINITY);
}

typedef struct {
    query *queries;
    int32_t *words;
    row_terms *terms;
    float *bounds;
    int64_t count, stride;
} batch;

static void search_tile(search *s, const batch *b, const float *panels, int64_t first,
                        int64_t size) {
    const packing *p = &s->packing;
    int64_t group = p->metric == FW_CHI2 ? (int)CHI2_ROWS : (int)DOT_ROWS;
    vfloat lowest[DOT_ROWS];
    for (int64_t i = 0; i < b->count; i += group) {
        int64_t rows = lesser(group, b->count - i);
        if (p->metric == FW_CHI2) {
            memset(lowest, 0, sizeof lowest);
            for (int64_t j = 0; j < size; j += PANEL)
                TARGETED(chi2_panel)(b->queries[i].row, rows, p->features,
                                     panels + j / PANEL * panel_size(p) + 2 * PANEL, b->bounds + j,
                                     b->stride);
        } else {
            TARGETED(bound_dots)(p, b->words + i * row_size(p), b->terms + i, rows, panels, size,
                                 b->bounds, b->stride, lowest);
        }
        for (int64_t row = 0; row < rows; row++)
            select_rows(s, b->queries + i + row, b->bounds + row * b->stride, lowest[row], first,
                        size);
    }
}

static int allows(const packing *p, const float *rows, int64_t count) {
    return p->metric == FW_CHI2 ? chi2_allows(rows, count * p->features)
                                : within(rows, count * p->features, FLT_MAX);
}

static void quantize_queries(const packing *p, const batch *b) {
    for (int64_t i = 0; i < b->count; i++) {
        TARGETED(quantize)(p, b->queries[i].row, b->words + i * row_size(p), b->terms + i);
        b->queries[i].offset = b->terms[i].offset;
    }
}

static int search_gallery(search *s, const batch *b, int64_t count, const float *packed,
                          int64_t tile, float *panels) {
    const packing *p = &s->packing;
    for (int64_t first = 0; first < count; first += tile) {
        int64_t size = lesser(tile, count - first);
        const float *rows = s->gallery + first * p->features;
        if (p->coarse && s->wasted > b->count * (4 * s->k + first / BOUNDS_A_MEASURE)) {
            s->packing = packing_of(p->metric, p->features, p->centre, 0);
            quantize_queries(p, b);
        }
        if (packed && !p->coarse) {
            search_tile(s, b, packed + first / PANEL * panel_size(p), first, size);
        } else if (b->count > FEW_QUERIES) {
            if (!TARGETED(pack_panels)(p, rows, size, b->words + b->count * row_size(p), panels))
                return 0;
            search_tile(s, b, panels, first, size);
        } else { /* Packing would cost more than measuring every row. */
            if (!allows(p, rows, size))
                return 0;
            for (int64_t i = 0; i < b->count; i++) {
                for (int64_t j = 0; j < size; j++)
                    offer(s, b->queries + i, first + j);
            }
        }
    }
    return 1;
}

static void sort_heap(const search *s, const query *q) {
    for (int64_t last = s->k - 1; last >= 0; last--) {
        double key = q->keys[0];
        int64_t index = q->indices[0];
        replace_farthest(q->keys, q->indices, last, q->keys[last], q->indices[last]);
        q->keys[last] = s->packing.metric == FW_EUCLIDEAN ? sqrt(key) : key;
        q->indices[last] = index;
    }
}

/* A packed gallery is its centre, then its panels. */
static int64_t centre_size(int64_t features) { return round_up(features, CACHE_LINE / 4); }

int64_t TARGETED(knn_packed_size)(int64_t count, int64_t features, fw_metric metric) {
    packing p = packing_of(metric, features, NULL, 0);
    return centre_size(features) + divide_up(count, PANEL) * panel_size(&p);
}

fw_status TARGETED(knn_pack)(const float *gallery, int64_t count, int64_t features,
                             fw_metric metric, float *packed) {
    if (count < 0 || features < 1 || metric > FW_COSINE)
        return FW_BAD_ARGUMENT;
    packing p = packing_of(metric, features, packed, 0);
    int32_t *words = malloc((size_t)row_size(&p) * PANEL * 4);
    if (!words)
        return FW_NO_MEMORY;
    int good = TARGETED(find_centre)(metric, gallery, count, features, packed) &&
               TARGETED(pack_panels)(&p, gallery, count, words, packed + centre_size(features));
    free(words);
    return good ? FW_OK : FW_BAD_VALUE;
}

fw_status TARGETED(knn_below)(const float *queries, int64_t query_count, const float *gallery,
                              int64_t count, int64_t features, fw_metric metric,
                              const float *packed, const double *ceilings, int64_t k,
                              double *distances, int64_t *indices) {
    if (query_count < 0 || features < 1 || k < 1 || k > count || metric > FW_COSINE)
        return FW_BAD_ARGUMENT;
    search s = {packing_of(metric, features, packed, 0), gallery, k, 0};
    packing *p = &s.packing;
    int coarse = UNSIGNED_QUADS && metric != FW_CHI2 && query_count >= COARSE_QUERIES &&
                 count >= COARSE_ROWS && features >= COARSE_FEATURES && features <= MOST_COARSE;
    /* A larger tile seeds the heaps better, which matters more under the looser bound. */
    int64_t most = lesser(TILE_ROWS, TILE_BYTES / 4 / p->words + 1) * (coarse ? 2 : 1);
    int64_t tile = round_up(lesser(count, most), 4 * LANES);
    int64_t stride = tile + LANES;
    int packs = coarse || !packed;
    int64_t bytes[] = {query_count * (int64_t)sizeof(query),
                       (query_count + (packs ? PANEL : 0)) * row_size(p) * 4,
                       query_count * (int64_t)sizeof(row_terms),
                       DOT_ROWS * stride * 4,
                       packs ? tile / PANEL * panel_size(p) * 4 : 0,
                       features * 4};
    void *arrays[6], *block = carve(6, bytes, arrays);
    if (!block)
        return FW_NO_MEMORY;
    batch b = {arrays[0], arrays[1], arrays[2], arrays[3], query_count, stride};
    memset(b.bounds, 0, (size_t)bytes[3]);
    int good = allows(p, queries, query_count);
    int bounded = metric != FW_CHI2 && (packed || query_count > FEW_QUERIES);
    if (bounded && !packed) {
        good = good && TARGETED(find_centre)(metric, gallery, count, features, arrays[5]);
        p->centre = arrays[5];
    }
    for (int64_t i = 0; i < query_count && good; i++) {
        b.queries[i] = (query){queries + i * features, distances + i * k, indices + i * k, 0};
        double ceiling = ceilings ? ceilings[i] : INFINITY;
        for (int64_t j = i * k; j < (i + 1) * k; j++) {
            /* The margin keeps the square's root from falling below the ceiling. */
            distances[j] = metric == FW_EUCLIDEAN ? ceiling * ceiling * (1 + 1e-15) : ceiling;
            indices[j] = INT64_MAX;
        }
    }
    *p = packing_of(metric, features, p->centre, coarse);
    if (good && bounded)
        quantize_queries(p, &b);
    good = good && search_gallery(&s, &b, count, packed ? packed + centre_size(features) : NULL,
                                  tile, arrays[4]);
    for (int64_t i = 0; i < query_count && good; i++)
        sort_heap(&s, b.queries + i);
    free(block);
    return good ? FW_OK : FW_BAD_VALUE;
}

fw_status TARGETED(knn)(const float *queries, int64_t query_count, const float *gallery,
                        int64_t count, int64_t features, fw_metric metric, const float *packed,
                        int64_t k, double *distances, int64_t *indices) {
    return TARGETED(knn_below)(queries, query_count, gallery, count, features, metric, packed, NULL,
                               k, distances, indices);
}
