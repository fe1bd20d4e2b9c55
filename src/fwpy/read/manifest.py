"""Manifests: a table with a row for each image, its label and its settings."""

import os
import re
import unicodedata
from pathlib import Path

from fwpy.errors import InputError
from fwpy.labels import tidy_text
from fwpy.read.regions import PERSIAN_SIGNS, Polygon, Zones, parse_region
from fwpy.read.samples import Sample, each_page
from fwpy.read.spreadsheets import read_table

PATH_COLUMNS = (
    "path", "file", "filename", "filepath", "image", "imagepath",
    "مسیر", "فایل", "تصویر",
)  # fmt: skip
LABEL_COLUMNS = (
    "label", "writer", "font", "family", "book", "typeface", "author", "writerid", "class", "name",
    "برچسب", "نویسنده", "قلم", "نام",
)  # fmt: skip
_REGION_COLUMNS = ("region", "box", "polygon", "mask", "layout")
_SETTING_COLUMNS = (*_REGION_COLUMNS, "page", "dpi", "zones")
_ARABIC_KEYBOARD = str.maketrans("یک", "يك")

Row = dict[str, str]  # cells by column key


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]", "", tidy_text(name).casefold())


def read_manifest(path: Path, label: str | None, labelled: bool) -> list[Sample]:
    table = read_table(path, lambda cell: column_key(cell) in PATH_COLUMNS)
    if table is None:
        raise InputError(f"{path}: no header row with a column named path or file")
    header, rows = table
    keys = [column_key(name) for name in header]
    for name, key in zip(header, keys, strict=True):
        if key and keys.count(key) > 1:
            raise InputError(f"{path}: the column {name!r} appears twice")
    path_key = next(key for key in PATH_COLUMNS if key in keys)
    others = {
        key: name for key, name in zip(keys, header, strict=True) if key not in ("", path_key)
    }
    label_key = _label_key(path, list(others), label, labelled)

    def row_samples(cells: list[str]) -> list[Sample]:
        if any(cells[len(keys) :]):
            raise InputError(
                "more cells than the header has; quote a cell that holds the separator"
            )
        row = dict(zip(keys, cells + [""] * len(keys), strict=False))
        if not row[path_key]:
            raise InputError("the path is empty")
        sample = Sample(
            _locate(path.parent, row[path_key]),
            label=(tidy_text(row[label_key]) or None) if label_key else None,
            region=_region(row, path.parent),
            dpi=_number(row, "dpi"),
            columns={name.casefold(): row[key] for key, name in others.items() if key != label_key},
        )
        return _chosen_pages(sample, row)

    samples = []
    for line, cells in rows:
        repeats_header = [column_key(cell) for cell in cells[: len(keys)]] == keys
        if any(cells) and not repeats_header:
            try:
                samples += row_samples(cells)
            except InputError as error:
                raise InputError(f"{path}, line {line}: {error}") from None
    return samples


def _label_key(path: Path, keys: list[str], chosen: str | None, labelled: bool) -> str | None:
    if chosen is not None:
        if column_key(chosen) not in keys:
            raise InputError(
                f"{path}: no column {chosen!r}; there are {', '.join(keys) or 'no others'}"
            )
        return column_key(chosen)
    known = next((key for key in LABEL_COLUMNS if key in keys), None)
    if known is None and labelled:
        free = [key for key in keys if key not in _SETTING_COLUMNS]
        raise InputError(
            f"{path}: name the column of labels 'label', or choose one of {free} with --label"
        )
    return known


def _locate(folder: Path, written: str) -> Path:
    """The file, though the manifest was typed on Windows or macOS or on an Arabic keyboard."""
    plain = written.replace("\\", "/")
    persian = tidy_text(plain)
    arabic = persian.translate(_ARABIC_KEYBOARD)
    for spelling in (written, plain, persian, arabic, unicodedata.normalize("NFD", plain)):
        # Path.exists raises on a name that is too long.
        if os.path.exists(folder / spelling):  # noqa: PTH110
            return folder / spelling
    return folder / plain


def _number(row: Row, key: str) -> float | None:
    written = row.get(key, "").translate(PERSIAN_SIGNS)
    if not written:
        return None
    well_formed = re.fullmatch(r"\d{1,6}([.,]\d{1,2})?|\d{1,6}([.,]\d+)?[eE]\+?0?[0-5]", written)
    value = float(written.replace(",", ".")) if well_formed else 0
    if not value:
        raise InputError(f"{key} must be a positive number, not {written!r}")
    return value


def _region(row: Row, folder: Path) -> Polygon | Zones | str | None:
    written = next((row[key] for key in _REGION_COLUMNS if row.get(key)), None)
    region = parse_region(written) if written else None
    if isinstance(region, Zones):
        names = region.names or tuple(re.findall(r"[^,;،؛\s]+", row.get("zones", "")))
        return Zones(str(_locate(folder, region.path)), names)
    return str(_locate(folder, region)) if isinstance(region, str) else region


def _chosen_pages(sample: Sample, row: Row) -> list[Sample]:
    pages = each_page(sample)
    # For a file of one page the column is the user's own note, such as a book's page number.
    if len(pages) == 1 or (number := _number(row, "page")) is None:
        return pages
    if number % 1 or number > len(pages):
        raise InputError(f"{sample.path} has pages 1 to {len(pages)}, not {row['page']}")
    return [pages[int(number) - 1]]
