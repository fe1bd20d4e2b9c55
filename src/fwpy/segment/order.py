"""Reading order: columns from the right, lines from the top, ruled tables row by row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from fwcore.runs import Grey
from fwpy.arrays import Indices, Values
from fwpy.segment.frames import level_frame
from fwpy.segment.page import Line

MAX_DEPTH = 24
MOST_SAMPLES = 400  # across a gutter, where rules are sought
RULE = 0.8  # of the paper's grey, that a rule is darker than
SPANNED = 0.7  # of the gutter, that a rule must run across or along
FEW_RULES = 3


@dataclass(frozen=True, eq=False)
class _Layout:
    """The lines' extents in the ``frame`` where the page's ``pixels`` are level."""

    left: Values
    right: Values
    y: Values
    height: Values
    frame: Values
    pixels: Grey


def reading_order(lines: Sequence[Line], angle: float, pixels: Grey) -> Indices:
    """The lines' indices in order, on a page that is turned by ``angle``."""
    frame = level_frame(angle)
    sizes = np.array([len(line.polygon) for line in lines])
    starts = np.cumsum(sizes) - sizes
    x, y = frame @ np.vstack([line.polygon for line in lines]).T
    middles = np.add.reduceat(y, starts) / sizes
    heights = np.array([line.height for line in lines])
    ends = np.minimum.reduceat(x, starts), np.maximum.reduceat(x, starts)
    layout = _Layout(*ends, middles, heights, frame, pixels)
    return _ordered(layout, np.argsort(middles, kind="stable"), MAX_DEPTH)


def _ordered(lines: _Layout, group: Indices, depth: int) -> Indices:
    if len(group) < 2 or depth == 0:
        return group
    cut = _cut(lines, group)
    if cut.min() == cut.max():
        return group
    order = np.argsort(cut, kind="stable")
    parts = np.split(group[order], np.flatnonzero(np.diff(cut[order])) + 1)
    return np.concatenate([_ordered(lines, part, depth - 1) for part in parts])


def _cut(lines: _Layout, group: Indices) -> Indices:
    """Cut down the best gutter or, where lines or rules cross it, above and below each of those."""
    left = lines.left[group]
    right = lines.right[group]
    y = lines.y[group]
    places = np.sort(right) + 0.5
    before = np.arange(1, len(group) + 1)
    after = len(group) - np.searchsorted(np.sort(left), places)
    sides = np.minimum(before, after)
    if not sides.any():
        return np.zeros(len(group), int)
    crossed = len(group) - before - after
    place = places[np.where(sides > 0, sides - 0.5 * crossed, -np.inf).argmax()]
    crossing = (left < place) & (right > place)
    if crossing.any():
        return np.asarray(2 * np.cumsum(crossing) - crossing)
    on_left = right < place
    rows = np.searchsorted(_rules(lines, place, left[~on_left].min(), y[0], y[-1]), y)
    if rows.any():
        return rows
    # Lines that only follow one another down the page, like a date and a signature, are no columns.
    slack = 0.7 * lines.height[group].mean()
    beside = y[on_left][0] < y[~on_left][-1] + slack and y[~on_left][0] < y[on_left][-1] + slack
    return np.asarray(on_left if beside else on_left != on_left[0], int)


def _sampled(lines: _Layout, across: Values, down: Values) -> Grey:
    """The page's grey on an even grid in the level frame."""
    (right, below), (x, y) = lines.frame.T, np.array([across[0], down[0]]) @ lines.frame
    step = across[1] - across[0]
    # Pillow samples at the middle of each of its own pixels.
    affine = [(step * u, v, at - (step * u + v) / 2) for (u, v), at in ((right, x), (below, y))]
    size = len(across), len(down)
    page = Image.fromarray(lines.pixels)
    return np.asarray(
        page.transform(size, Image.Transform.AFFINE, np.ravel(affine).tolist(), fillcolor=255)
    )


def _rules(lines: _Layout, left: float, right: float, top: float, bottom: float) -> Values:
    """The heights at which a table's rules cross a gutter."""
    down = np.arange(top, bottom)
    if len(down) < 8:
        return np.empty(0)
    across = np.linspace(left, right, int(np.clip(right - left, 4, MOST_SAMPLES)))
    grey = _sampled(lines, across, down)
    # A rule is darker than the paper on both sides of it, which the edge of a shadow is not.
    reach = 2 + int(lines.height.mean() / 8)
    taller = grey.take(np.arange(-reach, len(down) + reach), 0, mode="clip")
    lifted = grey * np.float32(1 / RULE)
    flat = lifted < np.minimum(taller[: -2 * reach], taller[2 * reach :])
    level = np.count_nonzero(flat[2:] | flat[1:-1] | flat[:-2], 1) > SPANNED * len(across)
    if not level.any():
        return np.empty(0)
    padded = taller.take(np.arange(-reach, len(across) + reach), 1, mode="clip")
    inner = slice(reach, -reach)
    steep = lifted < np.minimum(padded[inner, : -2 * reach], padded[inner, 2 * reach :])
    # In a noisy picture, some pixels are always darker than their neighbours.
    means = padded.mean(1)
    level &= np.minimum(means[: -2 * reach], means[2 * reach :])[1:-1] > RULE * np.median(means)
    rules = down[1:-1][level & ~np.append(False, level[:-1])]
    # Many level rules and no upright one are a notebook's, and say nothing of the order.
    upright = steep.any(1).mean() > SPANNED
    return np.asarray(rules if upright or len(rules) <= FEW_RULES else rules[:0])
