/* Dark runs less what a map of log odds does not take for writing.
 *
 * Two samples of the map a run tell which connected pieces are plainly writing. Those stay whole,
 * with the page's own edges. The others are cut pixel by pixel, by the map's odds, interpolated,
 * plus the odds of the pixel's shade, which are learnt from the pixels that the map is sure of. */
#include "runs.h"
#include <math.h>

enum { SHADES = 16, PROBES = 12 /* along a long run */, KNOTS = 4 };
#define RARE 0.002 /* the least share of ink or of clutter that any shade is thought to have */

typedef struct {
    int64_t area, denied, doubted; /* the last two count each pixel once a sample */
    int mixed;
} piece;

static inline float clamp(float value, float low, float high) {
    return value > low ? (value < high ? value : high) : low;
}

static inline const uint8_t *map_row(const fw_odds_map *map, int32_t row) {
    float y = ((float)row + 0.5f) * map->scale + map->top;
    return map->odds + (int64_t)clamp(y, 0, (float)(map->height - 1)) * map->width;
}

static inline float sample(const fw_odds_map *map, const uint8_t *row, fw_run run, float share) {
    float x = ((float)run.start + share * (float)(run.stop - run.start)) * map->scale + map->left;
    return row[(int64_t)clamp(x, 0, (float)(map->width - 1))];
}

static void judge_pieces(const fw_run *runs, const int32_t *labels, int64_t count,
                         const fw_odds_map *map, const fw_sieve *sieve, piece *pieces,
                         int64_t piece_count) {
    int64_t area = 0, denied = 0;
    for (int64_t i = 0; i < count; i++) {
        piece *own = &pieces[labels[i]];
        const uint8_t *row = map_row(map, runs[i].row);
        int64_t length = runs[i].stop - runs[i].start;
        float first = sample(map, row, runs[i], 0.2f), second = sample(map, row, runs[i], 0.8f);
        own->area += length;
        own->denied += length * ((first < sieve->denied) + (second < sieve->denied));
        own->doubted += length * ((first < sieve->doubted) + (second < sieve->doubted));
        /* A stretch of rule can be a small part of a word, so long runs are probed more closely. */
        if ((float)length * map->scale > sieve->lengths[2]) {
            int ruled = 0;
            for (int k = 0; k < PROBES; k++)
                ruled += sample(map, row, runs[i], 0.04f + 0.92f * (float)k / (PROBES - 1)) <
                         sieve->ruled;
            own->mixed |= ruled > 1;
        }
    }
    for (piece *own = pieces; own < pieces + piece_count; own++) {
        area += own->area;
        denied += own->denied;
    }
    /* On clean paper, what the map doubts is a dot that was too small for the network to see. */
    int cluttered = (float)denied > 2 * sieve->clean * (float)area;
    for (piece *own = pieces; own < pieces + piece_count; own++) {
        own->mixed |= (float)own->denied > 2 * sieve->most_denied * (float)own->area;
        own->mixed |= cluttered && (float)own->doubted > 2 * sieve->most_doubted * (float)own->area;
    }
}

static void interpolate(const fw_odds_map *map, fw_run run, float *out) {
    float y = ((float)run.row + 0.5f) * map->scale + map->top - 0.5f;
    y = clamp(y, 0, (float)map->height - 1);
    int64_t above = lesser((int64_t)y, map->height - 2);
    const uint8_t *upper = map->odds + above * map->width, *lower = upper + map->width;
    for (int32_t column = run.start; column < run.stop; column++) {
        float x = ((float)column + 0.5f) * map->scale + map->left - 0.5f;
        x = clamp(x, 0, (float)map->width - 1);
        int64_t at = lesser((int64_t)x, map->width - 2);
        float top = upper[at] + (x - (float)at) * (float)(upper[at + 1] - upper[at]);
        float bottom = lower[at] + (x - (float)at) * (float)(lower[at + 1] - lower[at]);
        *out++ = top + (bottom - top) * (y - (float)above);
    }
}

