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


def write_alto(layout: Layout, marks: Sequence[Mark]) -> bytes:
    root = layout.markup.root
    _remove_our_styles(root)
    names: dict[TextStyle, str] = {}
    for mark in marks:
        if mark.style:
            name = names.setdefault(mark.style, f"{_PREFIX}{len(names) + 1}")
            others = mark.element.attrib.pop("STYLEREFS", "")
            mark.element.set("STYLEREFS", f"{name} {others}".strip())
    if _requires_size(root) and any(style.size is None for style in names):
        raise InputError(
            f"{layout.path}: this version of ALTO requires a font size, "
            "and the image has no DPI; give --dpi"
        )
    if names:
        _declare_styles(root, names)
    return layout.markup.to_bytes({})


def _remove_our_styles(root: Any) -> None:
    """So that annotating a file again changes nothing."""
    for style in root.findall("{*}Styles/{*}TextStyle"):
        if style.get("ID", "").startswith(_PREFIX):
            style.getparent().remove(style)
    for element in root.iterfind(".//*[@STYLEREFS]"):
        if _PREFIX in element.get("STYLEREFS"):
            names = element.attrib.pop("STYLEREFS").split()
            if kept := [name for name in names if not name.startswith(_PREFIX)]:
                element.set("STYLEREFS", " ".join(kept))


def _requires_size(root: Any) -> bool:
    """FONTSIZE is required up to ALTO 4.1, so it is unless the file says that it is later."""
    schema = re.search(r"alto-(\d+-\d+)", root.get(_SCHEMA_LOCATION, ""))
    version = root.get("SCHEMAVERSION") or (schema[1] if schema else "")
    return tuple(map(int, re.findall(r"\d{1,4}", version))) < (4, 2)


def _declare_styles(root: Any, names: dict[TextStyle, str]) -> None:
    namespace = root.tag.removesuffix("alto")
    styles = root.find("{*}Styles")
    if styles is None:
        styles = etree.Element(namespace + "Styles")
        following = next(child for child in root if local_name(child) not in ("Description", ""))
        following.addprevious(styles)
        styles.tail = "\n"
    for index, (style, name) in enumerate(names.items()):
        element = etree.Element(namespace + "TextStyle", _attributes(style, name))
        element.tail = "\n"
        styles.insert(index, element)


def _attributes(style: TextStyle, name: str) -> dict[str, str]:
    flags = " ".join(flag for flag, on in (("bold", style.bold), ("italics", style.italic)) if on)
    values = {
        "ID": name,
        "FONTFAMILY": style.family,
        "FONTSIZE": style.size and f"{style.size:g}",
        "FONTSTYLE": flags,
    }
    return {key: str(value) for key, value in values.items() if value}
