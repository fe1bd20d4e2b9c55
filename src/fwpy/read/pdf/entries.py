"""The two facts of a page that PDFium does not tell: its unit, and the sizes of its masks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pikepdf

Size = tuple[int, int]

_DRAWN = re.compile(rb"(/[^\s/\[\]()<>{}%]+)\s+Do\b")
_LARGEST_UNIT = 75_000
# What a damaged file raises. PDFium decides whether it can be drawn all the same.
_UNREADABLE = (
    pikepdf.PdfError, pikepdf.PasswordError, RuntimeError, ValueError, TypeError, LookupError,
    AttributeError,
)  # fmt: skip


class Entries:
    """The page dictionaries of a PDF, which are parsed only as far as they are asked for."""

    def __init__(self, stream: Any) -> None:
        self._pages: list[tuple[Any, Any]] = []
        self._stream = stream
        self._document: Any = None
        self._remaining: Iterator[tuple[Any, Any]] | None = None

    def user_unit(self, index: int) -> float:
        """The points in one of the page's units."""
        with suppress(*_UNREADABLE):
            unit = float(self._page(index)[0].get("/UserUnit", 1))
            if 0 < unit <= _LARGEST_UNIT:
                return unit
        return 1.0

    def mask_sizes(self, index: int) -> dict[Size, Size]:
        """The size of each image's mask, by the size of the image, where the mask is finer."""
        sizes: dict[Size, Size] = {}
        with suppress(*_UNREADABLE):
            page, resources = self._page(index)
            for image in _images(page.get("/Contents", []), resources, set()):
                mask = image.get("/SMask", image.get("/Mask"))
                if isinstance(mask, pikepdf.Stream):
                    own = _size(image)
                    sizes[own] = max(sizes.get(own, own), _size(mask))
        return sizes

    def _page(self, index: int) -> tuple[Any, Any]:
        if self._remaining is None:
            self._remaining = iter(())  # so that a file that cannot be opened is tried once
            self._stream.seek(0)
            self._document = pikepdf.open(
                self._stream, access_mode=pikepdf.AccessMode.stream, inherit_page_attributes=False
            )
            self._remaining = _pages_and_resources(self._document.Root.Pages)
        while len(self._pages) <= index and (page := next(self._remaining, None)):
            self._pages.append(page)
        return self._pages[index]


def _pages_and_resources(root: Any) -> Iterator[tuple[Any, Any]]:
    """Each page with the resources that it has or inherits. ``Pdf.pages`` would parse them all."""
    pending = [(root, None)]
    seen = set()
    while pending:
        node, inherited = pending.pop()
        resources = node.get("/Resources", inherited)
        if "/Kids" not in node:
            yield node, resources
        elif node.objgen not in seen:
            seen.add(node.objgen)
            pending += [(kid, resources) for kid in node.Kids][::-1]


def _images(contents: Any, resources: Any, seen: set[tuple[int, int]]) -> Iterator[Any]:
    """The images that a content stream draws. Its resources may list those of every page."""
    streams = [contents] if isinstance(contents, pikepdf.Stream) else contents
    content = b"\n".join(stream.read_bytes() for stream in streams)
    for name in set(_DRAWN.findall(content)):
        drawn = resources.XObject.get(pikepdf.Object.parse(name))
        if drawn is None or drawn.objgen in seen:
            continue
        seen.add(drawn.objgen)
        if drawn.get("/Subtype") == "/Form":
            yield from _images(drawn, drawn.get("/Resources", resources), seen)
        else:
            yield drawn


def _size(image: Any) -> Size:
    return int(image.Width), int(image.Height)
