/* Local patches of outline directions, pooled as VLAD (Jegou et al.).
 *
 * Every outline point is spread, linearly in x, y and direction, over a grid of cells with 8
 * directions each. The patch at a point is side x side cells read from that grid by linear
 * interpolation: what SIFT builds from an image's gradients, at a cost that follows the ink and not
 * the page. A row of a patch is contiguous in the grid, so it is a few whole vectors. Patches are
 * scaled to unit sum and square-rooted, then go in small batches through the projection and to
 * their nearest centre, so that they never leave L1. */
#include "directions.h"

enum { DIRECTIONS = 8, MAX_SIDE = 8, MAX_WIDTH = 1024, BATCH = REGISTERS / 4, CHORD = 2 };
enum { USUAL_SIDE = 4 };
#define MAX_CELLS 2.5e8

typedef struct {
    float *cells;
    float left, top, density; /* a point's place in the grid is (x - left, y - top) * density */
    int64_t stride;
} grid;

static fw_status make_grid(const fw_outlines *outlines, const fw_patch_model *model, grid *g) {
    const float *values = &outlines->points->x;
    int64_t count = 2 * outlines->starts[outlines->count];
    if (!within(values, count, 1e7f))
        return FW_BAD_VALUE;
    vfloat low = splat(INFINITY), high = -low;
    for (int64_t i = 0; i < count; i += LANES) {
        vint present = LANE_NUMBERS < (int32_t)lesser(count - i, LANES);
        vfloat value = load_some(values + i, count - i);
        low = minimum(low, choose(present, value, low));
        high = maximum(high, choose(present, value, high));
    }
    double origin[2], cells[2], margin = (double)model->side / 2 + 1;
    for (int axis = 0; axis < 2; axis++) {
        vint own = (LANE_NUMBERS & 1) == axis;
        origin[axis] = -largest_lane(choose(own, -low, splat(-INFINITY))) - margin * model->cell;
        cells[axis] =
            ceil((largest_lane(choose(own, high, splat(-INFINITY))) - origin[axis]) / model->cell +
                 margin + 2);
    }
    if (cells[0] * cells[1] > MAX_CELLS || cells[0] > 1e6 || cells[1] > 1e6 ||
        fmax(fabs(origin[0]), fabs(origin[1])) > 1e6 * model->cell)
        return FW_BAD_VALUE;
    *g = (grid){NULL, (float)origin[0], (float)origin[1], (float)(1 / model->cell),
                (int64_t)cells[0] * DIRECTIONS};
    g->cells = calloc((size_t)(g->stride * (int64_t)cells[1] + LANES), 4);
    return g->cells ? FW_OK : FW_NO_MEMORY;
}

/* The cell above and left of a point, shifted by `shift` cells, and the point's share of the way.
 */
INLINE float *locate(const grid *g, fw_point point, float shift, float *right, float *down) {
    float x = (point.x - g->left) * g->density - shift, y = (point.y - g->top) * g->density - shift;
    int32_t column = (int32_t)x, row = (int32_t)y;
    *right = x - (float)column;
    *down = y - (float)row;
    return g->cells + row * g->stride + (int64_t)column * DIRECTIONS;
}

INLINE void spread_point(const grid *g, fw_point point, float turns) {
    float right, down, *cell = locate(g, point, 0, &right, &down);
    UNROLL
    for (int i = 0; i < 2 * DIRECTIONS; i += LANES) {
        vint lane = LANE_NUMBERS + i;
        vfloat away =
            absolute(__builtin_convertvector(lane & (DIRECTIONS - 1), vfloat) - turns * DIRECTIONS);
        vfloat weight = maximum(1 - minimum(away, DIRECTIONS - away), splat(0));
        weight *= choose(lane < DIRECTIONS, splat(1 - right), splat(right));
        store(cell + i, load(cell + i) + weight * (1 - down));
        store(cell + g->stride + i, load(cell + g->stride + i) + weight * down);
    }
}

static void spread_outlines(const grid *g, const fw_outlines *outlines, fw_point *curve) {
    for (int64_t c = 0; c < outlines->count; c++) {
        int64_t size = outlines->starts[c + 1] - outlines->starts[c];
        if (size <= CHORD)
            continue;
        unroll_curve(outlines->points + outlines->starts[c], size, CHORD, curve);
        for (int64_t i = 0; i < size; i += LANES) {
            vfloat turns = chord_turns(curve + i, curve + i + CHORD);
            for (int64_t j = 0; j < lesser(LANES, size - i); j++)
                spread_point(g, curve[i + j + CHORD / 2], turns[j]);
        }
    }
}

INLINE void describe_patch(const grid *g, fw_point point, int64_t side, float *patch) {
    float right, down;
    const float *cell = locate(g, point, (float)(side - 1) / 2, &right, &down);
    int64_t span = side * DIRECTIONS;
    vfloat total = {0};
    for (int64_t y = 0; y < side; y++, cell += g->stride) {
        for (int64_t i = 0; i < span; i += LANES) {
            const float *upper = cell + i, *lower = upper + g->stride;
            vfloat value =
                (1 - down) * ((1 - right) * load(upper) + right * load(upper + DIRECTIONS)) +
                down * ((1 - right) * load(lower) + right * load(lower + DIRECTIONS));
            store(patch + y * span + i, value);
            total += value;
        }
    }
    float inverse = 1 / (sum_lanes(total) + 1e-20f);
    for (int64_t i = 0; i < side * span; i += LANES)
        store(patch + i, root_by_products(load(patch + i) * inverse));
}

