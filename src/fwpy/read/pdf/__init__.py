"""PDF pages, drawn by PDFium."""

import atexit
import io
import math
import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import IO, Any

from fwpy.errors import ImageError, needs_extra
from fwpy.read.frames import Decoded
from fwpy.read.pixels import MAX_PIXELS, MAX_SIDE, check_size, real_dpi

with needs_extra("pdf", "reading PDF"):
    import pypdfium2 as pdfium
    from pypdfium2 import raw

    from fwpy.read.pdf.drawing import (
        align_pictures,
        draw_without_markup,
        form_environment,
        page_frames,
    )
    from fwpy.read.pdf.entries import Entries
    from fwpy.read.pdf.layers import POINTS_AN_INCH, find_pictures, text_resolution

# PDFium keeps every object that it has parsed until the document closes.
_BYTES_AN_OPENING, _BYTES_A_PAGE = 16 * 2**20, 8 * 2**10
_LEAST_DPI = 72  # to which a sheet that is too large is brought down

# PDFium is not thread-safe, and a child must not inherit it in mid-call.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class PdfDocument:
    """Each page is drawn at the resolution of what carries its text."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._name = name
        self._stream = _BorrowedFile()
        self._entries = Entries(self._stream)
        self._opening = ExitStack()
        self.close = weakref.finalize(self, _close, self._opening)
        _documents.add(self)
        with self._pdfium(file):
            self._open()
            self._count = len(self._document)

    def __len__(self) -> int:
        return self._count

    def read(self, file: IO[bytes], index: int, dpi: float | None) -> Decoded:
        with self._pdfium(file), closing(self._page(index)) as page:
            return self._draw(page, index, dpi)

    def _page(self, index: int) -> Any:
        # Opening again costs as much as the file is long, so it is put off in proportion.
        if self._stream.bytes_read > _BYTES_AN_OPENING + _BYTES_A_PAGE * self._count:
            self._open()
        return self._document[index]

    def _open(self) -> None:
        self._opening.close()
        self._document = self._opening.enter_context(closing(pdfium.PdfDocument(self._stream)))
        self._forms = self._opening.enter_context(form_environment(self._document))
        self._stream.bytes_read = 0

    def _draw(self, page: Any, index: int, dpi: float | None) -> Decoded:
        name = self._name + (f", page {index + 1}" if index else "")
        unit = self._entries.user_unit(index)
        inches = [side * unit / POINTS_AN_INCH for side in page.get_size()]
        pictures = find_pictures(page, unit, lambda: self._entries.mask_sizes(index))
        for picture in pictures:
            check_size(*picture.size, name)
        resolution, scanned = text_resolution(page, unit, pictures)
        if scanned and real_dpi(resolution) is None:
            # A picture wrapped at one pixel a point says nothing about the paper.
            on_paper = dpi
        else:
            resolution = dpi or _within_limit(resolution, inches)
            on_paper = dpi or real_dpi(resolution)
        # Page.render rounds the size up, which would resample a scan by one pixel and blur it.
        width, height = (round(side * resolution) for side in inches)
        check_size(width, height, name)
        align_pictures(page, pictures, width, height)
        pixels = draw_without_markup(page, self._forms, width, height, scanned)
        return Decoded(pixels, on_paper, page_frames(page, pictures))

    @contextmanager
    def _pdfium(self, file: IO[bytes]) -> Iterator[None]:
        try:
            with _lock, self._stream.borrowing(file):
                yield
        except pdfium.PdfiumError as error:
            cause = "truncated or damaged"
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                cause = "encrypted; save a copy without its password"
            raise ImageError(f"{self._name}: the PDF is {cause}") from error


_documents: weakref.WeakSet[PdfDocument] = weakref.WeakSet()


@atexit.register
def _close_documents() -> None:
    """This runs before pypdfium2 shuts PDFium down, which complains of any that are open."""
    for document in list(_documents):
        document.close()


def _close(opening: ExitStack) -> None:
    with _lock:
        opening.close()


def _within_limit(resolution: float, inches: list[float]) -> float:
    most = min(math.sqrt(MAX_PIXELS / math.prod(inches)), MAX_SIDE / max(inches))
    return resolution if resolution <= most else max(math.floor(0.999 * most), _LEAST_DPI)


class _BorrowedFile(io.RawIOBase):
    """The stream of a document that outlives its file: each reader lends it one, freshly opened."""

    def __init__(self) -> None:
        self._file: IO[bytes] = io.BytesIO()
        self.bytes_read = 0

    @contextmanager
    def borrowing(self, file: IO[bytes]) -> Iterator[None]:
        self._file = file
        try:
            yield
        finally:
            self._file = io.BytesIO()

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        content = self._file.read(len(view))
        view[: len(content)] = content
        self.bytes_read += len(content)
        return len(content)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True
