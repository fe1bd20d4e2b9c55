"""hOCR: classes say what an element is, and its title where it lies."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fwpy.layout.areas import (
    LayoutPage,
    read_lines,
    read_numbers,
    read_zones,
    real_size,
    stated_dpi,
)
from fwpy.layout.markup import etree
from fwpy.read.regions import Polygon, box_corners

_LINES = {"ocr_line", "ocrx_line", "ocr_header", "ocr_footer", "ocr_caption", "ocr_textfloat"}
# Up to a semicolon that is not within quotes.
_PROPERTY = re.compile(r'(?:[^;"]|"(?:\\.|[^"\\])*"|")+')


def layout_pages(root: Any) -> list[LayoutPage]:
    return [_page(page) for page in _classed(root, {"ocr_page"})]


def title_properties(element: Any) -> list[tuple[str, str]]:
    """The name and the whole text of each property in an element's title."""
    parts = map(str.strip, _PROPERTY.findall(element.get("title", "")))
    return [(part.split()[0], part) for part in parts if part]


def _page(page: Any) -> LayoutPage:
    innermost = [line for line in _classed(page, _LINES) if len(_classed(line, _LINES)) == 1]
    blocks = _classed(page, {"ocr_carea", "ocrx_block"})
    lines = read_lines(innermost, _outline, lambda line: _classed(line, {"ocrx_word"}))
    return LayoutPage(
        size=real_size(_numbers(page, "bbox")[2:]),
        dpi=stated_dpi(_numbers(page, "scan_res")),
        lines=lines,
        zones=read_zones(blocks, _outline, lines, _names),
        unplaced=len(innermost) - len(lines),
    )


def _names(zone: Any) -> tuple[str, ...]:
    return zone.get("id", ""), *filter(None, [zone.get("data-region-type")])


def _classed(parent: Any, classes: set[str]) -> list[Any]:
    elements = parent.iter(etree.Element)
    return [element for element in elements if classes & set(element.get("class", "").split())]


def _numbers(element: Any, wanted: str) -> NDArray[np.float64]:
    found = (text for name, text in title_properties(element) if name == wanted)
    return read_numbers(next(found, "").removeprefix(wanted))


def _outline(element: Any) -> Polygon | None:
    # kraken adds a polygon. The box around a sloping or curved line takes in its neighbours.
    if len(points := _numbers(element, "poly")) >= 6:
        return points.reshape(-1, 2)
    box = _numbers(element, "bbox")
    return box_corners(*box) if len(box) == 4 else None
