"""Stored arrays. What a head fitted is only a cache: if it cannot be read, it is fitted again."""

import io
import zipfile
from contextlib import suppress
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fwpy.arrays import Arrays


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


def unpack_arrays(file: IO[bytes]) -> Arrays | None:
    # A damaged archive raises errors of many types. Each member has a checksum.
    with suppress(Exception), zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        if all(member.compress_type == zipfile.ZIP_STORED for member in members):
            return {member.filename: _array(archive, member) for member in members}
    return None


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(member) as file:
        array = np.lib.format.read_array(file, allow_pickle=False)
        file.read()  # the checksum is compared at the member's end
    return array
