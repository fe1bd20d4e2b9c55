"""Font files: their faces, names and styles."""

import io
import os
import re
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from fwpy.errors import InputError, naming_file, needs_extra
from fwpy.read.folders import font_files
from fwpy.synth.shaper import harfbuzz

PERSIAN_LETTERS = "ابپتثجچحخدذرزژسشصضطظعغفقکگلمنوهی"
# Older Persian fonts draw these letters at the Arabic code points.
_FALLBACKS = {"ک": "ك", "ی": "ي", **dict(zip("۰۱۲۳۴۵۶۷۸۹", "٠١٢٣٤٥٦٧٨٩", strict=True))}
_SIGNATURES = (b"\0\1\0\0", b"OTTO", b"ttcf", b"true")
_WEB_SIGNATURES = (b"wOFF", b"wOF2")
_BOLD_NAME = re.compile("(?i)bold|ضخ[یي]م|س[یي]اه|توپر|پررنگ|غامق|عريض")
_ITALIC_NAME = re.compile("(?i)italic|oblique|slanted|[کك]ج|مورب|ا[یي]تال[یي][کك]|ما[یئ]ل")
_FAMILY_NAMES, _STYLE_NAMES = (16, 1), (17, 2)  # ids in the name table, the preferred first
_REGULAR, _SEMIBOLD, _BOLD = 400, 600, 700


@dataclass(frozen=True)
class Face:
    """One face of a font file. :func:`load_faces` makes them.

    Attributes
    ----------
    path : str
        The font file.
    family : str
        The family's name, in English if the file has it so.
    bold, italic : bool
        The style.
    index : int
        The face's place in a collection, from 0.
    weight : float or None
        A variable font's setting, on the scale where 400 is regular and 700 is bold.

    Examples
    --------
    >>> import fwpy
    >>> (face,) = fwpy.synth.load_faces(fwpy.examples.font_file())
    >>> face.family, face.bold, face.italic, face.font().face.upem
    ('DejaVu Sans', False, False, 2048)
    >>> face.spelled("سلام。"), face.missing("سلام 字")
    ('سلام', '字')
    >>> face.require("سلام")
    """

    path: str
    family: str
    bold: bool = False
    italic: bool = False
    index: int = 0
    weight: float | None = field(default=None, repr=False)  # a variable font's setting

    def font(self) -> Any:
        """Open the face for shaping.

        Returns
        -------
        uharfbuzz.Font
            A new font, in the face's own units.
        """
        font = harfbuzz.Font(_open(self.path, self.index, _version(Path(self.path))))
        if self.weight is not None:
            font.set_variations({"wght": self.weight})
        return font

    def spelled(self, text: str) -> str:
        """Adapt a text to the face, since older Persian fonts keep some letters at Arabic code
        points.

        Parameters
        ----------
        text : str
            The text to draw.

        Returns
        -------
        str
            The text with each letter where this face has it, less any punctuation that it lacks.
        """
        replacements = {
            char: None if unicodedata.category(char)[0] == "P" else _FALLBACKS.get(char, char)
            for char in self._lacking(text)
        }
        return text.translate(str.maketrans(replacements))

    def missing(self, text: str) -> str:
        """Find what the face cannot draw.

        Parameters
        ----------
        text : str
            The text to draw.

        Returns
        -------
        str
            Each visible character that the face lacks, once.
        """
        lacking = self._lacking(self.spelled(text))
        return "".join(char for char in lacking if char.isprintable() and not char.isspace())

    def require(self, text: str) -> None:
        """Make sure that the face can draw a text.

        Parameters
        ----------
        text : str
            The text to draw.

        Raises
        ------
        InputError
            If it lacks a letter. The message names the letters.
        """
        if missing := self.missing(text):
            letters = " ".join(missing[:12])
            raise InputError(f"{self.path}: the font {self.family} lacks the letters {letters}")

    def _lacking(self, text: str) -> list[str]:
        font = self.font()
        return [char for char in dict.fromkeys(text) if not font.get_nominal_glyph(ord(char))]


