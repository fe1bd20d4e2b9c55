# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
# cython: auto_pickle=False, binding=False
"""Calls into the C kernels without the GIL. The Python modules beside this one check the shapes."""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t


cdef extern from "fwcore.h" nogil:
    ctypedef enum fw_status:
        FW_OK, FW_BAD_ARGUMENT, FW_BAD_VALUE, FW_NO_MEMORY
    ctypedef enum fw_reduction:
        pass
    ctypedef enum fw_metric:
        pass
    ctypedef struct fw_bank:
        const double *wavelengths
        int64_t scales, orientations
        double sigma_ratio
    ctypedef struct fw_spectra:
        const float *gains
        int64_t count, side, radius
    ctypedef struct fw_run:
        pass
    ctypedef struct fw_point:
        pass
    ctypedef struct fw_outlines:
        const fw_point *points
        const int64_t *starts
        int64_t count
    ctypedef struct fw_page:
        const uint8_t *pixels
        const uint8_t *thresholds
        int64_t height, width
    ctypedef struct fw_odds_map:
        const uint8_t *odds
        int64_t height, width
        float scale, left, top
    ctypedef struct fw_patch_model:
        double cell
        int64_t side, dimensions, centres
        const float *projection
        const float *codebook
    ctypedef struct fw_margin_problem:
        const float *blocks[2][2]
        int64_t counts[2]
        float cost, tolerance
    ctypedef struct fw_layer:
        const int8_t *weights
        const int32_t *bias
        const int32_t *multipliers
        const int32_t *skip_gains
        int64_t channels, side, stride, dilation, source, skip, shuffle
    ctypedef struct fw_window:
        int64_t left, top, right, bottom
    ctypedef struct fw_kernels:
        const char *target
        fw_status gabor(void *, int64_t, int64_t, int64_t, fw_bank *, fw_reduction, double,
                        int64_t, int64_t, void *) nogil
        fw_status filter_by_fft(void *, int64_t, int64_t, fw_spectra *, int, void *) nogil
        fw_status reduce_response(void *, int64_t, int64_t, fw_reduction, double, void *) nogil
        fw_status wavelet_energy(void *, int64_t, int64_t, int64_t, int64_t, int, int, void *) nogil
        fw_status wavelet_energy_of_bytes(void *, int64_t, int64_t, int64_t, int64_t, int, int,
                                          void *) nogil
        fw_status chi2_distances(void *, int64_t, void *, int64_t, int64_t, void *, int64_t) nogil
        fw_status knn_below(void *, int64_t, void *, int64_t, int64_t, fw_metric, void *, void *,
                            int64_t, void *, void *) nogil
        int64_t knn_packed_size(int64_t, int64_t, fw_metric) nogil
        fw_status knn_pack(void *, int64_t, int64_t, fw_metric, void *) nogil
        fw_status solve_margin(fw_margin_problem *, int64_t, void *, void *, int *) nogil
        fw_status cell_levels(void *, int64_t, int64_t, void *) nogil
        fw_status threshold_runs(fw_page *, void *, int64_t, int64_t *) nogil
        fw_status hinge_histograms(fw_outlines *, void *, int64_t, int64_t, void *) nogil
        fw_status ring_patterns(void *, int64_t, int64_t, void *, int64_t, void *) nogil
        fw_status encode_patches(fw_outlines *, int64_t, fw_patch_model *, void *) nogil
        fw_status run_network(void *, void *, int64_t, int64_t, fw_window *, uint8_t **) nogil
        fw_status shrink(void *, int64_t, int64_t, int, int, void *) nogil
        fw_status enlarge(void *, int64_t, int64_t, int, void *) nogil

    const fw_kernels *fw_select(const char *)
    fw_status fw_pack_network(fw_layer *, int64_t, int64_t, void *, int64_t, int64_t *)
    fw_status fw_label_runs(void *, int64_t, void *, int64_t *)
    fw_status fw_measure_runs(void *, void *, int64_t, int64_t, double, void *)
    fw_status fw_transpose_runs(void *, int64_t, int64_t, void *, int64_t, int64_t *)
    fw_status fw_trace_runs(void *, int64_t, fw_page *, void *, void *, void *, int64_t *)
    fw_status fw_resample_outlines(fw_outlines *, void *, int64_t, void *, double, void *,
                                   int64_t, void *)
    fw_status fw_sift_runs(void *, void *, int64_t, int64_t, fw_page *, fw_odds_map *, void *,
                           void *, int64_t, int64_t *)
    fw_status fw_measure_outlines(fw_outlines *, void *)
    fw_status fw_measure_course(fw_outlines *, void *, int64_t, double, void *)
    fw_status fw_fill_outlines(fw_outlines *, int64_t, int64_t, void *)


