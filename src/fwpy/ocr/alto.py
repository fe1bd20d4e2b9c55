"""ALTO: a ``TextStyle`` for each distinct style and a tag for each note, and references to them."""

import re
from collections.abc import Sequence
from itertools import count
from typing import Any

from fwpy.errors import InputError
from fwpy.layout import Layout
from fwpy.layout.markup import etree, local_name
from fwpy.ocr.styles import Mark, Note, Stated, TextStyle, nearest

_PREFIX, _TAG_PREFIX = "fwpy_style_", "fwpy_tag_"
_SCHEMA_LOCATION = "{http://www.w3.org/2001/XMLSchema-instance}schemaLocation"

Attributes = dict[str, str]


def has_style(element: Any) -> bool:
    return "STYLEREFS" in element.attrib or "STYLE" in element.attrib


def write(layout: Layout, marks: Sequence[Mark], notes: Sequence[Note]) -> bytes:
    root = layout.markup.root
    declared = {style.get("ID", ""): style for style in root.iterfind("{*}Styles/{*}TextStyle")}
    ours = {name: style for name, style in declared.items() if name.startswith(_PREFIX)}
    # Styles from an earlier run are used again, so that annotating twice changes nothing.
    names = {frozenset(_facts(style).items()): name for name, style in ours.items()}
    unused = (name for number in count(1) if (name := f"{_PREFIX}{number}") not in ours)
    requires_size = _version(root) < (4, 2)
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
    if notes and _version(root) >= (2, 1):
        _write_tags(root, notes)
    return layout.markup.to_bytes({})


def _write_tags(root: Any, notes: Sequence[Note]) -> None:
    """Those of an earlier run go first."""
    tags = _section(root, "Tags", after=("Description", "Styles"))
    for tag in list(tags):
        if tag.get("ID", "").startswith(_TAG_PREFIX):
            tags.remove(tag)
    references: dict[Any, list[str]] = {element: [] for element in root.iterfind(".//*[@TAGREFS]")}
    names: dict[tuple[str, ...], str] = {}
    for note in notes:
        for facts in (note.name, note.value), *(("font-candidate", *c) for c in note.candidates):
            name = names.setdefault(facts, f"{_TAG_PREFIX}{len(names) + 1}")
            references.setdefault(note.element, []).append(name)
    for element, ours in references.items():
        stated = element.attrib.get("TAGREFS", "").split()
        if all_of := [name for name in stated if not name.startswith(_TAG_PREFIX)] + ours:
            element.set("TAGREFS", " ".join(all_of))
        elif stated:
            del element.attrib["TAGREFS"]
    for facts, name in names.items():
        attributes = dict(zip(("ID", "TYPE", "LABEL", "DESCRIPTION"), (name, *facts), strict=False))
        etree.SubElement(tags, root.tag.removesuffix("alto") + "OtherTag", attributes).tail = "\n"


def _references(element: Any) -> list[str]:
    return str(element.get("STYLEREFS", "")).split()


def _facts(style: Any) -> Attributes:
    return {key: value for key, value in style.attrib.items() if key != "ID"}


def _attributes(mark: Mark, declared: dict[str, Any]) -> Attributes:
    """Our findings laid over the style that the element has or inherits."""

    def styles(element: Any) -> list[Any]:
        return [declared[name] for name in _references(element) if name in declared]

    def stated(key: str) -> Stated:
        return lambda holder: next(filter(None, (one.get(key) for one in styles(holder))), None)

    holders = mark.element, *mark.element.iterancestors()
    closest = next((_facts(style) for holder in holders for style in styles(holder)), {})
    stated_size = nearest(mark.element, stated("FONTSIZE"))
    size = mark.style.size_over(stated_size)
    found = {
        "FONTFAMILY": mark.family_over(stated("FONTFAMILY")),
        "FONTSIZE": f"{size:g}" if size else stated_size,
        "FONTSTYLE": _flags(closest.get("FONTSTYLE", ""), mark.style),
    }
    values = {**found, **closest, **found}
    return {key: value for key, value in values.items() if value}


def _flags(stated: str, style: TextStyle) -> str:
    """Our weight and slant, with what else the file says, such as an underline."""
    ours = {"bold": style.bold, "italics": style.italic}
    kept = [flag for flag in stated.split() if flag not in ours]
    return " ".join([flag for flag, on in ours.items() if on] + kept)


def _version(root: Any) -> tuple[int, ...]:
    """The earliest that the file may be. Tags came with 2.1, and FONTSIZE is optional from 4.2."""
    stated = re.search(r"alto-(\d+-\d+)", root.get(_SCHEMA_LOCATION, ""))
    stated = stated or re.search(r"ns-v(\d+)#", root.tag)
    version = root.get("SCHEMAVERSION") or (stated[1] if stated else "")
    return tuple(map(int, re.findall(r"\d{1,4}", version)))


def _section(root: Any, name: str, after: tuple[str, ...]) -> Any:
    section = root.find("{*}" + name)
    if section is None:
        section = etree.Element(root.tag.removesuffix("alto") + name)
        next(child for child in root if local_name(child) not in (*after, "")).addprevious(section)
        section.tail = "\n"
    return section


def _declare_style(root: Any, attributes: Attributes) -> Any:
    namespace = root.tag.removesuffix("alto")
    styles = _section(root, "Styles", ("Description",))
    element = etree.Element(namespace + "TextStyle", attributes)
    element.tail = "\n"
    later = styles.find("{*}ParagraphStyle")  # which the schema puts after the text styles
    styles.insert(len(styles) if later is None else styles.index(later), element)
    return element
