"""ALTO: boxes or polygons, in pixels or in physical units."""

from typing import Any

from fwpy.layout.areas import LayoutPage, read_attributes, read_lines, read_zones, real_size
from fwpy.layout.markup import named
from fwpy.read.regions import Polygon, box_corners

_UNITS_AN_INCH = {"mm10": 254, "inch1200": 1200}


def layout_pages(root: Any) -> list[LayoutPage]:
    unit = root.findtext("{*}Description/{*}MeasurementUnit", "").strip()
    labels = {tag.get("ID"): tag.get("LABEL", "") for tag in root.iterfind("{*}Tags/*")}

    def names(zone: Any) -> tuple[str, ...]:
        tags = zone.get("TAGREFS", "").split()
        return zone.get("ID", ""), *(labels.get(tag, tag) for tag in tags)

    def read_page(page: Any) -> LayoutPage:
        elements = named(page, "TextLine")
        lines = read_lines(elements, _outline, lambda line: named(line, "String"))
        return LayoutPage(
            size=real_size(read_attributes(page, "WIDTH", "HEIGHT")),
            units_an_inch=_UNITS_AN_INCH.get(unit),
            lines=lines,
            zones=read_zones(named(page, "TextBlock"), _outline, lines, names),
            unplaced=len(elements) - len(lines),
        )

    return [read_page(page) for page in named(root, "Page")]


def _outline(element: Any) -> Polygon | None:
    polygon = element.find("{*}Shape/{*}Polygon")
    if polygon is not None and len(points := read_attributes(polygon, "POINTS")) >= 6:
        return points.reshape(-1, 2)
    box = read_attributes(element, "HPOS", "VPOS", "WIDTH", "HEIGHT")
    if len(box) != 4:
        return None
    x, y, width, height = box
    return box_corners(x, y, x + width, y + height)
