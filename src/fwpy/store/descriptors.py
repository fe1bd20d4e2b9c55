"""Descriptors as arrays, and those of a large gallery while they stay in its file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, overload

import numpy as np

from fwpy.arrays import Descriptor
from fwpy.errors import StoreError
from fwpy.store.database import transaction
from fwpy.store.records import SampleRows

LARGEST_VALUE = 1e9
READ_AT_A_TIME = 1024


class OutdatedError(StoreError):
    """The file no longer has a sample that a question needs. Asking afresh will succeed."""


@dataclass(frozen=True, eq=False)
class StoredDescriptors(Sequence[Descriptor]):
    """Reads the samples' descriptors each time that they are needed, and keeps none."""

    path: Path
    rows: SampleRows
    version: str
    dtype: np.dtype[Any]

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, place: int) -> Descriptor: ...
    @overload
    def __getitem__(self, place: slice) -> list[Descriptor]: ...
    def __getitem__(self, place: int | slice) -> Descriptor | list[Descriptor]:
        if isinstance(place, slice):
            return self.read(range(len(self))[place])
        return self.read([place])[0]

    def __iter__(self) -> Iterator[Descriptor]:
        for start in range(0, len(self), READ_AT_A_TIME):
            yield from self[start : start + READ_AT_A_TIME]

    def read(self, places: Iterable[int]) -> list[Descriptor]:
        with transaction(self.path) as database:
            found = [database.descriptor(self.rows[place], self.version) for place in places]
        blobs = [blob for blob in found if blob is not None]
        if len(blobs) < len(found):
            raise OutdatedError(f"{self.path}: was changed during the question; ask again")
        return unpack_descriptors(blobs, self.dtype)


def descriptors_at(descriptors: Sequence[Descriptor], places: Iterable[int]) -> list[Descriptor]:
    """Some of the descriptors, in one transaction if they are in a file."""
    if isinstance(descriptors, StoredDescriptors):
        return descriptors.read(places)
    return [descriptors[place] for place in places]


def unpack_descriptors(blobs: Sequence[bytes], dtype: np.dtype[Any]) -> list[Descriptor]:
    """The stored bytes as arrays, unless they are of the wrong size or hold impossible numbers."""
    if not all(blob and len(blob) % dtype.itemsize == 0 for blob in blobs):
        raise StoreError("a stored descriptor is damaged: it has the wrong size")
    descriptors = [np.frombuffer(blob, dtype) for blob in blobs]
    # A structured row's single numbers are amounts and scales.
    numbers = [name for name in dtype.names or () if not dtype[name].shape]
    if descriptors and numbers:
        values = np.concatenate([rows[name] for rows in descriptors for name in numbers])
        possible = bool(((values >= 0) & (values < LARGEST_VALUE)).all())
    else:
        possible = all((np.abs(rows) < LARGEST_VALUE).all() for rows in descriptors)
    if not possible:
        raise StoreError("a stored descriptor is damaged: it holds an impossible number")
    return descriptors
