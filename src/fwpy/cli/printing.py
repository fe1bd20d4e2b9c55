"""Records as a table, JSON Lines or CSV, written as they come."""

import json
import logging
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any

import click

from fwpy.errors import FileError, naming_file
from fwpy.write.tables import CsvWriter

Record = dict[str, Any]


@dataclass(frozen=True)
class Columns:
    """A command's flat rows: the ``table``'s fields with their widths, and ``more`` for CSV."""

    table: Mapping[str, int]
    more: tuple[str, ...] = ()
    rows: Callable[[Record], Iterable[Record]] = field(default=lambda record: [record])
    heading: Callable[[Record], str] | None = None  # stands above each record's rows in a table


class Printer:
    def __init__(
        self,
        style: str | None,
        columns: Columns,
        file: IO[str] | None = None,
        name: object = "standard output",
    ) -> None:
        self._style = style
        self._columns = columns
        self._file = file or sys.stdout
        self._name = name
        self._started = False
        if self._file is None:
            raise FileError(f"{name}: is closed")
        leading = [name for name in ("file", "page") if name in columns.more]
        fields = dict.fromkeys([*leading, *columns.table, *columns.more])
        with naming_file(name):
            self._csv = CsvWriter(self._file, list(fields)) if style == "csv" else None
            self._file.flush()

    def write(self, record: Record) -> None:
        with naming_file(self._name):
            if self._style == "json":
                print(json.dumps(_rounded(record), ensure_ascii=False), file=self._file)
            elif self._csv:
                for row in self._columns.rows(record):
                    self._csv.write(_rounded(row))
            else:
                self._write_table(record)
            self._file.flush()

    def _write_table(self, record: Record) -> None:
        heading = self._columns.heading
        if heading:
            print(("\n" if self._started else "") + _printable(heading(record)), file=self._file)
        rows = list(self._columns.rows(record))
        if heading or not self._started:
            rows.insert(0, {name: name for name in self._columns.table})
        widths = self._columns.table.items()
        for row in rows:
            cells = (_cell(name, row.get(name)).ljust(width) for name, width in widths)
            print("  ".join(cells).rstrip(), file=self._file)
        self._started = True


def fail(error: object) -> None:
    """Report one input's failure; the command goes on, and ends with status 1."""
    click.get_current_context().meta["failures"] = True
    note(f"fwpy: {error}")


def note(message: str) -> None:
    from tqdm import tqdm

    with suppress(OSError):  # a full log must not cost the results
        tqdm.write(_printable(message), file=sys.stderr)


class Notes(logging.Handler):
    """Shows each of the library's warnings once. An error is an input that failed."""

    def __init__(self, context: click.Context) -> None:
        super().__init__(logging.WARNING)
        self._context = context
        self._shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            self._context.meta["failures"] = True
        if (message := record.getMessage()) not in self._shown:
            self._shown.add(message)
            note(f"fwpy: {message}")


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return float(f"{value:.6g}") if isinstance(value, float) else value


def _cell(name: str, value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{1 if name.startswith('size') else 3}f}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return "-" if value is None else _printable(str(value))


def _printable(text: str) -> str:
    """A name must not steer the terminal."""
    return "".join(repr(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" else c for c in text)
