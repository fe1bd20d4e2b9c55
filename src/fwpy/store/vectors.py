"""Descriptors as bytes: plain rows of float32, or int8 with a scale each beside two numbers."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fwpy.arrays import Rows
from fwpy.errors import StoreError

_WRONG_SIZE = "a stored descriptor is damaged: it has the wrong size"


def pack_floats(rows: Rows) -> bytes:
    return rows.astype("<f4").tobytes()


def float_rows(blob: bytes, length: int, expected: int | None = None) -> Rows:
    count, rest = divmod(len(blob), 4 * length)
    if rest or not count or expected not in (None, count):
        raise StoreError(_WRONG_SIZE)
    return np.frombuffer(blob, "<f4").reshape(count, length)


@cache
def _layout(length: int) -> np.dtype[Any]:
    return np.dtype([("numbers", "<f4", 2), ("scales", "<f4", 2), ("values", "i1", (2, length))])


def pack_vectors(vectors: Rows, splits: Rows, numbers: ArrayLike) -> bytes:
    """One entry for each row of ``vectors``, with its row of ``splits`` and of ``numbers``."""
    values = np.stack([vectors, splits], 1)
    entries = np.empty(len(values), _layout(values.shape[2]))
    entries["numbers"], entries["scales"] = numbers, np.abs(values).max(2) / 127 + 1e-20
    entries["values"] = np.rint(values / entries["scales"][..., None])
    return entries.tobytes()


class PackedVectors:
    """The entries of several descriptors, end to end. ``owners`` says whose each is."""

    def __init__(self, blobs: Sequence[bytes], length: int) -> None:
        counts, rest = np.divmod([len(blob) for blob in blobs], _layout(length).itemsize)
        if rest.any() or not counts.all():
            raise StoreError(_WRONG_SIZE)
        self._entries = np.frombuffer(b"".join(blobs), _layout(length))
        self.owners = np.repeat(np.arange(len(blobs)), counts.astype(int))
        self.numbers: Rows = self._entries["numbers"].T.copy()
        for values in (self.numbers, self._entries["scales"]):
            if not ((values >= 0) & (values < 1e9)).all():
                raise StoreError("a stored descriptor is damaged: it holds an impossible number")

    def blocks(self) -> list[slice]:
        """Few enough rows at a time to widen to floats."""
        return [slice(start, start + 1024) for start in range(0, len(self.owners) or 1, 1024)]

    def vectors(self, rows: Any = slice(None)) -> Rows:
        return np.asarray(self._entries["values"][rows, 0] * self._entries["scales"][rows, :1])

    def splits(self, rows: Any = slice(None)) -> Rows:
        return np.asarray(self._entries["values"][rows, 1] * self._entries["scales"][rows, 1:])
