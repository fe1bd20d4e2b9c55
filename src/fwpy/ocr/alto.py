"""ALTO: a ``TextStyle`` for each distinct style, and ``STYLEREFS`` to it."""

import re
from collections.abc import Sequence
from typing import Any

from fwpy.errors import InputError
from fwpy.io.layouts import Layout
from fwpy.io.markup import etree, local_name
from fwpy.ocr.styles import Mark, TextStyle

_PREFIX = "fwpy_style_"
_SCHEMA_LOCATION = "{http://www.w3.org/2001/XMLSchema-instance}schemaLocation"


def requires_size(root: Any) -> bool:
    """FONTSIZE is required up to ALTO 4.1, so it is unless the file says that it is later."""
    stated = root.get("SCHEMAVERSION") or "".join(
        re.findall(r"alto-(\d+-\d+)", root.get(_SCHEMA_LOCATION, ""))[:1]
    )
    return tuple(map(int, re.findall(r"\d{1,4}", stated))) < (4, 2)


def write_alto(layout: Layout, marks: Sequence[Mark]) -> bytes:
    root, names = layout.markup.root, dict[TextStyle, str]()
    styles = root.find("{*}Styles")
    for old in (
        []
        if styles is None
        else [s for s in styles.iterfind("{*}TextStyle") if s.get("ID", "").startswith(_PREFIX)]
    ):
        styles.remove(old)
    for element in root.iterfind(".//*[@STYLEREFS]"):
        if _PREFIX in element.get("STYLEREFS"):
            kept = [
                name
                for name in element.attrib.pop("STYLEREFS").split()
                if not name.startswith(_PREFIX)
            ]
            if kept:
                element.set("STYLEREFS", " ".join(kept))
    for mark in marks:
        if mark.style:
            name = names.setdefault(mark.style, f"{_PREFIX}{len(names) + 1}")
            mark.element.set(
                "STYLEREFS", f"{name} {mark.element.attrib.pop('STYLEREFS', '')}".strip()
            )
    if requires_size(root) and any(style.size is None for style in names):
        raise InputError(
            f"{layout.path}: this version of ALTO requires a font size, and the image has no DPI; give --dpi"
        )
    namespace = root.tag.removesuffix("alto")
    if names and styles is None:
        styles = etree.Element(namespace + "Styles")
        following = next(child for child in root if local_name(child) not in ("Description", ""))
        following.addprevious(styles)
        styles.tail = "\n"
    for index, (style, name) in enumerate(names.items()):
        element = etree.Element(namespace + "TextStyle", _attributes(style, name))
        element.tail = "\n"
        styles.insert(index, element)
    return layout.markup.to_bytes({})


def _attributes(style: TextStyle, name: str) -> dict[str, str]:
    flags = " ".join(flag for flag, on in (("bold", style.bold), ("italics", style.italic)) if on)
    values = {
        "ID": name,
        "FONTFAMILY": style.family,
        "FONTSIZE": style.size and f"{style.size:g}",
        "FONTSTYLE": flags,
    }
    return {key: str(value) for key, value in values.items() if value}
