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
enum { GROUP = REGISTERS / 8, RING_STRIDE = 2 * STRIP + 16, MAX_RADIUS = 4096 };

/* Along an axis one frequency is zero, and its odd filter with it. */
typedef enum { OBLIQUE, ALONG_X, ALONG_Y } heading;

typedef struct {
    int64_t height, width, margin, padded_stride;
    fw_reduction reduction;
    float *padded; /* the image in strips, each with `margin` mirrored columns on either side */
    float *ring;
    int32_t *slots; /* for rows -radius to height + radius, their offsets in the ring */
    float *taps;    /* for each distance: even and odd along x, even and odd along y */
    int64_t radius;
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

static void set_taps(workspace *w, double wavelength, double sigma, double theta, double gain) {
    double frequencies[2] = {2 * PI * cos(theta) / wavelength, -2 * PI * sin(theta) / wavelength};
    double decay = exp(-0.5 / (sigma * sigma)), total = -1;
    /* Recurrences in place of exp, sin and cos, which would dominate a call on a tiny image. */
    for (int axis = -1; axis < 2; axis++) {
        double even = axis < 0 ? 1 : (axis ? gain : 1) / total, odd = 0, ratio = decay;
        double cosine = axis < 0 ? 1 : cos(frequencies[axis]);
        double sine = axis < 0 ? 0 : sin(frequencies[axis]);
        for (int64_t k = 0; k <= w->radius; k++, ratio *= decay * decay) {
            if (axis < 0) {
                total += 2 * even;
            } else {
                w->taps[4 * k + 2 * axis] = (float)even;
                w->taps[4 * k + 2 * axis + 1] = (float)odd;
            }
            double turned = (even * cosine - odd * sine) * ratio;
            odd = (even * sine + odd * cosine) * ratio;
            even = turned;
        }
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
    const float *taps = w->taps;
    vfloat even[GROUP], odd[GROUP];
    UNROLL
    for (int i = 0; i < count; i++) {
        even[i] = taps[0] * load(from + i * LANES);
        odd[i] = splat(0);
    }
    for (int64_t k = 1; k <= w->radius; k++) {
        UNROLL
        for (int i = 0; i < count; i++) {
            vfloat after = load(from + i * LANES + k), before = load(from + i * LANES - k);
            IN_REGISTER(after);
            IN_REGISTER(before);
            even[i] += taps[4 * k] * (after + before);
            odd[i] += taps[4 * k + 1] * (after - before);
        }
    }
    UNROLL
    for (int i = 0; i < count; i++) {
        store(to + i * LANES, even[i]);
        if (way != ALONG_Y)
            store(to + STRIP + i * LANES, odd[i]);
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
    const float *taps = w->taps + 2, *ring = w->ring + x;
    fw_reduction reduction = w->reduction;
    vfloat even[2][GROUP], odd[2][GROUP]; /* of C and of S */
    int rows = way == ALONG_Y ? 1 : 2;
    UNROLL
    for (int i = 0; i < count; i++) {
        UNROLL
        for (int j = 0; j < 2; j++) {
            even[j][i] =
                j < rows ? taps[0] * load(ring + slots[0] + j * STRIP + i * LANES) : splat(0);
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
                even[j][i] += taps[4 * k] * (after + before);
                if (way != ALONG_X)
                    odd[j][i] += taps[4 * k + 1] * (after - before);
            }
        }
    }
    UNROLL
    for (int i = 0; i < count; i++) {
        store(to[0] + x + i * LANES,
              rectify(even[0][i] - odd[1][i], even[1][i] + odd[0][i], reduction));
        if (way == OBLIQUE)
            store(to[1] + x + i * LANES,
                  rectify(even[0][i] + odd[1][i], even[1][i] - odd[0][i], reduction));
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

INLINE void filter_strip(workspace *w, int64_t index, heading way, float *const *images) {
    strip s = strip_at(w->width, index);
    const float *padded = w->padded + index * w->height * w->padded_stride + w->margin;
    int channels = way == OBLIQUE ? 2 : 1, direct = w->reduction == FW_ENERGY_IMAGES;
    for (int64_t y = 0, filtered = 0; y < w->height; y++) {
        for (; filtered <= y + w->radius && filtered < w->height; filtered++) {
            const float *from = padded + filtered * w->padded_stride;
            float *ring = w->ring + w->slots[w->radius + filtered];
            for (int64_t x = 0; x < w->padded_stride; x += CACHE_LINE / 4)
                __builtin_prefetch((const void *)((uintptr_t)(from + x) + 16 * w->padded_stride));
            IN_GROUPS(s.columns, filter_row(w, from + x, ring + x, way, count));
        }
        float *to[2] = {NULL, NULL};
        for (int c = 0; c < channels; c++) {
            to[c] = direct ? w->planes[c].values : plane_row(&w->planes[c], index, y);
            uintptr_t ahead = direct
                                  ? (uintptr_t)(images[c] + y * w->width + s.origin) + 8 * w->width
                                  : (uintptr_t)to[c] + 8 * w->planes[c].stride;
            for (int64_t x = 0; x <= 4 * s.columns; x += CACHE_LINE)
                __builtin_prefetch((const void *)(ahead + x), 1);
        }
        IN_GROUPS(s.columns, filter_columns(w, y, x, to, way, count));
        for (int c = 0; c < channels; c++) {
            if (direct)
                memcpy(images[c] + y * w->width + s.origin, to[c], (size_t)s.columns * 4);
            else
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
        else if (way == ALONG_X)
            filter_strip(w, index, ALONG_X, results);
        else
            filter_strip(w, index, ALONG_Y, results);
    }
    for (int c = 0; c < (way == OBLIQUE ? 2 : 1) && w->reduction != FW_ENERGY_IMAGES; c++)
        TARGETED(reduce_plane)(&w->planes[c], w->reduction, results[c]);
}

static void run_bank(workspace *w, const fw_bank *bank, double gain, int64_t part, int64_t parts,
                     float *out) {
    int64_t n = bank->orientations, pass = 0;
    int64_t size =
        w->reduction == FW_ENERGY_IMAGES ? w->height * w->width : feature_count(w->reduction);
    for (int64_t scale = 0; scale < bank->scales; scale++) {
        double wavelength = bank->wavelengths[scale];
        w->radius = radius_of(bank, scale);
        set_slots(w);
        /* k = 0 stands for theta = pi. The two axes count as one pass, to balance the parts. */
        for (int64_t k = 0; 2 * k <= n; k++) {
            heading way = k == 0 ? ALONG_X : 2 * k == n ? ALONG_Y : OBLIQUE;
            if ((pass + (way == ALONG_Y ? 0 : k)) % parts != part)
                continue;
            float *results[2] = {out + (scale * n + (k ? k : n) - 1) * size,
                                 out + (scale * n + n - k - 1) * size};
            set_taps(w, wavelength, bank->sigma_ratio * wavelength, PI * (double)k / (double)n,
                     gain);
            run_pass(w, way, results);
        }
        pass += (n + 1) / 2 + 1;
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
                       (w.margin + 1) * 16,
                       plane_size,
                       plane_size};
    void *arrays[6], *block = carve(6, bytes, arrays);
    if (!block)
        return FW_NO_MEMORY;
    w.padded = arrays[0], w.ring = arrays[1], w.slots = arrays[2], w.taps = arrays[3];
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
