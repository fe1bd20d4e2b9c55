/* The dual of a two-class support vector machine, by sequential minimal optimisation with the
 * second-order choice of pairs (Fan, Chen and Lin, 2005).
 *
 * A weight w lies in [0, cost] in the first class and in [-cost, 0] in the second, and a residual
 * is r = +-1 - K w. A step moves weight to the sample i with the highest residual that can take
 * more, from the sample j that can give some and gains most: (r_i - r_j)^2 / (1 - K_ij). The
 * problem is solved when no such pair is further apart than the tolerance.
 *
 * A step is two passes over rows of K. Whether a sample can take or give is kept as 0 or infinity
 * to add to its residual, so neither pass has a branch. Each class is padded to whole vectors. */
#include "kernels.h"
#include "scratch.h"
#include "simd.h"

typedef struct {
    const fw_margin_problem *problem;
    int64_t starts[2]; /* of each class, in the padded arrays */
    float *weights, *residuals, *full, *empty;
} solver;

typedef struct {
    vfloat values;
    vint places;
} leaders;

INLINE void challenge(leaders *best, vfloat values, int64_t place) {
    vint better = values > best->values;
    best->values = maximum(values, best->values);
    best->places = (better & (int32_t)place) | (~better & best->places);
}

INLINE int64_t winner(leaders best) {
    int lane = __builtin_ctz(at_most(splat(largest_lane(best.values)), best.values));
    return best.places[lane] + lane;
}

/* The kernel between one sample and all of a class. */
INLINE const float *kernel_row(const solver *s, int64_t sample, int side) {
    int own = sample >= s->starts[1];
    return s->problem->blocks[own][side] + (sample - s->starts[own]) * s->problem->counts[side];
}

INLINE float ceiling(const solver *s, int64_t sample) {
    return sample < s->starts[1] ? s->problem->cost : 0;
}

static void set_weight(const solver *s, int64_t sample, float weight) {
    s->weights[sample] = weight;
    s->full[sample] = weight < ceiling(s, sample) ? 0 : INFINITY;
    s->empty[sample] = weight > ceiling(s, sample) - s->problem->cost ? 0 : INFINITY;
}

/* Update the residuals for `amount` moved between two samples, and find the next taker. */
static int64_t next_taker(const solver *s, int64_t taker, int64_t giver, float amount) {
    leaders best = {splat(-INFINITY), {0}};
    for (int side = 0; side < 2; side++) {
        const float *gained = kernel_row(s, taker, side), *lost = kernel_row(s, giver, side);
        int64_t count = s->problem->counts[side], start = s->starts[side];
        float *residuals = s->residuals + start;
        const float *full = s->full + start;
        for (int64_t i = 0; i < count; i += LANES) {
            vfloat change = load_some(gained + i, count - i) - load_some(lost + i, count - i);
            vfloat residual = load(residuals + i) - amount * change;
            store(residuals + i, residual);
            challenge(&best, residual - load(full + i), start + i);
        }
    }
    return winner(best);
}

/* Returns -1 if every giver's residual is within the tolerance of the taker's. */
static int64_t next_giver(const solver *s, int64_t taker) {
    leaders best = {splat(0), {0}};
    vfloat widest = {0};
    float highest = s->residuals[taker] - s->full[taker];
    for (int side = 0; side < 2; side++) {
        const float *row = kernel_row(s, taker, side);
        int64_t count = s->problem->counts[side], start = s->starts[side];
        for (int64_t i = 0; i < count; i += LANES) {
            vfloat lowest = load(s->residuals + start + i) + load(s->empty + start + i);
            vfloat gap = maximum(highest - lowest, splat(0));
            vfloat curvature = maximum(1 - load_some(row + i, count - i), splat(1e-7f));
            widest = maximum(widest, gap);
            challenge(&best, quotient(gap * gap, curvature), start + i);
        }
    }
    return largest_lane(widest) < s->problem->tolerance ? -1 : winner(best);
}

/* Returns the amount moved. A weight that reaches its bound is set to it exactly. */
static float move_weight(const solver *s, int64_t taker, int64_t giver) {
    int side = giver >= s->starts[1];
    float shared = kernel_row(s, taker, side)[giver - s->starts[side]];
    float wanted = (s->residuals[taker] - s->residuals[giver]) / fmaxf(2 - 2 * shared, 2e-7f);
    float top = ceiling(s, taker), bottom = ceiling(s, giver) - s->problem->cost;
    float room = top - s->weights[taker], stock = s->weights[giver] - bottom;
    float amount = fminf(wanted, fminf(room, stock));
    set_weight(s, taker, amount < room ? s->weights[taker] + amount : top);
    set_weight(s, giver, amount < stock ? s->weights[giver] - amount : bottom);
    return amount;
}

static fw_status optimise(const solver *s, int64_t steps, int *solved) {
    int64_t taker = next_taker(s, 0, 0, 0);
    for (*solved = 0; steps > 0; steps--) {
        int64_t giver = next_giver(s, taker);
        if (giver < 0) {
            *solved = 1;
            break;
        }
        taker = next_taker(s, taker, giver, move_weight(s, taker, giver));
    }
    int64_t size = s->starts[1] + s->problem->counts[1];
    return within(s->residuals, size, FLT_MAX) ? FW_OK : FW_BAD_VALUE;
}

fw_status TARGETED(solve_margin)(const fw_margin_problem *problem, int64_t steps, float *weights,
                                 float *residuals, int *solved) {
    const int64_t *counts = problem->counts;
    if (counts[0] < 1 || counts[1] < 1 || counts[0] + counts[1] > INT32_MAX / 2 ||
        !(problem->cost > 0 && problem->cost < 1e15f && problem->tolerance > 1e-15f))
        return FW_BAD_ARGUMENT;
    int64_t second = round_up(counts[0], LANES), size = second + round_up(counts[1], LANES);
    void *arrays[4], *block = carve(4, (int64_t[]){4 * size, 4 * size, 4 * size, 4 * size}, arrays);
    if (!block)
        return FW_NO_MEMORY;
    solver s = {problem, {0, second}, arrays[0], arrays[1], arrays[2], arrays[3]};
    for (int64_t i = 0; i < size; i++) {
        s.residuals[i] = 0;
        s.full[i] = s.empty[i] = INFINITY;
    }
    for (int64_t i = 0; i < counts[0] + counts[1]; i++) {
        int64_t place = i < counts[0] ? i : i - counts[0] + second;
        set_weight(&s, place, weights[i]);
        s.residuals[place] = residuals[i];
    }
    fw_status status = optimise(&s, steps, solved);
    for (int64_t i = 0; i < counts[0] + counts[1]; i++) {
        int64_t place = i < counts[0] ? i : i - counts[0] + second;
        weights[i] = s.weights[place];
        residuals[i] = s.residuals[place];
    }
    free(block);
    return status;
}
