"""What every layout format comes to: pages of outlined lines and zones."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fwpy.errors import InputError
from fwpy.io.pages import Page, file_format, file_head
from fwpy.io.regions import MAX_COORDINATE, Polygon

_PLACEHOLDER_DPI = 96  # and below; Tesseract writes 70 when it knows none
_ASPECT_TOLERANCE = 0.015
_SIZE_TOLERANCE = 2  # pixels


@dataclass(frozen=True, eq=False)
class Area:
    element: Any
    polygon: Polygon
    parts: list["Area"]  # a line's words
    names: tuple[str, ...]  # a zone's id and types


@dataclass(frozen=True, eq=False)
class LayoutPage:
    lines: list[Area]
    zones: list[Area]
    size: tuple[float, float] | None  # width and height, in the layout's units
    dpi: float | None = None
    units_an_inch: int | None = None  # None for pixels

    def scale_to(self, page: Page, name: object) -> NDArray[np.float64]:
        """What multiplies the layout's x and y to give the page's pixels."""
        if self.size is None:
            return np.full(2, self._pixels_a_unit(page, name))
        pixels = np.array(page.pixels.shape[::-1], float)
        scale: NDArray[np.float64] = pixels / self.size
        # A PDF has no pixels of its own: the host may have drawn it at any resolution.
        if self.units_an_inch or _is_pdf(page):
            fits = abs(np.log(scale[0] / scale[1])) < _ASPECT_TOLERANCE
        else:
            fits = np.abs(pixels - self.size).max() <= _SIZE_TOLERANCE
        if not fits:
            raise InputError(
                f"{name}: the layout is {self.size[0]:g} × {self.size[1]:g}, "
                f"but {page.name} is {pixels[0]:g} × {pixels[1]:g} pixels"
            )
        return scale

    def dpi_at(self, scale: NDArray[np.float64]) -> float | None:
        stated = self.units_an_inch or self.dpi
        return stated * float(scale[0]) if stated else None

    def _pixels_a_unit(self, page: Page, name: object) -> float:
        if not self.units_an_inch:
            return 1.0
        if not page.dpi:
            raise InputError(f"{name}: has physical units and no page size; give the image's --dpi")
        return page.dpi / self.units_an_inch


def read_areas(
    elements: list[Any],
    outline: Callable[[Any], Polygon | None],
    parts: Callable[[Any], list[Any]] = lambda _: [],
    names: Callable[[Any], tuple[str, ...]] = lambda _: (),
) -> list[Area]:
    """An area for each element that has an outline."""
    areas = []
    for element in elements:
        polygon = outline(element)
        if polygon is not None and len(polygon) >= 3:
            words = read_areas(parts(element), outline)
            areas.append(Area(element, polygon, words, names(element)))
    return areas


def read_numbers(text: str) -> NDArray[np.float64]:
    values = np.array(re.findall(r"[^\s,()]+", text), float)
    if not (np.abs(values) < MAX_COORDINATE).all():
        raise ValueError(f"{text[:40]!r} is out of range")
    return values


def read_attributes(element: Any, *names: str) -> NDArray[np.float64]:
    """The numbers in those of the attributes that the element has."""
    return read_numbers(" ".join(element.get(name, "") for name in names))


def real_size(values: NDArray[np.float64]) -> tuple[float, float] | None:
    return (float(values[0]), float(values[1])) if len(values) == 2 and values.min() >= 1 else None


def real_dpi(values: NDArray[np.float64]) -> float | None:
    return float(values[0]) if len(values) and values[0] > _PLACEHOLDER_DPI else None


def _is_pdf(page: Page) -> bool:
    if page.source is None or not Path(page.source).is_file():
        return False
    return file_format(file_head(Path(page.source))) == "PDF"
