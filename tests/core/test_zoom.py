import numpy as np
import pytest
import reference
from numpy.testing import assert_array_equal
from PIL import Image

import fwcore


@pytest.mark.parametrize("factor", range(1, 17))
@pytest.mark.parametrize("shape", [(1, 1), (48, 240), (37, 131), (17, 8219)])
def test_agrees_with_the_reference(rng, shape, factor):
    pixels = rng.integers(0, 256, shape, np.uint8)
    pixels[:16, :16] = 255
    expected = reference.shrink(pixels, factor)
    assert_array_equal(fwcore.shrink(pixels, factor), expected, strict=True)
    assert_array_equal(fwcore.shrink(pixels.T, factor, invert=True), 255 - expected.T)


@pytest.mark.parametrize(
    ("pixels", "factor"),
    [
        (np.zeros((4, 4)), 2),
        (np.zeros((0, 4), np.uint8), 2),
        (np.zeros((4, 4, 3), np.uint8), 2),
        (np.zeros((4, 4), np.uint8), 0),
        (np.zeros((4, 4), np.uint8), 17),
        (np.zeros((4, 4), np.uint8), 1.5),
    ],
)
def test_wrong_input_is_refused(pixels, factor):
    with pytest.raises(ValueError, match=r"(pixels|factor) must"):
        fwcore.shrink(pixels, factor)


@pytest.mark.parametrize("factor", [2, 3])
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (37, 131)])
def test_enlarging_agrees_with_pillow(rng, shape, factor):
    pixels = rng.choice(np.uint8([0, 0, 40, 133, 255, 255]), shape)
    padded = Image.fromarray(np.pad(pixels, 2, "edge"))
    large = padded.resize(np.multiply(padded.size, factor).tolist(), Image.Resampling.BICUBIC)
    inner = slice(2 * factor, -2 * factor)
    assert_array_equal(fwcore.enlarge(pixels, factor), np.asarray(large)[inner, inner], strict=True)


def test_only_two_factors_enlarge():
    with pytest.raises(ValueError, match="factor must be from 2 to 3"):
        fwcore.enlarge(np.zeros((4, 4), np.uint8), 4)
