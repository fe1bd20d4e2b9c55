"""PDF pages, through PDFium."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from fwcore.runs import Grey
from fwpy.errors import ImageError, needs_extra
from fwpy.io.pixels import MIN_DPI, PLACEHOLDER_DPI, check_size, tidy_dpi

with needs_extra("pdf", "reading PDF"):
    import pypdfium2 as pdfium
    from pypdfium2 import raw

DEFAULT_DPI = 300.0
_POINTS_AN_INCH = 72
# PDFium keeps every object that it has parsed until the document closes.
_PAGES_AN_OPENING = 32
_SCAN_COVER, _LARGE_IMAGE = 0.5, 0.02  # shares of the page
_SCAN_DPI = 150
_STAMPED_TEXTS = 3

# PDFium is not thread-safe, and a child must not inherit it in mid-call.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class PdfDocument:
    """A scan is read at its own resolution, and any other page at 300 dpi."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file = file
        self._name = name
        self._reads = 0
        with self._pdfium():
            self._document = pdfium.PdfDocument(file)
            self._count = len(self._document)

    def __len__(self) -> int:
        return self._count

    def read(self, index: int, dpi: float | None) -> tuple[Grey, float | None]:
        with self._pdfium():
            self._reads += 1
            if self._reads % _PAGES_AN_OPENING == 0:
                self._document.close()
                self._document = pdfium.PdfDocument(self._file)
            page = self._document[index]
            try:
                scanned = _scan_resolution(page)
                resolution = scanned or dpi or DEFAULT_DPI
                pixels = self._render(page, resolution)
            finally:
                page.close()
        # A picture wrapped at one pixel a point says nothing about the paper.
        known = round(resolution) not in PLACEHOLDER_DPI and resolution >= MIN_DPI
        return pixels, dpi or (tidy_dpi(resolution) if known else None)

    def close(self) -> None:
        with _lock:
            self._document.close()

    def _render(self, page: Any, dpi: float) -> Grey:
        # Page.render rounds the size up, which would resample a scan by one pixel and blur it.
        width, height = (round(side * dpi / _POINTS_AN_INCH) for side in page.get_size())
        check_size(width, height, self._name)
        bitmap = pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_Gray)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, raw.FPDF_ANNOT)
        pixels = np.array(bitmap.to_numpy()).reshape(height, width)
        bitmap.close()
        return pixels

    @contextmanager
    def _pdfium(self) -> Iterator[None]:
        try:
            with _lock:
                yield
        except pdfium.PdfiumError as error:
            cause = "truncated or damaged"
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                cause = "encrypted; save a copy without its password"
            raise ImageError(f"{self._name}: the PDF is {cause}") from error


def _scan_resolution(page: Any) -> float | None:
    """The finest resolution among the large images, if images make up the page."""
    area = math.prod(page.get_size())
    covered = finest = 0.0
    texts = 0
    for item in page.get_objects(filter=(raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_TEXT)):
        if item.type == raw.FPDF_PAGEOBJ_TEXT:
            texts += raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE
            continue
        width, height = _sides(item)
        share = width * height / area
        covered += share
        if share > _SCAN_COVER:
            texts = 0  # OCR text may lie under the picture
        if share > _LARGE_IMAGE:
            columns, rows = item.get_px_size()
            finest = max(finest, max(columns / width, rows / height) * _POINTS_AN_INCH)
    # A scanner app may add a line of its own; real text over a coarse background is no scan.
    typeset = texts > (_STAMPED_TEXTS if finest >= _SCAN_DPI else 0)
    return finest if covered > _SCAN_COVER and finest and not typeset else None


def _sides(image: Any) -> tuple[float, float]:
    """An image's width and height on the page in points, through any forms that hold it."""
    matrix = image.get_matrix()
    form = image.container
    while form is not None:
        matrix = matrix.multiply(form.get_matrix())
        form = form.container
    return math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
