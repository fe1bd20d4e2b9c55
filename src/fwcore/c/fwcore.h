/* fwcore: texture, distance and ink kernels for scanned pages. Needs C11 and libm, and no Python.
 *
 *     const fw_kernels *kernels = fw_select(NULL);
 *     fw_status status = kernels->chi2_distances(x, 2, y, 3, 120, out, 3);
 *
 * Arrays are row-major and contiguous, at any address. x is the column and y the row. The caller
 * owns every array. No function keeps state, prints or aborts, so all may run on many threads at
 * once. After an error the outputs hold nothing of use. */
#ifndef FWCORE_H
#define FWCORE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(_WIN32) && defined(FW_BUILDING_SHARED)
#define FW_API __declspec(dllexport)
#elif defined(FW_BUILDING_SHARED)
#define FW_API __attribute__((visibility("default")))
#else
#define FW_API
#endif

typedef enum {
    FW_OK,
    FW_BAD_ARGUMENT, /* a size, an order or a parameter that the function does not accept */
    FW_BAD_VALUE,    /* NaN, infinity, a value that would overflow, or a negative one for chi2 */
    FW_NO_MEMORY
} fw_status;

/* Channels run by wavelength, then by theta = k pi / orientations for k = 1..orientations. */
typedef struct {
    const double *wavelengths; /* in pixels */
    int64_t scales;            /* how many wavelengths */
    int64_t orientations;
    double sigma_ratio; /* the envelope's standard deviation over the wavelength */
} fw_bank;

/* Filters whose taps are conjugate about their centre, as Gabor filters of any aspect are. */
typedef struct {
    const float *gains; /* count x side x side, by the frequency in x, then in y: the real DFT of
                           the taps wrapped around the origin, over side^2 */
    int64_t count;
    int64_t side, radius; /* side is a power of two from 16, and above twice the taps' radius */
} fw_spectra;

/* What each channel gives. The response is multiplied by a gain first. */
typedef enum {
    FW_ENERGY_IMAGES,     /* height x width magnitudes */
    FW_MOMENTS,           /* mean |tanh(M - mean M)| for the five 3x3 masks; the gain is epsilon */
    FW_ENERGY_STATISTICS, /* the mean and standard deviation of the magnitude */
    FW_EVEN_STATISTICS,   /* the same of |real part| */
    FW_SIGMOID_STATISTICS /* the same of |tanh(real part)|, averaged over 3x3 */
} fw_reduction;

typedef enum { FW_EUCLIDEAN, FW_CHI2, FW_COSINE } fw_metric;

/* Ink in columns [start, stop) of a row. Lists are sorted by row, then start, and runs of one row
 * do not touch. */
typedef struct {
    int32_t row, start, stop;
} fw_run;

/* Pixel (x, y) covers [x, x + 1) x [y, y + 1). */
typedef struct {
    float x, y;
} fw_point;

/* Closed curves: curve i is points[starts[i]] to points[starts[i + 1] - 1]. They run down the left
 * side of ink and up its right side. */
typedef struct {
    const fw_point *points;
    const int64_t *starts; /* count + 1 of them */
    int64_t count;
} fw_outlines;

/* A grey page, with one threshold for each cell of FW_CELL x FW_CELL pixels (ragged cells count).
 * Ink is darker than its cell's threshold. */
enum { FW_CELL = 8 };
typedef struct {
    const uint8_t *pixels, *thresholds;
    int64_t height, width;
} fw_page;

/* A map of log odds as bytes. A page's (x, y) lies at (x scale + left, y scale + top) in it. */
typedef struct {
    const uint8_t *odds;
    int64_t height, width; /* at least 2 */
    float scale, left, top;
} fw_odds_map;

/* How writing is told from clutter. Levels are in a map's bytes, and lengths in its pixels. */
typedef struct {
    float even, step;                /* an even chance, and the levels to a unit of log odds */
    float denied, doubted;           /* a pixel below these is surely clutter, or is in doubt */
    float ruled;                     /* a long run with pixels below this is partly a rule */
    float most_denied, most_doubted; /* the shares that a piece may have and stay whole */
    float clean;                     /* doubt counts once this share of all pixels is denied */
    float lengths[4];                /* rising; a run is long if it exceeds the third */
    float cuts[4];                   /* the levels at which runs of those lengths are cut */
    float shades[2];                 /* the least and the most that a pixel's shade adds */
} fw_sieve;

