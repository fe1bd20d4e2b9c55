"""Tables as spreadsheets save them: workbooks, or text with any separator, perhaps titled."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from fwpy.errors import InputError, naming_file

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "'")
_DELIMITERS = ",;\t|؛،"
_TITLE_ROWS = 30
_ZIP, _OLD_EXCEL = b"PK\3\4", b"\xd0\xcf\x11\xe0"

Rows = Iterator[tuple[int, list[str]]]  # each row's line number and cells


def read_table(path: Path, is_heading: Callable[[str], bool]) -> tuple[list[str], Rows] | None:
    """The header and the rows below it, unless no row has a cell that ``is_heading``."""
    with naming_file(path):
        content = path.read_bytes()
    if content.startswith(_OLD_EXCEL):
        raise InputError(f"{path}: is an old or encrypted workbook; save it as a plain .xlsx")
    if content.startswith(_ZIP):
        return _workbook_table(path, content, is_heading)
    text = _text(path, content)
    candidates = []
    for delimiter in _DELIMITERS:
        rows = _rows(path, text, delimiter, strict=False)
        for index, (_, cells) in enumerate(islice(rows, _TITLE_ROWS)):
            if any(map(is_heading, cells)):
                # A row of several cells is preferred, then the first, then the widest.
                lone = sum(map(bool, cells)) < 2
                candidates.append((lone, index, -len(cells), delimiter, cells))
    if not candidates:
        return None
    _, index, _, delimiter, header = min(candidates)
    return header, islice(_rows(path, text, delimiter, strict=True), index + 1, None)


def _workbook_table(
    path: Path, content: bytes, is_heading: Callable[[str], bool]
) -> tuple[list[str], Rows] | None:
    from fwpy.read.workbooks import read_sheets

    for sheet in read_sheets(path, content):
        rows = [[_unguarded(cell.strip()) for cell in cells] for cells in sheet]
        headers = [
            (sum(map(bool, cells)) < 2, index)
            for index, cells in enumerate(rows[:_TITLE_ROWS])
            if any(map(is_heading, cells))
        ]
        if headers:
            _, index = min(headers)
            return rows[index], enumerate(rows[index + 1 :], index + 2)
    return None


def _text(path: Path, content: bytes) -> str:
    marked = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    with suppress(UnicodeDecodeError):
        text = content.decode("utf-16" if marked else "utf-8-sig")
        if "\0" not in text:  # UTF-16 without its mark can pass for UTF-8 with zeros in it
            return text
    raise InputError(f'{path}: a manifest must be UTF-8 or UTF-16 text; save it as "CSV UTF-8"')


def _rows(path: Path, text: str, delimiter: str, strict: bool) -> Rows:
    """Strict reading refuses a quote that is never closed, which would swallow the later rows."""
    trimmed = re.sub(rf'" +(?=[{delimiter}\r\n]|$)', '"', text)
    file = io.StringIO(trimmed, newline="")
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            yield reader.line_num, [_unguarded(cell.strip()) for cell in cells]
    except csv.Error as error:
        if strict:
            raise InputError(f"{path}, line {reader.line_num}: broken quotes ({error})") from None


def _unguarded(cell: str) -> str:
    """Undo the apostrophe that keeps a spreadsheet from running a cell."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell
