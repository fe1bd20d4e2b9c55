"""A threshold for each 8×8 cell, between the local paper and the local ink.

Shadows and stains scale the light, so contrast is judged as a share of the paper's level. A cell
with no ink nearby that is a fair part as strong as the page's own gets no threshold at all, which
drops show-through and grain.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fwcore.runs import CELL, Grey, cell_levels

EDGE = 0.39  # of the way from the paper to the ink
HAIRLINE_EDGE = 0.26  # for text so small that its thin strokes are only a tint
FAINTEST = 0.38  # of the page's ink contrast
DIMMEST = 0.2  # of the ink's step in grey where the page is well lit
MIN_CONTRAST = 0.1  # of the paper's level
MIN_STEP = 14  # grey levels
SAMPLED_CELLS = 20_000
WIDE_STROKE = 112  # pixels


class Shades(NamedTuple):
    """What each cell's greys say beyond ink or paper."""

    toned: NDArray[np.bool_]  # flat, and darker than the paper around
    span: Grey
    lightest: Grey


def find_thresholds(pixels: Grey, edge: float = EDGE) -> tuple[Grey, Grey, Shades]:
    """The page with dark ink on light paper, its thresholds, and its shades."""
    darkest, lightest, mean = cell_levels(pixels)
    if _is_light_on_dark(darkest, lightest, mean):
        pixels = ~pixels
        darkest, lightest = ~lightest, ~darkest
    paper = _closed(lightest, 1)
    contrast, grain = _contrasts(paper, darkest)
    # Inside a very wide stroke there is no paper to be seen, only what is as dark as ink.
    distant = _closed(lightest, max(WIDE_STROKE, min(pixels.shape) // 20) // (2 * CELL))
    paper = np.where(paper < distant * np.float32(1 - 0.85 * max(contrast, 0.7)), distant, paper)
    # At a shadow's edge, take the darker side as the paper.
    level = _spread(paper, 1, np.minimum).astype(np.float32)
    step = level - _spread(darkest, 1, np.minimum)
    # A sensor's noise does not fade with the light.
    well_lit = float(np.percentile(level[::5, ::5], 80))
    noise = np.float32(max(MIN_STEP, max(DIMMEST * contrast, grain) * well_lit))
    least_contrast = np.float32(max(FAINTEST * contrast, MIN_CONTRAST))
    least = np.maximum(level * least_contrast, noise)
    limits = level - np.maximum(edge * step, 1.5 * edge * least) + 0.5
    limits *= step >= least

    span = lightest - darkest
    usual = np.minimum(distant, np.uint8(np.median(paper[::5, ::5])))
    toned = (lightest < usual - usual // 6) & (span < usual // 4)
    return pixels, limits.astype(np.uint8), Shades(toned, span, lightest)


def _contrasts(paper: Grey, darkest: Grey) -> tuple[float, float]:
    """The contrast of the page's ink, and the least that stands out from its paper's grain."""
    stride = 1 + math.isqrt(paper.size // SAMPLED_CELLS)
    level = _spread(paper, 1, np.minimum)[::stride, ::stride].astype(np.float32)
    shares = np.sort((level - darkest[::stride, ::stride]) / np.maximum(level, 48), axis=None)
    grain = 2 * float(shares[len(shares) // 6]) + 0.03
    # Small print leaves no cell blank, and then the "grain" is ink.
    strong = shares[-1 - len(shares) // 100]
    if strong > 0.4:
        grain = min(grain, 0.5 * float(strong))
    marked = shares[np.searchsorted(shares, max(grain, MIN_CONTRAST)) :]
    contrast = float(marked[int(0.85 * len(marked))]) if len(marked) else 0.0
    return contrast, grain


def _is_light_on_dark(darkest: Grey, lightest: Grey, mean: Grey) -> bool:
    """Where there is detail, paper is whichever of dark and light covers more."""
    side = max(8, math.isqrt(mean.size) // 10)

    def blocks(grid: Grey, reduce: np.ufunc) -> NDArray[np.float32]:
        kind = np.float32 if reduce is np.add else np.uint8
        rows = [reduce.reduce(grid[top : top + side], 0, kind) for top in range(0, len(grid), side)]
        lefts = np.arange(0, grid.shape[1], side)
        return np.asarray(reduce.reduceat(np.array(rows), lefts, 1), np.float32)

    low, high = blocks(darkest, np.minimum), blocks(lightest, np.maximum)
    average = blocks(mean, np.add) / blocks(np.ones_like(mean), np.add)
    spans = lightest - darkest
    detail = blocks(spans * (spans > spans.max() // 4), np.add)
    lean_to_light = detail * (2 * average - low - high) / (high - low + 1)
    return bool(lean_to_light.sum() < -0.05 * detail.sum())


def _closed(grid: Grey, radius: int) -> Grey:
    return _spread(_spread(grid, radius, np.maximum), radius, np.minimum)


def _spread(grid: Grey, radius: int, pick: Callable[..., Any]) -> Grey:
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