/* The course of a line of outlines, in the frame u = x cos + y sin, v = y cos - x sin. */
typedef struct {
    double points;            /* how many there are; every third is measured */
    double left, length;      /* the least u, and the range of u */
    double spread;            /* the mean distance of v from its mean */
    double rises[2];          /* the range of each polynomial's values along the line */
    double polynomials[2][4]; /* v as a line and a cubic in (u - left) / length, from the cube */
} fw_course;

/* How patches are described and pooled. A patch is side x side cells of 8 directions. */
typedef struct {
    double cell;                       /* a cell's width, in the outlines' units */
    int64_t side, dimensions, centres; /* the last two are multiples of 16 */
    const float *projection;           /* (8 side^2 + 1) x dimensions; the last row is added */
    const float *codebook;             /* dimensions x centres */
} fw_patch_model;

/* A two-class support vector machine on a kernel that is 1 from a sample to itself. */
typedef struct {
    const float *blocks[2][2]; /* the kernel between classes a and b: counts[a] x counts[b] */
    int64_t counts[2];
    float cost, tolerance;
} fw_margin_problem;

/* A convolution of an integer network. Map 0 is the image >> 1, and layer i makes map i + 1. A
 * map's level is the product of the strides that lead to it, up to 256, and its sides are the
 * image's over the level, rounded up. The source has zeros around it, of which
 * (dilation (side - 1) + 2 - stride) / 2, if that is positive, come before its first pixel.
 *
 *     sum = bias + weights . source + skip_gain * skip
 *     value = (sum * multiplier + 2^21) >> 22, with no overflow
 *
 * A hidden layer clamps the value to 0..127. An output layer clamps value + 128 to 0..255, and no
 * layer may read it. With a shuffle of r, its channel (p r + dy) r + dx at (x, y) goes to plane p
 * at (x r + dx, y r + dy). */
enum { FW_RESCALE_SHIFT = 22 };
typedef struct {
    const int8_t *weights;      /* channels x the source's channels x side x side, from -127 */
    const int32_t *bias;        /* for each channel, at most 2^29 in magnitude */
    const int32_t *multipliers; /* for each channel, from 1 to 2^24 */
    const int32_t *skip_gains;  /* for each channel, at most 32767 in magnitude; NULL if no skip */
    int64_t channels;           /* a multiple of 16, or of shuffle^2 in an output layer */
    int64_t side;               /* up to 16, with at most 32768 weights for a channel */
    int64_t stride;             /* 1, 2, 4 or 8 */
    int64_t dilation;           /* from 1 to 16, and 1 if the source is the image */
    int64_t source;             /* an earlier map */
    int64_t skip;    /* 0, or an earlier map of as many channels, at this level or twice it */
    int64_t shuffle; /* 0 in a hidden layer, or a power of two up to 16 and the level */
} fw_layer;

/* The pixels in columns [left, right) and rows [top, bottom). */
typedef struct {
    int64_t left, top, right, bottom;
} fw_window;

