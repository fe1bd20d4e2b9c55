"""The Arabic-script words that a born-digital PDF draws, each as a picture with its typeface.

A word's ink is what the page loses when it is drawn without that word. So text that is invisible,
clipped away or under a picture has none, and light text on a dark ground is as good as any.
"""

import ctypes
import math
import unicodedata
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import IO, Any

import numpy as np
from PIL import Image
from scipy import ndimage, sparse, spatial

from fwcore.runs import Grey
from fwpy.arrays import Indices, Values
from fwpy.errors import needs_extra
from fwpy.read.pdf import PdfDocument

with needs_extra("pdf", "reading PDF"):
    from pypdfium2 import raw

    from fwpy.read.pdf.drawing import draw
    from fwpy.read.pdf.typefaces import Typeface, typeface_of

EM = 64  # pixels, of every word's picture
_LEAST_EM, _MOST_PIXELS, _MOST_SIDE = 24, 40e6, 20_000  # pixels, as the page is drawn
_GAP, _RISE, _REACH, _MARGIN, _STRAY = 0.16, 0.55, 1.5, 0.4, 0.12  # ems
_ASKEW, _SLANTED = 0.02, 0.1  # radians
# Word gives the signs of formulas the codes of the blocks that follow the first.
_ARABIC = range(0x0620, 0x0700), range(0xFB50, 0xFE00), range(0xFE70, 0xFF00)
_LEAST_CONTRAST = 48  # grey levels
_MOST_CLUTTER = 0.1  # the share of a word's ground that may be of another grey


@dataclass(frozen=True, eq=False)
class Word:
    """Black on white, ``EM`` pixels to the em. ``baseline`` is counted in rows from the top."""

    pixels: Grey = field(repr=False)
    baseline: int
    place: tuple[float, ...]  # its box on the page, in ems


@dataclass(frozen=True, eq=False)
class _Setting:
    """Letters of one typeface, size and direction."""

    face: Typeface
    em: float  # in the page's units
    turns: int  # quarter turns anticlockwise
    objects: list[Any]
    letters: list[tuple[float, ...]]  # left, bottom, right, top, the origin, and 1 for a letter


class TypesetDocument(PdfDocument):
    def words(
        self, file: IO[bytes], index: int, wanted: Callable[[Typeface], bool]
    ) -> dict[Typeface, list[Word]]:
        """A page's visible words in each wanted typeface that it has.

        A typeface that is not embedded has none, since another font would be drawn for it.
        """
        with self._pdfium(file), closing(self._page(index)) as page:
            settings = [setting for setting in _settings(page) if wanted(setting.face)]
            found: dict[Typeface, list[Word]] = {setting.face: [] for setting in settings}
            if embedded := [setting for setting in settings if setting.face.embedded]:
                for setting, words in zip(embedded, _drawn(page, embedded), strict=True):
                    found[setting.face] += words
        return found


def _settings(page: Any) -> list[_Setting]:
    """Those that have Arabic letters. They hold no other letter, and no formula's sign."""
    settings: dict[tuple[Typeface, float, int], _Setting] = {}
    of_object: dict[int, _Setting | None] = {}
    numbers = [ctypes.c_double() for _ in range(6)]
    left, bottom, right, top, x, y = numbers
    with closing(page.get_textpage()) as text:
        for index in range(text.count_chars()):
            code = raw.FPDFText_GetUnicode(text, index)
            letter = chr(code if code < 0x110000 else 0)
            kind = unicodedata.category(letter)
            arabic = kind[0] == "L" and any(code in block for block in _ARABIC)
            # Ligatures and dots often stand for no character.
            belongs = arabic or kind[0] in "PMC" or kind == "Nd"
            if letter.isspace() or not (belongs or raw.FPDFText_HasUnicodeMapError(text, index)):
                continue
            if not (item := raw.FPDFText_GetTextObject(text, index)):
                continue
            address = ctypes.addressof(item.contents)
            if address not in of_object:
                setting = _setting(text, index, item)
                if setting is not None:
                    setting = settings.setdefault(
                        (setting.face, setting.em, setting.turns), setting
                    )
                    setting.objects.append(item)
                of_object[address] = setting
            if (setting := of_object[address]) is not None:
                raw.FPDFText_GetCharBox(text, index, left, right, bottom, top)
                raw.FPDFText_GetCharOrigin(text, index, x, y)
                setting.letters.append((*(number.value for number in numbers), arabic))
    return [own for own in settings.values() if any(letter[-1] for letter in own.letters)]


