"""ALTO: a ``TextStyle`` for each distinct style, and ``STYLEREFS`` to it."""

import re
from collections.abc import Sequence
from itertools import count
from typing import Any

from fwpy.errors import InputError
from fwpy.layout import Layout
from fwpy.layout.markup import etree, local_name
from fwpy.ocr.styles import Mark, TextStyle, nearest

_PREFIX = "fwpy_style_"
_SCHEMA_LOCATION = "{http://www.w3.org/2001/XMLSchema-instance}schemaLocation"

Attributes = dict[str, str]


def has_style(element: Any) -> bool:
    return "STYLEREFS" in element.attrib or "STYLE" in element.attrib


def write(layout: Layout, marks: Sequence[Mark]) -> bytes:
    root = layout.markup.root
    declared = {style.get("ID", ""): style for style in root.iterfind("{*}Styles/{*}TextStyle")}
    ours = {name: style for name, style in declared.items() if name.startswith(_PREFIX)}
    # Styles from an earlier run are used again, so that annotating twice changes nothing.
    names = {frozenset(_facts(style).items()): name for name, style in ours.items()}
    unused = (name for number in count(1) if (name := f"{_PREFIX}{number}") not in ours)
    requires_size = _requires_size(root)
    for mark in marks:
        attributes = _attributes(mark, declared)
        if requires_size and "FONTSIZE" not in attributes:
            raise InputError(
                f"{layout.path}: this version of ALTO requires a font size, "
                "and the image has no DPI; give --dpi"
            )
        if (key := frozenset(attributes.items())) not in names:
            names[key] = name = next(unused)
            declared[name] = ours[name] = _declare_style(root, {"ID": name, **attributes})
        # A word keeps no rival style, whose other facts have been copied to the new one.
        replaced = ours if mark.is_line else declared
        others = [name for name in _references(mark.element) if name not in replaced]
        mark.element.set("STYLEREFS", " ".join([names[key], *others]))
        if "STYLE" in mark.element.attrib:
            mark.element.set("STYLE", _flags(mark.element.get("STYLE"), mark.style))
            if not mark.element.get("STYLE"):
                del mark.element.attrib["STYLE"]
    used = {name for element in root.iterfind(".//*[@STYLEREFS]") for name in _references(element)}
    for name in ours.keys() - used:
        ours[name].getparent().remove(ours[name])
    return layout.markup.to_bytes({})


def _references(element: Any) -> list[str]:
    return str(element.get("STYLEREFS", "")).split()


def _facts(style: Any) -> Attributes:
    return {key: value for key, value in style.attrib.items() if key != "ID"}


def _attributes(mark: Mark, declared: dict[str, Any]) -> Attributes:
    """Our findings laid over the style that the element has or inherits."""

    def styles(element: Any) -> list[Any]:
        return [declared[name] for name in _references(element) if name in declared]

    def stated(key: str) -> str | None:
        return nearest(
            mark.element,
            lambda holder: next(
                (style.get(key) for style in styles(holder) if style.get(key)), None
            ),
        )

    holders = mark.element, *mark.element.iterancestors()
    closest = next((_facts(style) for holder in holders for style in styles(holder)), {})
    size = mark.style.size_over(stated("FONTSIZE"))
    found = {
        "FONTFAMILY": mark.style.family or stated("FONTFAMILY"),
        "FONTSIZE": f"{size:g}" if size else stated("FONTSIZE"),
        "FONTSTYLE": _flags(closest.get("FONTSTYLE", ""), mark.style),
    }
    values = {**found, **closest, **found}
    return {key: value for key, value in values.items() if value}


def _flags(stated: str, style: TextStyle) -> str:
    """Our weight and slant, with what else the file says, such as an underline."""
    ours = {"bold": style.bold, "italics": style.italic}
    kept = [flag for flag in stated.split() if flag not in ours]
    return " ".join([flag for flag, on in ours.items() if on] + kept)


def _requires_size(root: Any) -> bool:
    """FONTSIZE is required up to ALTO 4.1, so it is unless the file says that it is later."""
    schema = re.search(r"alto-(\d+-\d+)", root.get(_SCHEMA_LOCATION, ""))
    version = root.get("SCHEMAVERSION") or (schema[1] if schema else "")
    return tuple(map(int, re.findall(r"\d{1,4}", version))) < (4, 2)


def _declare_style(root: Any, attributes: Attributes) -> Any:
    namespace = root.tag.removesuffix("alto")
    styles = root.find("{*}Styles")
    if styles is None:
        styles = etree.Element(namespace + "Styles")
        following = next(child for child in root if local_name(child) not in ("Description", ""))
        following.addprevious(styles)
        styles.tail = "\n"
    element = etree.Element(namespace + "TextStyle", attributes)
    element.tail = "\n"
    later = styles.find("{*}ParagraphStyle")  # which the schema puts after the text styles
    styles.insert(len(styles) if later is None else styles.index(later), element)
    return element
