"""A sample: where a page is, and what the user knows about it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from fwpy.errors import FwpyError, InputError
from fwpy.labels import Label
from fwpy.read.folders import image_files, name_unread
from fwpy.read.pages import Page, Source, count_pages, read_page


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