def _setting(text: Any, index: int, item: Any) -> _Setting | None:
    """An empty one for a text object, unless that is invisible, mirrored or set at an angle."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, index, matrix)
    along, up = complex(matrix.a, matrix.b), complex(matrix.c, matrix.d)
    face = typeface_of(item)
    if face is None or not along:
        return None
    turns = float(np.angle(along)) / (math.pi / 2)
    up *= abs(along) / along
    em = round(raw.FPDFText_GetFontSize(text, index) * up.imag, 2)
    if not 0 < em < math.inf or abs(turns - round(turns)) > _ASKEW:
        return None
    slanted = abs(up.real) > _SLANTED * abs(up.imag)
    return _Setting(replace(face, italic=face.italic or slanted), em, round(turns) % 4, [], [])


def _drawn(page: Any, settings: list[_Setting]) -> list[list[Word]]:
    page.set_rotation(0)
    left, bottom, right, top = page.get_bbox()
    sides = np.array([right - left, top - bottom])
    usual = max(settings, key=lambda setting: len(setting.letters)).em
    scale = min(EM / usual, math.sqrt(_MOST_PIXELS / sides.prod()), _MOST_SIDE / sides.max())
    width, height = np.ceil(sides * scale).astype(int).tolist()
    whole = draw(page, width, height)
    objects = [item for setting in settings for item in setting.objects]
    for item in objects:
        raw.FPDFPageObj_SetIsActive(item, False)
    ground = draw(page, width, height)
    found = []
    for setting in settings:
        letters = np.array(setting.letters)
        points = (letters[:, :6].reshape(-1, 3, 2) - (left, top)) / sides * (width, -height)
        shape = height, width
        for _ in range(setting.turns):
            points = np.dstack([shape[0] - points[..., 1], points[..., 0]])
            shape = shape[::-1]
        boxes = np.hstack([points[:, :2].min(1), points[:, :2].max(1)])
        baselines = points[:, 2, 1]
        em = setting.em * scale
        # A letter reaches back to its origin, or the blank beside an alef would end the word.
        spans = np.column_stack([points[..., 0].min(1), boxes[:, 2]])
        level = [np.rot90(pixels, -setting.turns) for pixels in (whole, ground)]
        words = (
            _cut_out(level[0], level[1], boxes[own], float(np.median(baselines[own])), em)
            for own in _grouped(spans / em, baselines / em)
            if em >= _LEAST_EM and letters[own, -1].any()
        )
        found.append([word for word in words if word is not None])
    return found


def _grouped(spans: Values, baselines: Values) -> list[Indices]:
    """The letters of each word, by their places in ems, since a PDF keeps them in any order."""
    centres = np.column_stack([spans.mean(1), baselines])
    first, second = spatial.KDTree(centres).query_pairs(_REACH, output_type="ndarray").T
    gaps = np.maximum(spans[first, 0] - spans[second, 1], spans[second, 0] - spans[first, 1])
    joined = (gaps < _GAP) & (np.abs(baselines[first] - baselines[second]) < _RISE)
    links = np.ones(joined.sum()), (first[joined], second[joined])
    graph = sparse.coo_matrix(links, (len(spans), len(spans)))
    words = sparse.csgraph.connected_components(graph, directed=False)[1]
    return np.split(np.argsort(words, kind="stable"), np.bincount(words).cumsum()[:-1])


def _cut_out(whole: Grey, ground: Grey, boxes: Values, baseline: float, em: float) -> Word | None:
    """The word whose letters have these boxes, unless it is hidden, cut or on a busy ground."""
    start, stop = boxes[:, :2].min(0), boxes[:, 2:].max(0)
    if (start < 0).any() or (stop > whole.shape[::-1]).any():
        return None
    corner = np.maximum(start - _MARGIN * em, 0).astype(int)
    end = (stop + _MARGIN * em).astype(int)
    area = np.s_[corner[1] : end[1], corner[0] : end[0]]
    behind = ground[area].astype(np.int16)
    ink = np.abs(whole[area] - behind)
    if ink.any():
        ink *= _own_pieces(ink > 0, start - corner, stop - corner, em)
    contrast = int(ink.max(initial=0))
    if contrast < _LEAST_CONTRAST:
        return None
    own = [
        np.s_[y0 : y1 + 1, x0 : x1 + 1] for x0, y0, x1, y1 in (boxes - [*corner] * 2).astype(int)
    ]
    sizable = (boxes[:, 2:] - boxes[:, :2]).min(1) > _STRAY * em
    if not all(ink[box].any() for box, tested in zip(own, sizable, strict=True) if tested):
        return None
    under = np.concatenate([behind[box].ravel() for box in own])
    if np.mean(np.abs(under - np.median(under)) > contrast / 4) > _MOST_CLUTTER:
        return None
    rows, columns = (np.flatnonzero(ink.any(axis)) for axis in (1, 0))
    if ink[[0, -1]].any() or ink[:, [0, -1]].any():
        return None
    ink = ink[rows[0] - 1 : rows[-1] + 2, columns[0] - 1 : columns[-1] + 2]
    picture = Image.fromarray((255 - ink * (255 / contrast)).round().astype(np.uint8))
    size = [max(round(side * EM / em), 1) for side in picture.size]
    pixels = np.asarray(picture.resize((size[0], size[1]), Image.Resampling.BICUBIC))
    place = tuple(np.round(np.append(start, stop) / em, 2).tolist())
    return Word(pixels, round((baseline - corner[1] - rows[0] + 1) * EM / em), place)


def _own_pieces(inked: Any, start: Values, stop: Values, em: float) -> Any:
    """A mask of the pieces whose centres are in the word's box, and so not a neighbour's."""
    pieces, _ = ndimage.label(inked)
    centres = np.array(
        [[x.start + x.stop, y.start + y.stop] for y, x in ndimage.find_objects(pieces)]
    )
    leeway = np.array([0, _STRAY * em])
    inside = ((centres / 2 >= start - leeway) & (centres / 2 <= stop + leeway)).all(1)
    return np.append(False, inside)[pieces]