/* The kernels that are compiled once for each instruction set. */
typedef struct {
    const char *target;

    /* Filter `count` images. out is count x channels x what the reduction gives. To share one image
     * among threads, call with part = 0..parts - 1: each fills its own channels. Otherwise 0, 1. */
    fw_status (*gabor)(const float *images, int64_t count, int64_t height, int64_t width,
                       const fw_bank *bank, fw_reduction reduction, double gain, int64_t part,
                       int64_t parts, float *out);
    /* out is filters x height x width: each response's magnitude or, if `real`, its real part. */
    fw_status (*filter_by_fft)(const float *image, int64_t height, int64_t width,
                               const fw_spectra *filters, int real, float *out);
    /* Reduce one channel's finite response (its magnitude or real part), however it was made. */
    fw_status (*reduce_response)(const float *response, int64_t height, int64_t width,
                                 fw_reduction reduction, double gain, float *out);

    /* out is count x blocks x (3 levels + 4^packet_level). Sides are multiples of `block`. */
    fw_status (*wavelet_energy)(const float *images, int64_t count, int64_t height, int64_t width,
                                int64_t block, int levels, int packet_level, float *out);

    /* out[i * out_stride + j] is the sum of (x_i - y_j)^2 / (x_i + y_j), where 0/0 is 0. */
    fw_status (*chi2_distances)(const float *x, int64_t x_count, const float *y, int64_t y_count,
                                int64_t features, float *out, int64_t out_stride);

    /* The k nearest gallery rows of each query, nearest first, ties to the lower index. `packed` is
     * NULL, or knn_packed_size floats that this table's knn_pack made from the same gallery. */
    fw_status (*knn)(const float *queries, int64_t query_count, const float *gallery, int64_t count,
                     int64_t features, fw_metric metric, const float *packed, int64_t k,
                     double *distances, int64_t *indices);
    /* The number of floats that knn_pack writes for a gallery of this shape. */
    int64_t (*knn_packed_size)(int64_t count, int64_t features, fw_metric metric);
    /* Prepare a gallery for many calls of knn. The result suits this table only. */
    fw_status (*knn_pack)(const float *gallery, int64_t count, int64_t features, fw_metric metric,
                          float *packed);

    /* Take up to `steps` steps towards the optimum, and set *solved if it is reached. Weights lie
     * in [0, cost] in the first class and [-cost, 0] in the second, and sum to 0. A residual is the
     * sample's target, 1 or -1, less the kernel's product with the weights. Both are updated. */
    fw_status (*solve_margin)(const fw_margin_problem *problem, int64_t steps, float *weights,
                              float *residuals, int *solved);

    /* out is three grids with a value a cell: the darkest, the lightest and the mean. */
    fw_status (*cell_levels)(const uint8_t *pixels, int64_t height, int64_t width, uint8_t *out);
    /* Sets *count to the number of runs of ink, and writes as many as `capacity` allows. */
    fw_status (*threshold_runs)(const fw_page *page, fw_run *runs, int64_t capacity,
                                int64_t *count);

    /* For each leg, count the points by the directions of the chords that arrive from `leg` points
     * before and leave for `leg` points after. out is legs x directions x directions. Direction 0
     * is centred on +x and they turn towards +y. Curves of at most 2 x leg points are skipped. */
    fw_status (*hinge_histograms)(const fw_outlines *outlines, const int64_t *legs,
                                  int64_t leg_count, int64_t directions, float *out);
    /* For each radius, count the pixels by their own value and the 8 bits of a ring around them.
     * Bit k is the pixel nearest to the angle k pi / 4; non-zero is ink and outside is paper. out
     * is radii x 2 (paper, ink) x 256. */
    fw_status (*ring_patterns)(const uint8_t *ink, int64_t height, int64_t width,
                               const int64_t *radii, int64_t radius_count, float *out);
    /* Describe the patch around every `every`-th point. With a projection, out is centres x
     * (dimensions + 1): the sum of each centre's unit residuals, then their number. Without, out
     * takes the patches themselves, 8 side^2 floats each. */
    fw_status (*encode_patches)(const fw_outlines *outlines, int64_t every,
                                const fw_patch_model *model, float *out);

    /* Run what fw_pack_network made on an image of planes x height x width. outputs[i] takes the
     * i-th output layer's planes, whose sides are the image's x shuffle / level, rounded up. To
     * share one image among threads, call with windows that tile it: each fills its own part of
     * the outputs, with the same bits as the whole. Otherwise `window` is NULL. */
    fw_status (*run_network)(const void *packed, const uint8_t *image, int64_t height,
                             int64_t width, const fw_window *window, uint8_t *const *outputs);
    /* The mean of each square of factor x factor pixels, rounded half up, or 255 less that if
     * `invert`. The factor is at most 16. The sides of out are rounded up: ragged squares count. */
    fw_status (*shrink)(const uint8_t *pixels, int64_t height, int64_t width, int factor,
                        int invert, uint8_t *out);

    /* wavelet_energy, with the same bits, for pixels that are bytes. */
    fw_status (*wavelet_energy_of_bytes)(const uint8_t *images, int64_t count, int64_t height,
                                         int64_t width, int64_t block, int levels, int packet_level,
                                         float *out);
    /* knn, for a gallery that is searched in parts. Rows that are farther from a query than its
     * ceiling are passed over, and any place that stays empty has the index INT64_MAX. */
    fw_status (*knn_below)(const float *queries, int64_t query_count, const float *gallery,
                           int64_t count, int64_t features, fw_metric metric, const float *packed,
                           const double *ceilings, int64_t k, double *distances, int64_t *indices);
    /* Enlarge by a factor of 2 or 3 with Keys's cubic. The pixels at the edges repeat outwards. */
    fw_status (*enlarge)(const uint8_t *pixels, int64_t height, int64_t width, int factor,
                         uint8_t *out);
} fw_kernels;

