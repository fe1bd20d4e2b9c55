"""What every layout format comes to: pages of outlined lines and zones."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fwpy.read.regions import MAX_COORDINATE, Polygon, box_corners

_PLACEHOLDER_DPI = 96  # and below; Tesseract writes 70 when it knows none


@dataclass(frozen=True, eq=False)
class Area:
    element: Any
    polygon: Polygon
    parts: list["Area"] = field(default_factory=list)  # a line's words
    names: tuple[str, ...] = ()  # a zone's id and types


@dataclass(frozen=True, eq=False)
class LayoutPage:
    lines: list[Area]
    zones: list[Area]
    size: tuple[float, float] | None  # width and height, in the layout's units
    dpi: float | None = None
    units_an_inch: int | None = None  # None for pixels
    unplaced: int = 0  # lines without an outline


Outline = Callable[[Any], Polygon | None]


def read_lines(
    elements: list[Any], outline: Outline, words: Callable[[Any], list[Any]]
) -> list[Area]:
    """An area for each line that has an outline, or words that have."""
    lines = []
    for element in elements:
        parts = _outlined(words(element), outline)
        if own := _outlined([element], outline):
            lines.append(Area(element, own[0].polygon, parts))
        elif parts:
            corners = np.concatenate([part.polygon for part in parts])
            lines.append(Area(element, box_corners(*corners.min(0), *corners.max(0)), parts))
    return lines


def read_zones(
    elements: list[Any],
    outline: Outline,
    lines: list[Area],
    names: Callable[[Any], tuple[str, ...]],
) -> list[Area]:
    """An area for each zone or, if it has no outline of its own, for each of its lines."""
    line_of = {line.element: line for line in lines}
    zones = []
    for element in elements:
        own = [area for area in _outlined([element], outline) if np.ptp(area.polygon, axis=0).all()]
        areas = own or [line_of[inner] for inner in element.iter() if inner in line_of]
        zones += [Area(element, area.polygon, names=names(element)) for area in areas]
    return zones


def _outlined(elements: list[Any], outline: Outline) -> list[Area]:
    pairs = ((element, outline(element)) for element in elements)
    return [
        Area(element, found) for element, found in pairs if found is not None and len(found) > 2
    ]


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


def stated_dpi(values: NDArray[np.float64]) -> float | None:
    return float(values[0]) if len(values) and values[0] > _PLACEHOLDER_DPI else None