cdef const fw_kernels *table = fw_select(NULL)

cdef enum:
    MOST_LAYERS = 256

# A memoryview costs about a microsecond to make, which shows on tiny inputs.
ctypedef struct array:
    void *data
    int64_t shape[3]


cdef array view(source) except *:
    """The address and first dimensions of an array that the caller keeps alive; NULL for None."""
    cdef Py_buffer buffer
    cdef array result
    cdef int axis
    result.data = NULL
    result.shape[:] = [0, 0, 0]
    if source is not None:
        PyObject_GetBuffer(source, &buffer, PyBUF_C_CONTIGUOUS)
        result.data = buffer.buf
        for axis in range(min(buffer.ndim, 3)):
            result.shape[axis] = buffer.shape[axis]
        PyBuffer_Release(&buffer)
    return result


cdef fw_outlines outlines_of(points, starts) except *:
    cdef array offsets = view(starts)
    return fw_outlines(<fw_point *> view(points).data, <int64_t *> offsets.data, offsets.shape[0] - 1)


cdef fw_page page_of(pixels, thresholds) except *:
    cdef array grey = view(pixels)
    return fw_page(<uint8_t *> grey.data, <uint8_t *> view(thresholds).data, grey.shape[0],
                   grey.shape[1])


cdef int check(fw_status status, bint chi2=False) except -1:
    if status == FW_NO_MEMORY:
        raise MemoryError("a kernel could not allocate its working memory")
    if status == FW_BAD_VALUE:
        kinds = "a negative value, NaN" if chi2 else "NaN"
        raise ValueError(f"the input holds {kinds}, infinity or a value too large for float32")
    if status != FW_OK:
        raise ValueError("a size, an order or a parameter is outside what the kernel accepts")
    return 0


def target():
    return table.target.decode()


def has_target(str name):
    return fw_select(name.encode()) != NULL


def use_target(str name):
    global table
    if not has_target(name):
        raise ValueError(f"this CPU or build has no SIMD target {name!r}")
    table = fw_select(name.encode())


def gabor(images, wavelengths, int64_t orientations, double sigma_ratio, fw_reduction reduction,
          double gain, int64_t part, int64_t parts, out):
    cdef array a = view(images), scales = view(wavelengths), result = view(out)
    cdef fw_bank bank = fw_bank(<double *> scales.data, scales.shape[0], orientations, sigma_ratio)
    with nogil:
        status = table.gabor(a.data, a.shape[0], a.shape[1], a.shape[2], &bank, reduction, gain,
                             part, parts, result.data)
    check(status)


def filter_by_fft(image, gains, int64_t radius, bint real, out):
    cdef array a = view(image), b = view(gains), result = view(out)
    cdef fw_spectra filters = fw_spectra(<float *> b.data, b.shape[0], b.shape[1], radius)
    with nogil:
        status = table.filter_by_fft(a.data, a.shape[0], a.shape[1], &filters, real, result.data)
    check(status)


def reduce_response(response, fw_reduction reduction, double gain, out):
    cdef array a = view(response), result = view(out)
    with nogil:
        status = table.reduce_response(a.data, a.shape[0], a.shape[1], reduction, gain, result.data)
    check(status)


def wavelet_energy(images, int64_t block, int levels, int packet_level, out):
    cdef array a = view(images), result = view(out)
    cdef bint of_bytes = images.itemsize == 1
    with nogil:
        if of_bytes:
            status = table.wavelet_energy_of_bytes(a.data, a.shape[0], a.shape[1], a.shape[2],
                                                   block, levels, packet_level, result.data)
        else:
            status = table.wavelet_energy(a.data, a.shape[0], a.shape[1], a.shape[2], block,
                                          levels, packet_level, result.data)
    check(status)


