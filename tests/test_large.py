"""Indices beyond 2³¹. FWPY_LARGE=1 runs these, in about 10 GB of memory."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fwcore
from fwcore import _kernels, runs

pytestmark = pytest.mark.skipif(not os.environ.get("FWPY_LARGE"), reason="FWPY_LARGE is not set")
SIDE = 46_400  # its square is just over 2³¹


def test_wavelet_of_one_wide_image(rng):
    image = np.zeros((128, 2**24 + 256), np.float32)
    image[:, -128:] = rng.random((128, 128))
    found = fwcore.wavelet_energy(image, block=128)
    assert_array_equal(found[-1:], fwcore.wavelet_energy(image[:, -128:], block=128))
    assert not found[:-1].any()


@pytest.mark.parametrize("aspect", [1, 0.5])
def test_energy_images_that_fill_8_gigabytes(rng, aspect):
    image, bank = np.zeros((9700, 9700), np.float32), fwcore.GaborBank(aspect=aspect)
    image[-30:, -30:] = rng.random((30, 30))
    corner = fwcore.gabor_energy(image, bank)[:, -99:, -99:].copy()
    assert_allclose(corner, fwcore.gabor_energy(image[-99:, -99:], bank), atol=1e-6)


def test_a_chi2_matrix(rng):
    rows = rng.random((SIDE, 2), np.float32)
    out = np.empty((SIDE, SIDE), np.float32)
    _kernels.chi2_distances(rows, rows, out, 0)  # in one call, as a C program may make it
    assert_array_equal(out[-1:], fwcore.chi2_distances(rows[-1:], rows))


@pytest.mark.parametrize("queries", [1, 3])
def test_the_last_row_of_a_gallery(queries):
    gallery = np.zeros((2**21 + 9, 1024), np.float32)
    gallery[-1] = 1
    asked, found = np.ones((queries, 1024), np.float32), np.empty((queries, 1), np.int64)
    _kernels.knn(asked, gallery, 0, None, None, np.empty((queries, 1)), found)
    assert (found == len(gallery) - 1).all()
    assert (fwcore.knn(asked, gallery, 1)[1] == len(gallery) - 1).all()


def test_ink_in_the_last_corner():
    ink = np.zeros((SIDE, SIDE), bool)
    ink[-20:-10, -30:-10] = True
    corner = ink[-99:, -99:]
    assert_array_equal(runs.mask_runs(ink), runs.mask_runs(corner) + (SIDE - 99))
    assert_array_equal(
        fwcore.ring_patterns(ink, [3])[0, 1], fwcore.ring_patterns(corner, [3])[0, 1]
    )
    levels = runs.cell_levels(ink.view(np.uint8))
    assert_array_equal(levels[:, -8:, -8:], runs.cell_levels(ink[-64:, -64:].view(np.uint8)))


def test_a_network_and_a_reduction_reach_the_last_corner(rng):
    image = np.zeros((SIDE, SIDE), np.uint8)
    image[-32:, -32:] = rng.integers(0, 256, (32, 32))
    corner = image[-64:, -64:].copy()
    assert_array_equal(fwcore.shrink(image, 4)[-16:, -16:], fwcore.shrink(corner, 4))
    weights = rng.integers(-40, 41, (16, 1, 4, 4))
    network = fwcore.Network([fwcore.Layer(weights, [0] * 16, [8000] * 16, stride=4, shuffle=4)])
    (whole,), (alone,) = network(image), network(corner)
    assert np.ptp(alone) > 0
    assert_array_equal(whole[..., -64:, -64:], alone)
