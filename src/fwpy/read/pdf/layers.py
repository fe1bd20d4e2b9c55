"""The resolution of what carries a page's text.

A page is a stack of layers: its pictures, grouped by resolution, and its text and outlines, which
have none and are drawn at 300 dpi. The scan is the finest layer that covers the page. Another layer
carries the text if a small drawing of the page loses many of its edges without it, which is true of
stencilled or typeset lines and not of a logo or a page number.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pypdfium2 import raw

from fwpy.read.pdf.drawing import Picture, draw
from fwpy.read.pdf.entries import Size

DEFAULT_DPI = 300.0
POINTS_AN_INCH = 72
_SCAN_COVER, _LOGO_COVER = 0.5, 0.1  # shares of the page
_SCANNER_DPI = (145, 620)  # the range in which a picture that covers little may be a scan
_SAME_DPI = 1.05
_LEAST_SIDE, _EXACT_SIDE = 8, 64  # pixels; a smaller picture is a fill, and tells no resolution
_RECTANGLE = 5  # segments
_PREVIEW_SIDE, _EDGE = 1000, 32  # pixels, and grey levels
_TEXT_SHARE = 0.25  # of the page's edges
_LINE, _PARAGRAPH = 0.003, 0.01  # edges a pixel of the preview, whatever else the page shows
_MOST_RIVALS = 3
_LARGE_PAGE = 40e6  # pixels, to which less than a paragraph does not enlarge a scan


@dataclass
class _Layer:
    dpi: float
    cover: float = 0.0
    items: list[Any] = field(default_factory=list)
    typeset: bool = False


def find_pictures(page: Any, unit: float, masks: Callable[[], dict[Size, Size]]) -> list[Picture]:
    """The page's images, each as fine as the finer of itself and its mask."""
    images = list(page.get_objects(filter=(raw.FPDF_PAGEOBJ_IMAGE,)))
    mask_sizes = masks() if images else {}
    area = math.prod(page.get_size())
    pictures = []
    for image in images:
        size = mask_sizes.get(own := image.get_px_size(), own)
        matrix = image.get_matrix().multiply(Picture.forms_matrix(image))
        sides = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
        if min(sides) > 0 and min(size) > 0 and max(size) >= _LEAST_SIDE:
            # The height of a thin strip is too coarsely rounded to tell its resolution.
            long_enough = min(_EXACT_SIDE, max(size))
            pairs = zip(size, sides, strict=True)
            finest = max(count / side for count, side in pairs if count >= long_enough)
            dpi = finest * POINTS_AN_INCH / unit
            pictures.append(Picture(image, size, matrix, dpi, math.prod(sides) / area))
    return pictures


def text_resolution(page: Any, unit: float, pictures: list[Picture]) -> tuple[float, bool]:
    """The resolution at which to draw the page, and whether it is that of a scan."""
    layers = _picture_layers(pictures)
    if not layers:
        return DEFAULT_DPI, False
    covers = np.cumsum([layer.cover for layer in layers])
    marks = _Layer(DEFAULT_DPI, typeset=True)
    if covers[-1] <= _SCAN_COVER:
        # A scan may lie on a larger sheet, or be stencils alone.
        largest = max(layers, key=lambda layer: layer.cover)
        scanned = _SCANNER_DPI[0] <= largest.dpi <= _SCANNER_DPI[1]
        scanned = scanned and next(_visible_marks(page), None) is None
        return (largest.dpi, True) if scanned else (DEFAULT_DPI, False)
    depth = int(np.argmax(covers > _SCAN_COVER))
    scan = max(layers[depth:], key=lambda layer: (layer.cover > _SCAN_COVER, layer.dpi))
    finer = [layer for layer in layers if layer.dpi > scan.dpi and not _is_logo(layer)]
    finer = sorted(finer, key=lambda layer: -layer.cover)[:_MOST_RIVALS]
    marks.items = list(_visible_marks(page))
    rivals = sorted([*finer, marks] if marks.items else finer, key=lambda layer: -layer.dpi)
    carrier = _carrier(page, unit, rivals, scan) if rivals else scan
    return carrier.dpi, not carrier.typeset


def _picture_layers(pictures: list[Picture]) -> list[_Layer]:
    """From the finest to the coarsest. Each has the resolution of its largest picture."""
    layers: list[_Layer] = []
    largest = finest = 0.0
    for picture in sorted(pictures, key=lambda picture: -picture.dpi):
        if not layers or picture.dpi * _SAME_DPI < finest:
            layers.append(_Layer(picture.dpi))
            largest = 0.0
            finest = picture.dpi
        if picture.cover > largest:
            largest = picture.cover
            layers[-1].dpi = picture.dpi
        layers[-1].cover += picture.cover
        layers[-1].items.append(picture.image)
    return layers


def _is_logo(layer: _Layer) -> bool:
    return layer.dpi > _SCANNER_DPI[1] and layer.cover < _LOGO_COVER and len(layer.items) < 3


def _visible_marks(page: Any) -> Iterator[Any]:
    """Text, and paths that may be letters. An OCR engine's text is invisible."""
    for item in page.get_objects(filter=(raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_PATH)):
        if item.type == raw.FPDF_PAGEOBJ_PATH:
            if raw.FPDFPath_CountSegments(item) > _RECTANGLE:
                yield item
        elif raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE:
            yield item


def _carrier(page: Any, unit: float, rivals: list[_Layer], scan: _Layer) -> _Layer:
    """The finest of the rivals that carries text, or else the scan."""
    square_inches = math.prod(page.get_size()) * (unit / POINTS_AN_INCH) ** 2
    edges = _edges(page)
    for layer in rivals:
        with _hidden(layer.items):
            carried = np.count_nonzero(edges & ~_edges(page))
        share = carried / max(int(edges.sum()), 1)
        density = carried / edges.size
        if layer.dpi < scan.dpi:
            wins = share > 1 - _TEXT_SHARE and density > _PARAGRAPH
        elif square_inches * layer.dpi**2 > _LARGE_PAGE:
            wins = density > _PARAGRAPH
        else:
            enough = _LINE if scan.dpi < _SCANNER_DPI[0] else _PARAGRAPH
            wins = share > _TEXT_SHARE or density > enough
        if wins:
            return layer
    return scan


def _edges(page: Any) -> NDArray[np.bool_]:
    sides = page.get_size()
    width, height = (max(2, round(side * _PREVIEW_SIDE / max(sides))) for side in sides)
    pixels = draw(page, width, height).astype(np.int16)
    across = np.abs(pixels[1:, 1:] - pixels[1:, :-1])
    down = np.abs(pixels[1:, 1:] - pixels[:-1, 1:])
    return np.asarray(np.maximum(across, down) > _EDGE)


@contextmanager
def _hidden(items: list[Any]) -> Iterator[None]:
    for item in items:
        raw.FPDFPageObj_SetIsActive(item, False)
    yield
    for item in items:
        raw.FPDFPageObj_SetIsActive(item, True)
