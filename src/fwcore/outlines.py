"""Ink as closed curves, which scale, turn and thicken without an image being resampled."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fwcore import _kernels
from fwcore._arrays import Floats, grown, packed
from fwcore.runs import Grey, Runs, checked_page, checked_runs


class Course(NamedTuple):
    """The course of a line of outlines, in the frame where it is level. See ``Outlines.course``."""

    points: int
    left: float
    length: float
    spread: float
    rises: list[float]
    polynomials: NDArray[np.float64]


class Outlines:
    """Closed curves that run down the left side of ink and up its right side.

    Curve i is ``points[starts[i]:starts[i + 1]]``. Points are (x, y), and pixel (x, y) covers
    [x, x + 1) × [y, y + 1).

    >>> outlines, _ = trace_runs(np.int32([[0, 0, 2]]))
    >>> len(outlines), outlines.fill((1, 3)).tolist()
    (1, [[True, True, False]])
    """

    __slots__ = ("_points", "_starts")

    def __init__(self, points: ArrayLike, starts: ArrayLike) -> None:
        self._points: Floats = packed(points)
        self._starts = np.array(starts, np.int64)
        self._starts.flags.writeable = False
        if self._starts.ndim != 1 or self._starts[:1].tolist() != [0]:
            raise ValueError("starts must be a list that begins with 0")
        if (
            self._points.shape != (self._starts[-1], 2)
            or (self._starts[1:] < self._starts[:-1]).any()
        ):
            raise ValueError("points must have shape (N, 2), and starts must rise to N")

    @classmethod
    def _made(cls, points: Floats, starts: NDArray[np.int64]) -> "Outlines":
        """A kernel's own result, which needs no check and no copy."""
        outlines = cls.__new__(cls)
        outlines._points = points
        outlines._starts = starts
        starts.flags.writeable = False
        return outlines

    def _chosen(self, chosen: ArrayLike | None) -> NDArray[np.int64]:
        return packed(np.arange(len(self)) if chosen is None else np.ravel(chosen), np.int64)

    @property
    def points(self) -> Floats:
        return self._points

    @property
    def starts(self) -> NDArray[np.int64]:
        return self._starts

    def __len__(self) -> int:
        return len(self._starts) - 1

    def resample(
        self,
        matrix: ArrayLike = ((1, 0, 0), (0, 1, 0)),
        chosen: ArrayLike | None = None,
        spread: float = 0.0,
    ) -> "Outlines":
        """Map the ``chosen`` curves by a 2×3 matrix, smooth them and space points one unit apart.

        ``spread`` moves the result away from the ink by so many units. A curve shorter than four
        units is left empty.
        """
        affine = packed(matrix, np.float64)
        if affine.shape != (2, 3):
            raise ValueError(f"matrix must have shape (2, 3), not {affine.shape}")
        curves = self._chosen(chosen)
        starts = np.empty(len(curves) + 1, np.int64)
        fill = partial(
            _kernels.resample_outlines, self._points, self._starts, curves, affine, spread, starts
        )
        total = len(self._points)
        if chosen is not None and total:
            total = int((self._starts[1:] - self._starts[:-1]).take(curves, mode="clip").sum())
        stretch = min(16.0, max(abs(x) + abs(y) for x, y, _ in affine.tolist()))
        return Outlines._made(grown(fill, int(total * stretch) + 16, 2, np.float32), starts)

    def moved(self, scale: float = 1.0, x: float = 0.0, y: float = 0.0) -> "Outlines":
        """The same points, multiplied by ``scale`` and then shifted by (x, y)."""
        points = self._points if scale == 1 else self._points * np.float32(scale)
        shifted = points.view(np.complex64) + np.complex64(complex(x, y))
        return Outlines._made(shifted.view(np.float32), self._starts)

    def measures(self) -> NDArray[np.float64]:
        """For each curve: the least x and y, the greatest x and y, the area and the sum of y.

        The area of a hole is negative, and an empty curve gets zeros.
        """
        out = np.empty((len(self), 6))
        _kernels.measure_outlines(self._points, self._starts, out)
        return out

    def course(self, angle: float = 0.0, chosen: ArrayLike | None = None) -> Course:
        """Measure the ``chosen`` curves as a line of text that descends at ``angle`` radians.

        In the frame where that is level, every third of their ``points`` lies from ``left`` on for
        ``length``, at a mean distance of ``spread`` from the mean height. The ``polynomials`` are
        the straight line and the cubic that fit the heights from 0 to 1 along the line, with the
        highest power first, and ``rises`` are the ranges of their values.
        """
        out = np.empty(14)
        _kernels.measure_course(self._points, self._starts, self._chosen(chosen), angle, out)
        points, left, length, spread, *rises = out[:6].tolist()
        return Course(int(points), left, length, spread, rises, out[6:].reshape(2, 4))

    def fill(self, shape: tuple[int, int]) -> NDArray[np.bool_]:
        """The mask of the pixels whose centres lie in ink."""
        height, width = shape
        out = np.empty((height, width), np.bool_)
        _kernels.fill_outlines(self._points, self._starts, out)
        return out


def trace_runs(
    runs: Runs, page: tuple[Grey, Grey] | None = None
) -> tuple[Outlines, NDArray[np.int64]]:
    """The outlines of runs, with a point on each pixel side, and the index of a run on each.

    With the ``page`` (pixels and thresholds) that gave the runs, each point moves to where the grey
    crosses its threshold.

    >>> trace_runs(np.int32([[0, 0, 1]]))[0].points.tolist()
    [[0.0, 0.5], [0.5, 1.0], [1.0, 0.5], [0.5, 0.0]]
    """
    runs = checked_runs(runs)
    pixels, thresholds = checked_page(*page) if page else (None, None)
    area = max(0, int((runs[:, 2] - runs[:, 1]).sum(dtype=np.int64)))
    points = np.empty((2 * (len(runs) + area), 2), np.float32)
    starts, owners = np.empty(len(runs) + 1, np.int64), np.empty(len(runs), np.int64)
    count = _kernels.trace_runs(runs, pixels, thresholds, points, starts, owners)
    return Outlines._made(points[: starts[count]], starts[: count + 1]), owners[:count]