def chi2_distances(x, y, out, int64_t first_column):
    cdef array a = view(x), b = view(y), result = view(out)
    with nogil:
        status = table.chi2_distances(a.data, a.shape[0], b.data, b.shape[0], a.shape[1],
                                      <float *> result.data + first_column, result.shape[1])
    check(status, True)


def knn(queries, gallery, fw_metric metric, packed, ceilings, distances, indices):
    cdef array a = view(queries), b = view(gallery), panels = view(packed), limits = view(ceilings)
    cdef array keys = view(distances), rows = view(indices)
    with nogil:
        status = table.knn_below(a.data, a.shape[0], b.data, b.shape[0], b.shape[1], metric,
                                 panels.data, limits.data, keys.shape[1], keys.data, rows.data)
    check(status, <int> metric == 1)


def knn_packed_size(int64_t count, int64_t features, fw_metric metric):
    return table.knn_packed_size(count, features, metric)


def knn_pack(gallery, fw_metric metric, packed):
    cdef array a = view(gallery), panels = view(packed)
    with nogil:
        status = table.knn_pack(a.data, a.shape[0], a.shape[1], metric, panels.data)
    check(status, <int> metric == 1)


def solve_smo(list blocks, float cost, float tolerance, int64_t steps, weights, residuals):
    cdef array a = view(weights), b = view(residuals), block
    cdef fw_margin_problem problem
    cdef int solved = 0, index
    problem.cost, problem.tolerance = cost, tolerance
    for index in range(4):
        block = view(blocks[index])
        problem.blocks[index // 2][index % 2] = <float *> block.data
        problem.counts[index // 2] = block.shape[0]
    with nogil:
        status = table.solve_margin(&problem, steps, a.data, b.data, &solved)
    check(status)
    return bool(solved)


def cell_levels(pixels, out):
    cdef array a = view(pixels), result = view(out)
    with nogil:
        status = table.cell_levels(a.data, a.shape[0], a.shape[1], result.data)
    check(status)


def threshold_runs(pixels, thresholds, out):
    cdef fw_page page = page_of(pixels, thresholds)
    cdef array result = view(out)
    cdef int64_t count = 0
    with nogil:
        status = table.threshold_runs(&page, result.data, result.shape[0], &count)
    check(status)
    return count


def label_runs(runs, labels):
    cdef array a = view(runs), result = view(labels)
    cdef int64_t count = 0
    with nogil:
        status = fw_label_runs(a.data, a.shape[0], result.data, &count)
    check(status)
    return count


def measure_runs(runs, labels, double angle, out):
    cdef array a = view(runs), b = view(labels), result = view(out)
    with nogil:
        status = fw_measure_runs(a.data, b.data, a.shape[0], result.shape[0], angle, result.data)
    check(status)


def transpose_runs(runs, int64_t bridge, out):
    cdef array a = view(runs), result = view(out)
    cdef int64_t count = 0
    with nogil:
        status = fw_transpose_runs(a.data, a.shape[0], bridge, result.data, result.shape[0], &count)
    check(status)
    return count


def sift_runs(runs, labels, int64_t pieces, pixels, odds, float scale, float left, float top,
              sieve, out):
    cdef fw_page page = page_of(pixels, None)
    cdef array a = view(runs), b = view(labels), c = view(odds), d = view(sieve), result = view(out)
    cdef fw_odds_map seen = fw_odds_map(<uint8_t *> c.data, c.shape[0], c.shape[1], scale, left, top)
    cdef int64_t count = 0
    with nogil:
        status = fw_sift_runs(a.data, b.data, a.shape[0], pieces, &page, &seen, d.data, result.data,
                              result.shape[0], &count)
    check(status)
    return count


def trace_runs(runs, pixels, thresholds, points, starts, owners):
    cdef fw_page page = page_of(pixels, thresholds)
    cdef array a = view(runs), b = view(points), c = view(starts), d = view(owners)
    cdef int64_t count = 0
    with nogil:
        status = fw_trace_runs(a.data, a.shape[0], &page if page.pixels else NULL, b.data, c.data,
                               d.data, &count)
    check(status)
    return count


def resample_outlines(points, starts, chosen, matrix, double spread, out_starts, out):
    cdef fw_outlines outlines = outlines_of(points, starts)
    cdef array a = view(chosen), b = view(matrix), offsets = view(out_starts), result = view(out)
    with nogil:
        status = fw_resample_outlines(&outlines, a.data, a.shape[0], b.data, spread, result.data,
                                      result.shape[0], offsets.data)
    check(status)
    return (<int64_t *> offsets.data)[a.shape[0]]


def measure_outlines(points, starts, out):
    cdef fw_outlines outlines = outlines_of(points, starts)
    cdef array result = view(out)
    with nogil:
        status = fw_measure_outlines(&outlines, result.data)
    check(status)


def measure_course(points, starts, chosen, double angle, out):
    cdef fw_outlines outlines = outlines_of(points, starts)
    cdef array a = view(chosen), result = view(out)
    with nogil:
        status = fw_measure_course(&outlines, a.data, a.shape[0], angle, result.data)
    check(status)


def fill_outlines(points, starts, out):
    cdef fw_outlines outlines = outlines_of(points, starts)
    cdef array result = view(out)
    with nogil:
        status = fw_fill_outlines(&outlines, result.shape[0], result.shape[1], result.data)
    check(status)


def hinge_histograms(points, starts, groups, legs, out):
    cdef fw_outlines outlines = outlines_of(points, starts)
    cdef fw_outlines group = outlines
    cdef array a = view(legs), b = view(groups), result = view(out)
    cdef const int64_t *bounds = <int64_t *> b.data
    cdef int64_t index, directions = result.shape[2]
    cdef int64_t size = a.shape[0] * directions * directions
    for index in range(b.shape[0] - 1):
        group.starts = outlines.starts + bounds[index]
        group.count = bounds[index + 1] - bounds[index]
        with nogil:
            status = table.hinge_histograms(&group, a.data, a.shape[0], directions,
                                            <float *> result.data + index * size)
        check(status)


def ring_patterns(ink, radii, out):
    cdef array a = view(ink), b = view(radii), result = view(out)
    with nogil:
        status = table.ring_patterns(a.data, a.shape[0], a.shape[1], b.data, b.shape[0], result.data)
    check(status)


def encode_patches(points, starts, int64_t every, double cell, int64_t side, projection, codebook,
                   out):
    cdef fw_outlines outlines = outlines_of(points, starts)
    cdef array a = view(projection), b = view(codebook), result = view(out)
    cdef fw_patch_model model = fw_patch_model(cell, side, b.shape[0], b.shape[1],
                                               <float *> a.data, <float *> b.data)
    with nogil:
        status = table.encode_patches(&outlines, every, &model, result.data)
    check(status)


def pack_network(tuple layers, int64_t planes, packed):
    cdef fw_layer records[MOST_LAYERS]
    cdef array weights, result = view(packed)
    cdef int64_t count = len(layers), size = 0
    for index, layer in enumerate(layers[:MOST_LAYERS]):
        weights = view(layer.weights)
        records[index] = fw_layer(
            <int8_t *> weights.data, <int32_t *> view(layer.bias).data,
            <int32_t *> view(layer.multipliers).data, <int32_t *> view(layer.skip_gains).data,
            weights.shape[0], weights.shape[2], layer.stride, layer.dilation, layer.source,
            layer.skip or 0, layer.shuffle)
    with nogil:
        status = fw_pack_network(records, count, planes, result.data, result.shape[0], &size)
    check(status)
    return size


def run_network(packed, image, int64_t left, int64_t top, int64_t right, int64_t bottom,
                list outputs):
    cdef uint8_t *planes[MOST_LAYERS]
    cdef array network = view(packed), a = view(image)
    cdef fw_window window = fw_window(left, top, right, bottom)
    for index, output in enumerate(outputs[:MOST_LAYERS]):
        planes[index] = <uint8_t *> view(output).data
    with nogil:
        status = table.run_network(network.data, a.data, a.shape[1], a.shape[2], &window, planes)
    check(status)


def enlarge(pixels, int factor, out):
    cdef array a = view(pixels), result = view(out)
    with nogil:
        status = table.enlarge(a.data, a.shape[0], a.shape[1], factor, result.data)
    check(status)


def shrink(pixels, int factor, bint invert, out):
    cdef array a = view(pixels), result = view(out)
    with nogil:
        status = table.shrink(a.data, a.shape[0], a.shape[1], factor, invert, result.data)
    check(status)
