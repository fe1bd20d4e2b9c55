"""Text lines as the ridges of a smoothed map of the letters.

Each letter is laid on a coarse grid at the height of its centre, so that ascenders and dots make no
ridge of their own. The map is smoothed mostly along the lines and never across a gutter. Ridges
follow slopes and curves. Every piece of ink, dots included, then joins the nearest one.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse, spatial

from fwpy.page import gutters
from fwpy.page.components import ELONGATED, Components, Flags, Indices, Values, expand

# Lengths are in text heights.
COLUMN = 0.75
ROWS = 6  # to a text height
BLUR_ACROSS = 0.36
DIFFUSION_STEPS = 10  # along the line: a standard deviation of about 2
MARGIN = 3.0
PITCH = 2.1  # the most that lines usually lie apart
TALL = 2.4  # a thin piece taller than this joins two lines
REACH = 1.7  # from a ridge to its furthest dot, in the line's own heights, like the next three
SAME_LINE = 0.8
MARKS_OF_LINE = 1.25
MAX_GAP = 5.0


@dataclass(frozen=True)
class _Ridges:
    """Ridge points sorted by grid column, then height."""

    column: Indices
    y: Values
    line: Indices

    def only(self, kept: Flags) -> "_Ridges":
        return _Ridges(self.column[kept], self.y[kept], self.line[kept])

    def around(
        self, x: Values, y: Values, offsets: tuple[int, ...] = (-1, 0)
    ) -> tuple[Indices, Values]:
        """The lines of the ridge points above and below each position, and how far down they lie."""
        column = (x / COLUMN).astype(int)
        found = (
            np.searchsorted(self.column * 1e6 + self.y, column * 1e6 + y)
            + np.array(offsets)[:, None]
        )
        at = found.clip(0, len(self.y) - 1)
        return self.line[at], np.where(
            (self.column[at] == column) & (at == found), self.y[at] - y, np.inf
        )

    def nearest(self, x: Values, y: Values, heights: Values) -> Indices:
        lines, offsets = self.around(x, y)
        # Marks stand further above a line's centre than below it.
        distances = np.abs(offsets) * np.array([[1.0], [0.9]])
        side = (distances / np.sqrt(heights[lines])).argmin(0), np.arange(len(x))
        return np.where(distances[side] < REACH * heights[lines[side]], lines[side], -1)


def find_lines(pieces: Components, rules: Values) -> tuple[Indices, int]:
    """Each run's line, or −1, and the number of lines. ``rules`` are in the pieces' frame."""
    unit = max(_letter_height(pieces), 4.0)
    corner = np.array([pieces.left.min(), pieces.top.min()]) - MARGIN * unit
    boxes = (
        np.array([pieces.left, pieces.top, pieces.right, pieces.bottom])
        - np.tile(corner, 2)[:, None]
    ) / unit
    x, y, height = (
        (pieces.x - corner[0]) / unit,
        (pieces.y - corner[1]) / unit,
        pieces.height / unit,
    )
    shape = int(boxes[3].max() + MARGIN) + 1, int((boxes[2].max() + MARGIN) / COLUMN) + 1

    scale = np.clip(np.minimum(height, pieces.thickness / pieces.stroke), 1, None)
    letter = (height > 0.33) & ((pieces.length > ELONGATED * pieces.thickness) | (height > 0.7))
    tall = height > TALL * scale
    body = letter & ~tall if (letter & ~tall).any() else np.ones(len(pieces), bool)
    walls = gutters.find_gutters(
        boxes[:, body],
        (rules - np.tile(corner, 2)) / unit,
        COLUMN,
        (shape[0] * gutters.ROWS, shape[1]),
    )
    walls = walls.repeat(ROWS // gutters.ROWS, 0)
    mass = pieces.area / unit**2
    ridges, count = _trace_ridges(
        _density(boxes[:, body], y[body], mass[body], scale[body], walls), walls
    )
    ridges, heights = _prune(ridges, count, boxes[:, body], x[body], y[body], mass[body], walls)

    lines = ridges.nearest(x, y, heights)
    lines[~body & (height > 3 * TALL * heights[lines])] = -1
    lines, origins = _split_at_gaps(lines, boxes, letter | body, heights)
    of_runs = lines.take(pieces.labels)
    # A piece that reaches two ridges is two lines' ink, and is shared out run by run.
    near, offsets = ridges.around(x, y)
    reached = (
        (y + offsets[0] > boxes[1] + 0.1) & (y + offsets[1] < boxes[3] - 0.1) & (near[0] != near[1])
    )
    shared = np.flatnonzero(
        (reached | (tall & (lines >= 0) & (height > TALL * heights[origins[lines]]))).take(
            pieces.labels
        )
    )
    if len(shared):
        run_x, run_y = (_run_centres(pieces, shared) - corner[:, None]) / unit
        ridge = ridges.nearest(run_x, run_y, heights)
        stays = (ridge < 0) | ((of_runs[shared] >= 0) & (ridge == origins[of_runs[shared]]))
        of_runs[shared] = np.where(
            stays, of_runs[shared], _part_at(lines, origins, boxes, ridge, run_x)
        )
    return of_runs, len(origins) - 1


def _letter_height(pieces: Components) -> float:
    """The text height, raised where letters have broken into pieces far smaller than the lines' pitch."""
    height = max(pieces.text_height, 4.0)
    profile = np.bincount(((pieces.y - pieces.y.min()) * 3 / height).astype(int), pieces.area)
    if len(profile) < 64:
        return height
    profile = np.convolve(profile, [1, 2, 1])
    echo = np.fft.irfft(np.abs(np.fft.rfft(profile - profile.mean(), 2 * len(profile))) ** 2)[:26]
    peaks = np.flatnonzero(
        (echo[1:-1] > echo[:-2]) & (echo[1:-1] >= echo[2:]) & (echo[1:-1] > 0.15 * echo[0])
    )
    return height * float(np.clip((peaks[0] + 1) / 3 / PITCH, 1, 1.7)) if len(peaks) else height


