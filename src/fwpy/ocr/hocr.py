"""hOCR: ``x_font`` and ``x_fsize`` in a line's title, and weight and slant as CSS."""

import re
import secrets
from collections.abc import Sequence
from typing import Any

from fwpy.io.layouts import Layout, hocr_properties
from fwpy.io.markup import etree, named
from fwpy.ocr.styles import Mark

_OUR_CSS = re.compile(r"\s*font-(weight|style)\s*:[^;]*;?")


def write_hocr(layout: Layout, marks: Sequence[Mark]) -> bytes:
    # lxml would escape a character reference, so each name goes in as a token and is put in last.
    secret, tokens = secrets.token_hex(12), dict[str, str]()
    for mark in marks:
        style = mark.style
        if not mark.is_word:
            title = [
                p
                for p in hocr_properties(mark.element)
                if p.split()[0] not in ("x_font", "x_fsize")
            ]
            if style and style.family is not None:
                title.append(
                    f'x_font "{tokens.setdefault(style.family, f"{secret}n{len(tokens)}e")}"'
                )
            if style and style.size:
                title.append(f"x_fsize {max(1, round(style.size))}")
            mark.element.set("title", "; ".join(title))
        if style:
            own = f"font-weight: {'bold' if style.bold else 'normal'}; font-style: {'italic' if style.italic else 'normal'}"
            kept = _OUR_CSS.sub("", mark.element.get("style", "")).strip("; ")
            mark.element.set("style", f"{kept}; {own}" if kept else own)
    _declare_capability(layout.markup.root)
    return layout.markup.to_bytes({token: _referenced(name) for name, token in tokens.items()})


def _referenced(name: str) -> str:
    """The name in ASCII, as the markup of an attribute.

    A quote or a semicolon would end the property even after the XML is parsed, so those stay
    references in the parsed title too, in HTML's form without the closing semicolon.
    """
    inert = re.sub(
        r'(["\\;]|&(?=#))\d*', lambda match: "".join(f"&#{ord(c)}" for c in match[0]), name
    )
    return "".join(
        c if c.isascii() and c.isprintable() and c not in "&<>'" else f"&#{ord(c)};" for c in inert
    )


def _declare_capability(root: Any) -> None:
    declared = [meta for meta in named(root, "meta") if meta.get("name") == "ocr-capabilities"]
    for head in [] if declared else named(root, "head")[:1]:
        declared = [
            etree.SubElement(head, head.tag.removesuffix("head") + "meta", name="ocr-capabilities")
        ]
    for meta in declared:
        if "ocrp_font" not in meta.get("content", "").split():
            meta.set("content", f"{meta.get('content', '')} ocrp_font".strip())
