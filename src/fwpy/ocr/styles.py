"""What is to be written on each element of a layout."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from fwpy.io.layouts.areas import Area
from fwpy.io.markup import xml_text
from fwpy.results import LineFont


@dataclass(frozen=True)
class TextStyle:
    family: str | None
    size: float | None  # points
    bold: bool
    italic: bool


@dataclass(frozen=True, eq=False)
class Mark:
    """``style`` is None where there is nothing to say: a stub, or a word that is like its line."""

    element: Any
    style: TextStyle | None
    is_word: bool


def marks(line: Area, font: LineFont) -> Iterator[Mark]:
    style = None
    if font.status != "too-little-text":
        family = None if font.family is None else xml_text(font.family)
        size = None if font.size_pt is None else max(round(2 * font.size_pt) / 2, 0.5)
        style = TextStyle(family, size, bool(font.bold), bool(font.italic))
    yield Mark(line.element, style, is_word=False)
    for word, own in zip(line.parts, font.words, strict=True):
        differing = style and replace(style, bold=own.bold, italic=own.italic)
        yield Mark(word.element, None if differing == style else differing, is_word=True)
