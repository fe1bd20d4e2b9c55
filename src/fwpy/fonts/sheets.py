"""The drawn lines of one face as a single sample, in an eighth of the bytes.

A prototype needs only its lines' mean and how far they scatter, so one row and two numbers give the
same prototype as all the rows do. The ink, from which a later encoder starts, is a sheet of nearly
half the lines, brought to one size.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from fwcore.runs import Grey
from fwpy.encode.quantized import differences_of, quantize, vectors_of
from fwpy.fonts.head import SCATTER, SIZE, STROKES, TaughtLines
from fwpy.fonts.space import FontSpace
from fwpy.segment.prepare import prepare_page
from fwpy.store.contents import Entry
from fwpy.store.ink import pack_ink, unpack_ink

SHEET_EM = 36  # pixels
KEPT_SHARE, FEWEST_KEPT = 0.45, 4


def as_sheet(lines: Sequence[Entry], space: FontSpace) -> list[Entry]:
    """One entry in place of the labelled lines of one cut, unless they are too few to gain."""
    if len(lines) < FEWEST_KEPT:
        return list(lines)
    sizes = np.array([float(line.sample.columns[SIZE]) for line in lines])
    kept = np.linspace(0, len(lines) - 1, max(int(KEPT_SHARE * len(lines)), FEWEST_KEPT)).astype(
        int
    )
    page = prepare_page(_stacked([_resized(lines[i], SHEET_EM / sizes[i]) for i in kept]), angle=0)
    if len(page.lines) < 2:  # a later encoder could not start from it
        return list(lines)
    taught = TaughtLines(space, [e.sample for e in lines], [e.descriptor for e in lines])
    prototype = taught.prototypes(taught.groups)
    rows = taught.rows
    shares = taught.lines.weights[None] / taught.lines.weights.sum()
    row = quantize(
        shares @ vectors_of(rows),
        shares @ differences_of(rows),
        amount=rows["amount"].sum(),
        unit=1.0,
    )
    # The lines are of many sizes. This is the unit that gives their size offset at the sheet's em.
    row["unit"] = SHEET_EM / np.exp(space.embed(row).log_height + prototype.size_offsets)
    scatter = f"{np.linalg.norm(prototype.directions):.5f} {prototype.looseness[0]:.5f}"
    strokes = f"{prototype.strokes[0] - prototype.size_offsets[0]:.3f}"
    columns = {**lines[0].sample.columns, SIZE: str(SHEET_EM), SCATTER: scatter, STROKES: strokes}
    sample = replace(lines[0].sample, digest=page.digest, columns=columns)
    return [Entry(sample, row, pack_ink(page))]


def _resized(line: Entry, scale: float) -> Grey:
    """The line's stored ink, which is on white whatever its paper was."""
    image = Image.fromarray(unpack_ink(line.ink).pixels)
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    return np.asarray(image.resize(size, Image.Resampling.BICUBIC))


def _stacked(lines: Sequence[Grey]) -> Grey:
    width = max(line.shape[1] for line in lines)
    gap = SHEET_EM // 4
    margins = (((gap, gap), (width - line.shape[1] + gap, gap)) for line in lines)
    padded = zip(lines, margins, strict=True)
    return np.vstack([np.pad(line, margin, constant_values=255) for line, margin in padded])
