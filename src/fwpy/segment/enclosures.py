"""A region around some of a page's lines, for a user to keep and to give back."""

from collections.abc import Sequence

import numpy as np

from fwcore.outlines import trace_runs
from fwcore.runs import Runs, mask_runs, paint_runs
from fwpy.arrays import Flags, Values
from fwpy.segment.page import Line, PreparedPage, box_of, join_runs

Corners = tuple[tuple[int, int], ...]
MARGIN = 0.4  # of the lines' height
CELLS_A_LINE = 8  # the border between two hands is drawn on a grid of this fineness


def enclosure(page: PreparedPage, lines: Sequence[Line]) -> Corners:
    """One polygon that holds these lines, and no other line nor anything outside the page's region.

    It is a rectangle where that will do. Otherwise its border runs midway between these lines and
    the others, and separate areas are joined by bridges of no width.
    """
    height = float(np.median([line.height for line in lines]))
    own = join_runs([line.runs for line in lines])
    box = np.array(box_of(own)) + round(MARGIN * height) * np.array([-1, -1, 1, 1])
    x0, y0, x1, y1 = box.clip(0, np.tile(page.page.pixels.shape[::-1], 2)).tolist()
    window = np.s_[y0:y1, x0:x1]
    others = _mask(page, join_runs([line.runs for line in page.lines if line not in lines]))[window]
    outside = np.zeros_like(others) if page.inside is None else ~page.inside[window]
    if not (others.any() or outside.any()):
        return (x0, y0), (x1, y0), (x1, y1), (x0, y1)
    cell = max(int(height / CELLS_A_LINE), 1)
    cells = ~_coarse(outside, cell)
    inked = _coarse(_mask(page, own)[window], cell)
    if others.any():
        from scipy.ndimage import distance_transform_edt as distance_from  # slow to import

        cells &= distance_from(~inked) <= distance_from(~_coarse(others, cell))
    corners = np.rint(_outline(cells | inked) * cell + (x0, y0)).clip(None, (x1, y1))
    return tuple((x, y) for x, y in corners.astype(int).tolist())


def _mask(page: PreparedPage, runs: Runs) -> Flags:
    height, width = page.page.pixels.shape
    return paint_runs(runs, (height, width))


def _coarse(mask: Flags, cell: int) -> Flags:
    """Which cells hold any of the mask."""
    rows, columns = (np.arange(0, size, cell) for size in mask.shape)
    return np.asarray(np.logical_or.reduceat(np.logical_or.reduceat(mask, rows), columns, 1))


def _outline(mask: Flags) -> Values:
    """The mask's borders as one closed path, each spliced in where it comes closest to the rest."""
    from scipy.spatial import KDTree  # slow to import

    outlines = trace_runs(mask_runs(mask))[0]
    path, *rings = map(_corners, np.split(outlines.points.astype(float), outlines.starts[1:-1]))
    for ring in rings:
        gaps, nearest = KDTree(path).query(ring)
        start = int(gaps.argmin())
        loop = np.roll(ring, -start, 0)
        path = np.vstack([path[: nearest[start] + 1], loop, loop[:1], path[nearest[start] :]])
    return np.asarray(path)


def _corners(ring: Values) -> Values:
    """The points at which a closed curve turns."""
    x, y = (np.roll(ring, -1, 0) - ring).T
    return np.asarray(ring[x * np.roll(y, 1) != y * np.roll(x, 1)])
