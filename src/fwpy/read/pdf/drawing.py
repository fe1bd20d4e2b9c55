"""A PDF page as pixels, and where those lie in the page's other frames."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pypdfium2 import PdfBitmap, PdfMatrix, raw

from fwcore.runs import Grey
from fwpy.read.frames import Frame

Matrix = NDArray[np.float64]  # 3 × 3, which multiplies the row (x, y, 1)

_WHITE = (255, 255, 255, 255)
_INSET = 0.05  # pixels
_WHOLE_SHEET = 1e6  # units
# Typed words and signatures fill in a form that has no fields. On a scan they are a reader's.
_FILLED_IN = (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP)
# From shares of the crop box, with y upwards, to shares of the page as it is shown.
_ROTATIONS = {
    0: PdfMatrix(1, 0, 0, -1, 0, 1),
    90: PdfMatrix(0, 1, 1, 0, 0, 0),
    180: PdfMatrix(-1, 0, 0, 1, 1, 0),
    270: PdfMatrix(0, -1, -1, 0, 1, 1),
}


@dataclass(frozen=True)
class Picture:
    image: Any
    size: tuple[int, int]  # pixels
    matrix: Any  # from the unit square to the page's units
    dpi: float
    cover: float  # its share of the page

    @staticmethod
    def forms_matrix(image: Any) -> Any:
        """What the forms that hold an image do to it."""
        matrix = PdfMatrix()
        form = image.container
        while form is not None:
            matrix = matrix.multiply(form.get_matrix())
            form = form.container
        return matrix


@contextmanager
def form_environment(document: Any) -> Iterator[Any]:
    """What draws fields. ``init_forms`` skips a page that was cut out of its form."""
    settings = raw.FPDF_FORMFILLINFO(version=2, xfa_disabled=True)
    forms = raw.FPDFDOC_InitFormFillEnvironment(document, settings)
    try:
        yield forms
    finally:
        raw.FPDFDOC_ExitFormFillEnvironment(forms)


def draw(page: Any, width: int, height: int, forms: Any = None) -> Grey:
    """The page's content and, with ``forms``, its annotations and fields."""
    with closing(PdfBitmap.new_native(width, height, raw.FPDFBitmap_Gray)) as bitmap:
        bitmap.fill_rect(_WHITE, 0, 0, width, height)
        placed = bitmap, page, 0, 0, width, height, 0, raw.FPDF_ANNOT if forms else 0
        raw.FPDF_RenderPageBitmap(*placed)
        if forms:
            raw.FORM_OnAfterLoadPage(page, forms)
            raw.FPDF_FFLDraw(forms, *placed)
            raw.FORM_OnBeforeClosePage(page, forms)
        return np.array(bitmap.to_numpy()).reshape(height, width)


def draw_without_markup(page: Any, forms: Any, width: int, height: int, scanned: bool) -> Grey:
    """The page with its fields. A reader's marks are drawn only if it holds nothing else."""
    with _markup_hidden(page, () if scanned else _FILLED_IN) as count:
        pixels = draw(page, width, height, forms)
    return draw(page, width, height, forms) if count and np.ptp(pixels) == 0 else pixels


@contextmanager
def _markup_hidden(page: Any, shown: tuple[int, ...]) -> Iterator[int]:
    count = 0
    with ExitStack() as stack:
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            annotation = raw.FPDFPage_GetAnnot(page, index)
            stack.callback(raw.FPDFPage_CloseAnnot, annotation)
            if raw.FPDFAnnot_GetSubtype(annotation) not in (raw.FPDF_ANNOT_WIDGET, *shown):
                flags = raw.FPDFAnnot_GetFlags(annotation)
                stack.callback(raw.FPDFAnnot_SetFlags, annotation, flags)
                raw.FPDFAnnot_SetFlags(annotation, flags | raw.FPDF_ANNOT_FLAG_HIDDEN)
                count += 1
        yield count


def align_pictures(page: Any, pictures: list[Picture], width: int, height: int) -> None:
    """Move each picture that is drawn at its own size onto whole pixels.

    PDFium stretches a picture over every pixel that it touches, which blurs strips and stencils.
    """
    to_pixels = _to_shares(page) @ np.diag([width, height, 1])
    for picture in pictures:
        placed = _array(picture.matrix) @ to_pixels
        sides = np.round(placed[:2, :2])
        level = np.count_nonzero(np.abs(placed[:2, :2]) > _INSET) == 2
        if level and tuple(np.abs(sides).sum(axis=1)) == picture.size:
            inwards = _INSET * np.sign(sides)
            placed[:2, :2] = sides - 2 * inwards
            # The inset also makes strips that all start halfway between pixels round alike.
            placed[2, :2] = np.round(placed[2, :2] + _INSET) + inwards.sum(axis=0)
            outer = _array(Picture.forms_matrix(picture.image)) @ to_pixels
            picture.image.set_matrix(PdfMatrix(*_affine(placed @ np.linalg.inv(outer))))


def page_frames(page: Any, pictures: list[Picture]) -> tuple[Frame, ...]:
    """The page as viewers show it, as ``pdftoppm`` draws it, and as ``pdfimages`` extracts it."""
    to_shares = _to_shares(page)
    frames = [Frame(page.get_size(), scalable=True)]
    shown = page.get_bbox()
    # PDFium's own getter misses a media box that is inherited.
    page.set_cropbox(-_WHOLE_SHEET, -_WHOLE_SHEET, _WHOLE_SHEET, _WHOLE_SHEET)
    if page.get_bbox() != shown:
        from_sheet = np.linalg.inv(_to_shares(page)) @ to_shares
        frames.append(Frame(page.get_size(), _affine(from_sheet), scalable=True))
    page.set_cropbox(*shown)
    if pictures:
        largest = max(pictures, key=lambda picture: (round(picture.cover, 2), picture.dpi))
        from_picture = _array(_ROTATIONS[0]) @ _array(largest.matrix) @ to_shares
        frames.append(Frame(largest.size, _affine(from_picture)))
    return tuple(frames)


def _to_shares(page: Any) -> Matrix:
    """From the page's units to shares of its width and height as shown, from the top left."""
    left, bottom, right, top = page.get_bbox()
    matrix = PdfMatrix().translate(-left, -bottom).scale(1 / (right - left), 1 / (top - bottom))
    return _array(matrix.multiply(_ROTATIONS[page.get_rotation()]))


def _array(matrix: Any) -> Matrix:
    return np.column_stack([np.reshape(matrix.get(), (3, 2)), [0.0, 0.0, 1.0]])


def _affine(matrix: Matrix) -> Any:
    return tuple(matrix[:, :2].ravel().tolist())
