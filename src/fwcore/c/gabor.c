/* The Gabor bank with a round envelope.
 *
 *   g(x) g(y) exp(i (u x + v y)),   u = 2 pi cos(theta) / lambda,   v = -2 pi sin(theta) / lambda
 *
 * separates. With C and S the rows filtered by g cos(u x) and g sin(u x), and c and s the column
 * filters g cos(v y) and g sin(v y), the responses at theta and at pi - theta are
 *
 *   (cC - sS) + i (cS + sC)     and     (cC + sS) - i (cS - sC),
 *
 * so one pass of two row filters and four column filters gives two channels. Every filter is even
 * or odd, so taps fold: one multiplication serves two pixels. Rows go first, because shifted loads
 * cost double and there are only two of them, into a ring of 2 r + 1 rows that stays in L1. A pass
 * writes two planes (planes.h), which are reduced at once and used again by the next pass. */
#include "planes.h"

#define PI 3.14159265358979323846
enum {
    GROUP = REGISTERS / 8,
    RING_STRIDE = 3 * STRIP + 16,
    MAX_RADIUS = 4096,
    CACHED_PIXELS = 1 << 15
};

/* The taps at one distance from the centre: the envelope times a cosine, a sine, and alone. */
typedef struct {
    float even, odd, plain;
} taps;

/* The channels at pi and pi / 2 share a pass too. Each has the plain envelope along its other axis.
 */
typedef enum { OBLIQUE, AXES } heading;

typedef struct {
    int64_t height, width, margin, padded_stride;
    fw_reduction reduction;
    float *padded; /* the image in strips, each with `margin` mirrored columns on either side */
    float *ring;
    int32_t *slots; /* for rows -radius to height + radius, their offsets in the ring */
    taps *across, *down;
    int64_t radius;
    int channels;
    plane planes[2];
} workspace;

static int64_t radius_of(const fw_bank *bank, int64_t scale) {
    return (int64_t)ceil(3 * (bank->sigma_ratio * bank->wavelengths[scale]));
}

static int pad_image(const workspace *w, const float *image, double gain) {
    /* Squares of larger responses, summed over a band, would overflow. */
    if (!within(image, w->height * w->width, (float)(1e15 / fmax(fabs(gain), 1))))
        return 0;
    float *to = w->padded;
    for (int64_t index = 0; index < strip_count(w->width); index++) {
        int64_t left = strip_at(w->width, index).origin - w->margin;
        int64_t first = greater(0, -left), last = lesser(w->padded_stride, w->width - left);
        for (int64_t y = 0; y < w->height; y++)
            memcpy(to + y * w->padded_stride + first, image + y * w->width + left + first,
                   (size_t)(last - first) * 4);
        for (int64_t x = 0; x < w->padded_stride; x++) {
            if (x >= first && x < last)
                continue;
            /* Columns past the margin only feed lanes that are thrown away. */
            int64_t source = mirror(lesser(left + x, w->width + w->margin), w->width);
            for (int64_t y = 0; y < w->height; y++)
                to[y * w->padded_stride + x] = image[y * w->width + source];
        }
        to += w->height * w->padded_stride;
    }
    return 1;
}

/* Recurrences stand in for exp, sin and cos, which would dominate a call on a tiny image. */
static void set_taps(taps *to, int64_t radius, double sigma, double frequency, double gain) {
    double decay = exp(-0.5 / (sigma * sigma)), total = -1, envelope = 1, ratio = decay;
    for (int64_t k = 0; k <= radius; k++, envelope *= ratio, ratio *= decay * decay)
        total += 2 * envelope;
    double cosine = cos(frequency), sine = sin(frequency), even = 1, odd = 0;
    envelope = gain / total, ratio = decay;
    for (int64_t k = 0; k <= radius; k++, envelope *= ratio, ratio *= decay * decay) {
        to[k] = (taps){(float)(envelope * even), (float)(envelope * odd), (float)envelope};
        double turned = even * cosine - odd * sine;
        odd = even * sine + odd * cosine;
        even = turned;
    }
}

static void set_slots(workspace *w) {
    int32_t *slots = w->slots + w->radius;
    for (int64_t y = 0, slot = 0; y < w->height; y++, slot = slot < 2 * w->radius ? slot + 1 : 0)
        slots[y] = (int32_t)(slot * RING_STRIDE);
    for (int64_t k = 1; k <= w->radius; k++) {
        slots[-k] = slots[mirror(-k, w->height)];
        slots[w->height - 1 + k] = slots[mirror(w->height - 1 + k, w->height)];
    }
}

