"""PAGE: a ``TextStyle`` child of the line or word."""

import re
from collections.abc import Sequence
from typing import Any

from fwpy.errors import InputError
from fwpy.layout import Layout
from fwpy.layout.markup import etree, local_name
from fwpy.ocr.styles import Mark, nearest

_AFTER_STYLE = ("UserDefined", "Labels")
_FIRST_WITH_STYLES = "2013"


def has_style(element: Any) -> bool:
    return element.find("{*}TextStyle") is not None


def write(layout: Layout, marks: Sequence[Mark]) -> bytes:
    namespace = layout.markup.root.tag.removesuffix("PcGts")
    version = re.search(r"pagecontent/(\d{4})-", namespace)
    if version and version[1] < _FIRST_WITH_STYLES:
        raise InputError(
            f"{layout.path}: PAGE {version[1]} has no place for a line's font; "
            f"convert the file to PAGE {_FIRST_WITH_STYLES} or later"
        )
    for mark in marks:
        values = _attributes(mark)
        if not has_style(mark.element):
            place = _place_for_style(mark.element)
            mark.element.insert(place, etree.Element(namespace + "TextStyle"))
        element = mark.element.find("{*}TextStyle")
        for name, value in values.items():
            # Setting anew keeps the attributes in one order however often the file is annotated.
            element.attrib.pop(name, None)
            element.set(name, value)
    return layout.markup.to_bytes({})


def _place_for_style(parent: Any) -> int:
    later = (index for index, child in enumerate(parent) if local_name(child) in _AFTER_STYLE)
    return next(later, len(parent))


def _attributes(mark: Mark) -> dict[str, str]:
    stated_size = _stated(mark.element, "fontSize")
    size = mark.style.size_over(stated_size)
    values = {
        "fontFamily": mark.style.family or _stated(mark.element, "fontFamily"),
        "fontSize": f"{size:g}" if size else stated_size,
        "bold": str(mark.style.bold).lower(),
        "italic": str(mark.style.italic).lower(),
    }
    return {name: value for name, value in values.items() if value}


def _stated(element: Any, name: str) -> str | None:
    def own(holder: Any) -> str | None:
        return next((style.get(name) for style in holder.iterfind("{*}TextStyle")), None)

    return nearest(element, own)
