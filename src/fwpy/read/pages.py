"""One reader for every kind of source."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, Protocol, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fwcore._caching import cached_property
from fwcore.runs import Grey
from fwpy.errors import FileError, ImageError, InputError, naming_file
from fwpy.read.frames import Decoded, Frame
from fwpy.read.pixels import grey_from_array
from fwpy.read.raster import RasterDocument, raster_format, read_pillow
from fwpy.read.recent import RecentDocuments

HEAD_BYTES = 1024


@dataclass(frozen=True, eq=False)
class Page:
    """A decoded page.

    Attributes
    ----------
    pixels : uint8 array of shape (H, W)
        The page in grey, turned as the file's metadata says.
    dpi : float or None
        The pixels to an inch, or None if that is unknown.
    source : str or None
        The file's path, if it had one.
    index : int
        The page's place in that file, from 0.
    frames : tuple
        How an OCR engine may have seen the file, by which a layout's boxes are placed.

    Examples
    --------
    >>> import fwpy
    >>> fwpy.Page([[0.0, 1.0]], dpi=300).pixels.tolist()
    [[0, 255]]
    """

    pixels: Grey = field(repr=False)
    dpi: float | None = None
    source: str | None = None
    index: int = 0
    frames: tuple[Frame, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "pixels", grey_from_array(np.asarray(self.pixels), self.name))
        object.__setattr__(self, "dpi", _checked_dpi(self.dpi))

    @property
    def name(self) -> str:
        """How messages refer to the page, such as "book.pdf, page 2"."""
        return (self.source or "the image") + (f", page {self.index + 1}" if self.index else "")

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the size and the pixels, which is the same whatever file held them."""
        digest = hashlib.sha256("{}x{}".format(*self.pixels.shape).encode())
        digest.update(self.pixels.data)
        return digest.hexdigest()


Source: TypeAlias = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | NDArray[Any] | Page


class _Document(Protocol):
    def __len__(self) -> int: ...
    def read(self, file: IO[bytes], index: int, dpi: float | None) -> Decoded: ...


_recent: RecentDocuments[_Document] = RecentDocuments()


def read_page(source: Source, page: int = 0, dpi: float | None = None) -> Page:
    """Read one page of a file, or take an image that is already decoded.

    Parameters
    ----------
    source : path, bytes, binary file, PIL image, array or Page
        PNG, JPEG, TIFF, JPEG 2000, WebP, AVIF, GIF, BMP, PNM, PDF and HEIC are told apart by their
        content.
    page : int, default 0
        The page's index in the file, from 0.
    dpi : float, optional
        The pixels to an inch of paper. It replaces the resolution that an image states, and a PDF
        is drawn at it, unless it only wraps a picture at a placeholder DPI.

    Returns
    -------
    Page
        The page, upright and in grey.

    Raises
    ------
    ImageError
        If the file is damaged, too large or of an unsupported kind.
    InputError
        If the file has no such page.

    Examples
    --------
    >>> import fwpy
    >>> page = fwpy.read_page(fwpy.examples.path("page.png"))
    >>> page.pixels.dtype, page.dpi
    (dtype('uint8'), 300.0)
    """
    dpi = _checked_dpi(dpi)
    if isinstance(source, Page | np.ndarray | Image.Image):
        if page:
            raise InputError(f"a decoded image has only page 0, not page {page}")
        return _decoded(source, dpi)
    with _opened(source) as (document, file, path):
        if not 0 <= page < len(document):
            raise InputError(
                f"{path or 'the image'}: has {len(document)} pages, so none at index {page}"
            )
        return _page(document.read(file, page, dpi), path, page)