INLINE void filter_row(const workspace *w, const float *from, float *to, heading way, int count) {
    const taps *tap = w->across;
    vfloat even[GROUP], odd[GROUP], plain[GROUP];
    UNROLL
    for (int i = 0; i < count; i++) {
        even[i] = plain[i] = tap[0].plain * load(from + i * LANES);
        odd[i] = splat(0);
    }
    for (int64_t k = 1; k <= w->radius; k++) {
        UNROLL
        for (int i = 0; i < count; i++) {
            vfloat after = load(from + i * LANES + k), before = load(from + i * LANES - k);
            IN_REGISTER(after);
            IN_REGISTER(before);
            even[i] += tap[k].even * (after + before);
            odd[i] += tap[k].odd * (after - before);
            plain[i] += tap[k].plain * (after + before);
        }
    }
    UNROLL
    for (int i = 0; i < count; i++) {
        store(to + i * LANES, even[i]);
        store(to + STRIP + i * LANES, odd[i]);
        if (way == AXES)
            store(to + 2 * STRIP + i * LANES, plain[i]);
    }
}

INLINE vfloat rectify(vfloat real, vfloat imaginary, fw_reduction reduction) {
    if (reduction < FW_EVEN_STATISTICS)
        return root(real * real + imaginary * imaginary);
    return reduction == FW_EVEN_STATISTICS ? absolute(real) : tanh_positive(absolute(real));
}

INLINE void filter_columns(const workspace *w, int64_t y, int64_t x, float *const *to, heading way,
                           int count) {
    const int32_t *slots = w->slots + w->radius + y;
    const float *ring = w->ring + x;
    const taps *tap = w->down;
    fw_reduction reduction = w->reduction;
    vfloat even[3][GROUP], odd[3][GROUP]; /* of C, of S and of the plain rows */
    int rows = way == AXES ? 3 : 2;
    UNROLL
    for (int i = 0; i < count; i++) {
        UNROLL
        for (int j = 0; j < rows; j++) {
            even[j][i] = tap[0].plain * load(ring + slots[0] + j * STRIP + i * LANES);
            odd[j][i] = splat(0);
        }
    }
    for (int64_t k = 1; k <= w->radius; k++) {
        const float *lower = ring + slots[k], *upper = ring + slots[-k];
        UNROLL
        for (int i = 0; i < count; i++) {
            UNROLL
            for (int j = 0; j < rows; j++) {
                vfloat after = load(lower + j * STRIP + i * LANES);
                vfloat before = load(upper + j * STRIP + i * LANES);
                IN_REGISTER(after);
                IN_REGISTER(before);
                even[j][i] +=
                    (way == AXES && j < 2 ? tap[k].plain : tap[k].even) * (after + before);
                odd[j][i] += tap[k].odd * (after - before);
            }
        }
    }
    UNROLL
    for (int i = 0; i < count; i++) {
        float *first = to[0] + x + i * LANES, *second = to[1] + x + i * LANES;
        if (way == AXES) {
            store(first, rectify(even[0][i], even[1][i], reduction));
            store(second, rectify(even[2][i], odd[2][i], reduction));
        } else {
            store(first, rectify(even[0][i] - odd[1][i], even[1][i] + odd[0][i], reduction));
            store(second, rectify(even[0][i] + odd[1][i], even[1][i] - odd[0][i], reduction));
        }
    }
}

/* Run `call` over a row in groups of GROUP, 2 and 1 vectors, each count a compile-time constant. */
#define IN_GROUPS_OF(size, columns, call)                                                          \
    for (const int count = size; x + (count - 1) * LANES < (columns); x += count * LANES)          \
    call
#define IN_GROUPS(columns, call)                                                                   \
    do {                                                                                           \
        int64_t x = 0;                                                                             \
        IN_GROUPS_OF(GROUP, columns, call);                                                        \
        IN_GROUPS_OF(2, columns, call);                                                            \
        IN_GROUPS_OF(1, columns, call);                                                            \
    } while (0)

/* Prefetching never faults, so the address may lie past the array. */
INLINE void fetch_row(const float *row, int64_t ahead, int64_t count) {
    for (int64_t x = 0; x < count; x += CACHE_LINE / 4)
        __builtin_prefetch((const void *)((uintptr_t)row + 4 * (ahead + x)));
}

INLINE void filter_strip(workspace *w, int64_t index, heading way, float *const *images) {
    strip s = strip_at(w->width, index);
    const float *padded = w->padded + index * w->height * w->padded_stride + w->margin;
    int reduced = w->reduction != FW_ENERGY_IMAGES, large = w->height * w->width > CACHED_PIXELS;
    /* Whole vectors can go straight to an energy image. */
    int direct = !reduced && s.columns % LANES == 0;
    for (int64_t y = 0, filtered = 0; y < w->height; y++) {
        for (; filtered <= y + w->radius && filtered < w->height; filtered++) {
            const float *from = padded + filtered * w->padded_stride;
            float *ring = w->ring + w->slots[w->radius + filtered];
            IN_GROUPS(s.columns, filter_row(w, from + x, ring + x, way, count));
        }
        float *to[2];
        for (int c = 0; c < 2; c++) {
            to[c] = reduced ? plane_row(&w->planes[c], index, y) : w->planes[c].values;
            if (!reduced && c < w->channels) {
                float *image = images[c] + y * w->width + s.origin;
                to[c] = direct ? image : to[c];
                if (large)
                    fetch_row(image, 2 * w->width, s.columns + LANES);
            }
        }
        IN_GROUPS(s.columns, filter_columns(w, y, x, to, way, count));
        for (int c = 0; c < w->channels && !direct; c++) {
            if (!reduced)
                memcpy(images[c] + y * w->width + s.origin, to[c], (size_t)s.columns * 4);
            else if ((y + 1) % SURVEY_ROWS == 0 || y + 1 == w->height)
                TARGETED(finish_row)(&w->planes[c], index, y);
        }
    }
}

