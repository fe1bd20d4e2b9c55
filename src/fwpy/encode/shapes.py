"""The descriptor that both jobs share: hinges, rings and pooled patches of normalised outlines."""

from dataclasses import dataclass

import numpy as np

import fwcore
from fwcore.outlines import Outlines
from fwpy.arrays import Arrays, Indices, Rows
from fwpy.vectors import row_dots

DIRECTIONS = 16
PATCH_STEP = 3  # outline points between patches
MOST_PATCHES = 5000


@dataclass(frozen=True, eq=False)
class ShapeDescriptor:
    """Counts add up over pieces of text, and :meth:`finish` turns them into a vector.

    ``legs`` and ``radii`` are in the outlines' units. The histograms' shares are square-rooted, so
    that Euclidean distance is Hellinger's, and weigh ``weight`` against each codebook's 1.
    """

    legs: tuple[int, ...]
    radii: tuple[int, ...]
    codebooks: tuple[fwcore.PatchCodebook, ...]
    weight: float

    @property
    def length(self) -> int:
        histograms = len(self.legs) * DIRECTIONS**2 + len(self.radii) * 512
        return histograms + sum(book.centres.size for book in self.codebooks)

    def count(self, outlines: Outlines) -> Rows:
        every = max(PATCH_STEP, len(outlines.points) // MOST_PATCHES)
        parts = [
            fwcore.hinge_histograms(outlines, self.legs, DIRECTIONS),
            _rings(outlines, self.radii),
        ]
        parts += [book.encode(outlines, every)[:, :-1] * every for book in self.codebooks]
        return np.concatenate([part.ravel() for part in parts])

    def finish(self, counts: Rows) -> Rows:
        """Turn each row of counts into its vector, in place, and return the rows."""
        shapes = [(len(self.legs), DIRECTIONS**2), (len(self.radii), 512)]
        shapes += [book.centres.T.shape for book in self.codebooks]
        start = 0
        for index, (rows, columns) in enumerate(shapes):
            block = counts[:, start : start + rows * columns].reshape(len(counts), rows, columns)
            if index < 2:
                block /= block.sum(-1, keepdims=True) * rows + 1
                np.sqrt(block, out=block)
                block *= self.weight
            else:
                # A shape that is merely frequent must not drown the others.
                lengths = np.sqrt(row_dots(block, block))[..., None]
                block /= np.sqrt((lengths + 1e-6) * (lengths.sum(-2, keepdims=True) + 1e-6))
            start += rows * columns
        return counts


def stored_codebooks(arrays: Arrays) -> tuple[fwcore.PatchCodebook, ...]:
    cells = arrays["patch_cells"].tolist()
    return tuple(
        map(fwcore.PatchCodebook, cells, arrays["patch_projections"], arrays["patch_centres"])
    )


def _rings(outlines: Outlines, radii: tuple[int, ...]) -> Rows:
    if not (radii and len(outlines.points)):
        return np.zeros((len(radii), 512), np.float32)
    points = outlines.points
    left, top, right, bottom, *_ = Outlines(points, [0, len(points)]).measures()[0].tolist()
    margin = max(radii)
    shape = int(bottom - top) + 2 * margin + 1, int(right - left) + 2 * margin + 1
    counts = fwcore.ring_patterns(outlines.moved(1, margin - left, margin - top).fill(shape), radii)
    counts[:, 0, 0] = 0  # blank paper says nothing
    return counts


def halves(outlines: Outlines) -> list[Indices]:
    """The indices of the curves on the left and on the right, about equally long in all."""
    sizes = np.diff(outlines.starts)
    curves = np.flatnonzero(sizes)
    order = curves[np.argsort(outlines.points[outlines.starts[curves], 0], kind="stable")]
    middle = np.searchsorted(sizes[order].cumsum() - sizes[order] / 2, len(outlines.points) / 2)
    return [np.sort(half) for half in np.split(order, [middle])]
