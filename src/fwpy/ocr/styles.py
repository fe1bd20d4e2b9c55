"""What is to be written on each element of a layout."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from fwpy.layout.areas import Area
from fwpy.layout.markup import etree, xml_text
from fwpy.results import LineFont

Stated = Callable[[Any], str | None]  # what an element itself states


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
    named_line: Any = None  # its line, if we name that line's font

    def family_over(self, stated: Stated) -> str | None:
        """The family to write. A word that gets none does not take the one we gave its line."""
        holders = self.element, *self.element.iterancestors()
        below = takewhile(lambda holder: holder is not self.named_line, holders)
        return self.style.family or next(filter(None, map(stated, below)), None)


@dataclass(frozen=True, eq=False)
class Note:
    """What no style has a place for: a line's kind and candidates, or a word's script."""

    element: Any
    name: str
    value: str
    candidates: tuple[tuple[str, str], ...] = ()  # each font, and its probability


def marks(line: Area, font: LineFont, has_style: Callable[[Any], bool]) -> Iterator[Mark]:
    """The line, its words that differ from it, and whatever in it has a style that would win."""
    if font.status == "too-little-text":
        return
    size = None if font.size_pt is None else max(round(2 * font.size_pt) / 2, 0.5)
    style = TextStyle(_name(font.family), size, bool(font.bold), bool(font.italic))
    yield Mark(line.element, style, is_line=True)
    styles = {line.element: style}
    for word, own in zip(line.parts, font.words, strict=True):
        family = _name(own.family)
        styles[word.element] = replace(style, family=family, bold=own.bold, italic=own.italic)
    named_line = line.element if style.family else None
    for element in line.element.iterdescendants(etree.Element):
        inherited = styles[element.getparent()]
        if styles.setdefault(element, inherited) != inherited or has_style(element):
            yield Mark(element, styles[element], False, named_line)


def notes(line: Area, font: LineFont) -> Iterator[Note]:
    if font.status == "too-little-text":
        return
    likely = [one for one in font.candidates if round(one.probability, 2)]
    candidates = tuple((xml_text(one.label), f"{one.probability:.2f}") for one in likely)
    yield Note(line.element, "kind", font.kind, candidates)
    for word, own in zip(line.parts, font.words, strict=True):
        yield Note(word.element, "script", own.script)


def nearest(element: Any, stated: Stated) -> str | None:
    """What the element states, or else the closest of those that hold it."""
    return next(filter(None, map(stated, (element, *element.iterancestors()))), None)


def _name(family: str | int | None) -> str | None:
    return None if family is None else xml_text(family)
