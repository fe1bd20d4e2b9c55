"""Descriptors of the shape of ink: contour hinges, ring patterns and pooled patches."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fwcore import _kernels
from fwcore._arrays import Floats, image_stack, matrix, packed, whole
from fwcore._threads import run, thread_count
from fwcore.outlines import Outlines, trace_runs
from fwcore.runs import checked_mask, mask_runs


def hinge_histograms(
    ink: ArrayLike | Outlines,
    legs: Sequence[int] = (3, 5, 10, 20),
    directions: int = 24,
    *,
    groups: ArrayLike | None = None,
    n_jobs: int = 1,
) -> Floats:
    """Count outline points by the directions of the chords that arrive at and leave them.

    ``ink`` is ``(..., H, W)``, non-zero on ink, or evenly spaced outlines. Legs are in pixels along
    the outline. The result is ``(..., legs, directions, directions)``; direction 0 is centred on +x
    and they turn towards +y. For outlines, ``groups`` gives a result for each run of curves from
    ``groups[i]`` up to ``groups[i + 1]``. A square has as many points on each of its four sides:

    >>> counts = hinge_histograms(np.ones((40, 40)), legs=[3], directions=4)[0]
    >>> bool(np.ptp(counts.diagonal()) <= 1)
    True
    """
    lengths = np.array([whole(leg, "a leg") for leg in legs], np.int64)
    shape = len(lengths), whole(directions, "directions", 1, 256), directions

    def count(outlines: Outlines, out: Floats, bounds: ArrayLike | None = None) -> None:
        edges = packed([0, len(outlines)] if bounds is None else bounds, np.int64)
        if bounds is not None and (np.diff(edges, prepend=0, append=len(outlines)) < 0).any():
            raise ValueError(f"groups must rise, from 0 to at most {len(outlines)}")
        every = out.reshape(len(edges) - 1, *shape)
        _kernels.hinge_histograms(outlines.points, outlines.starts, edges, lengths, every)

    if groups is not None:
        if not isinstance(ink, Outlines) or np.ndim(groups) != 1 or not np.size(groups):
            raise ValueError("groups must be a list of bounds among the curves of outlines")
        out = np.empty((np.size(groups) - 1, *shape), np.float32)
        count(ink, out, groups)
        return out
    if isinstance(ink, Outlines):
        out = np.empty(shape, np.float32)
        count(ink, out)
        return out
    return _each_mask(
        ink, shape, lambda mask, out: count(trace_runs(mask_runs(mask))[0].resample(), out), n_jobs
    )


def ring_patterns(
    ink: ArrayLike, radii: Sequence[int] = (1, 2, 3, 5, 8, 12), *, n_jobs: int = 1
) -> Floats:
    """Count pixels by their own value and the 8-bit pattern on a ring around them.

    ``ink`` is ``(..., H, W)``, non-zero on ink; outside is paper. Radii are in pixels. The result
    is ``(..., radii, 2, 256)``, for paper and for ink. Bit k is the pixel nearest to the angle
    kπ/4, from +x towards +y.

    >>> counts = ring_patterns([[0, 1]], radii=[1])[0]
    >>> float(counts[0, 0b1]), float(counts[1, 0])
    (1.0, 1.0)
    """
    sizes = np.array([whole(radius, "a radius", 1, 4096) for radius in radii], np.int64)

    def count(mask: NDArray[np.bool_], out: Floats) -> None:
        _kernels.ring_patterns(mask, sizes, out)

    return _each_mask(ink, (len(sizes), 2, 256), count, n_jobs)


def outline_patches(outlines: Outlines, cell: float, side: int = 4, every: int = 1) -> Floats:
    """Describe the neighbourhood of every ``every``-th point: ``(points, 8 × side²)``.

    A patch has ``side`` × ``side`` cells, each ``cell`` units wide, of 8 directions. It holds the
    square roots of the outline's shares in them, so its length is 1.

    >>> square = trace_runs(mask_runs(np.ones((9, 9))))[0].resample()
    >>> outline_patches(square, cell=3, every=100).shape
    (1, 128)
    """
    count = -(-len(outlines.points) // whole(every, "every"))
    out = np.empty((count, 8 * whole(side, "side", 2, 8) ** 2), np.float32)
    _kernels.encode_patches(outlines.points, outlines.starts, every, cell, side, None, None, out)
    return out


@dataclass(frozen=True, eq=False)
class PatchCodebook:
    """Pools :func:`outline_patches` as VLAD, without ever storing them.

    Parameters
    ----------
    cell : a cell's width, in the outlines' units.
    projection : ``(8 × side² + 1, D)``, an affine map of patches whose last row is the offset.
    centres : ``(D, K)``. D and K are multiples of 16, up to 1024.

    >>> rng = np.random.default_rng(0)
    >>> codebook = PatchCodebook(3.0, rng.normal(size=(129, 16)), rng.normal(size=(16, 32)))
    >>> square = trace_runs(mask_runs(np.ones((9, 9))))[0].resample()
    >>> pooled = codebook.encode(square)
    >>> pooled.shape, bool(pooled[:, -1].sum() == len(square.points))
    ((32, 17), True)
    """

    cell: float
    projection: Floats
    centres: Floats

    def __post_init__(self) -> None:
        object.__setattr__(self, "centres", packed(matrix(self.centres, "centres")))
        projection = packed(matrix(self.projection, "projection", len(self.centres)))
        object.__setattr__(self, "projection", projection)
        if len(projection) != 8 * self.side**2 + 1:
            raise ValueError(f"projection must have 8 × side² + 1 rows, not {len(projection)}")

    @property
    def side(self) -> int:
        return math.isqrt(len(self.projection) // 8)

    def encode(self, outlines: Outlines, every: int = 1) -> Floats:
        """For each centre, its patches' summed unit residuals, then their number: (K, D + 1)."""
        out = np.empty((self.centres.shape[1], len(self.centres) + 1), np.float32)
        model = self.cell, self.side, self.projection, self.centres
        _kernels.encode_patches(
            outlines.points, outlines.starts, whole(every, "every"), *model, out
        )
        return out


def _each_mask(
    ink: ArrayLike,
    shape: tuple[int, ...],
    count: Callable[[NDArray[np.bool_], Floats], None],
    n_jobs: int,
) -> Floats:
    masks = image_stack(ink)
    out = np.empty((*masks.shape[:-2], *shape), np.float32)
    indices = list(np.ndindex(masks.shape[:-2])) if masks.ndim > 2 else [()]
    run(lambda index: count(checked_mask(masks[index]), out[index]), indices, thread_count(n_jobs))
    return out