static void run_pass(workspace *w, heading way, float *const *results) {
    for (int c = 0; c < 2; c++)
        TARGETED(begin_plane)(&w->planes[c], w->planes[c].values, w->height, w->width);
    for (int64_t index = 0; index < strip_count(w->width); index++) {
        if (way == OBLIQUE)
            filter_strip(w, index, OBLIQUE, results);
        else
            filter_strip(w, index, AXES, results);
    }
    for (int c = 0; c < w->channels && w->reduction != FW_ENERGY_IMAGES; c++)
        TARGETED(reduce_plane)(&w->planes[c], w->reduction, results[c]);
}

static void run_bank(workspace *w, const fw_bank *bank, double gain, int64_t part, int64_t parts,
                     float *out) {
    int64_t n = bank->orientations, pass = 0;
    int64_t size =
        w->reduction == FW_ENERGY_IMAGES ? w->height * w->width : feature_count(w->reduction);
    for (int64_t scale = 0; scale < bank->scales; scale++, out += n * size) {
        double frequency = 2 * PI / bank->wavelengths[scale],
               sigma = bank->sigma_ratio * bank->wavelengths[scale];
        w->radius = radius_of(bank, scale);
        set_slots(w);
        for (int64_t k = 0; 2 * k < n; k++) { /* k = 0 is the pass of the axes */
            if (pass++ % parts != part)
                continue;
            double theta = PI * (double)k / (double)n;
            set_taps(w->across, w->radius, sigma, frequency * cos(theta), 1);
            set_taps(w->down, w->radius, sigma, k ? -frequency * sin(theta) : frequency, gain);
            w->channels = k || n % 2 == 0 ? 2 : 1;
            float *results[2] = {out + ((k ? k : n) - 1) * size,
                                 out + (k ? n - k - 1 : (n - 1) / 2) * size};
            run_pass(w, k ? OBLIQUE : AXES, results);
        }
    }
}

fw_status TARGETED(gabor)(const float *images, int64_t count, int64_t height, int64_t width,
                          const fw_bank *bank, fw_reduction reduction, double gain, int64_t part,
                          int64_t parts, float *out) {
    workspace w = {.height = height, .width = width, .reduction = reduction};
    if (height < 1 || width < 1 || bank->orientations < 1 || part < 0 || part >= parts ||
        reduction > FW_SIGMOID_STATISTICS || !(fabs(gain) < 1e15))
        return FW_BAD_ARGUMENT;
    for (int64_t scale = 0; scale < bank->scales; scale++) {
        double sigma = bank->sigma_ratio * bank->wavelengths[scale];
        if (!(bank->wavelengths[scale] > 0 && sigma > 0 && 3 * sigma <= MAX_RADIUS))
            return FW_BAD_ARGUMENT;
        w.margin = greater(w.margin, radius_of(bank, scale));
    }
    w.padded_stride = round_up(lesser(width, STRIP), LANES) + 2 * w.margin;
    int direct = reduction == FW_ENERGY_IMAGES;
    int64_t plane_size = direct ? STRIP * 4 : plane_bytes(height, width);
    int64_t bytes[] = {strip_count(width) * height * w.padded_stride * 4,
                       lesser(2 * w.margin + 1, height) * RING_STRIDE * 4,
                       (height + 2 * w.margin) * 4,
                       2 * (w.margin + 1) * (int64_t)sizeof(taps),
                       plane_size,
                       plane_size};
    void *arrays[6], *block = carve(6, bytes, arrays);
    if (!block)
        return FW_NO_MEMORY;
    w.padded = arrays[0], w.ring = arrays[1], w.slots = arrays[2], w.across = arrays[3];
    w.down = w.across + w.margin + 1;
    w.planes[0].values = arrays[4], w.planes[1].values = arrays[5];
    int64_t size =
        bank->scales * bank->orientations * (direct ? height * width : feature_count(reduction));
    fw_status status = FW_OK;
    for (int64_t i = 0; i < count && status == FW_OK; i++) {
        if (pad_image(&w, images + i * height * width, gain))
            run_bank(&w, bank, gain, part, parts, out + i * size);
        else
            status = FW_BAD_VALUE;
    }
    free(block);
    return status;
}
