"""PAGE: polygons in pixels."""

import re
from typing import Any

from fwpy.io.layouts.areas import LayoutPage, read_areas, read_attributes, real_dpi, real_size
from fwpy.io.markup import named
from fwpy.io.regions import Polygon, box_corners

_DPI_A_UNIT = {"PPI": 1, "PPCM": 2.54}
_CUSTOM_TYPE = re.compile(r"structure\s*\{[^}]*?type:\s*([^;}]+)")


def layout_pages(root: Any) -> list[LayoutPage]:
    return [_page(page) for page in named(root, "Page")]


def _page(page: Any) -> LayoutPage:
    unit = _DPI_A_UNIT.get(page.get("imageResolutionUnit", "PPI"), 0)
    return LayoutPage(
        dpi=real_dpi(read_attributes(page, "imageXResolution") * unit),
        size=real_size(read_attributes(page, "imageWidth", "imageHeight")),
        lines=read_areas(named(page, "TextLine"), _outline, lambda line: named(line, "Word")),
        zones=read_areas(named(page, "TextRegion"), _outline, names=_names),
    )


def _outline(element: Any) -> Polygon | None:
    coords = element.find("{*}Coords")
    if coords is None:
        return None
    points = read_attributes(coords, "points").reshape(-1, 2)
    return box_corners(*points.min(0), *points.max(0)) if len(points) == 2 else points


def _names(zone: Any) -> tuple[str, ...]:
    types = [zone.get("type"), *_CUSTOM_TYPE.findall(zone.get("custom", ""))]
    return zone.get("id", ""), *filter(None, types)
