"""The pages, zones, lines and words of hOCR, ALTO and PAGE files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fwpy.errors import InputError, naming_file
from fwpy.layout import alto, hocr, pagexml
from fwpy.layout.areas import Area, LayoutPage
from fwpy.layout.markup import Markup, local_name
from fwpy.layout.placing import place
from fwpy.read.folders import is_image
from fwpy.read.pages import Page
from fwpy.read.recent import RecentDocuments
from fwpy.read.regions import Polygon

_KIND_OF_ROOT = {"alto": "alto", "PcGts": "page"}
_READERS = {"hocr": hocr.layout_pages, "alto": alto.layout_pages, "page": pagexml.layout_pages}


@dataclass(frozen=True, eq=False)
class Layout:
    path: Path
    kind: str  # "hocr", "alto" or "page"
    markup: Markup
    pages: list[LayoutPage]

    def __len__(self) -> int:
        return len(self.pages)

    def zones(self, page: Page, names: Sequence[str]) -> list[Polygon]:
        """The named zones or, by default, those marked as main, and else all but stamps."""
        # A file of one page describes whichever page it is given for.
        index = page.index if len(self.pages) > 1 else 0
        if index >= len(self.pages):
            raise InputError(f"{self.path}: has no page {index + 1}")
        sheet = self.pages[index]
        chosen = _called(sheet.zones, names or ["MainZone"])
        if not chosen and not names:
            chosen = [zone for zone in sheet.zones or sheet.lines if not _is_stamp(zone)]
        if not chosen:
            wanted = " or ".join(names) or "of text"
            known = sorted({name for zone in sheet.zones for name in zone.names[1:] or zone.names})
            raise InputError(
                f"{self.path}: has no zone {wanted}; it has {', '.join(known) or 'none'}"
            )
        placement = place(sheet, page, self.path)
        return [placement(zone.polygon) for zone in chosen]


_recent: RecentDocuments[Layout] = RecentDocuments()


def zone_outlines(path: str, page: Page, names: Sequence[str]) -> list[Polygon]:
    """A page's zones in its pixels. A book's layout is parsed once for all of its pages."""
    with naming_file(path), Path(path).open("rb") as file:
        layout = _recent.get(path, file, lambda: read_layout(path))
    return layout.zones(page, names)


def read_layout(path: str | os.PathLike[str]) -> Layout:
    source = Path(path)
    if source.is_file() and is_image(source):
        raise InputError(f"{source}: is an image, where an hOCR, ALTO or PAGE file is expected")
    markup = Markup.read(source)
    kind = _KIND_OF_ROOT.get(local_name(markup.root), "hocr")
    try:
        pages = _READERS[kind](markup.root)
    except ValueError as error:
        raise InputError(f"{source}: has coordinates that cannot be read ({error})") from None
    if not pages:
        raise InputError(f"{source}: holds no page of hOCR, ALTO or PAGE")
    return Layout(source, kind, markup, pages)


def _called(zones: list[Area], names: Sequence[str]) -> list[Area]:
    """The zones with one of the names, in any case. "MainZone" also finds "MainZone:column"."""
    wanted = {name.casefold() for name in names}

    def is_wanted(name: str) -> bool:
        return name in wanted or name.partition(":")[0] in wanted

    return [zone for zone in zones if any(is_wanted(name.casefold()) for name in zone.names)]


def _is_stamp(zone: Area) -> bool:
    return any("stamp" in name.casefold() for name in zone.names)
