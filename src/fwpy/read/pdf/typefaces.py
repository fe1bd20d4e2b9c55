"""The family and the style that a PDF states for a piece of text."""

import ctypes
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pypdfium2 import raw

_SUBSET = re.compile(r"^([A-Z]{6}\+)+|-Identity-[HV]$|\+\d+$")
_WEIGHTS = "(?:Extra|Ultra|Semi|Demi)?[- ]?(?:Bold|Black|Heavy|Light)|Thin|Medium|Demi"
_PLAIN = "Regular|Normal|Book|Roman"
_STYLE = re.compile(
    rf"(?:PS)?(?:[-,_ ]*(?P<weight>{_WEIGHTS})|[-,](?P<plain>{_PLAIN})|[ _]?Regular)?"
    r"[-,_ ]*(?P<slant>Italic|Oblique)?(?:MT)?$"
)
_BOLD = re.compile("Bold|Black|Heavy|Demi")
# What printer drivers and converters call a font instead of its name.
_MADE_UP = re.compile(
    r"(CIDFont\+?)?[A-Z]{0,2}[\d_.+-]*|(T3|Type3|CID|TT)?[-_ ]?(Font|Fnt)([-_ ]?\d[\w-]*)?"
    r"|(MS)?TT[\dA-F]{2,}\w*|(?=.*\d)[\dA-F-]{8,}|Unnamed.*|Untitled.*|Unknown|Generic\d.*"
    r"|www\..*|Z@\w+\.tmp",
    re.IGNORECASE,
)
_STATED_BOLD = (600, 700, 800, 900)  # PDFium guesses other weights from the stems, often wrongly
_STROKED = (raw.FPDF_TEXTRENDERMODE_FILL_STROKE, raw.FPDF_TEXTRENDERMODE_FILL_STROKE_CLIP)
_FILLED = (raw.FPDF_TEXTRENDERMODE_FILL, raw.FPDF_TEXTRENDERMODE_FILL_CLIP, *_STROKED)


@dataclass(frozen=True, order=True)
class Typeface:
    """A font in one style. All the subsets that documents embed of it are equal."""

    family: str
    weight: str  # as the name has it, such as "Medium", or empty
    bold: bool
    italic: bool
    embedded: bool = True

    @property
    def is_named(self) -> bool:
        return not _MADE_UP.fullmatch(self.family)

    @classmethod
    def called(cls, name: str, weight: int = 400, embedded: bool = True) -> "Typeface":
        """From a name such as ``ABCDEF+Arial-BoldMT``. The weight counts if the name has none."""
        name = _SUBSET.sub("", name)
        style = _STYLE.search(name)
        assert style is not None  # it may be empty
        named = style["weight"] or ""
        silent = not (named or style["plain"] or "Regular" in style[0])
        bold = bool(_BOLD.search(named)) or (silent and weight in _STATED_BOLD)
        family = "".join(name[: style.start()].split())  # as PostScript spells it
        return cls(family, named or "Bold" * bold, bold, bool(style["slant"]), embedded)


def typeface_of(text: Any) -> Typeface | None:
    """That of a text object, unless its letters are invisible or hollow."""
    mode = raw.FPDFTextObj_GetTextRenderMode(text)
    if mode not in _FILLED:
        return None
    font = raw.FPDFTextObj_GetFont(text)
    details = raw.FPDFFont_GetWeight(font), bool(raw.FPDFFont_GetIsEmbedded(font))
    face = Typeface.called(_name(raw.FPDFFont_GetBaseFontName, font), *details)
    if face.embedded and not face.is_named:
        # The font program may still have the name that the PDF has dropped.
        inner = Typeface.called(_name(raw.FPDFFont_GetFamilyName, font), *details)
        face = inner if inner.is_named else face
    if mode in _STROKED:  # a word processor's false bold
        return Typeface(face.family, f"{face.weight} stroked", True, face.italic, face.embedded)
    return face


def _name(getter: Callable[..., int], font: Any) -> str:
    buffer = ctypes.create_string_buffer(max(getter(font, None, 0), 1))
    getter(font, buffer, len(buffer))
    return buffer.value.decode(errors="replace")
