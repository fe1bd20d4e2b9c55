"""Manifests as spreadsheets save them."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from fwpy.errors import InputError, naming_file
from fwpy.io.labels import tidy_text
from fwpy.io.output import FORMULA_STARTS
from fwpy.io.regions import Zones, parse_region
from fwpy.io.samples import Sample, each_page

PATH_COLUMNS = (
    "path",
    "file",
    "filename",
    "filepath",
    "image",
    "imagepath",
    "مسیر",
    "فایل",
    "تصویر",
)
LABEL_COLUMNS = (
    "label",
    "writer",
    "font",
    "family",
    "book",
    "typeface",
    "author",
    "writerid",
    "class",
    "name",
    "برچسب",
    "نویسنده",
    "قلم",
    "نام",
)
_REGION_COLUMNS = ("region", "box", "polygon", "mask", "layout")
_SETTING_COLUMNS = (*_REGION_COLUMNS, "page", "dpi", "zones")
_DELIMITERS = ",;\t|"
_TITLE_ROWS = 30


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]", "", tidy_text(name).casefold())


def read_manifest(path: Path, label: str | None, labelled: bool) -> list[Sample]:
    header, rows = _table(path)
    keys = [column_key(name) for name in header]
    if repeated := [
        name for name, key in zip(header, keys, strict=True) if key and keys.count(key) > 1
    ]:
        raise InputError(f"{path}: the column {repeated[0]!r} appears twice")
    path_key = next(key for key in PATH_COLUMNS if key in keys)
    label_key = _label_key(path, [key for key in keys if key and key != path_key], label, labelled)
    samples = []
    for line, cells in rows:
        if not any(cells) or [column_key(cell) for cell in cells[: len(keys)]] == keys:
            continue
        if any(cells[len(keys) :]):
            raise InputError(
                f"{path}, line {line}: more cells than the header has; quote a cell that holds the separator"
            )
        row = dict(zip(keys, cells + [""] * len(keys), strict=False))
        own = {
            name.casefold(): row[key]
            for name, key in zip(header, keys, strict=True)
            if key and key not in (path_key, label_key)
        }
        try:
            if not row[path_key]:
                raise InputError("the path is empty")
            name = tidy_text(row[label_key]) if label_key else ""
            samples += _pages(
                Sample(_locate(path.parent, row[path_key]), name or None, columns=own),
                row,
                path.parent,
            )
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    return samples


def _table(path: Path) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header is the first row that names a path column under one of the separators."""
    with naming_file(path):
        content = path.read_bytes()
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f'{path}: a manifest must be UTF-8 text; save it as "CSV UTF-8"')
    headers = []
    for delimiter in _DELIMITERS:
        rows = _rows(path, text, delimiter, strict=False)
        for index, (_, cells) in enumerate(islice(rows, _TITLE_ROWS)):
            if any(column_key(cell) in PATH_COLUMNS for cell in cells):
                headers.append((sum(map(bool, cells)) < 2, index, -len(cells), delimiter, cells))
    if not headers:
        raise InputError(
            f"{path}: no header row with a column named {' or '.join(PATH_COLUMNS[:2])}"
        )
    _, index, _, delimiter, header = min(headers)
    return header, islice(_rows(path, text, delimiter, strict=True), index + 1, None)


def _rows(path: Path, text: str, delimiter: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    # Strict reading refuses a quote that is never closed, which would swallow the rows after it.
    trimmed = re.sub(rf'" +(?=[{delimiter}\r\n]|$)', '"', text)
    reader = csv.reader(
        io.StringIO(trimmed, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    try:
        for cells in reader:
            yield reader.line_num, [_unguarded(cell.strip()) for cell in cells]
    except csv.Error as error:
        if strict:
            raise InputError(f"{path}, line {reader.line_num}: broken quotes ({error})") from None


def _unguarded(cell: str) -> str:
    """Undo the apostrophe that keeps a spreadsheet from running a cell."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell


def _label_key(path: Path, keys: list[str], chosen: str | None, labelled: bool) -> str | None:
    if chosen is not None:
        if column_key(chosen) not in keys:
            raise InputError(
                f"{path}: no column {chosen!r}; there are {', '.join(keys) or 'no others'}"
            )
        return column_key(chosen)
    free = [key for key in keys if key not in _SETTING_COLUMNS]
    known = [key for key in LABEL_COLUMNS if key in keys]
    if not known and labelled:
        raise InputError(
            f"{path}: name the column of labels 'label', or choose one of {free} with --label"
        )
    return known[0] if known else None


def _locate(folder: Path, written: str) -> Path:
    """The file, though the manifest was typed on Windows or macOS or on an Arabic keyboard."""
    path = folder / written
    if os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a name that is too long
        return path
    plain = written.replace("\\", "/")
    persian = tidy_text(plain)
    spellings = (
        plain,
        persian,
        persian.translate(str.maketrans("یک", "يك")),
        unicodedata.normalize("NFD", plain),
    )
    return next((folder / s for s in spellings if os.path.exists(folder / s)), folder / plain)  # noqa: PTH110


def _number(row: dict[str, str], key: str) -> float | None:
    if not row.get(key):
        return None
    if not re.fullmatch(r"\d{1,6}([.,]\d{1,2})?", row[key]) or not (
        value := float(row[key].replace(",", "."))
    ):
        raise InputError(f"{key} must be a positive number, not {row[key]!r}")
    return value


def _pages(sample: Sample, row: dict[str, str], folder: Path) -> list[Sample]:
    written = next((row[key] for key in _REGION_COLUMNS if row.get(key)), None)
    region = parse_region(written) if written else None
    if isinstance(region, Zones):
        names = region.names or tuple(re.findall(r"[^,;\s]+", row.get("zones", "")))
        region = Zones(str(_locate(folder, region.path)), names)
    elif isinstance(region, str):
        region = str(_locate(folder, region))
    pages = each_page(replace(sample, region=region, dpi=_number(row, "dpi")))
    # For a file of one page the column is the user's own note, such as a book's page number.
    if len(pages) == 1 or (number := _number(row, "page")) is None:
        return pages
    if number % 1 or number > len(pages):
        raise InputError(f"{sample.path} has pages 1 to {len(pages)}, not {row['page']}")
    return [pages[int(number) - 1]]
