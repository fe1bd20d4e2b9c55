import numpy as np

from fwcore.runs import mask_runs
from fwpy.segment.components import run_area, run_centres


def test_the_area_of_runs_is_their_masks(rng):
    mask = rng.random((20, 30)) < 0.4
    assert run_area(mask_runs(mask)) == mask.sum()


def test_a_runs_centre_is_the_middle_of_its_pixels():
    runs = np.int32([[0, 0, 1], [4, 2, 6], [4, 8, 9]])
    assert run_centres(runs).tolist() == [[0.5, 4, 8.5], [0.5, 4.5, 4.5]]
