"""Ink as horizontal runs: a sorted ``(N, 3)`` int32 array of row, start and stop."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fwcore import _kernels
from fwcore._arrays import grown, packed, real_array, whole

Runs = NDArray[np.int32]
Grey = NDArray[np.uint8]

CELL = 8
"""The side, in pixels, of the cells that share a threshold."""


def cell_levels(pixels: Grey) -> Grey:
    """The darkest, lightest and mean grey of each cell: ``(H, W)`` to ``(3, ⌈H/8⌉, ⌈W/8⌉)``.

    >>> cell_levels(np.eye(8, dtype=np.uint8) * 80).ravel().tolist()
    [0, 80, 10]
    """
    grey = checked_grey(pixels)
    out = np.empty((3, *_cells(grey)), np.uint8)
    _kernels.cell_levels(grey, out)
    return out


def threshold_runs(pixels: Grey, thresholds: Grey) -> Runs:
    """The runs of pixels that are darker than their cell's threshold.

    >>> threshold_runs(np.uint8([[9, 0, 0, 9]]), np.uint8([[5]])).tolist()
    [[0, 1, 3]]
    """
    grey, limits = checked_page(pixels, thresholds)
    return grown(partial(_kernels.threshold_runs, grey, limits), grey.size // 16 + 64, 3, np.int32)


def mask_runs(ink: ArrayLike) -> Runs:
    """The runs of a 2-D array's non-zero values.

    >>> mask_runs([[0, 1, 1], [1, 0, 0]]).tolist()
    [[0, 1, 3], [1, 0, 1]]
    """
    paper = checked_grey((~checked_mask(ink)).view(np.uint8))
    return threshold_runs(paper, np.ones(_cells(paper), np.uint8))


def paint_runs(runs: Runs, shape: tuple[int, int]) -> NDArray[np.bool_]:
    """The mask that the runs cover.

    >>> paint_runs(np.int32([[0, 1, 3]]), (1, 4)).tolist()
    [[False, True, True, False]]
    """
    edges = (runs[:, :1].astype(np.int64) * shape[1] + runs[:, 1:]).ravel()
    lengths = np.diff(edges, prepend=0, append=shape[0] * shape[1])
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(shape)


def label_runs(runs: Runs) -> tuple[NDArray[np.int32], int]:
    """Each run's 8-connected component, numbered in order of appearance, and how many there are.

    >>> labels, count = label_runs(mask_runs([[1, 0, 0, 1], [0, 1, 0, 0]]))
    >>> labels.tolist(), count
    ([0, 1, 0], 2)
    """
    labels = np.empty(len(runs), np.int32)
    return labels, _kernels.label_runs(checked_runs(runs), labels)


def measure_runs(
    runs: Runs, labels: ArrayLike, count: int, angle: float = 0.0
) -> NDArray[np.float64]:
    """For each label: left, top, right, bottom, area, the centre's x and y, and its number of runs.

    Positions are in pixels, in the frame where a line that descends at ``angle`` radians is level.
    Runs with a negative label are skipped.

    >>> measure_runs(np.int32([[2, 1, 5]]), [0], 1).tolist()
    [[1.0, 2.0, 5.0, 3.0, 4.0, 3.0, 2.5, 1.0]]
    """
    owners, out = packed(labels, np.int32), np.empty((whole(count, "count", 0), 8))
    if owners.shape != (len(runs),):
        raise ValueError(f"{len(runs)} runs need as many labels, not {owners.shape}")
    _kernels.measure_runs(checked_runs(runs), owners, angle, out)
    return out


def transpose_runs(runs: Runs, bridge: int = 0) -> Runs:
    """The runs of the transposed image, with gaps of up to ``bridge`` pixels closed.

    >>> transpose_runs(np.int32([[0, 4, 5], [1, 4, 5]])).tolist()
    [[4, 0, 2]]
    """
    fill = partial(_kernels.transpose_runs, checked_runs(runs), whole(bridge, "bridge", 0))
    return grown(fill, 4 * len(runs) + (1 << 16), 3, np.int32)


def checked_runs(runs: ArrayLike) -> Runs:
    array = packed(runs, np.int32)
    if array.ndim != 2 or array.shape[1] != 3:
        raise ValueError(f"runs must have shape (N, 3), not {array.shape}")
    return array


def checked_mask(ink: ArrayLike) -> NDArray[np.bool_]:
    array = real_array(ink, "ink")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("ink holds NaN or infinity")
    return packed(array, np.bool_)


def checked_page(pixels: Grey, thresholds: Grey) -> tuple[Grey, Grey]:
    grey, limits = checked_grey(pixels), checked_grey(thresholds)
    if limits.shape != _cells(grey):
        raise ValueError(f"thresholds must have shape {_cells(grey)}, not {limits.shape}")
    return grey, limits


def checked_grey(pixels: NDArray[Any]) -> Grey:
    if pixels.dtype != np.uint8 or pixels.ndim != 2 or pixels.size == 0:
        raise ValueError(f"expected a 2-D uint8 image, not {pixels.dtype} of shape {pixels.shape}")
    return packed(pixels, np.uint8)


def _cells(pixels: Grey) -> tuple[int, int]:
    return -(-pixels.shape[0] // CELL), -(-pixels.shape[1] // CELL)
