"""The ridges of a smoothed map of the letters.

Each letter is laid on a coarse grid at the height of its centre, so that ascenders and dots make no
ridge of their own. The map is smoothed mostly along the lines and never across a gutter, and its
ridges follow slopes and curves. Lengths are in text heights from the grid's corner.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse

from fwpy.arrays import Flags, Indices, Values
from fwpy.segment.components import expand, sort_key

COLUMN = 0.75
ROWS = 6  # to a text height
BLUR_ACROSS = 0.36
DIFFUSION_STEPS = 10  # along the line: a standard deviation of about 2
LEAST_DENSITY = 1e-5
MAX_RISE = 0.45  # of a ridge from one column to the next
REACH = 1.7  # from a ridge to its furthest dot, in the line's own heights

Density = NDArray[np.float32]


class GridPieces(NamedTuple):
    """Pieces of ink as they lie on the grid."""

    left: Values
    top: Values
    right: Values
    bottom: Values
    x: Values
    y: Values
    height: Values
    area: Values
    scale: Values  # how many times larger than the body text, as a heading's letters are

    def only(self, kept: Flags) -> "GridPieces":
        return GridPieces(*(measure[kept] for measure in self))


@dataclass(frozen=True)
class Ridges:
    """Ridge points sorted by grid column, then height."""

    column: Indices
    y: Values
    line: Indices

    @property
    def x(self) -> Values:
        return (self.column + 0.5) * COLUMN

    def only(self, kept: Flags) -> "Ridges":
        return Ridges(self.column[kept], self.y[kept], self.line[kept])

    def around(self, x: Values, y: Values, each_way: int = 1) -> tuple[Indices, Values]:
        """The lines of the ridge points above and below each position, and how far down they lie.

        Both have a row for each point from the top. A point that is missing lies at infinity.
        """
        column = (x / COLUMN).astype(int)
        below = np.searchsorted(sort_key(self.column, self.y), sort_key(column, y))
        wanted = below + np.arange(-each_way, each_way)[:, None]
        found = wanted.clip(0, len(self.y) - 1)
        exists = (self.column[found] == column) & (found == wanted)
        return self.line[found], np.where(exists, self.y[found] - y, np.inf)

    def nearest(self, x: Values, y: Values, heights: Values) -> Indices:
        """The line that each position belongs to, or −1, given each line's height."""
        lines, offsets = self.around(x, y)
        # Marks stand further above a line's centre than below it.
        distances = np.abs(offsets) * np.array([[1.0], [0.9]])
        side = (distances / np.sqrt(heights[lines])).argmin(0)
        closest = side, np.arange(len(x))
        line = lines[closest]
        return np.where(distances[closest] < REACH * heights[line], line, -1)


def trace_ridges(letters: GridPieces, walls: Flags) -> tuple[Ridges, int]:
    """The ridges and their number. ``walls`` has the grid's shape and closes cells on the left."""
    density = _blurred_across(letters, walls.shape)
    _diffuse_along(density, walls)
    inner = density[1:-1]
    peaks = (inner > density[:-2]) & (inner >= density[2:]) & (inner > LEAST_DENSITY)
    column, row = np.nonzero(peaks.T)
    row = row + 1
    points = Ridges(column, (row + 0.5) / ROWS, np.arange(len(row)))

    following, leading = _neighbours(points, 1), _neighbours(points, -1)
    linked = (following >= 0) & (leading[following] == points.line)
    linked &= ~walls[row, np.minimum(column + 1, walls.shape[1] - 1)]
    count, line = linked_groups(points.line[linked], following[linked], len(row))
    return Ridges(column, points.y, line), count


def linked_groups(first: Indices, second: Indices, size: int) -> tuple[int, Indices]:
    """How many groups ``size`` items make when those pairs are linked, and each item's group."""
    graph = sparse.csr_matrix((np.ones(len(first), bool), (first, second)), (size, size))
    count, labels = sparse.csgraph.connected_components(graph, directed=False)
    return int(count), labels


def _blurred_across(letters: GridPieces, shape: tuple[int, ...]) -> Density:
    first = (letters.left / COLUMN).astype(int)
    last = (letters.right / COLUMN).astype(int)
    owners, columns = expand(first, last - first + 1)
    starts = np.maximum(letters.left[owners], columns * COLUMN)
    stops = np.minimum(letters.right[owners], (columns + 1) * COLUMN)
    ink = (stops - starts) * (letters.area / (letters.right - letters.left))[owners]
    cells = (letters.y * ROWS).astype(int)[owners] * shape[1] + columns

    # A heading's letters are blurred in proportion to their size.
    octaves = np.minimum(np.log2(letters.scale * 1.25).astype(int), 3)[owners]
    density = np.zeros(shape, np.float32)
    for octave in np.unique(octaves):
        chosen = octaves == octave
        grid = np.bincount(cells[chosen], ink[chosen], density.size).reshape(shape)
        used = np.flatnonzero(grid.any(1))
        sigma = BLUR_ACROSS * ROWS * 2.0**octave
        radius = int(3 * sigma) + 1
        band = slice(max(0, used[0] - radius), used[-1] + radius + 1)
        density[band] += ndimage.gaussian_filter1d(
            grid[band], sigma, 0, output=np.float32, mode="constant", truncate=3
        )
    return density


def _diffuse_along(density: Density, walls: Flags) -> None:
    flat = density.reshape(-1)
    columns = walls.shape[1]
    rates = np.float32(1 / 3) * ~walls.reshape(-1)[1:]
    rates[columns - 1 :: columns] = 0  # from the end of one row to the start of the next
    for _ in range(DIFFUSION_STEPS):
        flow = (flat[1:] - flat[:-1]) * rates
        flat[:-1] += flow
        flat[1:] -= flow


def _neighbours(points: Ridges, step: int) -> Indices:
    """For each point, the one at about its height ``step`` columns on, or −1."""
    near, offsets = points.around(points.x + step * COLUMN, points.y)
    closest = np.abs(offsets).argmin(0), points.line
    return np.where(np.abs(offsets[closest]) < MAX_RISE, near[closest], -1)
