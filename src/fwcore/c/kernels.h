/* Meson compiles the SIMD sources once for each FW_TARGET; this gives each copy its own names. */
#ifndef FW_KERNELS_H
#define FW_KERNELS_H

#include "fwcore.h"

#define JOIN(name, target) fw_##name##_##target
#define EXPAND(name, target) JOIN(name, target)
#define TARGETED(name) EXPAND(name, FW_TARGET)

/* clang-format off */
#define EACH_KERNEL(apply)                                                                         \
    apply(gabor) apply(filter_by_fft) apply(reduce_response) apply(wavelet_energy)                 \
    apply(wavelet_energy_of_bytes) apply(knn_below)                                                \
    apply(chi2_distances) apply(knn) apply(knn_packed_size) apply(knn_pack) apply(solve_margin)    \
    apply(cell_levels) apply(threshold_runs) apply(shrink) apply(enlarge)                          \
    apply(hinge_histograms) apply(ring_patterns) apply(encode_patches) apply(run_network)
/* clang-format on */

/* Each kernel has the type of its entry in the public table. */
#define DECLARE(name) __typeof__(*((fw_kernels *)0)->name) TARGETED(name);
EACH_KERNEL(DECLARE)

#endif
