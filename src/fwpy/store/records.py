"""A file's checksummed records, and the samples of a large gallery before they are parsed."""

import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, overload

from fwcore._caching import cached_property
from fwpy.arrays import Indices
from fwpy.errors import StoreError
from fwpy.results import EnrolledSample
from fwpy.store.contents import sample_mark

Item = TypeVar("Item")
SampleRow = tuple[int, object, object, object]  # id, details, their checksum, the descriptor's


def damaged(path: Path, how: str) -> StoreError:
    return StoreError(f"{path}: the file is damaged ({how})")


def checked(path: Path, data: object, checksum: object) -> bytes:
    if not isinstance(data, bytes) or zlib.crc32(data) != checksum:
        raise damaged(path, "a checksum is wrong")
    return data


def decoded(path: Path, text: object, checksum: object) -> dict[str, Any]:
    data = checked(path, text.encode() if isinstance(text, str) else None, checksum)
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(data), dict):
            return value
    raise damaged(path, "a record is not a JSON object")


def parsed_sample(path: Path, row: SampleRow) -> EnrolledSample:
    number, text, checksum, _ = row
    match details := decoded(path, text, checksum):
        case {
            "label": str() | int() | None,
            "source": str() | None,
            "page": int(),
            "digest": str(),
            "columns": dict(),
        } if len(details) == 5:
            return EnrolledSample(number, **details)
    raise damaged(path, f"sample {number} is incomplete")


def row_mark(row: SampleRow) -> bytes:
    number, text, _, descriptor_checksum = row
    return sample_mark(number, str(text), descriptor_checksum)


@dataclass(frozen=True, eq=False)
class SampleRows:
    """The samples' rows as two columns, which SQLite gives far sooner than a tuple for each."""

    details: Sequence[object]
    numbers: Indices  # each row's id and two checksums

    def __len__(self) -> int:
        return len(self.details)

    def __getitem__(self, place: int) -> SampleRow:
        number, checksum, descriptor_checksum = self.numbers[place].tolist()
        return number, self.details[place], checksum, descriptor_checksum


class Unparsed(Sequence[Item]):
    """What ``parse`` makes of each row. It parses the rows that are asked for, or all just once."""

    def __init__(self, rows: SampleRows, parse: Callable[[SampleRow], Item]) -> None:
        self.rows = rows
        self._parse = parse

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, place: int) -> Item: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[Item]: ...
    def __getitem__(self, place: int | slice) -> Item | Sequence[Item]:
        return self._all[place] if isinstance(place, slice) else self._parse(self.rows[place])

    def __iter__(self) -> Iterator[Item]:
        return iter(self._all)

    @cached_property
    def _all(self) -> tuple[Item, ...]:
        return tuple(self[place] for place in range(len(self)))
