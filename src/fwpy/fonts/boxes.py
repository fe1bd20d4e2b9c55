"""The host's own line and word boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fwcore.runs import Grey, Runs
from fwpy.errors import InputError
from fwpy.fonts.space import FontSpace
from fwpy.io.pages import Page
from fwpy.io.regions import polygon_of
from fwpy.page.components import Values, run_area, run_centres
from fwpy.page.normalize import LineShape, standard_line
from fwpy.page.prepare import PreparedPage, prepare_page
from fwpy.results import Box, LineFont, WordStyle

MINOR_LINE = 0.3  # of the main line's ink: less than this, above or below it, is a neighbour's
SMALLEST_BOX = 4  # pixels
LEAST_WORD = 110  # outline points
BOLDER, HEAVIER, SLANTED = 0.3, 1.17, 0.45


@dataclass(frozen=True, eq=False)
class BoxedLine:
    box: Box
    shape: LineShape
    crop: PreparedPage
    runs: Runs


def cut_line(page: Page, outline: Any) -> BoxedLine:
    polygon, (height, width) = polygon_of(outline), page.pixels.shape
    x0, y0, x1, y1 = map(int, np.append(np.floor(polygon.min(0)), np.ceil(polygon.max(0))))
    if x1 < 0 or y1 < 0 or x0 > width or y0 > height:
        raise InputError(
            f"{page.name}: the box {(x0, y0, x1, y1)} lies outside the page of "
            f"{width} × {height} pixels"
        )
    box = max(x0, 0), max(y0, 0), min(x1, width), min(y1, height)
    shaped = np.ndim(outline) > 1 and np.ptp(polygon, axis=0).min() >= SMALLEST_BOX
    crop = _prepared(
        page.pixels[box[1] : box[3], box[0] : box[2]], polygon - box[:2] if shaped else None
    )
    runs = main_runs(crop)
    return BoxedLine(box, standard_line(crop.outlines(runs), crop.angle), crop, runs)


def _prepared(pixels: Grey, polygon: Any) -> PreparedPage:
    height, width = pixels.shape
    if min(height, width) < SMALLEST_BOX:
        return prepare_page(np.ones((1, 1)))
    # A short box says too little for the way up to be sought.
    short = height <= 2 * width and width <= 8 * height
    return prepare_page(pixels, polygon, angle=0 if short else None)


def main_runs(page: PreparedPage) -> Runs:
    """The ink of a crop's main line, with the parts that stand beside it."""
    if len(page.lines) < 2:
        return page.runs
    main = max(page.lines, key=lambda line: len(line.runs))
    kept = [
        index
        for index, line in enumerate(page.lines)
        if main.box[1] < (line.box[1] + line.box[3]) / 2 < main.box[3]
        or len(line.runs) > (1 - MINOR_LINE) * len(main.runs)
    ]
    return page.pieces.runs[np.isin(page.line_of_run, kept)]


def word_styles(
    space: FontSpace, line: BoxedLine, font: LineFont, words: Sequence[Any]
) -> tuple[WordStyle, ...]:
    """A word has its line's style, unless it stands out from the line's other words."""
    plain = WordStyle(bool(font.bold), bool(font.italic))
    parts = [_runs_in(line, polygon_of(word)) for word in words]
    crop, unit = line.crop, line.shape.unit
    shapes = [standard_line(crop.outlines(runs), crop.angle, unit) for runs in parts]
    amounts = np.array([shape.amount for shape in shapes])
    judged = amounts >= LEAST_WORD
    if font.status == "too-little-text" or judged.sum() < 3:
        return (plain,) * len(words)
    found = space.embed_lines(shapes)[1]
    strokes = np.array([run_area(runs) for runs in parts]) / np.maximum(amounts, 1)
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


def _runs_in(line: BoxedLine, corners: Values) -> Runs:
    centres = run_centres(line.runs).T + line.box[:2]
    inside = ((centres >= corners.min(0)) & (centres < corners.max(0))).all(1)
    return np.asarray(line.runs[inside])
