"""Font files: their faces, names and styles."""

import os
import re
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from fwpy.errors import InputError, naming_file
from fwpy.io.samples import font_files
from fwpy.synth.shaper import harfbuzz

PERSIAN_LETTERS = "ابپتثجچحخدذرزژسشصضطظعغفقکگلمنوهی"
# Older Persian fonts draw these letters at the Arabic code points.
_FALLBACKS = {"ک": "ك", "ی": "ي", **dict(zip("۰۱۲۳۴۵۶۷۸۹", "٠١٢٣٤٥٦٧٨٩", strict=True))}
_SIGNATURES = (b"\0\1\0\0", b"OTTO", b"ttcf", b"true")
_FAMILY_NAMES, _STYLE_NAMES = (16, 1), (17, 2)  # ids in the name table, the preferred first
_REGULAR, _SEMIBOLD, _BOLD = 400, 600, 700


@dataclass(frozen=True)
class Face:
    """One face of a font file. :func:`load_faces` makes them.

    >>> face = load_faces(font_file)[0]
    >>> face.family, face.bold, face.italic
    ('DejaVu Sans', False, False)
    """

    path: str
    family: str
    bold: bool = False
    italic: bool = False
    index: int = 0
    weight: float | None = field(default=None, repr=False)  # a variable font's setting

    def font(self) -> Any:
        """A new HarfBuzz font, in the face's own units.

        >>> load_faces(font_file)[0].font().face.upem
        2048
        """
        font = harfbuzz.Font(_open(self.path, self.index, Path(self.path).stat().st_mtime_ns))
        if self.weight is not None:
            font.set_variations({"wght": self.weight})
        return font

    def spelled(self, text: str) -> str:
        """The text with each letter where this face draws it, less any punctuation that it lacks.

        >>> load_faces(font_file)[0].spelled("سلام。")
        'سلام'
        """
        replacements = {
            char: None if unicodedata.category(char)[0] == "P" else _FALLBACKS.get(char, char)
            for char in self._lacking(text)
        }
        return text.translate(str.maketrans(replacements))

    def missing(self, text: str) -> str:
        """The visible characters of ``text`` that the face cannot draw.

        >>> load_faces(font_file)[0].missing("سلام 字")
        '字'
        """
        lacking = self._lacking(self.spelled(text))
        return "".join(char for char in lacking if char.isprintable() and not char.isspace())

    def require(self, text: str) -> None:
        """Raise ``InputError`` unless the face can draw ``text``.

        >>> load_faces(font_file)[0].require("سلام")
        """
        if missing := self.missing(text):
            letters = " ".join(missing[:12])
            raise InputError(f"{self.path}: the font {self.family} lacks the letters {letters}")

    def _lacking(self, text: str) -> list[str]:
        font = self.font()
        return [char for char in dict.fromkeys(text) if not font.get_nominal_glyph(ord(char))]


def load_faces(path: str | os.PathLike[str]) -> list[Face]:
    """The faces of a TTF, OTF or TTC file, or of each such file in a folder.

    A variable font with a weight axis gives its regular and its bold.

    >>> len(load_faces(font_file))
    1
    """
    source = Path(path)
    if source.is_dir():
        return [face for file in font_files(source) for face in load_faces(file)]
    with naming_file(source), source.open("rb") as file:
        signature = file.read(4)
        changed = source.stat().st_mtime_ns
    first = _open(str(source), 0, changed) if signature in _SIGNATURES else None
    if first is None or not first.glyph_count:
        raise InputError(f"{source}: not a TTF, OTF or TTC font, or a damaged one")
    return [face for index in range(first.count) for face in _faces(source, index, changed)]


@lru_cache(maxsize=16)
def _open(path: str, index: int, _changed: int) -> Any:
    """``_changed`` only keys the cache, so that a file that was replaced is read again."""
    with naming_file(path):
        return harfbuzz.Face(harfbuzz.Blob(Path(path).read_bytes()), index)


def _faces(path: Path, index: int, changed: int) -> list[Face]:
    face = _open(str(path), index, changed)
    font = harfbuzz.Font(face)
    family = next(filter(None, map(face.get_name, _FAMILY_NAMES)), path.stem).strip()
    style = next(filter(None, map(face.get_name, _STYLE_NAMES)), "")
    named_italic = re.search("(?i)italic|oblique|slanted", style)
    italic = bool(font.get_style_value(harfbuzz.StyleTag.ITALIC) or named_italic)
    for axis in face.axis_infos:
        if axis.tag == "wght" and axis.min_value < _SEMIBOLD <= axis.max_value:
            weights = max(_REGULAR, axis.min_value), min(_BOLD, axis.max_value)
            return [Face(str(path), family, w >= _SEMIBOLD, italic, index, w) for w in weights]
    bold = font.get_style_value(harfbuzz.StyleTag.WEIGHT) >= _SEMIBOLD or "bold" in style.lower()
    return [Face(str(path), family, bold, italic, index)]
