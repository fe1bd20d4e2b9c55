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
    return trace_runs(runs.mask_runs(ink))[0].resample([[1.1, 0.13, 0], [-0.07, 0.9, 0]])


def curves(outlines):
    return np.split(outlines.points.astype(float), outlines.starts[1:-1])


def turns(chords):
    return np.arctan2(chords[:, 1], chords[:, 0]) / (2 * np.pi) % 1


@pytest.mark.parametrize("shape", SHAPES)
def test_cells_and_thresholds(rng, shape):
    pixels = rng.integers(256, size=shape, dtype=np.uint8)
    padded = np.pad(pixels, [(0, -size % 8) for size in shape], "edge")
    cells = padded.reshape(-1, 8, padded.shape[1] // 8, 8)
    expected = cells.min((1, 3)), cells.max((1, 3)), np.floor(cells.mean((1, 3)) + 0.5)
    assert_array_equal(runs.cell_levels(pixels), expected)
    limits = rng.integers(256, size=expected[0].shape, dtype=np.uint8)
    ink = pixels < limits.repeat(8, 0).repeat(8, 1)[: shape[0], : shape[1]]
    assert_array_equal(runs.paint_runs(runs.threshold_runs(pixels, limits), shape), ink)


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
    assert_array_equal(runs.transpose_runs(runs.mask_runs(mask)), runs.mask_runs(mask.T))


def test_outlines_enclose_the_ink_and_its_holes(mask):
    outlines, _ = trace_runs(runs.mask_runs(mask))
    assert_array_equal(outlines.fill(mask.shape), mask)
    holes = ndimage.label(~np.pad(mask, 1))[1] - 1
    assert len(outlines) == ndimage.label(mask, np.ones((3, 3)))[1] + holes


def test_grey_places_the_outline_between_pixels():
    y, x = np.mgrid[:40, :40] + 0.5
    grey = (
        np.clip(127.5 + 80 * (np.hypot(x - 20.3, y - 19.6) - 9.2), 0, 255).round().astype(np.uint8)
    )
    page = grey, np.full((5, 5), 128, np.uint8)
    outlines, _ = trace_runs(runs.threshold_runs(*page), page)
    assert_allclose(np.hypot(*(outlines.points - [20.3, 19.6]).T), 9.2, atol=0.03)
    grown = outlines.resample([[2, 0, -40.6], [0, 2, -39.2]], spread=1.5)
    assert_allclose(np.hypot(*grown.points.T), 2 * 9.2 + 1.5, atol=0.15)
    assert len(grown.points) == pytest.approx(2 * np.pi * 2 * 9.2, abs=1.5)


def test_hinges(blobs):
    expected = np.zeros((3, 24, 24))
    for index, leg in enumerate((1, 5, 20)):
        for curve in curves(blobs):
            if len(curve) > 2 * leg:
                leaving = np.rint(24 * turns(np.roll(curve, -leg, 0) - curve)).astype(int) % 24
                np.add.at(expected[index], (np.roll(leaving, leg), leaving), 1)
    found = fwcore.hinge_histograms(blobs, (1, 5, 20))
    assert_array_equal(found.sum((1, 2)), expected.sum((1, 2)))
    assert abs(found - expected).sum() <= 8  # a chord on a bin's very edge may fall either way


def test_rings(mask):
    radii = (1, 2, 5, 12)
    for radius, found in zip(radii, fwcore.ring_patterns(mask, radii), strict=True):
        code = 256 * mask
        for k in range(8):
            offset = np.rint(radius * np.array([np.sin(k * np.pi / 4), np.cos(k * np.pi / 4)]))
            code += ndimage.shift(mask.astype(int), -offset, order=0) << k
        assert_array_equal(found.ravel(), np.bincount(code.ravel(), minlength=512))


@pytest.mark.parametrize("side", [2, 4, 6])
def test_patches_and_their_pooling(blobs, rng, side):
    points, cell = blobs.points.astype(float), 3.5
    angle = np.concatenate([turns(np.roll(c, -1, 0) - np.roll(c, 1, 0)) for c in curves(blobs)])
    place = (points - points.min(0)) / cell + side / 2 + 1
    tents = [np.maximum(0, 1 - abs(place[:, axis, None] - np.arange(50))) for axis in (1, 0)]
    direction = np.maximum(0, 1 - abs((8 * angle[:, None] - np.arange(8) + 4) % 8 - 4))
    grid = np.einsum("py,px,pd->yxd", *tents, direction, optimize=True)
    offsets = (
        np.mgrid[:side, :side, :8].reshape(3, -1) - np.array([[side - 1], [side - 1], [0]]) / 2
    )
    shares = np.array(
        [
            ndimage.map_coordinates(grid, offsets + np.array([[y], [x], [0]]), order=1)
            for x, y in place[::7]
        ]
    )
    patches = fwcore.outline_patches(blobs, cell, side, every=7)
    assert_allclose(patches**2, shares / shares.sum(1, keepdims=True), atol=2e-5)

    projection, centres = rng.normal(size=(8 * side**2 + 1, 48)), rng.normal(size=(48, 16))
    residuals = (patches @ projection[:-1] + projection[-1])[:, None] - centres.T
    lengths, expected = np.linalg.norm(residuals, axis=2), np.zeros((16, 49))
    for row, centre in enumerate(lengths.argmin(1)):
        expected[centre] += [*residuals[row, centre] / lengths[row, centre], 1]
    assert_allclose(
        fwcore.PatchCodebook(cell, projection, centres).encode(blobs, 7), expected, atol=1e-3
    )


@pytest.mark.parametrize(
    "bad", [[[1, 0, 2], [0, 0, 2]], [[0, 0, 2], [0, 2, 4]], [[0, 3, 3]], [[-1, 0, 1]]]
)
def test_runs_out_of_order_are_refused(bad):
    for kernel in (runs.label_runs, trace_runs):
        with pytest.raises(ValueError, match="order"):
            kernel(np.int32(bad))


def test_outlines_that_are_not_finite_are_refused():
    broken = Outlines([[0, 0], [np.nan, 9], [9, 9], [9, 0]], [0, 4])
    for call in (
        broken.resample,
        lambda: broken.fill((9, 9)),
        lambda: fwcore.outline_patches(broken, 2),
    ):
        with pytest.raises(ValueError, match="NaN"):
            call()
