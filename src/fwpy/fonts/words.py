"""The styles of the caller's own word boxes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fwpy.encode.lines import LineEncoder
from fwpy.encode.standard import standard_line
from fwpy.fonts.space import FontSpace
from fwpy.read.regions import polygon_of
from fwpy.results import LineFont, WordStyle
from fwpy.segment.components import run_area
from fwpy.segment.page import NO_RUNS, Line
from fwpy.segment.selection import NO_OUTLINES, part_within

LEAST_WORD = 110  # outline points
BOLDER, HEAVIER, SLANTED = 0.3, 1.17, 0.45


def word_styles(
    encoder: LineEncoder, space: FontSpace, line: Line, font: LineFont, words: Sequence[Any]
) -> tuple[WordStyle, ...]:
    """A word has its line's style, unless it stands out from the line's other words."""
    plain = WordStyle(bool(font.bold), bool(font.italic))
    blank = replace(line, runs=NO_RUNS, outlines=NO_OUTLINES)
    parts = [part_within(line, polygon_of(word)) or blank for word in words]
    unit = standard_line(line).unit
    shapes = [standard_line(part, unit) for part in parts]
    amounts = np.array([shape.amount for shape in shapes])
    judged = amounts >= LEAST_WORD
    if font.status == "too-little-text" or judged.sum() < 3:
        return (plain,) * len(words)
    found = space.embed(encoder.encode_shapes(shapes))
    strokes = np.array([run_area(part.runs) for part in parts]) / np.maximum(amounts, 1)
    strokes /= np.median(strokes[judged])
    weight = found.boldness - np.median(found.boldness[judged])
    lean = found.slant - np.median(found.slant[judged])
    if plain.bold:
        other_weight = (strokes < 1 / HEAVIER) & (weight < -BOLDER)
    else:
        other_weight = (strokes > HEAVIER) & (weight > BOLDER)
    if plain.italic:
        other_slant = (found.slant < 0.5) & (lean < -SLANTED)
    else:
        other_slant = (found.slant > 0.5) & (lean > SLANTED)
    bold, italic = plain.bold ^ (judged & other_weight), plain.italic ^ (judged & other_slant)
    return tuple(map(WordStyle, bold.tolist(), italic.tolist()))
