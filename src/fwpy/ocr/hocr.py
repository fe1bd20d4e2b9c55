"""hOCR: ``x_font`` and ``x_fsize`` in a line's title, and weight and slant as CSS."""

import re
import secrets
from collections.abc import Sequence
from typing import Any

from fwpy.io.layouts import Layout
from fwpy.io.layouts.hocr import title_properties
from fwpy.io.markup import etree, named, xml_text
from fwpy.ocr.styles import Mark, TextStyle

_OUR_PROPERTIES = ("x_font", "x_fsize")
_OUR_CSS = re.compile(r"\s*font-(weight|style)\s*:[^;]*;?")
# Digits that follow would be read as part of the reference, so they become references too.
_ENDS_PROPERTY = re.compile(r'(["\\;]|&(?=#))\d*')
_NOT_PLAIN = re.compile(r"[^ -~]|[&<>']")


def write_hocr(layout: Layout, marks: Sequence[Mark]) -> bytes:
    # lxml would escape a character reference, so each name goes in as a token and is put in last.
    secret = secrets.token_hex(12)
    families = {mark.style.family for mark in marks if mark.style}
    tokens = {name: f"{secret}n{index}e" for index, name in enumerate(families) if name is not None}
    for mark in marks:
        if not mark.is_word:
            _set_title(mark.element, mark.style, tokens)
        if mark.style:
            _set_css(mark.element, mark.style)
    _declare_capability(layout.markup.root)
    return layout.markup.to_bytes({token: _referenced(name) for name, token in tokens.items()})


def _set_title(element: Any, style: TextStyle | None, tokens: dict[str, str]) -> None:
    title = [text for name, text in title_properties(element) if name not in _OUR_PROPERTIES]
    if style and style.family is not None:
        title.append(f'x_font "{tokens[style.family]}"')
    if style and style.size:
        title.append(f"x_fsize {max(1, round(style.size))}")
    element.set("title", xml_text("; ".join(title)))


def _set_css(element: Any, style: TextStyle) -> None:
    weight = "bold" if style.bold else "normal"
    slant = "italic" if style.italic else "normal"
    ours = f"font-weight: {weight}; font-style: {slant}"
    kept = _OUR_CSS.sub("", xml_text(element.get("style", ""))).strip("; ")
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
