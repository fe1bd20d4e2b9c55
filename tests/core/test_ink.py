"""Runs, outlines and the descriptors built on them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import fwcore
from fwcore import runs
from fwcore.outlines import Outlines, trace_runs

SHAPES = [(1, 1), (1, 70), (70, 1), (9, 15), (8, 16), (17, 63), (20, 64), (23, 65), (40, 200)]


@pytest.fixture(params=SHAPES)
def mask(request, rng):
    return rng.random(request.param) < rng.uniform(0.3, 0.7)


@pytest.fixture
def blobs(rng):
    ink = ndimage.gaussian_filter(rng.normal(size=(70, 90)), 3) > 0.02
    outlines, _ = trace_runs(runs.mask_runs(ink))
    return outlines.resample([[1.1, 0.13, 0], [-0.07, 0.9, 0]])


@pytest.fixture
def circle():
    """The outline of a grey disc of radius 9.2 about (20.3, 19.6)."""
    y, x = np.mgrid[:40, :40] + 0.5
    outside = np.hypot(x - 20.3, y - 19.6) - 9.2
    grey = np.clip(127.5 + 80 * outside, 0, 255).round().astype(np.uint8)
    limits = np.full((5, 5), 128, np.uint8)
    outlines, _ = trace_runs(runs.threshold_runs(grey, limits), (grey, limits))
    return outlines


def curves(outlines):
    return np.split(outlines.points.astype(float), outlines.starts[1:-1])


def turns(chords):
    return np.arctan2(chords[:, 1], chords[:, 0]) / (2 * np.pi) % 1


@pytest.mark.parametrize("shape", SHAPES)
def test_the_levels_of_cells(rng, shape):
    pixels = rng.integers(256, size=shape, dtype=np.uint8)
    padded = np.pad(pixels, [(0, -size % 8) for size in shape], "edge")
    cells = padded.reshape(-1, 8, padded.shape[1] // 8, 8)

    darkest, lightest, mean = runs.cell_levels(pixels)

    assert_array_equal(darkest, cells.min((1, 3)))
    assert_array_equal(lightest, cells.max((1, 3)))
    assert_array_equal(mean, np.floor(cells.mean((1, 3)) + 0.5))


@pytest.mark.parametrize("shape", SHAPES)
def test_each_cell_has_its_own_threshold(rng, shape):
    height, width = shape
    pixels = rng.integers(256, size=shape, dtype=np.uint8)
    limits = rng.integers(256, size=((height + 7) // 8, (width + 7) // 8), dtype=np.uint8)
    expected = pixels < limits.repeat(8, 0).repeat(8, 1)[:height, :width]

    found = runs.threshold_runs(pixels, limits)

    assert_array_equal(runs.paint_runs(found, shape), expected)


def test_components_agree_with_scipy(mask):
    found = runs.mask_runs(mask)
    labels, count = runs.label_runs(found)
    expected, expected_count = ndimage.label(mask, np.ones((3, 3)))
    assert count == expected_count
    assert_array_equal(labels + 1, expected[found[:, 0], found[:, 1]])
    for label, measures in enumerate(runs.measure_runs(found, labels, count), 1):
        y, x = np.nonzero(expected == label)
        box = x.min(), y.min(), x.max() + 1, y.max() + 1
        assert_allclose(measures[:7], [*box, len(x), x.mean() + 0.5, y.mean() + 0.5])


def test_transposing(mask):
    transposed = runs.transpose_runs(runs.mask_runs(mask))
    assert_array_equal(transposed, runs.mask_runs(mask.T))


def test_outlines_enclose_the_ink_and_its_holes(mask):
    _, components = ndimage.label(mask, np.ones((3, 3)))
    _, areas_of_paper = ndimage.label(~np.pad(mask, 1))
    holes = areas_of_paper - 1

    outlines, _ = trace_runs(runs.mask_runs(mask))

    assert_array_equal(outlines.fill(mask.shape), mask)
    assert len(outlines) == components + holes


def test_grey_places_the_outline_between_pixels(circle):
    radii = np.hypot(*(circle.points - [20.3, 19.6]).T)
    assert_allclose(radii, 9.2, atol=0.03)


def test_resampling_scales_and_spreads_an_outline(circle):
    doubled_about_the_origin = [[2, 0, -40.6], [0, 2, -39.2]]

    grown = circle.resample(doubled_about_the_origin, spread=1.5)

    radii = np.hypot(*grown.points.T)
    assert_allclose(radii, 2 * 9.2 + 1.5, atol=0.15)
    assert len(grown.points) == pytest.approx(2 * np.pi * 2 * 9.2, abs=1.5)


def test_hinges(blobs):
    legs = (1, 5, 20)
    expected = np.zeros((3, 24, 24))
    for histogram, leg in zip(expected, legs, strict=True):
        for curve in curves(blobs):
            if len(curve) > 2 * leg:
                chords = np.roll(curve, -leg, 0) - curve
                leaving = np.rint(24 * turns(chords)).astype(int) % 24
                arriving = np.roll(leaving, leg)
                np.add.at(histogram, (arriving, leaving), 1)

    found = fwcore.hinge_histograms(blobs, legs)

    assert_array_equal(found.sum((1, 2)), expected.sum((1, 2)))
    assert abs(found - expected).sum() <= 8  # a chord on a bin's very edge may fall either way


def test_hinges_by_groups_of_curves(blobs):
    bounds = [1, 3, 3, len(blobs)]

    found = fwcore.hinge_histograms(blobs, (2, 5), 8, groups=bounds)

    for own, first, last in zip(found, bounds, bounds[1:], strict=False):
        starts = blobs.starts[first : last + 1]
        part = type(blobs)(blobs.points[starts[0] : starts[-1]], starts - starts[0])
        assert_array_equal(own, fwcore.hinge_histograms(part, (2, 5), 8))
    assert found[2].sum() > 0
    for wrong in ([2, 1], [-1, 1], [0, len(blobs) + 1]):
        with pytest.raises(ValueError, match="groups must rise"):
            fwcore.hinge_histograms(blobs, groups=wrong)


def test_rings(mask):
    radii = (1, 2, 5, 12)
    for radius, found in zip(radii, fwcore.ring_patterns(mask, radii), strict=True):
        code = 256 * mask
        for k in range(8):
            offset = np.rint(radius * np.array([np.sin(k * np.pi / 4), np.cos(k * np.pi / 4)]))
            code += ndimage.shift(mask.astype(int), -offset, order=0) << k
        assert_array_equal(found.ravel(), np.bincount(code.ravel(), minlength=512))


def direction_shares(outlines, cell, side, every):
    """For each patch, how its outline is shared among its cells and eight directions."""
    points = outlines.points.astype(float)
    tangents = [np.roll(curve, -1, 0) - np.roll(curve, 1, 0) for curve in curves(outlines)]
    angles = turns(np.concatenate(tangents))
    places = (points - points.min(0)) / cell + side / 2 + 1
    by_column = tent(places[:, 0, None] - np.arange(50))
    by_row = tent(places[:, 1, None] - np.arange(50))
    by_direction = tent((8 * angles[:, None] - np.arange(8) + 4) % 8 - 4)
    grid = np.einsum("py,px,pd->yxd", by_row, by_column, by_direction, optimize=True)

    middle = (side - 1) / 2
    rows, columns, directions = np.mgrid[:side, :side, :8].reshape(3, -1)
    patches = [
        ndimage.map_coordinates(
            grid, [rows - middle + y, columns - middle + x, directions], order=1
        )
        for x, y in places[::every]
    ]
    return patches / np.sum(patches, axis=1, keepdims=True)


def tent(offsets):
    return np.maximum(0, 1 - abs(offsets))


@pytest.mark.parametrize("side", [2, 4, 6])
def test_patches_are_the_roots_of_direction_shares(blobs, side):
    expected = direction_shares(blobs, 3.5, side, every=7)
    patches = fwcore.outline_patches(blobs, 3.5, side, every=7)
    assert_allclose(patches**2, expected, atol=2e-5)


@pytest.mark.parametrize("side", [2, 4, 6])
def test_patches_are_pooled_at_their_nearest_centre(blobs, rng, side):
    projection = rng.normal(size=(8 * side**2 + 1, 48))
    centres = rng.normal(size=(48, 16))
    patches = fwcore.outline_patches(blobs, 3.5, side, every=7)
    projected = patches @ projection[:-1] + projection[-1]
    residuals = projected[:, None] - centres.T
    lengths = np.linalg.norm(residuals, axis=2)
    expected = np.zeros((16, 49))
    for row, centre in enumerate(lengths.argmin(1)):
        expected[centre, :-1] += residuals[row, centre] / lengths[row, centre]
        expected[centre, -1] += 1

    found = fwcore.PatchCodebook(3.5, projection, centres).encode(blobs, 7)

    assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize(
    "bad", [[[1, 0, 2], [0, 0, 2]], [[0, 0, 2], [0, 2, 4]], [[0, 3, 3]], [[-1, 0, 1]]]
)
def test_runs_out_of_order_are_refused(bad):
    for kernel in (runs.label_runs, trace_runs):
        with pytest.raises(ValueError, match="order"):
            kernel(np.int32(bad))


def test_outlines_that_are_not_finite_are_refused():
    broken = Outlines([[0, 0], [np.nan, 9], [9, 9], [9, 0]], [0, 4])
    with pytest.raises(ValueError, match="NaN"):
        broken.resample()
    with pytest.raises(ValueError, match="NaN"):
        broken.fill((9, 9))
    with pytest.raises(ValueError, match="NaN"):
        fwcore.outline_patches(broken, 2)


def test_each_curve_is_measured(blobs):
    expected = []
    for x, y in (curve.T.astype(float) for curve in curves(blobs) if len(curve)):
        shoelace = (np.roll(x, -1) @ y - x @ np.roll(y, -1)) / 2
        expected.append([x.min(), y.min(), x.max(), y.max(), shoelace, y.sum()])
    assert_allclose(blobs.measures()[np.diff(blobs.starts) > 0], expected, rtol=1e-5, atol=1e-3)
    ring = trace_runs(runs.mask_runs(np.pad(np.zeros((3, 3)), 2, constant_values=1)))[0]
    assert ring.measures()[:, 4].tolist() == [48.5, -8.5]


def test_a_course_agrees_with_least_squares(blobs):
    chosen = np.arange(len(blobs))[::-2]
    points = np.vstack([curves(blobs)[index] for index in chosen])
    level = (points[::3] @ [1, 1j]) * np.exp(-0.3j)
    x, y = level.real, level.imag
    course = blobs.course(0.3, chosen)
    assert_allclose(course[:4], [len(points), x.min(), np.ptp(x), np.abs(y - y.mean()).mean()])
    along = (x[::4] - x.min()) / np.ptp(x)
    for degree, polynomial, rise in zip((1, 3), course.polynomials, course.rises, strict=True):
        fitted = np.polyval(np.polyfit(along, y[::4], degree), along)
        assert_allclose(np.polyval(polynomial, along), fitted, atol=1e-4)
        assert rise == pytest.approx(np.ptp(fitted), abs=1e-4)
