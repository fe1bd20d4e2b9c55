import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from fwcore.runs import mask_runs, paint_runs
from fwcore.sieve import Sieve

CUT = 120.3
SIEVE = Sieve(128, 16, 88, 120, 96, 0.08, 0.7, 0.015, (2, 5, 18, 36), (CUT,) * 4, (-32, 64))


def sifted(pixels, odds, scale=1.0, corner=(0, 0)):
    runs, pieces = SIEVE.sift(mask_runs(pixels < 200), pixels, odds, scale, corner)
    kept = paint_runs(runs, pixels.shape)
    assert len(set(pieces)) == ndimage.label(kept, np.ones((3, 3)))[1]
    return kept


def test_a_piece_stays_whole_unless_enough_of_it_is_denied():
    pixels = np.full((60, 30), 255, np.uint8)
    pixels[5:55, [5, 6, 20, 21]] = 0
    odds = np.full(pixels.shape, 200, np.uint8)
    odds[5:8, :15] = 0
    odds[5:11, 15:] = 0
    expected = pixels == 0
    expected[5:11, 15:] = False
    assert_array_equal(sifted(pixels, odds), expected)


def test_a_cut_follows_the_interpolated_map(rng):
    pixels = np.zeros((50, 70), np.uint8)
    odds = rng.integers(0, 256, (30, 40), np.uint8)
    y, x = np.indices(pixels.shape) + 0.5
    levels = ndimage.map_coordinates(odds * 1.0, [y / 2 + 3 - 0.5, x / 2 + 1 - 0.5], order=1)
    # With one shade for all, that shade says nothing.
    assert_array_equal(sifted(pixels, odds, 0.5, (1, 3)), levels > CUT)


@pytest.mark.parametrize(("rule", "whole"), [(120, True), (0, False)])
def test_a_doubted_stroke_stays_if_it_is_darker_than_the_rule(rule, whole):
    pixels = np.full((80, 200), 255, np.uint8)
    pixels[40:42] = rule
    pixels[5:75, 100:103] = 0
    odds = np.zeros(pixels.shape, np.uint8)
    odds[:, 100:103] = 200
    odds[20:30, 100:103] = 105
    kept = sifted(pixels, odds)
    assert not kept[:, :100].any()
    assert kept[5:75, 100:103].all() == whole


def test_runs_outside_the_page_are_refused():
    page = np.zeros((4, 4), np.uint8)
    with pytest.raises(ValueError, match="outside what the kernel accepts"):
        SIEVE.sift(np.int32([[3, 0, 5]]), page, page, 1.0, (0, 0))
