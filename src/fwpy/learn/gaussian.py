"""The Gaussian kernel as matrix products."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fwpy.vectors import row_dots

BLOCK = 1 << 22  # kernel values computed at a time


@dataclass(frozen=True, eq=False)
class Centring:
    """Moves rows to their mean and into ±1, where squares neither cancel, overflow nor vanish."""

    mean: NDArray[Any]
    scale: float

    @classmethod
    def of(cls, rows: NDArray[Any]) -> "Centring":
        mean = rows.mean(0, dtype=float)
        return cls(mean, float(np.maximum(rows.max(0) - mean, mean - rows.min(0)).max()) or 1.0)

    def __call__(self, rows: NDArray[Any], dtype: DTypeLike = np.float32) -> NDArray[Any]:
        centred = np.empty(rows.shape, dtype)
        np.subtract(rows, self.mean.astype(np.result_type(rows, np.float32)), out=centred)
        centred /= self.scale
        return centred


def gaussian_kernel(
    rows: NDArray[Any], centres: NDArray[Any], gamma: Any, out: NDArray[Any] | None = None
) -> NDArray[Any]:
    """exp(−gamma |row − centre|²) in the inputs' precision. Centre both on their mean first."""
    kernel = np.matmul(rows, centres.T, out=out)
    kernel -= row_dots(rows, rows)[:, None] / 2
    kernel -= row_dots(centres, centres) / 2
    kernel *= 2 * gamma
    # Smaller values would be denormal, which is slow.
    return np.asarray(np.exp(kernel.clip(-60, 0, out=kernel), out=kernel))


def gaussian_matrix(rows: NDArray[Any], centres: NDArray[Any], gamma: float) -> NDArray[Any]:
    """The same for many rows, a block at a time so that the passes stay in the cache."""
    matrix = np.empty((len(rows), len(centres)), rows.dtype)
    for block in row_blocks(*matrix.shape):
        gaussian_kernel(rows[block], centres, gamma, matrix[block])
    return matrix


def row_blocks(count: int, columns: int) -> list[slice]:
    step = max(1, BLOCK // max(columns, 1))
    return [slice(start, start + step) for start in range(0, count, step)]
