"""A sample: where a page is, and what the user knows about it."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from fwpy.errors import FwpyError, InputError, naming_file
from fwpy.labels import Label
from fwpy.read.pages import Page, Source, count_pages, file_format, file_head, read_page

_log = logging.getLogger(__name__)

_SUFFIXES = {
    ".png", ".jpg", ".jpeg", ".jpe", ".tif", ".tiff", ".jp2", ".j2k", ".jpx", ".jfif",
    ".webp", ".bmp", ".pnm", ".pbm", ".pgm", ".ppm", ".pdf", ".heic", ".heif", ".avif", ".gif",
}  # fmt: skip
_UNREAD_SUFFIXES = {
    ".djvu", ".djv", ".jxl", ".jxr", ".jb2", ".jbig2", ".psd", ".xcf", ".tga", ".pcx", ".dcx",
    ".eps", ".ps", ".svg", ".xps", ".oxps", ".emf", ".wmf", ".mdi",
    ".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".raf", ".rw2",
}  # fmt: skip
_FONT_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc", ".woff", ".woff2")
_SYSTEM_PREFIXES = (".", "__MACOSX", "@eaDir", "~$", "$RECYCLE.BIN")


@dataclass(frozen=True, eq=False)
class Sample:
    """An image with its details. Every method that takes images takes these too.

    Attributes
    ----------
    image : path, bytes, file, PIL image, array or Page
        It is read only when it is needed.
    label : str or int, optional
        The writer or the font, if known.
    page : int, default 0
        The page's place in the file, from 0.
    region : box, polygon, mask or Zones, optional
        The part of the page to judge. A box is (x0, y0, x1, y1) and a polygon is (x, y) corners, in
        pixels.
    dpi : float, optional
        The pixels to an inch of paper, in place of what the file states.
    columns : mapping of str to str
        Your own fields, which a gallery keeps.

    Examples
    --------
    >>> import fwpy
    >>> fwpy.Sample(fwpy.examples.path("page.png"), region=(0, 0, 900, 400), dpi=150).read().dpi
    150.0
    """

    image: Source
    label: Label | None = None
    page: int = 0
    region: Any = None
    dpi: float | None = None
    columns: Mapping[str, str] = field(default_factory=dict)

    @property
    def path(self) -> str | None:
        """The image's file, or None if it has none."""
        if isinstance(self.image, Page):
            return self.image.source
        return os.fsdecode(self.image) if isinstance(self.image, str | os.PathLike) else None

    def read(self) -> Page:
        """Decode the page.

        Returns
        -------
        Page
            The whole page, whatever the region.

        Raises
        ------
        FileError
            If the image is missing, damaged or of an unknown format.
        """
        return read_page(self.image, self.page, self.dpi)


ImageLike: TypeAlias = Source | Sample


def as_sample(image: ImageLike, region: Any = None) -> Sample:
    sample = image if isinstance(image, Sample) else Sample(image)
    return sample if region is None else replace(sample, region=region)


def as_samples(images: ImageLike | Iterable[ImageLike]) -> list[Sample]:
    return list(each_sample(images))


def each_sample(images: ImageLike | Iterable[ImageLike]) -> Iterator[Sample]:
    """Samples from many images or from one."""
    listed: Any = [images] if _is_one_image(images) else images
    return map(as_sample, listed)


def _is_one_image(given: object) -> bool:
    if isinstance(given, np.ndarray):
        shaped = given.ndim == 2 or (given.ndim == 3 and given.shape[2] <= 4)
        return shaped and given.dtype.kind in "biuf"
    if isinstance(given, str | bytes | bytearray | memoryview | os.PathLike | Image.Image):
        return True
    return hasattr(given, "read") or not isinstance(given, Iterable)


def each_page(sample: Sample) -> list[Sample]:
    """A sample for each page of the file. One that cannot be opened fails when it is read."""
    try:
        count = count_pages(sample.image)
    except FwpyError:
        count = 1
    return [replace(sample, page=page) for page in range(max(count, 1))]


def find_pages(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]], dpi: float | None = None
) -> Iterator[Sample]:
    """List every page of some files and folders, in order, without decoding any.

    Parameters
    ----------
    paths : path or iterable of paths
        Images, PDFs, and folders, which are searched to any depth.
    dpi : float, optional
        The pixels to an inch of paper, in place of what the files state.

    Yields
    ------
    Sample
        One for each page. A file that cannot be opened gives one, which fails when it is read.

    Raises
    ------
    InputError
        If a folder holds no images.

    Examples
    --------
    >>> import fwpy
    >>> len(list(fwpy.find_pages(fwpy.examples.path("fonts"))))
    18
    """
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        files = [path]
        if path.is_dir():
            name_unread(path)
            files = image_files(path)
        if not files:
            raise InputError(f"{path}: the folder holds no images")
        for file in files:
            yield from each_page(Sample(file, dpi=dpi))


def document_pages(images: ImageLike | Iterable[ImageLike]) -> list[Sample]:
    """Samples from many images or from one, with every page of each file and folder."""
    given: Any = [images] if _is_one_image(images) else images
    pages: list[Sample] = []
    for image in given:
        if isinstance(image, str | os.PathLike):
            pages += find_pages(image)
        else:
            pages += each_page(Sample(image)) if isinstance(image, bytes) else [as_sample(image)]
    return pages


def name_unread(folder: Path) -> None:
    """Warn of the files that look like pages, but which a listing of the folder passes over."""
    for parent, folders, names in os.walk(folder):
        visible = set(visible_entries(Path(parent)))
        folders[:] = sorted(name for name in folders if Path(parent, name) in visible)
        for path in sorted(Path(parent, name) for name in names):
            if path in visible:
                if path.suffix.lower() in _UNREAD_SUFFIXES and not is_image(path):
                    name_unused([path], "its format cannot be read; save it as PNG, TIFF or PDF")
            elif not path.name.startswith("._") and is_image(path):  # those are macOS's notes
                name_unused([path], "it is hidden")


def name_unused(paths: Iterable[object], reason: str) -> None:
    for path in paths:
        _log.warning("%s: is not used, since %s", path, reason)


def visible_entries(folder: Path) -> list[Path]:
    with naming_file(folder):
        entries = sorted(folder.iterdir())
    return [path for path in entries if not path.name.startswith(_SYSTEM_PREFIXES)]


def visible_files(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    inside = ancestors | {folder.resolve()}
    for path in visible_entries(folder):
        if not path.is_dir():
            yield path
        elif path.resolve() not in inside:
            yield from visible_files(path, inside)


def image_files(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder) if is_image(path)]


def font_files(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder) if path.suffix.lower() in _FONT_SUFFIXES]


def is_font_source(path: Path) -> bool:
    return bool(font_files(path)) if path.is_dir() else path.suffix.lower() in _FONT_SUFFIXES


def is_image(path: Path) -> bool:
    """A file named as an image counts even if it is broken, so that it gets reported."""
    if path.suffix.lower() in _SUFFIXES:
        return True
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    head = file_head(path)
    # Notes can begin like a BMP or a PNM, or mention a PDF; no text has a zero byte.
    return file_format(head) is not None and (b"\0" in head or head.startswith(b"%PDF-"))