def read_pages(source: Source, dpi: float | None = None) -> Iterator[Page]:
    """Read every page, one at a time, so that a long file takes no more memory than a short one.

    Parameters
    ----------
    source : path, bytes, binary file, PIL image, array or Page
        PNG, JPEG, TIFF, JPEG 2000, WebP, AVIF, GIF, BMP, PNM, PDF and HEIC are told apart by their
        content.
    dpi : float, optional
        The pixels to an inch of paper. It replaces the resolution that an image states, and a PDF
        is drawn at it, unless it only wraps a picture at a placeholder DPI.

    Yields
    ------
    Page
        Each page, upright and in grey.

    Examples
    --------
    >>> import fwpy
    >>> len(list(fwpy.read_pages(fwpy.examples.path("page.png"))))
    1
    """
    dpi = _checked_dpi(dpi)
    if isinstance(source, Page | np.ndarray | Image.Image):
        yield _decoded(source, dpi)
        return
    with _opened(source) as (document, file, path):
        for index in range(len(document)):
            yield _page(document.read(file, index, dpi), path, index)


def count_pages(source: Source) -> int:
    if isinstance(source, Page | np.ndarray | Image.Image):
        return 1
    with _opened(source) as (document, _, _):
        return len(document)


def file_head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def file_format(head: bytes) -> str | None:
    return raster_format(head) or ("PDF" if b"%PDF-" in head else None)


def _checked_dpi(dpi: float | None) -> float | None:
    if dpi is not None and not 0 < dpi < 1e6:
        raise InputError(f"dpi must be a positive number, not {dpi}")
    return None if dpi is None else float(dpi)


def _decoded(source: "Page | NDArray[Any] | Image.Image", dpi: float | None) -> Page:
    if isinstance(source, Page):
        return source if dpi is None else replace(source, dpi=dpi)
    if isinstance(source, np.ndarray):
        return Page(source, dpi)
    path = os.fsdecode(getattr(source, "filename", "")) or None
    return _page(read_pillow(source, path or "the image", dpi), path, 0)


def _page(decoded: Decoded, path: str | None, index: int) -> Page:
    return Page(decoded.pixels, decoded.dpi, path, index, decoded.frames)


@contextmanager
def _opened(source: object) -> Iterator[tuple[_Document, IO[bytes], str | None]]:
    with ExitStack() as stack:
        named = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
        path = os.fsdecode(named) if isinstance(named, str | os.PathLike) else None
        name = path or "the image"
        if path and os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a very long name
            raise FileError(f"{name}: is a folder; read_dataset or find_pages lists its pages")
        with naming_file(name):
            file = _seekable(source, stack)
            head = file.read(HEAD_BYTES)
            file.seek(0)
        open_document = partial(_document, file, head, name)
        # A caller's file object may hold anything, whatever its name.
        on_disk = named is source and not isinstance(file, io.BytesIO)
        yield _recent.get(name, file, open_document) if on_disk else open_document(), file, path


def _document(file: IO[bytes], head: bytes, name: str) -> _Document:
    if not head:
        raise ImageError(f"{name}: the file is empty")
    kind = file_format(head)
    if kind is None:
        known = "PNG, JPEG, TIFF, JPEG 2000, WebP, AVIF, GIF, BMP, PNM, PDF or HEIC"
        raise ImageError(f"{name}: not an image ({known})")
    if kind == "PDF":
        from fwpy.read.pdf import PdfDocument

        return PdfDocument(file, name)
    return RasterDocument(file, kind, name)


def _seekable(source: object, stack: ExitStack) -> IO[bytes]:
    file: Any = source
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    if isinstance(source, str | os.PathLike):
        file = stack.enter_context(Path(source).open("rb"))  # noqa: SIM115
    if not hasattr(file, "read") or isinstance(file, io.TextIOBase):
        raise InputError(
            "an image is a path, bytes, a binary file, a PIL image, an array or a Page, "
            f"not {type(source).__name__}"
        )
    if not (isinstance(file, io.IOBase) and file.seekable()):
        return io.BytesIO(file.read())
    file.seek(0)
    return cast(IO[bytes], file)
