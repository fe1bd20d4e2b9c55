"""Datasets: a folder with one subfolder a label, or a manifest."""

import os
from dataclasses import replace
from pathlib import Path

from fwpy.errors import InputError
from fwpy.io.labels import tidy_text
from fwpy.io.manifest import read_manifest
from fwpy.io.samples import Sample, each_page, image_files, is_image, visible_entries


def read_dataset(
    path: str | os.PathLike[str],
    label: str | None = None,
    dpi: float | None = None,
    *,
    labelled: bool = True,
) -> list[Sample]:
    """List the pages of a folder with one subfolder a label, or of a CSV manifest.

    ``label`` chooses the manifest's column of labels; an empty cell is an unlabelled sample.
    ``dpi`` applies where the manifest gives none. With ``labelled=False`` labels may be missing.

    >>> sorted({sample.label for sample in read_dataset("examples/writers")})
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
    return [sample if sample.dpi or not dpi else replace(sample, dpi=dpi) for sample in samples]


def _read_folder(folder: Path, label: str | None, labelled: bool) -> list[Sample]:
    entries = visible_entries(folder)
    loose = [path for path in entries if not path.is_dir() and is_image(path)]
    samples = [
        Sample(file, tidy_text(entry.name))
        for entry in entries
        if entry.is_dir()
        for file in image_files(entry)
    ]
    manifest = folder / "manifest.csv"
    if (label or (labelled and not samples)) and manifest.exists():
        return read_manifest(manifest, label, labelled)
    if label:
        raise InputError(
            f"{folder}: a label column needs a manifest; a folder's labels are its subfolders"
        )
    if labelled and loose and not samples:
        raise InputError(
            f"{folder}: put each label's images in a subfolder named after it, or give --name"
        )
    if not labelled:
        samples += map(Sample, loose)
    return [page for sample in samples for page in each_page(sample)]
