"""hOCR: ``x_font`` and ``x_fsize`` in a title beside our notes, and weight and slant as CSS."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fwpy.layout import Layout
from fwpy.layout.hocr import title_properties
from fwpy.layout.markup import etree, local_name, named, xml_text
from fwpy.ocr.styles import Mark, Note, TextStyle, nearest

_OUR_PROPERTIES = ("x_font", "x_fsize")
_STYLING_TAGS = ("strong", "em", "b", "i")
_OUR_CSS = re.compile(r"\s*font-(weight|style)\s*:[^;]*;?")
_FAMILY_CSS = re.compile(r"\s*font-family\s*:[^;]*;?")
_SIZE_CSS = re.compile(r"\s*font-size\s*:[^;]*pt\b[^;]*;?")  # other units are for the screen
# Digits that follow would be read as part of the reference, so they become references too.
_ENDS_PROPERTY = re.compile(r'(["\\;]|&(?=#))\d*')
_NOT_PLAIN = re.compile(r"[^ -~]|[&<>']")


def has_style(element: Any) -> bool:
    titled = any(name in _OUR_PROPERTIES for name, _ in title_properties(element))
    return titled or local_name(element) in _STYLING_TAGS or "font-" in element.get("style", "")


def write(layout: Layout, marks: Sequence[Mark], notes: Sequence[Note]) -> bytes:
    # lxml would escape a character reference, so each name goes in as a token and is put in last.
    secret = secrets.token_hex(12)
    families = {mark.style.family for mark in marks}
    families |= {name for note in notes for name, _ in note.candidates}
    tokens = {name: f"{secret}n{index}e" for index, name in enumerate(families) if name is not None}
    for mark in marks:
        style = replace(mark.style, size=mark.style.size_over(nearest(mark.element, _stated_size)))
        _set_title(mark, style, tokens)
        _set_css(mark.element, style)
    for note in notes:
        likely = " ".join(f'"{tokens[name]}" {chance}' for name, chance in note.candidates)
        _set_properties(note.element, {f"x_{note.name}": note.value, "x_font_candidates": likely})
    _declare_capability(layout.markup.root)
    return layout.markup.to_bytes({token: _referenced(name) for name, token in tokens.items()})


def _stated_size(element: Any) -> str | None:
    titled = dict(title_properties(element)).get("x_fsize")
    styled = _SIZE_CSS.search(element.get("style", ""))
    return titled or (styled[0] if styled else None)


def _set_title(mark: Mark, style: TextStyle, tokens: dict[str, str]) -> None:
    """A word inherits its line's size, so it gets one only in place of its own."""
    found = {}
    if style.family is not None:
        found["x_font"] = f'"{tokens[style.family]}"'
    if style.size and (mark.is_line or "x_fsize" in dict(title_properties(mark.element))):
        found["x_fsize"] = str(max(1, round(style.size)))
    _set_properties(mark.element, found)


def _set_properties(element: Any, values: dict[str, str]) -> None:
    """Each keeps its place in the title. An empty value takes its property away."""
    found = {name: value and f"{name} {value}" for name, value in values.items()}
    properties = title_properties(element)
    title = [found.get(name, text) for name, text in properties]
    title += [text for name, text in found.items() if name not in dict(properties)]
    if any(title):
        element.set("title", xml_text("; ".join(filter(None, title))))


def _set_css(element: Any, style: TextStyle) -> None:
    weight = "bold" if style.bold else "normal"
    slant = "italic" if style.italic else "normal"
    ours = f"font-weight: {weight}; font-style: {slant}"
    kept = xml_text(element.get("style", ""))
    for pattern, known in ((_OUR_CSS, True), (_FAMILY_CSS, style.family), (_SIZE_CSS, style.size)):
        if known:
            kept = pattern.sub("", kept).strip("; ")
    element.set("style", f"{kept}; {ours}" if kept else ours)


def _referenced(name: str) -> str:
    """The name in ASCII, as the markup of an attribute.

    A quote or a semicolon would end the property even after the XML is parsed, so those stay
    references in the parsed title too, in HTML's form without the closing semicolon.
    """
    inert = _ENDS_PROPERTY.sub(lambda match: "".join(f"&#{ord(char)}" for char in match[0]), name)
    return _NOT_PLAIN.sub(lambda match: f"&#{ord(match[0])};", inert)


def _declare_capability(root: Any) -> None:
    declared = [meta for meta in named(root, "meta") if meta.get("name") == "ocr-capabilities"]
    if not declared and (heads := named(root, "head")):
        tag = heads[0].tag.removesuffix("head") + "meta"
        declared = [etree.SubElement(heads[0], tag, name="ocr-capabilities")]
    for meta in declared:
        content = xml_text(meta.get("content", ""))
        if "ocrp_font" not in content.split():
            meta.set("content", f"{content} ocrp_font".strip())
