"""PAGE: a ``TextStyle`` child of the line or word, and our notes in its ``custom`` attribute."""

import re
from collections.abc import Sequence
from typing import Any

from fwpy.errors import InputError
from fwpy.layout import Layout
from fwpy.layout.markup import etree, local_name
from fwpy.ocr.styles import Mark, Note, Stated, nearest

_AFTER_STYLE = ("UserDefined", "Labels")
_FIRST_WITH_STYLES = "2013"
_OUR_NOTE = re.compile(r"\s*\bfwpy \{[^}]*\}")
_ENDS_VALUE = re.compile(r"[\s\\{}:;]")


def has_style(element: Any) -> bool:
    return element.find("{*}TextStyle") is not None


def write(layout: Layout, marks: Sequence[Mark], notes: Sequence[Note]) -> bytes:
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
    for note in notes:
        kept = _OUR_NOTE.sub("", note.element.attrib.get("custom", ""))
        note.element.set("custom", f"{kept} {_custom(note)}".lstrip())
    return layout.markup.to_bytes({})


def _custom(note: Note) -> str:
    """In the form that Transkribus and OCR-D use, where a value's signs are escaped as in Java."""
    pairs = [(note.name, note.value)]
    for rank, (name, chance) in enumerate(note.candidates, 1):
        escaped = _ENDS_VALUE.sub(lambda match: f"\\u{ord(match[0]):04x}", name)
        pairs += [(f"font{rank}", escaped), (f"probability{rank}", chance)]
    return "fwpy {" + " ".join(f"{key}:{value};" for key, value in pairs) + "}"


def _place_for_style(parent: Any) -> int:
    later = (index for index, child in enumerate(parent) if local_name(child) in _AFTER_STYLE)
    return next(later, len(parent))


def _attributes(mark: Mark) -> dict[str, str]:
    stated_size = nearest(mark.element, _stated("fontSize"))
    size = mark.style.size_over(stated_size)
    values = {
        "fontFamily": mark.family_over(_stated("fontFamily")),
        "fontSize": f"{size:g}" if size else stated_size,
        "bold": str(mark.style.bold).lower(),
        "italic": str(mark.style.italic).lower(),
    }
    return {name: value for name, value in values.items() if value}


def _stated(name: str) -> Stated:
    return lambda holder: next((style.get(name) for style in holder.iterfind("{*}TextStyle")), None)
