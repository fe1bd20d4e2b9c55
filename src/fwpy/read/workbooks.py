"""Excel workbooks, through openpyxl."""

import datetime
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fwpy.errors import InputError, needs_extra

with needs_extra("xlsx", "reading an Excel workbook"):
    import openpyxl
    from openpyxl.cell.read_only import EMPTY_CELL


def read_sheets(path: Path, content: bytes) -> Iterator[list[list[str]]]:
    """The rows of each visible sheet, as text."""
    # Only the first way gives the formulas' values, and only the second the merged cells.
    values = _load(path, content, data_only=True, read_only=True)
    formulas = _load(path, content)
    for sheet, written in zip(values.worksheets, formulas.worksheets, strict=True):
        if sheet.sheet_state == "visible":
            yield _rows(path, sheet, written)


def _rows(path: Path, sheet: Any, written: Any) -> list[list[str]]:
    rows = []
    # Stray formatting stretches the stated size, at times to the last row and column.
    sheet.reset_dimensions()
    with _reading(path):
        listed = list(sheet.iter_rows())
    for cells in listed:
        for cell in cells:
            blank = cell is not EMPTY_CELL and cell.value is None and cell.data_type == "n"
            if blank and written[cell.coordinate].data_type == "f":
                raise InputError(
                    f"{path}: the formula in {cell.coordinate} has no saved value; "
                    "open the workbook in a spreadsheet and save it"
                )
        rows.append([_text(cell) for cell in cells])
    # A cell that is merged down a column speaks for each of its rows.
    for merged in written.merged_cells.ranges:
        column = merged.min_col - 1
        for row in rows[merged.min_row : merged.max_row]:
            row += [""] * (merged.min_col - len(row))
            row[column] = "".join(rows[merged.min_row - 1][column : merged.min_col])
    return rows


def _load(path: Path, content: bytes, **options: bool) -> Any:
    with _reading(path):
        return openpyxl.load_workbook(io.BytesIO(content), **options)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # of styles and the like, which it drops
            yield
    except MemoryError:
        raise
    except Exception as error:  # a damaged file raises errors of many types
        raise InputError(
            f'{path}: not an .xlsx workbook, or a damaged one; save it as .xlsx or "CSV UTF-8"'
        ) from error


def _text(cell: Any) -> str:
    """A cell as the spreadsheet shows it, but for rounding."""
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and value % 1 == 0:
        padded = re.fullmatch("0+", cell.number_format)
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else str(value)