def _density(boxes: Values, y: Values, mass: Values, scale: Values, walls: Flags) -> Values:
    first = (boxes[0] / COLUMN).astype(int)
    counts = (boxes[2] / COLUMN).astype(int) - first + 1
    owners, columns = expand(first, counts)
    inside = np.minimum(boxes[2, owners], (columns + 1) * COLUMN) - np.maximum(
        boxes[0, owners], columns * COLUMN
    )
    weights = inside * (mass / (boxes[2] - boxes[0]))[owners]
    cells = (y * ROWS).astype(int)[owners] * walls.shape[1] + columns
    # A heading's letters are blurred in proportion to their size.
    octaves = np.minimum(np.log2(scale * 1.25).astype(int), 3)[owners]
    density = np.zeros(walls.shape, np.float32)
    for octave in np.unique(octaves):
        chosen = octaves == octave
        grid = np.bincount(cells[chosen], weights[chosen], walls.size).reshape(walls.shape)
        used = np.flatnonzero(grid.any(1))
        sigma = BLUR_ACROSS * ROWS * 2.0**octave
        band = slice(max(0, used[0] - int(3 * sigma) - 1), used[-1] + int(3 * sigma) + 2)
        density[band] += ndimage.gaussian_filter1d(
            grid[band], sigma, 0, output=np.float32, mode="constant", truncate=3
        )
    flat, open_sides = density.reshape(-1), np.float32(1 / 3) * ~walls.reshape(-1)[1:]
    open_sides[walls.shape[1] - 1 :: walls.shape[1]] = 0
    for _ in range(DIFFUSION_STEPS):
        flow = (flat[1:] - flat[:-1]) * open_sides
        flat[:-1] += flow
        flat[1:] -= flow
    return density  # type: ignore[return-value]


def _trace_ridges(density: Values, walls: Flags) -> tuple[_Ridges, int]:
    peak = (density[1:-1] > density[:-2]) & (density[1:-1] >= density[2:]) & (density[1:-1] > 1e-5)
    column, row = np.nonzero(peak.T)
    points = _Ridges(column, (row + 1.5) / ROWS, np.arange(len(row)))
    links = []
    for step in (1, -1):
        near, offsets = points.around((column + step + 0.5) * COLUMN, points.y)
        side = np.abs(offsets).argmin(0), points.line
        links.append(np.where(np.abs(offsets[side]) < 0.45, near[side], -1))
    mutual = (links[0] >= 0) & (links[1][links[0]] == points.line)
    mutual &= ~walls[row + 1, np.minimum(column + 1, walls.shape[1] - 1)]
    count, line = _groups(points.line[mutual], links[0][mutual], len(row))
    return _Ridges(column, points.y, line), count


def _groups(first: Indices, second: Indices, size: int) -> tuple[int, Indices]:
    graph = sparse.csr_matrix((np.ones(len(first), bool), (first, second)), (size, size))
    count, labels = sparse.csgraph.connected_components(graph, directed=False)
    return int(count), labels


