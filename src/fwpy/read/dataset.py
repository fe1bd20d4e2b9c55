"""Datasets: a folder with one subfolder a label, or a manifest."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fwpy.errors import FwpyError, InputError
from fwpy.labels import tidy_text
from fwpy.read.folders import image_files, is_image, name_unread, name_unused, visible_entries
from fwpy.read.manifest import column_key, read_manifest
from fwpy.read.regions import Zones, parse_region
from fwpy.read.samples import Sample, each_page

_log = logging.getLogger(__name__)

_MANIFESTS = ("manifest.csv", "manifest.tsv", "manifest.xlsx")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".txt")


def read_dataset(
    path: str | os.PathLike[str],
    label: str | None = None,
    dpi: float | None = None,
    *,
    labelled: bool = True,
) -> list[Sample]:
    """List the pages of a folder with one subfolder for each label, or of a manifest.

    Whatever in a folder looks like a page and is not used is named in a logged warning.

    Parameters
    ----------
    path : path
        The folder, or a CSV, TSV or Excel manifest. A folder that holds a ``manifest.csv`` is read
        through it.
    label : str, optional
        The manifest's column of labels. An empty cell there is an unlabelled sample.
    dpi : float, optional
        The pixels to an inch of paper, where the manifest gives none.
    labelled : bool, default True
        If False, the labels may be missing altogether, and a single image is accepted too.

    Returns
    -------
    list of Sample
        One for each page. No image has been decoded yet.

    Raises
    ------
    InputError
        If there are no images or no labels, or the manifest cannot be understood.
    FileError
        If the path cannot be read.

    Examples
    --------
    >>> import fwpy
    >>> samples = fwpy.read_dataset(fwpy.examples.path("writers"))
    >>> sorted({sample.label for sample in samples})
    ['hand-a', 'hand-b', 'hand-c']
    """
    source = Path(path)
    if source.is_dir():
        samples = _read_folder(source, label, labelled)
    elif not is_image(source):
        samples = read_manifest(source, label, labelled)
    elif labelled:
        raise InputError(
            f"{source}: expected a folder with one subfolder a label, or a CSV manifest; "
            "a single image needs its label, as with --name"
        )
    else:
        samples = each_page(Sample(source))
    if not samples:
        raise InputError(f"{source}: the dataset holds no images")
    if dpi and all(sample.dpi for sample in samples):
        _log.warning("%s: every row has its own dpi, so %g is not used", source, dpi)
    return [sample if sample.dpi or not dpi else replace(sample, dpi=dpi) for sample in samples]


def files_of(samples: Iterable[Sample]) -> Iterator[str]:
    """The files that the samples read: their images, and their regions' masks and layouts."""
    for sample in samples:
        region = parse_region(sample.region) if isinstance(sample.region, str) else sample.region
        for path in (sample.path, region.path if isinstance(region, Zones) else region):
            if isinstance(path, str):
                yield path


def dataset_files(dataset: Path, samples: Iterable[Sample]) -> list[Path | str]:
    """All that a dataset is read from, the manifest of a folder included."""
    manifest = _own_manifest(visible_entries(dataset)) if dataset.is_dir() else dataset
    return [manifest or dataset, *files_of(samples)]


def cell_of(sample: Sample, keys: Sequence[str]) -> str:
    """What the sample's manifest says in the first of these columns that is filled in."""
    cells = (value for name, value in sample.columns.items() if column_key(name) in keys and value)
    return tidy_text(next(cells, ""))


def named_document(sample: Sample) -> str:
    """The document that the sample's manifest puts it in, or "" if it names none."""
    return cell_of(sample, ("doc", "document"))


def _read_folder(folder: Path, label: str | None, labelled: bool) -> list[Sample]:
    entries = visible_entries(folder)
    name_unread(folder)
    if manifest := _own_manifest(entries):
        samples = read_manifest(manifest, label, labelled)
        listed = {Path(file).resolve() for file in set(files_of(samples))}
        unlisted = (path for path in image_files(folder) if path.resolve() not in listed)
        name_unused(unlisted, f"{manifest.name} does not list it")
        return samples
    if label is not None:
        raise InputError(
            f"{folder}: a label column needs a manifest; a folder's labels are its subfolders"
        )
    loose = [path for path in entries if not path.is_dir() and is_image(path)]
    samples = [
        Sample(file, tidy_text(entry.name))
        for entry in entries
        if entry.is_dir()
        for file in image_files(entry)
    ]
    if labelled:
        _check_labels(folder, entries, samples, loose)
    else:
        samples += map(Sample, loose)
    return [page for sample in samples for page in each_page(sample)]


def _own_manifest(entries: list[Path]) -> Path | None:
    named = {path.name.lower(): path for path in entries if not path.is_dir()}
    found = [named[name] for name in _MANIFESTS if name in named]
    # Excel saves "Unicode text" under this name, but so does anyone a note.
    if "manifest.txt" in named and _is_manifest(named["manifest.txt"]):
        found.append(named["manifest.txt"])
    if not found:
        return None
    name_unused(found[1:], f"{found[0].name} is the folder's manifest")
    return found[0]


def _check_labels(
    folder: Path, entries: list[Path], samples: list[Sample], loose: list[Path]
) -> None:
    # Beside a table of labels, one subfolder is where the images are kept, and not their label.
    if len({sample.label for sample in samples}) < 2:
        for table in filter(_is_manifest, entries):
            raise InputError(f"{folder}: its labels seem to be in {table}; give that file instead")
    if loose and not samples:
        raise InputError(
            f"{folder}: put each label's images in a subfolder named after it, or give --name"
        )
    name_unused(loose, "it is in no label's subfolder")


def _is_manifest(path: Path) -> bool:
    try:
        return path.suffix.lower() in _TABLE_SUFFIXES and bool(read_manifest(path, None, True))
    except FwpyError:
        return False
