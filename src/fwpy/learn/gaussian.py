"""The Gaussian kernel as one matrix product."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

BLOCK = 1 << 22  # kernel values computed at a time


def gaussian_kernel(rows: NDArray[Any], centres: NDArray[Any], gamma: Any) -> NDArray[Any]:
    """exp(−gamma |row − centre|²) in the inputs' precision. Centre both on their mean first."""
    kernel = rows @ centres.T
    kernel -= np.einsum("ij,ij->i", rows, rows)[:, None] / 2
    kernel -= np.einsum("ij,ij->i", centres, centres) / 2
    kernel *= 2 * gamma
    # Smaller values would be denormal, which is slow.
    return np.asarray(np.exp(kernel.clip(-60, 0, out=kernel), out=kernel))


def row_blocks(count: int, columns: int) -> list[slice]:
    step = max(1, BLOCK // max(columns, 1))
    return [slice(start, start + step) for start in range(0, count, step)]
