"""PAGE: a ``TextStyle`` child of the line or word."""

from collections.abc import Sequence
from typing import Any

from fwpy.io.layouts import Layout
from fwpy.io.markup import etree, local_name
from fwpy.ocr.styles import Mark, TextStyle

_AFTER_STYLE = ("UserDefined", "Labels")


def write_page(layout: Layout, marks: Sequence[Mark]) -> bytes:
    namespace = layout.markup.root.tag.removesuffix("PcGts")
    for mark in marks:
        element = mark.element.find("{*}TextStyle")
        if element is not None and not mark.is_word:
            element.attrib.pop("fontFamily", None)
        if mark.style is None:
            continue
        if element is None:
            element = etree.Element(namespace + "TextStyle")
            mark.element.insert(_place_for_style(mark.element), element)
        _set_attributes(element, mark.style)
    return layout.markup.to_bytes({})


def _place_for_style(parent: Any) -> int:
    later = (index for index, child in enumerate(parent) if local_name(child) in _AFTER_STYLE)
    return next(later, len(parent))


def _set_attributes(element: Any, style: TextStyle) -> None:
    values = {
        "fontFamily": style.family,
        "fontSize": style.size and f"{style.size:g}",
        "bold": str(style.bold).lower(),
        "italic": str(style.italic).lower(),
    }
    for name, value in values.items():
        if value:
            # Setting anew keeps the attributes in one order however often the file is annotated.
            element.attrib.pop(name, None)
            element.set(name, value)
