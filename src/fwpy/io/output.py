"""Writing files whole, and CSV that stays text."""

import csv
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from fwpy.errors import InputError, naming_file

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "'")


@contextmanager
def replacing(path: str | os.PathLike[str], mode: int = 0o666) -> Iterator[Path]:
    """Yield a new file that takes ``path``'s place once it is whole and on disk."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}{target.suffix}")
    with naming_file(path):
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: is a folder or a device; give the name of a file")
        os.close(os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode))
        try:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode & mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    # Windows cannot open a folder, and some file systems cannot sync one.
    with suppress(OSError):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def make_folder(path: Path) -> None:
    with naming_file(path):
        path.mkdir(parents=True, exist_ok=True)


class CsvWriter:
    """Writes records with an apostrophe before any text that a spreadsheet would run."""

    def __init__(self, file: IO[str], fields: Sequence[str]) -> None:
        self._writer = csv.writer(file)
        self._fields = fields
        self.write(dict(zip(fields, fields, strict=True)))

    def write(self, record: Mapping[str, object]) -> None:
        self._writer.writerow([_guarded(record.get(field)) for field in self._fields])


def write_csv(
    path: str | os.PathLike[str], fields: Sequence[str], records: Iterable[Mapping[str, object]]
) -> None:
    # Without the byte-order mark Excel misreads Persian.
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        writer = CsvWriter(file, fields)
        for record in records:
            writer.write(record)


def _guarded(value: object) -> object:
    if isinstance(value, list | tuple):
        value = " ".join(map(str, value))
    if not isinstance(value, str):
        return value
    runnable = value.startswith(FORMULA_STARTS) or value.lstrip().startswith(FORMULA_STARTS)
    return "'" + value if runnable else value
