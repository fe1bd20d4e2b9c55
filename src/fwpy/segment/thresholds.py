"""A threshold for each 8×8 cell, between the local paper and the local ink.

The network says what is writing, but it draws edges of its own, and a font is told by its edges.
So they are placed here, on the page's own grey.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from fwcore.runs import CELL, Grey, Runs, cell_levels, threshold_runs
from fwpy.arrays import Flags

FAINTEST = 0.38  # of the contrast of the writing as a whole
WIDEST_STROKE = 0.3  # of the lines' height


def find_thresholds(pixels: Grey, written: Flags, height: float, edge: float) -> Grey:
    """Thresholds for dark ink in lines of ``height`` pixels. Cells not ``written`` get none.

    ``edge`` is the share of the way from the paper to the ink at which they lie.
    """
    darkest, lightest, _ = cell_levels(pixels)
    reach = 1 + int(WIDEST_STROKE * height / (2 * CELL))
    paper = spread(spread(lightest, reach, np.maximum), reach, np.minimum)
    # At a shadow's edge, take the darker side as the paper.
    cells = np.flatnonzero(written)
    level = spread(paper, 1, np.minimum).take(cells).astype(np.float32)
    step = level - spread(darkest, 1, np.minimum).take(cells)
    # Shadows and stains scale the light, so contrast is a share of the paper's level.
    shares = np.sort((step / np.maximum(level, 48))[:: len(cells) // 2000 + 1])
    least = level * (FAINTEST * shares[int(0.7 * len(shares))]) if len(cells) else level
    limits = np.zeros(paper.size, np.uint8)
    limits[cells] = (level - edge * np.maximum(step, 1.5 * least + 4) + 0.5).clip(0)
    return limits.reshape(paper.shape)


def smoothed(pixels: Grey) -> Grey:
    """The image under a 3×3 binomial filter, which turns a halftone's dots into a tint."""
    wide = np.pad(pixels, 1, "edge").astype(np.uint16)
    for _ in range(2):
        wide = wide[1:] + wide[:-1]
        wide = wide[:, 1:] + wide[:, :-1]
    return ((wide + 8) >> 4).astype(np.uint8)


def spread(grid: Grey, radius: int, pick: Callable[..., Any]) -> Grey:
    """The least or greatest value within ``radius`` cells, in a number of steps that is its log."""
    for axis in (0, 1):
        reached = 0
        while reached < radius:
            shift = min(reached + 1, radius - reached)
            near = (slice(None),) * axis + (slice(shift, None),)
            far = (slice(None),) * axis + (slice(None, -shift),)
            wider = grid.copy()
            pick(wider[near], grid[far], out=wider[near])
            pick(wider[far], grid[near], out=wider[far])
            grid = wider
            reached += shift
    return grid


def find_marks(pixels: Grey, height: float) -> Runs:
    """All that is plainly darker than the paper around it, whether it is writing or not."""
    darkest, lightest, _ = cell_levels(pixels)
    marked = spread(lightest - darkest, 1, np.maximum) > lightest // 4
    return threshold_runs(pixels, find_thresholds(pixels, marked, height, 0.4))