def load_faces(path: str | os.PathLike[str]) -> list[Face]:
    """Read the faces of a font file, or of each font file in a folder.

    Parameters
    ----------
    path : path
        A TTF, OTF, TTC, WOFF or WOFF2 file, or a folder.

    Returns
    -------
    list of Face
        A variable font with a weight axis gives its regular and its bold.

    Raises
    ------
    InputError
        If a file is not a font, or is damaged.
    FileError
        If it cannot be read.

    Examples
    --------
    >>> import fwpy
    >>> [face.family for face in fwpy.synth.load_faces(fwpy.examples.font_file())]
    ['DejaVu Sans']
    """
    source = Path(path)
    if source.is_dir():
        return [face for file in font_files(source) for face in load_faces(file)]
    changed = _version(source)
    first = _open(str(source), 0, changed)
    if not first.glyph_count:
        raise _not_a_font(source)
    return [face for index in range(first.count) for face in _faces(source, index, changed)]


def plain_font() -> Path:
    """DejaVu Sans, which covers Persian and comes with matplotlib."""
    with needs_extra("plot", "the font DejaVu Sans"):
        import matplotlib

    return Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")


def _not_a_font(path: object) -> InputError:
    return InputError(f"{path}: not a TTF, OTF, TTC, WOFF or WOFF2 font, or a damaged one")


def _version(path: Path) -> tuple[int, ...]:
    with naming_file(path):
        status = path.stat()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


@lru_cache(maxsize=16)
def _open(path: str, index: int, _changed: tuple[int, ...]) -> Any:
    """``_changed`` only keys the cache, so that a file that was replaced is read again."""
    with naming_file(path), Path(path).open("rb") as file:
        signature = file.read(4)
        if signature not in _SIGNATURES + _WEB_SIGNATURES:
            raise _not_a_font(path)
        content = signature + file.read()
    if signature in _WEB_SIGNATURES:
        content = _unpacked(content, path)
    return harfbuzz.Face(harfbuzz.Blob(content), index)


def _unpacked(content: bytes, path: str) -> bytes:
    """A web font as the plain font that it wraps."""
    plain = io.BytesIO()
    try:
        with needs_extra("synth", "reading web fonts"):
            from fontTools.ttLib import TTFont

            font = TTFont(io.BytesIO(content), recalcBBoxes=False, recalcTimestamp=False)
        font.flavor = None
        font.save(plain)
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # a damaged file raises errors of many types
        raise _not_a_font(path) from error
    return plain.getvalue()


def _name(face: Any, ids: tuple[int, ...]) -> str:
    """The name in English or, failing that, in Persian or in any other language."""
    others = sorted({language for _, language in face.list_names() if language})
    names = (face.get_name(id_, language) for language in ("en", "fa", *others) for id_ in ids)
    return next(filter(None, names), "").strip()


def _faces(path: Path, index: int, changed: tuple[int, ...]) -> list[Face]:
    face = _open(str(path), index, changed)
    font = harfbuzz.Font(face)
    family = _name(face, _FAMILY_NAMES) or path.stem
    style = _name(face, _STYLE_NAMES)
    italic = bool(font.get_style_value(harfbuzz.StyleTag.ITALIC) or _ITALIC_NAME.search(style))
    for axis in face.axis_infos:
        if axis.tag == "wght" and axis.min_value < _SEMIBOLD <= axis.max_value:
            weights = max(_REGULAR, axis.min_value), min(_BOLD, axis.max_value)
            return [Face(str(path), family, w >= _SEMIBOLD, italic, index, w) for w in weights]
    heavy = font.get_style_value(harfbuzz.StyleTag.WEIGHT) >= _SEMIBOLD
    bold = bool(heavy or _BOLD_NAME.search(style))
    return [Face(str(path), family, bold, italic, index)]
