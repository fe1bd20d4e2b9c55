"""The folder of ``--output-dir``: a file of records for each input, kept over any number of runs.

Each record carries its ``origin``, a hash of the job and of the way from this folder to the input.
So a file says whose it is and which pages it holds, and a run replaces or skips only its own.
"""

import csv
import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from pathlib import Path

from fwpy.cli.printing import Columns, Printer, Record, note
from fwpy.read.samples import Sample
from fwpy.write.files import drafting, file_mode, make_folder, open_text, path_from, publish


@dataclass(frozen=True)
class _Held:
    """What an existing file of records holds."""

    origin: str
    pages: frozenset[int]


class Archive:
    def __init__(
        self,
        folder: Path,
        samples: Sequence[Sample],
        style: str | None,
        columns: Columns,
        job: str,
        private: bool,
    ) -> None:
        self._folder = folder
        self._style = style or "json"
        self._suffix = ".csv" if style == "csv" else ".jsonl"
        self._columns = columns
        self._job = job
        self._mode = file_mode(private)
        self._held = cache(self._read)
        self._last_pages = {str(sample.path): sample.page + 1 for sample in samples}
        self._own = {file: found for file in self._last_pages if (found := self._find(file))}
        self._names = self._new_names()

    def is_done(self, file: str) -> bool:
        """Whether every page of the input, as it is now, has its record."""
        path = self._own.get(file)
        if path is None or (held := self._held(path)) is None:
            return False
        with suppress(OSError):
            unchanged = Path(file).stat().st_mtime <= path.stat().st_mtime
            return unchanged and held.pages == set(range(1, self._last_pages[file] + 1))
        return False

    @contextmanager
    def writing(self, file: str) -> Iterator[Callable[[Record], None]]:
        """Yield a function that takes the input's records. Its file appears once it is whole."""
        target = self._own.get(file) or self._names[file]
        origin = {"origin": self._origin(file)}
        columns = replace(
            self._columns,
            more=(*self._columns.more, "origin"),
            rows=lambda record: [row | origin for row in self._columns.rows(record)],
        )
        make_folder(target.parent)
        with drafting(target, self._mode) as draft:
            with open_text(draft) as stream:
                printer = Printer(self._style, columns, stream, target)
                yield lambda record: printer.write(record | origin)
            try:
                publish(draft, target, new=file not in self._own)
            except FileExistsError:  # another run has taken the name meanwhile
                target = self._last_resort(file, target.parent)
                publish(draft, target)
                note(f"{file}: its usual name was taken, so its records are in {target}")
        self._own[file] = target

    def _find(self, file: str) -> Path | None:
        """The input's file from an earlier run, whichever folders that run was given."""
        origin = self._origin(file)
        parts = _parts(file)
        for start in reversed(range(len(parts))):
            usual = self._named(parts[start:])
            for path in (usual, self._last_resort(file, usual.parent)):
                if (held := self._held(path)) and held.origin == origin:
                    return path
        return None

    def _new_names(self) -> dict[str, Path]:
        """The names mirror the inputs' folders, from as far up as is needed to find them free."""
        parts = {file: _parts(file) for file in self._last_pages}
        shared = shared_depth(own[:-1] for own in parts.values())
        new = [file for file in parts if file not in self._own]
        for start in range(shared, -1, -1):
            names = {file: self._named(parts[file][start:]) for file in new}
            if not any(map(os.path.lexists, names.values())):
                if start < shared:
                    inner = self._folder.joinpath(*parts[new[0]][start:shared])
                    note(f"{self._folder}: has other files of these names, so these go to {inner}")
                return names
        return {file: self._named(parts[file][shared:]) for file in new}

    def _named(self, parts: Sequence[str]) -> Path:
        return self._folder.joinpath(*parts[:-1], parts[-1] + self._suffix)

    def _last_resort(self, file: str, folder: Path) -> Path:
        return folder / f"{Path(file).name}.{self._origin(file)}{self._suffix}"

    def _origin(self, file: str) -> str:
        way = path_from(self._folder, Path(file).parent.resolve() / Path(file).name)
        digest = hashlib.sha256(os.fsencode(f"{self._job} {way}")).hexdigest()
        return f"x{digest[:15]}"  # a spreadsheet would round what looks like a number

    def _read(self, path: Path) -> _Held | None:
        """None for anything but one input's records of this job."""
        with (
            suppress(OSError, ValueError, LookupError, TypeError, csv.Error),
            path.open(encoding="utf-8-sig", newline="") as stream,
        ):
            records = csv.DictReader(stream) if self._style == "csv" else map(json.loads, stream)
            first = next(records, None)
            if first is None or not self._is_of_this_job(first):
                return None
            pages = frozenset({int(first["page"]), *(int(record["page"]) for record in records)})
            # Version 0.1.0 wrote no origin, and the path as it was typed.
            return _Held(first.get("origin") or self._origin(first["file"]), pages)
        return None

    def _is_of_this_job(self, record: Record) -> bool:
        if self._style == "csv":
            return record.keys() >= self._columns.table.keys()
        return bool(self._columns.rows(record))  # which fails on another job's fields


def shared_depth(folders: Iterable[Sequence[str]]) -> int:
    """How many leading parts all the folders have in common."""
    levels = zip(*folders, strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, levels)))


def _parts(file: str) -> tuple[str, ...]:
    """An absolute path's parts as names of folders. A drive's letter or share is the first."""
    whole = Path(os.path.abspath(file))  # noqa: PTH100 - Path.resolve would follow links
    drive = "".join(filter(str.isalnum, whole.drive))
    return (drive, *whole.parts[1:]) if drive else whole.parts[1:]
