"""A sample's lines in grey, compressed. Any later encoder can start from them.

Only the ink and the pixels that touch it are kept, so nothing outside a region is. The grey is
stretched from the paper to the ink, and large text is reduced to about a standard size.
"""

import struct
import zlib
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

import fwcore
from fwcore.outlines import trace_runs
from fwcore.runs import Grey, label_runs, mask_runs, paint_runs
from fwpy.arrays import Flags
from fwpy.errors import StoreError
from fwpy.read.pixels import MAX_PIXELS
from fwpy.read.regions import box_corners
from fwpy.segment.components import Components
from fwpy.segment.page import Line, PreparedPage, box_of
from fwpy.segment.prepare import prepare_page

STANDARD_HEIGHT = 32  # of a letter, in pixels
MOST_REDUCED = 16
DARKEST = 11  # the level of full ink; paper is 0
INK_LEVEL = 160  # an unpacked grey below this is ink
_GREY_MARK = b"GREY"  # no height in a black and white header is so large
_GREY_HEADER = struct.Struct("<4sIIIId")  # the mark, height, width, lines, reduction, angle
_LINE = np.dtype(
    [("x", "<u4"), ("y", "<u4"), ("width", "<u4"), ("height", "<u4"), ("angle", "<f4")]
)
_RUNS_HEADER = struct.Struct("<IIId")  # height, width, runs, angle


@dataclass(frozen=True, eq=False)
class Ink:
    """A sample's lines, each in its place on a white page of the original size."""

    pixels: Grey
    angle: float

    def prepared(self) -> PreparedPage:
        """The lines, found anew. If none is found, all the ink is taken as one line.

        The segmenter that enrolled the sample took it for writing. That a later one does not must
        not stop a whole gallery from answering.
        """
        page = prepare_page(self.pixels, angle=self.angle)
        if page.lines or not len(runs := mask_runs(self.pixels < INK_LEVEL)):
            return page
        box = box_of(runs)
        height = Components.find(runs, self.angle).text_height
        line = Line(box, box_corners(*box), self.angle, height, runs, trace_runs(runs)[0])
        return replace(page, lines=[line], angle=self.angle)


def pack_ink(page: PreparedPage) -> bytes:
    reduction = min(max(round(page.text_height / STANDARD_HEIGHT), 1), MOST_REDUCED)
    places = np.empty(len(page.lines), _LINE)
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)
    parts = []
    for index, line in enumerate(page.lines):
        x, y, levels = _line_levels(page.page.pixels, line, reduction)
        places[index] = x, y, *levels.shape[::-1], line.angle
        parts.append(compressor.compress(levels.data))
    header = _GREY_HEADER.pack(
        _GREY_MARK, *page.page.pixels.shape, len(places), reduction, page.angle
    )
    return b"".join([header, places.tobytes(), *parts, compressor.flush()])


def unpack_ink(blob: bytes) -> Ink:
    try:
        ink = _from_grey(blob) if blob.startswith(_GREY_MARK) else _from_runs(blob)
        if not abs(ink.angle) < 7:
            raise ValueError("an impossible angle")
    except (ValueError, TypeError, struct.error, zlib.error) as error:
        raise StoreError(f"a sample's stored ink is damaged ({error})") from error
    return ink


def _line_levels(pixels: Grey, line: Line, reduction: int) -> tuple[int, int, Grey]:
    """The corner of the line's crop, and its levels from 0 to ``DARKEST``."""
    margin = 2 * reduction
    x0, y0, x1, y1 = line.box
    x = max(x0 - margin, 0)
    y = max(y0 - margin, 0)
    crop = pixels[y : y1 + margin, x : x1 + margin]
    mask = paint_runs(line.runs - np.array([y, x, x], np.int32), (len(crop), crop.shape[1]))
    grey = fwcore.shrink(crop, reduction)
    cover = fwcore.shrink(mask.view(np.uint8) * np.uint8(255), reduction)
    inked = cover > 0
    near = _grown(inked)
    around = grey[_grown(near) & ~near]
    # These also tell which of the two is lighter, so light text comes out dark.
    paper = float(np.median(around)) if len(around) else 255.0
    ink = np.quantile(grey[inked], 0.05 if grey[inked].mean() < paper else 0.95)
    shares = (paper - np.arange(256)) / (paper - ink or 1)
    levels = np.rint(shares.clip(0, 1) * DARKEST).astype(np.uint8)
    return x, y, levels.take(grey) * near


def _grown(mask: Flags) -> Flags:
    """The mask with the pixels that touch it."""
    tall = mask.copy()
    tall[1:] |= mask[:-1]
    tall[:-1] |= mask[1:]
    grown = tall.copy()
    grown[:, 1:] |= tall[:, :-1]
    grown[:, :-1] |= tall[:, 1:]
    return grown


def _from_grey(blob: bytes) -> Ink:
    _, height, width, count, reduction, angle = _GREY_HEADER.unpack_from(blob)
    if not (0 < count <= height * width <= MAX_PIXELS and 0 < reduction <= MOST_REDUCED):
        raise ValueError("impossible sizes")
    places = np.frombuffer(blob, _LINE, count, _GREY_HEADER.size)
    rest = blob[_GREY_HEADER.size + places.nbytes :]
    decompressor = zlib.decompressobj()
    greys = np.rint(255 - 255 * (np.arange(256) / DARKEST).clip(0, 1)).astype(np.uint8)
    pixels = np.full((height, width), 255, np.uint8)
    for x, y, columns, rows, _ in places.tolist():
        fits = x + (columns - 1) * reduction < width and y + (rows - 1) * reduction < height
        if not (columns and rows and fits):
            raise ValueError("a line outside the page")
        levels = np.frombuffer(decompressor.decompress(rest, rows * columns), np.uint8)
        rest = decompressor.unconsumed_tail
        line = Image.fromarray(greys.take(levels).reshape(rows, columns))
        line = line.resize((columns * reduction, rows * reduction), Image.Resampling.BICUBIC)
        area = pixels[y : y + line.height, x : x + line.width]
        np.minimum(area, np.asarray(line)[: len(area), : area.shape[1]], out=area)
    return Ink(pixels, angle)


def _from_runs(blob: bytes) -> Ink:
    """The black and white ink of a sample that was enrolled in format 1."""
    height, width, count, angle = _RUNS_HEADER.unpack_from(blob)
    if not 0 < count <= height * width <= MAX_PIXELS:
        raise ValueError("impossible sizes")
    data = zlib.decompressobj().decompress(blob[_RUNS_HEADER.size :], 6 * count + 1)
    columns = np.frombuffer(data, "<u2").reshape(3, count)
    rows, starts = columns[:2].cumsum(1, dtype=np.uint16).astype(np.int32)
    runs = np.column_stack([rows, starts, starts + columns[2]])
    label_runs(runs)  # which checks their order
    if runs[-1, 0] >= height or runs[:, 2].max() > width:
        raise ValueError("ink outside the page")
    return Ink(~paint_runs(runs, (height, width)) * np.uint8(255), angle)