/* out = in x matrix + offsets, for BATCH rows of MAX_WIDTH floats. */
INLINE void multiply_columns(const float *in, int64_t depth, const float *matrix,
                             const float *offsets, int64_t width, float *out, int count) {
    vfloat sums[BATCH][2];
    UNROLL
    for (int row = 0; row < BATCH; row++) {
        UNROLL
        for (int i = 0; i < count; i++)
            sums[row][i] = load(offsets + i * LANES);
    }
    for (int64_t k = 0; k < depth; k++) {
        UNROLL
        for (int row = 0; row < BATCH; row++) {
            UNROLL
            for (int i = 0; i < count; i++)
                sums[row][i] +=
                    in[row * (MAX_WIDTH + 16) + k] * load(matrix + k * width + i * LANES);
        }
    }
    UNROLL
    for (int row = 0; row < BATCH; row++) {
        UNROLL
        for (int i = 0; i < count; i++)
            store(out + row * (MAX_WIDTH + 16) + i * LANES, sums[row][i]);
    }
}

typedef float batch_rows[BATCH][MAX_WIDTH + 16];

static void multiply(batch_rows in, int64_t depth, const float *matrix, const float *offsets,
                     int64_t width, batch_rows out) {
    int64_t x = 0;
    for (; x + 2 * LANES <= width; x += 2 * LANES)
        multiply_columns((float *)in, depth, matrix + x, offsets + x, width, (float *)out + x, 2);
    if (x < width)
        multiply_columns((float *)in, depth, matrix + x, offsets + x, width, (float *)out + x, 1);
}

typedef struct {
    batch_rows patches, projected, scores;
    float biases[MAX_WIDTH]; /* minus half of each centre's squared length */
    float centres[];         /* the codebook, transposed */
} pooling;

static void prepare_pooling(pooling *p, const fw_patch_model *model) {
    memset(p->patches, 0, sizeof p->patches);
    for (int64_t c = 0; c < model->centres; c++) {
        p->biases[c] = 0;
        for (int64_t d = 0; d < model->dimensions; d++) {
            float value = p->centres[c * model->dimensions + d] =
                model->codebook[d * model->centres + c];
            p->biases[c] -= value * value / 2;
        }
    }
}

static int64_t highest_score(const float *scores, int64_t count) {
    vfloat best = load(scores), where = {0};
    for (int64_t i = LANES; i < count; i += LANES) {
        where = choose(load(scores + i) > best, splat((float)i), where);
        best = maximum(best, load(scores + i));
    }
    int lane = __builtin_ctz(at_most(splat(largest_lane(best)), best) | 1u << (LANES - 1));
    return (int64_t)where[lane] + lane;
}

static void pool_batch(pooling *p, const fw_patch_model *model, int64_t count, float *out) {
    int64_t length = DIRECTIONS * model->side * model->side, dimensions = model->dimensions;
    multiply(p->patches, length, model->projection, model->projection + length * dimensions,
             dimensions, p->projected);
    multiply(p->projected, dimensions, model->codebook, p->biases, model->centres, p->scores);
    for (int64_t row = 0; row < count; row++) {
        int64_t nearest_centre = highest_score(p->scores[row], model->centres);
        const float *centre = p->centres + nearest_centre * dimensions, *patch = p->projected[row];
        float *sum = out + nearest_centre * (dimensions + 1);
        vfloat squared = {0};
        for (int64_t d = 0; d < dimensions; d += LANES)
            squared += (load(patch + d) - load(centre + d)) * (load(patch + d) - load(centre + d));
        float inverse = 1 / sqrtf(sum_lanes(squared) + 1e-20f);
        for (int64_t d = 0; d < dimensions; d += LANES)
            store(sum + d, load(sum + d) + (load(patch + d) - load(centre + d)) * inverse);
        sum[dimensions] += 1;
    }
}

INLINE int is_width(int64_t value) { return value > 0 && value <= MAX_WIDTH && value % 16 == 0; }

fw_status TARGETED(encode_patches)(const fw_outlines *outlines, int64_t every,
                                   const fw_patch_model *model, float *out) {
    int pooled = model->projection != NULL;
    if (every < 1 || model->side < 2 || model->side > MAX_SIDE || model->side % 2 ||
        !(model->cell >= 0.01 && model->cell <= 1e6) ||
        (pooled && !(is_width(model->dimensions) && is_width(model->centres))))
        return FW_BAD_ARGUMENT;
    if (pooled)
        memset(out, 0, (size_t)(model->centres * (model->dimensions + 1)) * 4);
    int64_t points = outlines->starts[outlines->count],
            length = DIRECTIONS * model->side * model->side;
    if (points == 0)
        return FW_OK;
    grid g;
    fw_status status = make_grid(outlines, model, &g);
    if (status != FW_OK)
        return status;
    int64_t bytes[] = {unrolled_bytes(longest_curve(outlines)),
                       pooled ? (int64_t)sizeof(pooling) + model->centres * model->dimensions * 4
                              : 0};
    void *arrays[2], *block = carve(2, bytes, arrays);
    if (block) {
        pooling *p = arrays[1];
        spread_outlines(&g, outlines, arrays[0]);
        if (pooled)
            prepare_pooling(p, model);
        for (int64_t i = 0, total = (points - 1) / every + 1; i < total; i++) {
            float *patch = pooled ? p->patches[i % BATCH] : out + i * length;
            /* With its side known, a patch stays in registers. */
            if (model->side == USUAL_SIDE)
                describe_patch(&g, outlines->points[i * every], USUAL_SIDE, patch);
            else
                describe_patch(&g, outlines->points[i * every], model->side, patch);
            if (pooled && (i % BATCH == BATCH - 1 || i == total - 1))
                pool_batch(p, model, i % BATCH + 1, out);
        }
    }
    free(g.cells);
    free(block);
    return block ? FW_OK : FW_NO_MEMORY;
}
