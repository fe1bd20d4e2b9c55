"""CSV that Excel reads rightly, and in which a user's text stays text."""

import csv
import os
import stat
from collections.abc import Iterable, Mapping, Sequence
from typing import IO

from fwpy.read.spreadsheets import FORMULA_STARTS
from fwpy.write.files import file_mode, open_text, replacing


class CsvWriter:
    """Writes records with an apostrophe before any text that a spreadsheet would run."""

    def __init__(self, file: IO[str], fields: Sequence[str]) -> None:
        if _is_empty_file(file):
            # Without the byte-order mark Excel misreads Persian. A pipe's reader expects none.
            file.write("\ufeff")
        self._writer = csv.writer(file)
        self._fields = fields
        self.write(dict(zip(fields, fields, strict=True)))

    def write(self, record: Mapping[str, object]) -> None:
        self._writer.writerow([_guarded(record.get(field)) for field in self._fields])


def write_csv(
    path: str | os.PathLike[str],
    fields: Sequence[str],
    records: Iterable[Mapping[str, object]],
    private: bool = False,
) -> None:
    with replacing(path, file_mode(private)) as draft, open_text(draft) as file:
        writer = CsvWriter(file, fields)
        for record in records:
            writer.write(record)


def _is_empty_file(file: IO[str]) -> bool:
    try:
        status = os.fstat(file.fileno())
    except OSError:  # a stream in memory
        return False
    return stat.S_ISREG(status.st_mode) and not status.st_size


def _guarded(value: object) -> object:
    if isinstance(value, list | tuple):
        value = " ".join(map(str, value))
    if not isinstance(value, str):
        return value
    runnable = value.startswith(FORMULA_STARTS) or value.lstrip().startswith(FORMULA_STARTS)
    return "'" + value if runnable else value
