"""Stored arrays. What a head fitted is only a cache: if it cannot be read, it is fitted again."""

import io
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from fwpy.arrays import Arrays, Descriptor
from fwpy.errors import StoreError

LARGEST_VALUE = 1e9


class Cached(NamedTuple):
    method: str
    digest: str  # of the samples
    arrays: Arrays


def pack_arrays(arrays: Arrays) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return file.getvalue()


def unpack_arrays(data: bytes) -> Arrays | None:
    # A damaged archive raises errors of many types. Each member has a checksum.
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if all(member.compress_type == zipfile.ZIP_STORED for member in members):
            files = {member.filename: io.BytesIO(archive.read(member)) for member in members}
            return {name: np.load(file, allow_pickle=False) for name, file in files.items()}
    return None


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
