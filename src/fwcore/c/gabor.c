/* The Gabor bank with a round envelope.
 *
 *   g(x) g(y) exp(i (u x + v y)),   u = 2 pi cos(theta) / lambda,   v = -2 pi sin(theta) / lambda
 *
 * separates. With C and S the rows filtered by g cos(u x) and g sin(u x), and c and s the column
 * filters g cos(v y) and g sin(v y), the responses at theta and at pi - theta are
 *
 *   (cC - sS) + i (cS + sC)     and     (cC + sS) - i (cS - sC),
 *
 * so one pass of two row filters and four column filters (gabor.h) gives two channels. Rows go
 * first, into a ring of 2 r + 1 rows that stays in L1. A pass writes two planes (planes.h), which
 * are reduced at once and used again by the next pass. */
#include "gabor.h"

/* In an image of more than CACHED_PIXELS, rows are fetched ROWS_AHEAD before they are needed. */
enum { MAX_RADIUS = 4096, CACHED_PIXELS = 1 << 15, ROWS_AHEAD = 6 };

static int64_t radius_of(const fw_bank *bank, int64_t scale) {
    return (int64_t)ceil(3 * (bank->sigma_ratio * bank->wavelengths[scale]));
}

/* Mirror each row's ends, and lay out each strip's part of it as even columns, then odd ones. */
static int pad_image(const workspace *w, const float *image, double gain) {
    /* Squares of larger responses, summed over a band, would overflow. */
    float limit = (float)(1e15 / fmax(fabs(gain), 1)), *line = w->line + w->margin;
    int64_t strips = strip_count(w->width), half = w->padded_stride / 2;
    for (int64_t y = 0; y < w->height; y++) {
        const float *row = image + y * w->width;
        if (!within(row, w->width, limit))
            return 0;
        memcpy(line, row, (size_t)w->width * 4);
        for (int64_t k = 1; k <= w->margin; k++) {
            line[-k] = row[mirror(-k, w->width)];
            line[w->width - 1 + k] = row[mirror(w->width - 1 + k, w->width)];
        }
        for (int64_t index = 0; index < strips; index++) {
            const float *from = w->line + strip_at(w->width, index).origin;
            float *to = w->padded + (index * w->height + y) * w->padded_stride;
            for (int64_t x = 0; x < half; x += LANES) {
                vfloat low = load(from + 2 * x), high = load(from + 2 * x + LANES);
                store(to + x, SHUFFLE(low, high, EVEN_LANES));
                store(to + half + x, SHUFFLE(low, high, ODD_LANES));
            }
        }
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
    int32_t *slots = w->slots;
    for (int64_t y = 0, slot = 0; y < w->height; y++, slot = slot < 2 * w->radius ? slot + 1 : 0)
        slots[y] = (int32_t)(slot * RING_STRIDE);
    for (int64_t k = 1; k <= w->radius; k++) {
        slots[-k] = slots[mirror(-k, w->height)];
        slots[w->height - 1 + k] = slots[mirror(w->height - 1 + k, w->height)];
    }
}

/* Run `call` along a row in groups of `most`, 2 and 1 vectors, with `count` a constant in each. */
#define IN_GROUPS_OF(size, columns, call)                                                          \
    for (const int count = size; x + (count - 1) * LANES < (columns); x += count * LANES)          \
    call
#define IN_GROUPS(most, columns, call)                                                             \
    do {                                                                                           \
        int64_t x = 0;                                                                             \
        IN_GROUPS_OF(most, columns, call);                                                         \
        if (most > 2)                                                                              \
            IN_GROUPS_OF(2, columns, call);                                                        \
        if (most > 1)                                                                              \
            IN_GROUPS_OF(1, columns, call);                                                        \
    } while (0)

INLINE void filter_strip(workspace *w, int64_t index, heading way, float *const *images) {
    strip s = strip_at(w->width, index);
    const float *padded = w->padded + index * w->height * w->padded_stride + w->margin / 2;
    int reduced = w->reduction != FW_ENERGY_IMAGES, large = w->height * w->width > CACHED_PIXELS;
    for (int64_t y = 0, filtered = 0; y < w->height; y++) {
        for (; filtered <= y + w->radius && filtered < w->height; filtered++) {
            const float *from = padded + filtered * w->padded_stride;
            float *ring = w->ring + w->slots[filtered];
            if (large)
                prefetch(from, ROWS_AHEAD * w->padded_stride, w->padded_stride);
            IN_GROUPS(ROW_WINDOWS, divide_up(s.columns, 2),
                      filter_row(w, from + x, ring + 2 * x, way, count));
        }
        /* Whole vectors go straight to an energy image if what they spill is overwritten later. */
        int direct =
            !reduced && (s.columns % LANES == 0 || (y + 1 < w->height && w->width >= LANES));
        float *to[2];
        for (int c = 0; c < 2; c++) {
            to[c] = reduced ? plane_row(&w->planes[c], index, y) : w->planes[c].values;
            if (!reduced && c < w->channels) {
                float *image = images[c] + y * w->width + s.origin;
                to[c] = direct ? image : to[c];
                if (large)
                    prefetch(image, w->width, s.columns + LANES);
            }
        }
        IN_GROUPS(COLUMN_VECTORS, s.columns, filter_columns(w, y, x, to, way, count));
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
    /* From the right, because the last strip spills into the start of the next row. */
    for (int64_t index = strip_count(w->width) - 1; index >= 0; index--) {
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
    int64_t n = bank->orientations, passes = divide_up(n, 2);
    int64_t size =
        w->reduction == FW_ENERGY_IMAGES ? w->height * w->width : feature_count(w->reduction);
    for (int64_t scale = 0; scale < bank->scales; scale++, out += n * size) {
        double frequency = 2 * PI / bank->wavelengths[scale],
               sigma = bank->sigma_ratio * bank->wavelengths[scale];
        w->radius = radius_of(bank, scale);
        set_slots(w);
        /* k = 0 is the pass of the axes. It is the cheapest, so the parts take turns at it. */
        for (int64_t k = 0; k < passes; k++) {
            if ((scale * passes + (k + scale) % passes) % parts != part)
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
        w.margin = greater(w.margin, round_up(radius_of(bank, scale), 2));
    }
    w.padded_stride = round_up(lesser(width, STRIP), 2 * LANES) + round_up(2 * w.margin, 2 * LANES);
    int direct = reduction == FW_ENERGY_IMAGES;
    int64_t plane_size = direct ? STRIP * 4 : plane_bytes(height, width);
    int64_t bytes[] = {strip_count(width) * height * w.padded_stride * 4,
                       lesser(2 * w.margin + 1, height) * RING_STRIDE * 4,
                       (height + 2 * w.margin) * 4,
                       2 * (w.margin + 1) * (int64_t)sizeof(taps),
                       plane_size,
                       plane_size,
                       (width + w.padded_stride) * 4};
    void *arrays[7], *block = carve(7, bytes, arrays);
    if (!block)
        return FW_NO_MEMORY;
    w.padded = arrays[0], w.ring = arrays[1], w.slots = (int32_t *)arrays[2] + w.margin,
    w.across = arrays[3];
    w.line = memset(arrays[6], 0, (size_t)bytes[6]);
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