static float cut_level(const fw_sieve *sieve, float length) {
    float level = sieve->cuts[0];
    for (int k = 1; k < KNOTS; k++) {
        float span = sieve->lengths[k] - sieve->lengths[k - 1];
        level += clamp((length - sieve->lengths[k - 1]) / span, 0, 1) *
                 (sieve->cuts[k] - sieve->cuts[k - 1]);
    }
    return level;
}

/* Fill `odds` for the pixels of the mixed pieces, and `bonus` with what each shade adds to them. */
static void weigh_pixels(const fw_run *runs, const int32_t *labels, int64_t count,
                         const piece *pieces, const fw_page *page, const fw_odds_map *map,
                         const fw_sieve *sieve, float *odds, float *bonus) {
    int64_t ink[SHADES] = {0}, clutter[SHADES] = {0};
    double all_ink = 1, all_clutter = 1;
    for (int64_t i = 0; i < count; i++) {
        if (!pieces[labels[i]].mixed)
            continue;
        interpolate(map, runs[i], odds);
        const uint8_t *row = page->pixels + runs[i].row * page->width;
        for (int32_t x = runs[i].start; x < runs[i].stop; x++, odds++) {
            ink[row[x] / SHADES] += *odds > sieve->even;
            clutter[row[x] / SHADES] += *odds < sieve->denied;
        }
    }
    for (int shade = 0; shade < SHADES; shade++) {
        all_ink += (double)ink[shade];
        all_clutter += (double)clutter[shade];
    }
    for (int shade = 0; shade < SHADES; shade++) {
        double ratio =
            ((double)ink[shade] / all_ink + RARE) / ((double)clutter[shade] / all_clutter + RARE);
        bonus[shade] = clamp(sieve->step * (float)log(ratio), sieve->shades[0], sieve->shades[1]);
    }
}

static int acceptable(const fw_run *runs, const int32_t *labels, int64_t count, int64_t pieces,
                      const fw_page *page, const fw_odds_map *map) {
    int good = runs_are_ordered(runs, count) && pieces >= 0 && pieces <= count && map->height > 1 &&
               map->width > 1 && greater(map->height, map->width) < 1 << 24;
    for (int64_t i = 0; i < count && good; i++)
        good = (runs[i].row < page->height) & (runs[i].stop <= page->width) & (labels[i] >= 0) &
               (labels[i] < pieces);
    return good;
}

fw_status fw_sift_runs(const fw_run *runs, const int32_t *labels, int64_t count,
                       int64_t piece_count, const fw_page *page, const fw_odds_map *map,
                       const fw_sieve *sieve, fw_run *out, int64_t capacity, int64_t *total) {
    if (!acceptable(runs, labels, count, piece_count, page, map))
        return FW_BAD_ARGUMENT;
    piece *pieces = calloc((size_t)piece_count + 1, sizeof(piece));
    if (!pieces)
        return FW_NO_MEMORY;
    judge_pieces(runs, labels, count, map, sieve, pieces, piece_count);
    int64_t pixels = 1, found = 0;
    for (int64_t i = 0; i < piece_count; i++)
        pixels += pieces[i].mixed * pieces[i].area;
    float *all_odds = malloc((size_t)pixels * 4), *odds = all_odds, bonus[SHADES];
    if (all_odds)
        weigh_pixels(runs, labels, count, pieces, page, map, sieve, odds, bonus);
    for (int64_t i = 0; all_odds && i < count; i++) {
        fw_run run = runs[i];
        if (!pieces[labels[i]].mixed) {
            if (found++ < capacity)
                out[found - 1] = run;
            continue;
        }
        const uint8_t *row = page->pixels + run.row * page->width;
        float level = cut_level(sieve, (float)(run.stop - run.start) * map->scale);
        for (int32_t x = run.start, start = x; x <= run.stop; x++) {
            if (x < run.stop && *odds++ + bonus[row[x] / SHADES] > level)
                continue;
            if (start < x && found++ < capacity)
                out[found - 1] = (fw_run){run.row, start, x};
            start = x + 1;
        }
    }
    *total = found;
    free(pieces);
    free(all_odds);
    return all_odds ? FW_OK : FW_NO_MEMORY;
}
