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

_METRICS = {"euclidean": 0, "chi2": 1, "cosine": 2}  # the values of fw_metric
_QUERIES_A_TASK = 2048
_VALUES_A_SHARD = 1 << 24
_TERMS_A_THREAD = 1 << 25


def knn(
    queries: ArrayLike, gallery: ArrayLike, k: int, metric: Metric = "euclidean", *, n_jobs: int = 1
) -> Neighbours:
    """The distances and indices of each query's ``k`` nearest gallery rows, each ``(queries, k)``.

    The search is exact: nearest first, ties to the lower index. Euclidean distances are not
    squared, and a zero vector is at cosine distance 1 from everything.

    >>> distances, indices = knn([[0, 0]], [[3, 4], [1, 0], [0, 1]], k=2)
    >>> distances.tolist(), indices.tolist()
    ([[1.0, 1.0]], [[1, 2]])
    """
    rows, threads = matrix(gallery, "gallery"), thread_count(n_jobs)
    asked = matrix(queries, "queries", rows.shape[1])
    # Threads that shared a long gallery would each pack it; a short one would double the selection.
    cuts = (
        threads if len(rows) > 16 * len(asked) and asked.size * len(rows) > _TERMS_A_THREAD else 1
    )
    pieces = spans(len(rows), _VALUES_A_SHARD // rows.shape[1], cuts)
    return _search(asked, [(a, rows[a:b], None) for a, b in pieces], k, _code(metric), threads)


class KNNIndex:
    """A gallery packed once for many calls of :func:`knn`. It keeps its own copy of the rows.

    >>> index = KNNIndex([[1, 0], [0, 1]], metric="cosine")
    >>> index.query([[0, 5]], k=1)[1].tolist()
    [[1]]
    """

    def __init__(self, gallery: ArrayLike, metric: Metric = "euclidean") -> None:
        source, code = matrix(gallery, "gallery"), _code(metric)
        rows = packed(source)
        self._rows: Floats = rows.copy() if rows is source else rows
        self.metric = metric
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
        """The same as :func:`knn` on this gallery."""
        asked = matrix(queries, "queries", self._rows.shape[1])
        return _search(asked, self._shards, k, _code(self.metric), thread_count(n_jobs))


def _code(metric: str) -> int:
    if metric not in _METRICS:
        raise ValueError(f"metric must be one of {', '.join(_METRICS)}, not {metric!r}")
    return _METRICS[metric]


def _search(
    queries: NDArray[Any], shards: list[_Shard], k: int, metric: int, threads: int
) -> Neighbours:
    """Search each shard of the gallery, and merge its neighbours into those found so far."""
    size = shards[-1][0] + len(shards[-1][1]) if shards else 0
    k = whole(k, f"k, in a gallery of {size} rows,", 1, size)
    threads = min(threads, 1 + (len(queries) + 8) * queries.shape[1] * size // _TERMS_A_THREAD)
    asked = packed(queries)
    found: list[tuple[NDArray[np.float64], NDArray[np.int64]]] = []

    def work(task: tuple[_Shard, NDArray[Any], NDArray[Any], NDArray[Any]]) -> None:
        (first, rows, panels), block, distances, indices = task
        _kernels.knn(block, packed(rows), metric, panels, distances, indices)
        if first:
            indices += first

    for start in range(0, len(shards), threads):
        group, tasks = shards[start : start + threads], []
        blocks = spans(len(asked), _QUERIES_A_TASK, threads // len(group)) or [(0, 0)]
        for shard in group:
            shape = len(asked), min(k, len(shard[1]))
            distances, indices = np.empty(shape), np.empty(shape, np.int64)
            found.append((distances, indices))
            tasks += [(shard, asked[a:b], distances[a:b], indices[a:b]) for a, b in blocks]
        run(work, tasks, threads)
        if len(found) > 1:
            distances, indices = (np.hstack(side) for side in zip(*found, strict=True))
            order = distances.argsort(axis=1, kind="stable")[:, :k]
            found = [
                (np.take_along_axis(distances, order, 1), np.take_along_axis(indices, order, 1))
            ]
    distances, indices = found[0]
    return packed(distances), indices
