"""χ² distances."""

import numpy as np
from numpy.typing import ArrayLike

from fwcore import _kernels
from fwcore._arrays import Floats, matrix, packed
from fwcore._threads import run, spans, thread_count

_ROWS_A_TASK = 2048
_TERMS_A_TASK = 1 << 30
_TERMS_A_THREAD = 1 << 23


def chi2_distances(X: ArrayLike, Y: ArrayLike, *, n_jobs: int = 1) -> Floats:
    """Give the χ² distance between each row of one array and each row of another.

    The distance is Σ (x − y)² / (x + y), where 0/0 counts as 0.

    Parameters
    ----------
    X, Y : array_like of shape (rows, features)
        Values that are not negative.
    n_jobs : int, default 1
        The number of threads, or −1 for every core.

    Returns
    -------
    ndarray of float32, of shape (len(X), len(Y))
        The distances.

    Raises
    ------
    ValueError
        If the shapes differ, or a value is negative, NaN or above 1e37.

    Examples
    --------
    >>> import fwcore
    >>> fwcore.chi2_distances([[1, 0, 0]], [[1, 0, 0], [0, 2, 0]]).round(3).tolist()
    [[0.0, 3.0]]
    """
    first = packed(matrix(X, "X"))
    second = packed(matrix(Y, "Y", first.shape[1]))
    out = np.empty((len(first), len(second)), np.float32)
    threads = min(thread_count(n_jobs), 1 + first.size * len(second) // _TERMS_A_THREAD)
    if first.size * len(second) < _TERMS_A_THREAD:  # planning would take a tenth of the time
        _kernels.chi2_distances(first, second, out, 0)
        return out

    def work(task: tuple[int, int, int, int]) -> None:
        top, bottom, left, right = task
        _kernels.chi2_distances(first[top:bottom], second[left:right], out[top:bottom], left)

    # An empty side still makes a task, so that the other side's values are checked.
    tall = len(first) >= len(second)
    rows = spans(len(first), _ROWS_A_TASK, threads if tall else 1) or [(0, 0)]
    width = _TERMS_A_TASK // max(1, rows[0][1] * first.shape[1])
    columns = spans(len(second), width, 1 if tall else threads) or [(0, 0)]
    run(work, [(*down, *across) for down in rows for across in columns], threads)
    return out
