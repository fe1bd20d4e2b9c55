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

    Parameters
    ----------
    ink : array of shape (..., H, W), or Outlines
        Images that are non-zero on ink, or outlines whose points are evenly spaced.
    legs : sequence of int, default (3, 5, 10, 20)
        The chords' lengths, in pixels along the outline.
    directions : int, default 24
        How many directions are told apart. Direction 0 is centred on +x, and they turn towards +y.
    groups : sequence of int, optional
        For outlines, bounds among their curves. Result i counts the curves from ``groups[i]`` up to
        ``groups[i + 1]``.
    n_jobs : int, default 1
        The number of threads among which a stack of images is shared, or -1 for every core.

    Returns
    -------
    float32 array of shape (..., legs, directions, directions)
        The counts, by the arriving direction and then the leaving one.

    Raises
    ------
    ValueError
        If a parameter is out of range, or the ink is not finite.

    Examples
    --------
    A square has as many points on each of its four sides.

    >>> import fwcore
    >>> import numpy as np
    >>> counts = fwcore.hinge_histograms(np.ones((40, 40)), legs=[3], directions=4)[0]
    >>> bool(np.ptp(counts.diagonal()) <= 1)
    True
    """
    lengths = np.array([whole(leg, "a leg") for leg in legs], np.int64)
    shape = len(lengths), whole(directions, "directions", 1, 256), directions

    # The annotations are quoted, since they would otherwise be built on every call.
    def count(outlines: Outlines, out: Floats, bounds: "ArrayLike | None" = None) -> None:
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

    Parameters
    ----------
    ink : array of shape (..., H, W)
        Images that are non-zero on ink. Everything outside them is paper.
    radii : sequence of int, default (1, 2, 3, 5, 8, 12)
        The rings' radii, in pixels.
    n_jobs : int, default 1
        The number of threads among which a stack of images is shared, or -1 for every core.

    Returns
    -------
    float32 array of shape (..., radii, 2, 256)
        The counts on paper and on ink. Bit k of a pattern is the pixel nearest to the angle kπ/4,
        from +x towards +y.

    Examples
    --------
    >>> import fwcore
    >>> counts = fwcore.ring_patterns([[0, 1]], radii=[1])[0]
    >>> float(counts[0, 0b1]), float(counts[1, 0])
    (1.0, 1.0)
    """
    sizes = np.array([whole(radius, "a radius", 1, 4096) for radius in radii], np.int64)

    def count(mask: "NDArray[np.bool_]", out: Floats) -> None:
        _kernels.ring_patterns(mask, sizes, out)

    return _each_mask(ink, (len(sizes), 2, 256), count, n_jobs)


def outline_patches(outlines: Outlines, cell: float, side: int = 4, every: int = 1) -> Floats:
    """Describe the directions of the outline around some of its points.

    Parameters
    ----------
    outlines : Outlines
        Curves whose points are evenly spaced.
    cell : float
        A cell's width, in the outlines' units.
    side : int, default 4
        A patch has ``side`` × ``side`` cells of 8 directions. It is even, and at most 8.
    every : int, default 1
        The step from one described point to the next.

    Returns
    -------
    float32 array of shape (points, 8 × side²)
        The square roots of the outline's shares in each cell and direction. A row's length is 1.

    Examples
    --------
    >>> import fwcore
    >>> import numpy as np
    >>> from fwcore.outlines import trace_runs
    >>> from fwcore.runs import mask_runs
    >>> square = trace_runs(mask_runs(np.ones((9, 9))))[0].resample()
    >>> fwcore.outline_patches(square, cell=3, every=100).shape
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
    cell : float
        A cell's width, in the outlines' units.
    projection : array of shape (8 × side² + 1, D)
        An affine map of patches, whose last row is the offset.
    centres : array of shape (D, K)
        The codebook. D and K are multiples of 16, up to 1024.

    Examples
    --------
    >>> import fwcore
    >>> import numpy as np
    >>> from fwcore.outlines import trace_runs
    >>> from fwcore.runs import mask_runs
    >>> square = trace_runs(mask_runs(np.ones((9, 9))))[0].resample()
    >>> rng = np.random.default_rng(0)
    >>> codebook = fwcore.PatchCodebook(3.0, rng.normal(size=(129, 16)), rng.normal(size=(16, 32)))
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
        """The number of cells along a patch's side."""
        return math.isqrt(len(self.projection) // 8)

    def encode(self, outlines: Outlines, every: int = 1) -> Floats:
        """Pool the patches of some outlines at their nearest centres.

        Parameters
        ----------
        outlines : Outlines
            Curves whose points are evenly spaced.
        every : int, default 1
            The step from one described point to the next.

        Returns
        -------
        float32 array of shape (K, D + 1)
            For each centre, the sum of its patches' unit residuals, and then their number.
        """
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
    threads = thread_count(n_jobs)
    if masks.ndim == 2:
        count(checked_mask(masks), out)
    else:
        indices = list(np.ndindex(masks.shape[:-2]))
        run(lambda index: count(checked_mask(masks[index]), out[index]), indices, threads)
    return out
