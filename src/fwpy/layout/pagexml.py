"""PAGE: polygons in pixels."""

import re
from typing import Any

import numpy as np

from fwpy.layout.areas import (
    LayoutPage,
    read_attributes,
    read_lines,
    read_zones,
    real_size,
    stated_dpi,
)
from fwpy.layout.markup import local_name, named
from fwpy.read.regions import Polygon, box_corners

_DPI_A_UNIT = {"PPI": 1, "PPCM": 2.54}
# Transkribus and eScriptorium write "structure {type:X;}", and kraken writes "type {type:X;}".
_CUSTOM_TYPE = re.compile(r"\b(?:structure|type)\s*\{[^}]*?type:\s*([^;}]+)")


def layout_pages(root: Any) -> list[LayoutPage]:
    return [_page(page) for page in named(root, "Page")]


def _page(page: Any) -> LayoutPage:
    unit = _DPI_A_UNIT.get(page.get("imageResolutionUnit", "PPI"), 0)
    elements = named(page, "TextLine")
    lines = read_lines(elements, _outline, lambda line: named(line, "Word"))
    # TableCell is Transkribus's own, and holds lines as a TextRegion does.
    zones = list(page.iter("{*}TextRegion", "{*}TableCell"))
    return LayoutPage(
        dpi=stated_dpi(read_attributes(page, "imageXResolution") * unit),
        size=real_size(read_attributes(page, "imageWidth", "imageHeight")),
        lines=lines,
        zones=read_zones(zones, _outline, lines, _names),
        unplaced=len(elements) - len(lines),
    )


def _outline(element: Any) -> Polygon | None:
    coords = element.find("{*}Coords")
    if coords is None:
        return None
    # Before 2013 each corner was an element.
    corners = [read_attributes(point, "x", "y") for point in named(coords, "Point")]
    points = np.concatenate([read_attributes(coords, "points"), *corners]).reshape(-1, 2)
    return box_corners(*points.min(0), *points.max(0)) if len(points) == 2 else points


def _names(zone: Any) -> tuple[str, ...]:
    types = [zone.get("type"), *_CUSTOM_TYPE.findall(zone.get("custom", ""))]
    if local_name(table := zone.getparent()) == "TableRegion":
        types += ["TableCell", "TableRegion", *_names(table)]
    return zone.get("id", ""), *filter(None, types)
