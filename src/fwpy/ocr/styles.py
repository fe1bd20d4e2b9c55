"""What is to be written on each element of a layout."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from fwpy.layout.areas import Area
from fwpy.layout.markup import etree, xml_text
from fwpy.results import LineFont


@dataclass(frozen=True)
class TextStyle:
    """Where the family or the size is None, whatever the file states is kept."""

    family: str | None
    size: float | None  # points
    bold: bool
    italic: bool

    def size_over(self, stated: object) -> float | None:
        """The size to write. That of an unknown font is rough, so it yields to a stated one."""
        return None if stated and self.family is None else self.size


@dataclass(frozen=True, eq=False)
class Mark:
    element: Any
    style: TextStyle
    is_line: bool


def marks(line: Area, font: LineFont, has_style: Callable[[Any], bool]) -> Iterator[Mark]:
    """The line, its words that differ from it, and whatever in it has a style that would win."""
    if font.status == "too-little-text":
        return
    family = None if font.family is None else xml_text(font.family)
    size = None if font.size_pt is None else max(round(2 * font.size_pt) / 2, 0.5)
    style = TextStyle(family, size, bool(font.bold), bool(font.italic))
    yield Mark(line.element, style, is_line=True)
    styles = {line.element: style}
    for word, own in zip(line.parts, font.words, strict=True):
        styles[word.element] = replace(style, bold=own.bold, italic=own.italic)
    for element in line.element.iterdescendants(etree.Element):
        inherited = styles[element.getparent()]
        if styles.setdefault(element, inherited) != inherited or has_style(element):
            yield Mark(element, styles[element], is_line=False)


def nearest(element: Any, stated: Callable[[Any], str | None]) -> str | None:
    """What the element states, or else the closest of those that hold it."""
    return next(filter(None, map(stated, (element, *element.iterancestors()))), None)
