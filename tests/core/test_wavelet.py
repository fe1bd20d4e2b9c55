import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal

import fwcore


@pytest.mark.parametrize(
    ("block", "levels", "packet_level"),
    [
        (32, 3, 2),
        (8, 3, 2),
        (16, 3, 2),
        (24, 3, 2),
        (64, 3, 2),
        (32, 5, 1),
        (32, 1, 3),
        (2, 1, 1),
        (36, 2, 0),
        (4, 0, 2),
    ],
)
def test_agrees_with_pywavelets(rng, block, levels, packet_level):
    image = rng.random((2 * block, 3 * block))
    expected = reference.wavelet_energy(image, block, levels, packet_level)
    found = fwcore.wavelet_energy(image, block, levels, packet_level)
    assert_allclose(found, expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("block", [8, 24, 32, 128])
def test_bytes_give_the_bits_of_their_floats(rng, block):
    images = rng.integers(256, size=(3, 2 * block, 3 * block), dtype=np.uint8)
    for given in (images, images[:, ::-1], images > 99):
        expected = fwcore.wavelet_energy(given.astype(np.float32), block)
        assert_array_equal(fwcore.wavelet_energy(given, block), expected)


def test_threads_and_batches_change_no_bit(rng):
    images = rng.random((300, 128, 128), np.float32)
    alone = np.array([fwcore.wavelet_energy(image) for image in images])
    assert_array_equal(fwcore.wavelet_energy(images, n_jobs=3), alone)


@pytest.mark.parametrize(("shape", "block"), [((100, 128), 32), ((12, 12), 12), ((8, 8), 0)])
def test_sizes_that_do_not_divide_are_refused(shape, block):
    with pytest.raises(ValueError, match="block"):
        fwcore.wavelet_energy(np.zeros(shape), block)
