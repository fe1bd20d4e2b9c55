"""Where a layout's coordinates lie on a page: they are in the pixels that its producer saw."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fwcore.runs import Grey
from fwpy.errors import InputError
from fwpy.layout.areas import LayoutPage
from fwpy.read.frames import Frame
from fwpy.read.pages import Page
from fwpy.read.pixels import real_dpi
from fwpy.read.regions import Polygon

_ASPECT_TOLERANCE = 0.015
_SIZE_TOLERANCE = 2  # pixels
_PREVIEW_SIDE, _EDGE = 1500, 24  # pixels, and grey levels
_RIM = 0.2  # of a box's shorter side
_CLEARLY_BETTER = 0.9  # a fit under this share of the best is no rival
_SAME_AREA = 0.5  # intersection over union


@dataclass(frozen=True, eq=False)
class Placement:
    matrix: NDArray[np.float64]  # multiplies the row (x, y, 1)
    frame: Frame

    def __call__(self, polygon: Polygon) -> Polygon:
        # Rounding errors would grow a box by a pixel.
        return np.asarray(np.round(polygon @ self.matrix[:2] + self.matrix[2], 6))

    def dpi(self, sheet: LayoutPage) -> float | None:
        """The page's resolution according to the layout."""
        stated = sheet.units_an_inch or sheet.dpi
        # An engine repeats the resolution of its image, which is then no better for it.
        if not stated or (sheet.dpi and round(sheet.dpi) == round(self.frame.dpi or 0)):
            return None
        return real_dpi(stated * math.hypot(*self.matrix[0]))


def place(sheet: LayoutPage, page: Page, name: object) -> Placement:
    """The frame that has the layout's size or, of several, the one that puts its boxes on ink."""
    fitting: list[Placement] = []
    for frame in (*page.frames, Frame(_pixel_size(page))):
        if size := _size_in(frame, sheet, page, name):
            found = Placement(frame.matrix(size, page.pixels), frame)
            if not any(_alike(found, other, size) for other in fitting):
                fitting.append(found)
    if not fitting:
        stated, actual = (f"{x:g} × {y:g}" for x, y in (sheet.size or (0, 0), _pixel_size(page)))
        raise InputError(f"{name}: the layout is {stated}, but {page.name} is {actual} pixels")
    return _on_ink(fitting, sheet, page, name) if len(fitting) > 1 else fitting[0]


def _pixel_size(page: Page) -> tuple[int, int]:
    height, width = page.pixels.shape
    return width, height


def _size_in(
    frame: Frame, sheet: LayoutPage, page: Page, name: object
) -> tuple[float, float] | None:
    """The frame's size in the layout's units, if the layout can have been made in it."""
    if sheet.size is None:
        if frame.scalable:
            return None
        if not sheet.units_an_inch:
            return frame.size
        if not page.dpi:
            raise InputError(f"{name}: has physical units and no page size; give the image's --dpi")
        sides = np.hypot(*frame.matrix((1, 1), page.pixels)[:2].T)
        width, height = sides * sheet.units_an_inch / page.dpi
        return width, height
    if frame.scalable or sheet.units_an_inch:
        across, down = np.divide(frame.size, sheet.size)
        fits = abs(math.log(across / down)) < _ASPECT_TOLERANCE
    else:
        fits = np.abs(np.subtract(frame.size, sheet.size)).max() <= _SIZE_TOLERANCE
    return sheet.size if fits else None


def _alike(first: Placement, second: Placement, size: tuple[float, float]) -> bool:
    corners = np.array([(0, 0), (size[0], 0), size], float)
    return bool(np.abs(first(corners) - second(corners)).max() <= _SIZE_TOLERANCE)


def _on_ink(fitting: list[Placement], sheet: LayoutPage, page: Page, name: object) -> Placement:
    areas = [part for line in sheet.lines for part in line.parts or [line]] or sheet.zones
    edges, reduction = _edges(page.pixels)
    if not areas or not edges.any():
        return fitting[0]
    sums = np.pad(edges.cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    boxes = [
        np.array([_bounds(placement(area.polygon)) for area in areas]) / reduction
        for placement in fitting
    ]
    fits = np.array([_fit(sums, placed) for placed in boxes])
    best, second = np.argsort(-fits, kind="stable")[:2]
    if fits[second] > _CLEARLY_BETTER * fits[best] > 0:
        first_area, second_area = (_covered(boxes[index], edges.shape) for index in (best, second))
        if (first_area & second_area).sum() < _SAME_AREA * (first_area | second_area).sum():
            raise InputError(
                f"{name}: its boxes lie on ink both as {page.name} is stored and as it is shown, "
                "turned or cropped; give the image as the layout's program saw it, such as a PNG"
            )
    return fitting[int(best)]


def _edges(pixels: Grey) -> tuple[NDArray[np.bool_], int]:
    """Where a smaller copy of the page has strokes, whether dark or light, and by what factor."""
    reduction = math.ceil(max(pixels.shape) / _PREVIEW_SIDE)
    small = np.asarray(Image.fromarray(pixels).reduce(reduction), np.int16)
    steps = [np.abs(np.diff(small, axis=axis, prepend=small.take([0], axis))) for axis in (0, 1)]
    return np.maximum(*steps) > _EDGE, reduction


def _bounds(polygon: Polygon) -> NDArray[np.float64]:
    return np.append(polygon.min(0), polygon.max(0))


def _fit(sums: NDArray[np.int64], boxes: NDArray[np.float64]) -> float:
    """How much denser the strokes are in the boxes than in a rim around them."""
    rims = np.maximum(_RIM * (boxes[:, 2:] - boxes[:, :2]).min(1, keepdims=True), 2)
    outwards = np.array([-1, -1, 1, 1])
    inner = _totals(sums, boxes + outwards)
    outer = _totals(sums, boxes + outwards * (1 + rims))
    rim = outer - inner
    return float(inner[0] / max(inner[1], 1) - rim[0] / max(rim[1], 1))


def _totals(sums: NDArray[np.int64], boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    """The strokes in the boxes, and their area, which counts what lies off the page."""
    whole = np.rint(boxes).astype(int)
    x0, y0, x1, y1 = whole.clip(0, np.tile(sums.shape[::-1], 2) - 1).T
    strokes = sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0]
    return np.array([strokes.sum(), (whole[:, 2:] - whole[:, :2]).prod(1).sum()], float)


def _covered(boxes: NDArray[np.float64], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    mask = np.zeros(shape, bool)
    for x0, y0, x1, y1 in np.rint(boxes).clip(0).astype(int):
        mask[y0:y1, x0:x1] = True
    return mask
