"""Exact nearest neighbours."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fwcore import _kernels
from fwcore._arrays import Floats, matrix, packed, whole
from fwcore._threads import run, spans, thread_count

Metric = Literal["euclidean", "chi2", "cosine"]
Neighbours = tuple[Floats, NDArray[np.int64]]
_Shard = tuple[int, NDArray[Any], Floats | None]  # its first row's index, its rows, their packing

_Found = tuple[NDArray[np.float64], NDArray[np.int64]]

_METRICS = {"euclidean": 0, "chi2": 1, "cosine": 2}  # the values of fw_metric
_QUERIES_A_TASK = 2048
_VALUES_A_SHARD = 1 << 24
_TERMS_A_THREAD = 1 << 25


def knn(
    queries: ArrayLike, gallery: ArrayLike, k: int, metric: Metric = "euclidean", *, n_jobs: int = 1
) -> Neighbours:
    """Find each query's nearest rows in a gallery, exactly.

    Parameters
    ----------
    queries : array_like of shape (queries, features)
        The rows whose neighbours are wanted.
    gallery : array_like of shape (rows, features)
        The rows to search.
    k : int
        The number of neighbours, from 1 to the number of the gallery's rows.
    metric : {"euclidean", "chi2", "cosine"}, default "euclidean"
        The distance. Euclidean distances are not squared, χ² takes no negative value, and a zero
        vector is at cosine distance 1 from everything.
    n_jobs : int, default 1
        The number of threads, or −1 for every core.

    Returns
    -------
    distances : ndarray of float32, of shape (queries, k)
        The distances, nearest first.
    indices : ndarray of int64, of shape (queries, k)
        The neighbours' rows in the gallery. A tie goes to the lower index.

    Raises
    ------
    ValueError
        If a shape or a parameter is wrong, or a value is NaN, infinite or too large.

    Examples
    --------
    >>> import fwcore
    >>> distances, indices = fwcore.knn([[0, 0]], [[3, 4], [1, 0], [0, 1]], k=2)
    >>> distances.tolist(), indices.tolist()
    ([[1.0, 1.0]], [[1, 2]])
    """
    rows = matrix(gallery, "gallery")
    threads = thread_count(n_jobs)
    asked = matrix(queries, "queries", rows.shape[1])
    # Threads that shared a long gallery would each pack it; a short one would double the selection.
    long = len(rows) > 16 * len(asked) and asked.size * len(rows) > _TERMS_A_THREAD
    pieces = spans(len(rows), _VALUES_A_SHARD // rows.shape[1], threads if long else 1)
    shards: list[_Shard] = [(start, rows[start:stop], None) for start, stop in pieces]
    return _search(asked, shards, len(rows), k, _code(metric), threads)


class KNNIndex:
    """A gallery that is packed once for many searches. It keeps its own copy of the rows.

    Parameters
    ----------
    gallery : array_like of shape (rows, features)
        The rows to search.
    metric : {"euclidean", "chi2", "cosine"}, default "euclidean"
        The distance. Euclidean distances are not squared, χ² takes no negative value, and a zero
        vector is at cosine distance 1 from everything.

    Raises
    ------
    ValueError
        If a shape or a parameter is wrong, or a value is NaN, infinite or too large.

    Examples
    --------
    >>> import fwcore
    >>> index = fwcore.KNNIndex([[1, 0], [0, 1]], metric="cosine")
    >>> index.query([[0, 5]], k=1)[1].tolist()
    [[1]]
    """

    def __init__(self, gallery: ArrayLike, metric: Metric = "euclidean") -> None:
        source = matrix(gallery, "gallery")
        code = _code(metric)
        rows = packed(source)
        self._rows: Floats = rows.copy() if rows is source else rows
        self.metric, self._code = metric, code
        self._shards: list[_Shard] = []
        for start, stop in spans(len(rows), _VALUES_A_SHARD // rows.shape[1]):
            size = _kernels.knn_packed_size(stop - start, rows.shape[1], code)
            panels = np.empty(size + 16, np.float32)
            panels = panels[-panels.ctypes.data % 64 // 4 :]
            _kernels.knn_pack(self._rows[start:stop], code, panels)
            self._shards.append((start, self._rows[start:stop], panels))

    def __len__(self) -> int:
        return len(self._rows)

    def __reduce__(self) -> tuple[type["KNNIndex"], tuple[Floats, Metric]]:
        # The packing belongs to this CPU's vector width.
        return type(self), (self._rows, self.metric)

    def query(self, queries: ArrayLike, k: int, *, n_jobs: int = 1) -> Neighbours:
        """Find each query's nearest rows, as :func:`knn` does.

        Parameters
        ----------
        queries : array_like of shape (queries, features)
            The rows whose neighbours are wanted.
        k : int
            The number of neighbours, from 1 to the number of the gallery's rows.
        n_jobs : int, default 1
            The number of threads, or −1 for every core.

        Returns
        -------
        distances : ndarray of float32, of shape (queries, k)
            The distances, nearest first.
        indices : ndarray of int64, of shape (queries, k)
            The neighbours' rows in the gallery. A tie goes to the lower index.

        Raises
        ------
        ValueError
            If a shape or a parameter is wrong, or a value is NaN, infinite or too large.
        """
        asked = matrix(queries, "queries", self._rows.shape[1])
        return _search(asked, self._shards, len(self._rows), k, self._code, thread_count(n_jobs))


def _code(metric: str) -> int:
    if metric not in _METRICS:
        raise ValueError(f"metric must be one of {', '.join(_METRICS)}, not {metric!r}")
    return _METRICS[metric]


def _search(
    queries: NDArray[Any], shards: list[_Shard], size: int, k: int, metric: int, threads: int
) -> Neighbours:
    """Search each shard of the gallery, and merge its neighbours into those found so far."""
    if type(k) is not int or not 1 <= k <= size:
        k = whole(k, f"k, in a gallery of {size} rows,", 1, size)
    asked = packed(queries)
    if threads > 1:
        threads = min(threads, 1 + (len(asked) + 8) * asked.shape[1] * size // _TERMS_A_THREAD)
    if threads == len(shards) == 1 and len(asked) <= _QUERIES_A_TASK:
        _, rows, panels = shards[0]
        distances = np.empty((len(asked), k))
        indices = np.empty((len(asked), k), np.int64)
        _kernels.knn(asked, packed(rows), metric, panels, None, distances, indices)
        return packed(distances), indices
    found: list[_Found] = []
    ceilings = np.full(len(asked), np.inf)
    for start in range(0, len(shards), threads):
        together = shards[start : start + threads]
        found += _search_together(asked, together, ceilings, k, metric, threads)
        found = [_merged(found, k)] if len(found) > 1 else found
        if found[0][0].shape[1] == k:  # a later row matters only if it is nearer than these
            ceilings = found[0][0][:, -1].copy()
    distances, indices = found[0]
    return packed(distances), indices


def _search_together(
    queries: Floats,
    shards: list[_Shard],
    ceilings: NDArray[np.float64],
    k: int,
    metric: int,
    threads: int,
) -> list[_Found]:
    shapes = [(len(queries), min(k, len(rows))) for _, rows, _ in shards]
    found = [(np.empty(shape), np.empty(shape, np.int64)) for shape in shapes]

    def work(task: tuple[int, slice]) -> None:
        number, block = task
        first, rows, panels = shards[number]
        distances, indices = found[number]
        _kernels.knn(
            queries[block],
            packed(rows),
            metric,
            panels,
            ceilings[block],
            distances[block],
            indices[block],
        )
        indices[block] += first

    blocks = spans(len(queries), _QUERIES_A_TASK, threads // len(shards)) or [(0, 0)]
    run(work, [(number, slice(*span)) for number in range(len(shards)) for span in blocks], threads)
    return found


def _merged(found: list[_Found], k: int) -> _Found:
    distances, indices = (np.hstack(side) for side in zip(*found, strict=True))
    order = distances.argsort(axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, order, 1), np.take_along_axis(indices, order, 1)