/* The table for "baseline", "avx2", "avx512" or "neon", or the fastest one for NULL. Returns NULL
 * if this build or this CPU lacks the target. */
FW_API const fw_kernels *fw_select(const char *target);

/* Check up to 256 layers for an image of `planes` planes, and set *size to the bytes that they take
 * when packed. If `capacity` allows, pack them, for every target, and with no pointer to the
 * layers. `packed` is aligned to 8 bytes, and runs fastest if aligned to 64. */
FW_API fw_status fw_pack_network(const fw_layer *layers, int64_t count, int64_t planes,
                                 void *packed, int64_t capacity, int64_t *size);

/* Number the 8-connected components from 0 in order of appearance; *components is how many. */
FW_API fw_status fw_label_runs(const fw_run *runs, int64_t count, int32_t *labels,
                               int64_t *components);

/* Measure each label's runs in the frame u = x cos + y sin, v = y cos - x sin. out is groups x 8:
 * the least u and v, the greatest u and v, the area, the centre's u and v, and the number of runs.
 * Negative labels are skipped. */
FW_API fw_status fw_measure_runs(const fw_run *runs, const int32_t *labels, int64_t count,
                                 int64_t groups, double angle, double *out);

/* The same ink by columns, with gaps of up to `bridge` pixels closed. The input needs only to be
 * sorted by row. Sets *total, and writes the runs if `capacity` allows. */
FW_API fw_status fw_transpose_runs(const fw_run *runs, int64_t count, int64_t bridge, fw_run *out,
                                   int64_t capacity, int64_t *total);

/* Keep the connected pieces that the map takes for writing, and cut the others along its edge.
 * `labels` and `pieces` are from fw_label_runs, and the page needs no thresholds. Sets *total, and
 * writes as many runs as `capacity` allows. */
FW_API fw_status fw_sift_runs(const fw_run *runs, const int32_t *labels, int64_t count,
                              int64_t pieces, const fw_page *page, const fw_odds_map *map,
                              const fw_sieve *sieve, fw_run *out, int64_t capacity, int64_t *total);

/* Follow the edges of the ink, with a point on each pixel side. With a page (else NULL) each point
 * moves to where the grey crosses the threshold. `points` has room for 2 x (count + area), `starts`
 * for count + 1, and `owners`, which gets a run of each curve, for count. */
FW_API fw_status fw_trace_runs(const fw_run *runs, int64_t count, const fw_page *page,
                               fw_point *points, int64_t *starts, int64_t *owners, int64_t *curves);

/* Map the chosen curves through x' = m0 x + m1 y + m2, y' = m3 x + m4 y + m5, smooth them, space
 * their points one unit apart and move them `spread` units away from the ink. `starts` takes
 * chosen_count + 1 entries, the last being the number of points, which are written as far as
 * `capacity` allows. */
FW_API fw_status fw_resample_outlines(const fw_outlines *outlines, const int64_t *chosen,
                                      int64_t chosen_count, const double *matrix, double spread,
                                      fw_point *points, int64_t capacity, int64_t *starts);

/* out is curves x 6: the least x and y, the greatest x and y, the area, which is negative for a
 * hole, and the sum of the points' y. An empty curve gets zeros. */
FW_API fw_status fw_measure_outlines(const fw_outlines *outlines, double *out);

/* Measure the chosen curves as one line of text that descends at `angle` radians. */
FW_API fw_status fw_measure_course(const fw_outlines *outlines, const int64_t *chosen,
                                   int64_t chosen_count, double angle, fw_course *out);

/* Set the pixels whose centres lie in ink to 1 and the others to 0. */
FW_API fw_status fw_fill_outlines(const fw_outlines *outlines, int64_t height, int64_t width,
                                  uint8_t *out);

#ifdef __cplusplus
}
#endif
#endif