def _prune(
    ridges: _Ridges, count: int, boxes: Values, x: Values, y: Values, mass: Values, walls: Flags
) -> tuple[_Ridges, Values]:
    """Drop the ridges that a stronger line explains and join broken ones; give each line's height."""
    heights = np.ones(count)
    for final in (False, False, True):
        lines = ridges.nearest(x, y, np.maximum(heights, 1))
        owned = lines >= 0
        owner, weight = lines[owned], mass[owned]
        strength = np.bincount(owner, weight, count)
        heights = np.bincount(owner, weight * (boxes[3] - boxes[1])[owned], count) / (
            strength + 1e-9
        )
        own_heights, heights = heights, np.maximum(heights, 0.8)
        left, right = np.full(count, np.inf), np.full(count, -np.inf)
        np.minimum.at(left, owner, boxes[0, owned])
        np.maximum.at(right, owner, boxes[2, owned])
        along = (ridges.column + 0.5) * COLUMN
        ridges = ridges.only((along > left[ridges.line] - 2.5) & (along < right[ridges.line] + 2.5))
        if final or not len(ridges.y):
            break
        others, offsets = ridges.around(x[owned], y[owned], (-2, -1, 0, 1))
        minor = (own_heights[owner] < 0.62 * heights[others]) | (right - left < heights)[owner]
        close = np.abs(offsets) < np.where(minor, MARKS_OF_LINE, SAME_LINE) * heights[others]
        explained = (close & (strength[others] > strength[owner])).any(0)
        kept = np.bincount(owner, weight * explained, count) < 0.6 * strength
        ridges = _join_ends(ridges.only(kept[ridges.line]), left, right, heights, walls)
    return ridges, heights


def _join_ends(
    ridges: _Ridges, left: Values, right: Values, heights: Values, walls: Flags
) -> _Ridges:
    """Continue each line with the one that starts where it stops, at the same height."""
    order = np.argsort(ridges.line, kind="stable")
    lines = np.unique(ridges.line)
    keys = ridges.line[order] * 1e6 + (ridges.column[order] + 0.5) * COLUMN
    first, last = (
        ridges.line[order].searchsorted(lines),
        ridges.line[order].searchsorted(lines, "right") - 1,
    )
    starts, stops = (
        np.column_stack(
            [
                edge[lines],
                ridges.y[order[keys.searchsorted(lines * 1e6 + edge[lines]).clip(first, last)]],
            ]
        )
        for edge in (left, right)
    )
    squash = np.array([1 / 6, 1])
    _, following = spatial.cKDTree(starts * squash).query(stops * squash)
    _, leading = spatial.cKDTree(stops * squash).query(starts * squash)
    gap, rise = (starts[following] - stops).T
    height = np.maximum(heights[lines], heights[lines[following]])
    short = np.minimum((right - left)[lines], (right - left)[lines[following]]) < 4 * height
    joined = (leading[following] == np.arange(len(lines))) & (
        np.abs(rise) < np.where(short, 1.05, 0.7) * height
    )
    joined &= (
        (gap > -2.5 * height) & (gap < MAX_GAP * height) & (starts[following, 0] > starts[:, 0])
    )
    for index in np.flatnonzero(joined):
        row, low = int(stops[index, 1] * ROWS), int(stops[index, 0] / COLUMN)
        joined[index] = not walls[row, low : int(starts[following[index], 0] / COLUMN) + 2].any()
    if not joined.any():
        return ridges
    _, merged = _groups(lines[joined], lines[following[joined]], len(heights))
    names = np.zeros(len(heights), int)
    names[merged] = np.arange(len(heights))
    return _Ridges(ridges.column, ridges.y, names[merged[ridges.line]])


def _split_at_gaps(
    lines: Indices, boxes: Values, letter: Flags, heights: Values
) -> tuple[Indices, Indices]:
    """Number the lines anew, cut at wide gaps, without parts that have no letter.

    Also gives each new line's ridge, and −1 for the line −1.
    """
    order = np.flatnonzero(lines >= 0)
    order = order[np.argsort(lines[order] * 1e6 + boxes[0, order])]
    offset = lines[order] * 1e6
    reached = np.maximum.accumulate(offset + boxes[2, order])
    fresh = np.ones(len(order), bool)
    fresh[1:] = (offset + boxes[0, order])[1:] - reached[:-1] > MAX_GAP * np.maximum(
        heights[lines[order[1:]]], 1
    )
    parts = np.cumsum(fresh) - 1
    real = np.bincount(parts, letter[order]) > 0
    numbered = np.full(len(lines), -1, np.int32)
    numbered[order] = np.where(real, np.cumsum(real) - 1, -1)[parts]
    return numbered, np.append(lines[order[fresh]][real], -1)


def _part_at(lines: Indices, origins: Indices, boxes: Values, ridge: Indices, x: Values) -> Indices:
    """The line that a ridge has become at ``x``."""
    starts = np.full(len(origins), np.inf)
    np.minimum.at(starts, lines, boxes[0])
    found = np.searchsorted(origins[:-1] * 1e6 + starts[:-1] - MAX_GAP / 2, ridge * 1e6 + x) - 1
    found += origins[found] != ridge
    return np.where(origins[found] == ridge, found, -1)


def _run_centres(pieces: Components, chosen: Indices) -> Values:
    runs = pieces.runs[chosen]
    centres: Values = np.array([(runs[:, 1] + runs[:, 2]) / 2, runs[:, 0] + 0.5])
    return level_frame(pieces.angle) @ centres


def level_frame(angle: float) -> Values:
    """The rotation that takes page coordinates to those in which lines at ``angle`` are level."""
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
