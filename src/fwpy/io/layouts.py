"""The pages, zones, lines and words of hOCR, ALTO and PAGE files."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fwpy.errors import InputError
from fwpy.io.markup import Markup, etree, local_name, named
from fwpy.io.pages import HEAD_BYTES, Page, file_format

Polygon = NDArray[np.float64]

_HOCR_LINES = {"ocr_line", "ocrx_line", "ocr_header", "ocr_footer", "ocr_caption", "ocr_textfloat"}
_PLACEHOLDER_DPI = 96  # and below; Tesseract writes 70 when it knows none
_UNITS_AN_INCH = {"mm10": 254, "inch1200": 1200}
_SIZE_TOLERANCE = 0.015


@dataclass(frozen=True, eq=False)
class Area:
    element: Any
    polygon: Polygon
    parts: list["Area"] = field(default_factory=list)  # a line's words
    names: tuple[str, ...] = ()  # a zone's id and types


@dataclass(frozen=True, eq=False)
class LayoutPage:
    size: tuple[float, float] | None  # width and height, in the layout's units
    dpi: float | None
    units_an_inch: int | None  # None for pixels
    lines: list[Area]
    zones: list[Area]

    def scale_to(self, page: Page, name: object) -> Polygon:
        """What multiplies the layout's coordinates to give the page's pixels."""
        pixels = np.array(page.pixels.shape[::-1], float)
        if self.size is None:
            if self.units_an_inch and not page.dpi:
                raise InputError(
                    f"{name}: has physical units and no page size; give the image's --dpi"
                )
            return np.full(2, (page.dpi or 1) / self.units_an_inch if self.units_an_inch else 1.0)
        scale: Polygon = pixels / self.size
        # A PDF has no pixels of its own: the host may have drawn it at any resolution.
        flexible = self.units_an_inch or _is_pdf(page)
        if (
            abs(np.log(scale[0] / scale[1])) < _SIZE_TOLERANCE
            if flexible
            else np.abs(pixels - self.size).max() <= 2
        ):
            return scale
        raise InputError(
            f"{name}: the layout is {self.size[0]:g} × {self.size[1]:g}, "
            f"but {page.name} is {pixels[0]:g} × {pixels[1]:g} pixels"
        )

    def dpi_at(self, scale: Polygon) -> float | None:
        stated = self.units_an_inch or self.dpi
        return stated * float(scale[0]) if stated else None


@dataclass(frozen=True, eq=False)
class Layout:
    path: Path
    kind: Literal["hocr", "alto", "page"]
    markup: Markup
    pages: list[LayoutPage]

    def zones(self, page: Page, names: Sequence[str]) -> list[Polygon]:
        """The named zones or, by default, the main ones if any is marked so, and else all but stamps."""
        if page.index >= len(self.pages):
            raise InputError(f"{self.path}: has no page {page.index + 1}")
        zones, wanted = self.pages[page.index].zones, {name.casefold() for name in names}
        types = [
            {part.casefold() for name in zone.names for part in (name, name.partition(":")[0])}
            for zone in zones
        ]
        wanted = wanted or ({"mainzone"} if any("mainzone" in own for own in types) else set())
        chosen = [
            z
            for z, own in zip(zones, types, strict=True)
            if (own & wanted if wanted else not any("stamp" in t for t in own))
        ]
        if not chosen:
            known = (
                ", ".join(sorted({name for zone in zones for name in zone.names[1:] or zone.names}))
                or "none"
            )
            raise InputError(
                f"{self.path}: has no zone {' or '.join(names) or 'of text'}; it has {known}"
            )
        scale = self.pages[page.index].scale_to(page, self.path)
        return [zone.polygon * scale for zone in chosen]


def read_layout(path: str | os.PathLike[str]) -> Layout:
    source = Path(path)
    markup = Markup.read(source)
    root = markup.root
    try:
        if local_name(root) == "alto":
            layout = Layout(
                source, "alto", markup, [_alto_page(root, page) for page in named(root, "Page")]
            )
        elif local_name(root) == "PcGts":
            layout = Layout(
                source, "page", markup, [_page_page(page) for page in named(root, "Page")]
            )
        else:
            layout = Layout(
                source, "hocr", markup, [_hocr_page(page) for page in _classed(root, {"ocr_page"})]
            )
    except ValueError as error:
        raise InputError(f"{source}: has coordinates that cannot be read ({error})") from None
    if not layout.pages:
        raise InputError(f"{source}: holds no page of hOCR, ALTO or PAGE")
    return layout


def hocr_properties(element: Any) -> list[str]:
    return [
        part.strip()
        for part in re.findall(r'(?:[^;"]|"(?:\\.|[^"\\])*"|")+', element.get("title", ""))
        if part.strip()
    ]


def _numbers(text: str) -> Polygon:
    values = np.array(re.findall(r"[^\s,()]+", text), float)
    if not (np.abs(values) < 1e7).all():
        raise ValueError(f"{text[:40]!r} is out of range")
    return values


def _corners(x0: float, y0: float, x1: float, y1: float) -> Polygon:
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]])


def _size(width: str | None, height: str | None) -> tuple[float, float] | None:
    values = _numbers(f"{width or ''} {height or ''}")
    return (float(values[0]), float(values[1])) if len(values) == 2 and values.min() >= 1 else None


def _areas(
    elements: list[Any], outline: Any, parts: Any = lambda _: [], names: Any = lambda _: ()
) -> list[Area]:
    found = ((element, outline(element)) for element in elements)
    return [
        Area(e, polygon, _areas(parts(e), outline), names(e))
        for e, polygon in found
        if polygon is not None and len(polygon) >= 3
    ]


def _classed(parent: Any, classes: set[str]) -> list[Any]:
    return [
        element
        for element in parent.iter(etree.Element)
        if classes & set(element.get("class", "").split())
    ]


def _hocr_numbers(element: Any, name: str) -> Polygon:
    return _numbers(
        next((p[len(name) :] for p in hocr_properties(element) if p.split()[0] == name), "")
    )


def _hocr_outline(element: Any) -> Polygon | None:
    box = _hocr_numbers(element, "bbox")
    return _corners(*box) if len(box) == 4 else None


def _hocr_page(page: Any) -> LayoutPage:
    box, resolution = _hocr_numbers(page, "bbox"), _hocr_numbers(page, "scan_res")
    lines = [line for line in _classed(page, _HOCR_LINES) if len(_classed(line, _HOCR_LINES)) == 1]
    return LayoutPage(
        _size(*map(str, box[2:])) if len(box) == 4 else None,
        float(resolution[0]) if len(resolution) and resolution[0] > _PLACEHOLDER_DPI else None,
        None,
        _areas(lines, _hocr_outline, lambda line: _classed(line, {"ocrx_word"})),
        _areas(
            _classed(page, {"ocr_carea"}), _hocr_outline, names=lambda zone: (zone.get("id", ""),)
        ),
    )


def _alto_outline(element: Any) -> Polygon | None:
    polygon = element.find("{*}Shape/{*}Polygon")
    if polygon is not None and len(points := _numbers(polygon.get("POINTS", ""))) >= 6:
        return points.reshape(-1, 2)
    box = _numbers(" ".join(element.get(name, "") for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT")))
    return _corners(*box[:2], *(box[:2] + box[2:])) if len(box) == 4 else None


def _alto_page(root: Any, page: Any) -> LayoutPage:
    tags = {tag.get("ID"): tag.get("LABEL", "") for tag in root.iterfind("{*}Tags/*")}
    return LayoutPage(
        _size(page.get("WIDTH"), page.get("HEIGHT")),
        None,
        _UNITS_AN_INCH.get(root.findtext("{*}Description/{*}MeasurementUnit", "").strip()),
        _areas(named(page, "TextLine"), _alto_outline, lambda line: named(line, "String")),
        _areas(
            named(page, "TextBlock"),
            _alto_outline,
            names=lambda z: (
                z.get("ID", ""),
                *(tags.get(ref, ref) for ref in z.get("TAGREFS", "").split()),
            ),
        ),
    )


def _page_outline(element: Any) -> Polygon | None:
    coords = element.find("{*}Coords")
    points = _numbers("" if coords is None else coords.get("points", "")).reshape(-1, 2)
    return _corners(*points.min(0), *points.max(0)) if len(points) == 2 else points


def _page_page(page: Any) -> LayoutPage:
    def names(zone: Any) -> tuple[str, ...]:
        custom = re.findall(r"structure\s*\{[^}]*?type:\s*([^;}]+)", zone.get("custom", ""))
        return zone.get("id", ""), *filter(None, [zone.get("type"), *custom])

    resolution = _numbers(page.get("imageXResolution", "0"))[:1].sum()
    resolution *= {"PPI": 1, "PPCM": 2.54}.get(page.get("imageResolutionUnit", "PPI"), 0)
    return LayoutPage(
        _size(page.get("imageWidth"), page.get("imageHeight")),
        float(resolution) if resolution > _PLACEHOLDER_DPI else None,
        None,
        _areas(named(page, "TextLine"), _page_outline, lambda line: named(line, "Word")),
        _areas(named(page, "TextRegion"), _page_outline, names=names),
    )


def _is_pdf(page: Page) -> bool:
    if page.source is None or not Path(page.source).is_file():
        return False
    with Path(page.source).open("rb") as file:
        return file_format(file.read(HEAD_BYTES)) == "PDF"
