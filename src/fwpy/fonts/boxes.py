"""The host's own line and word boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fwcore.runs import Runs
from fwpy.errors import InputError
from fwpy.fonts.space import FontSpace
from fwpy.io.pages import Page
from fwpy.io.regions import polygon_of
from fwpy.page.normalize import LineShape, standard_line
from fwpy.page.prepare import PreparedPage, prepare_page
from fwpy.results import Box, LineFont, WordStyle

MINOR_LINE = 0.3  # of the main line's ink: less than this, above or below it, is a neighbour's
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
            f"{page.name}: the box {(x0, y0, x1, y1)} lies outside the page of {width} × {height} pixels"
        )
    box = max(x0, 0), max(y0, 0), min(x1, width), min(y1, height)
    pixels = page.pixels[box[1] : box[3], box[0] : box[2]]
    if min(pixels.shape) < 4:
        crop = prepare_page(np.ones((1, 1)))
    else:
        corners = (
            None
            if np.ndim(outline) == 1 or np.ptp(polygon, axis=0).min() < 4
            else polygon - box[:2]
        )
        # A short box says too little for the way up to be sought.
        crop = prepare_page(
            pixels,
            corners,
            angle=None
            if pixels.shape[0] > 2 * pixels.shape[1] or pixels.shape[1] > 8 * pixels.shape[0]
            else 0,
        )
    runs = main_runs(crop)
    return BoxedLine(box, standard_line(crop.outlines(runs), crop.angle), crop, runs)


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
    x, y = (
        (line.runs[:, 1] + line.runs[:, 2]) / 2 + line.box[0],
        line.runs[:, 0] + 0.5 + line.box[1],
    )
    shapes, strokes = [], []
    for corners in map(polygon_of, words):
        (x0, y0), (x1, y1) = corners.min(0), corners.max(0)
        runs = line.runs[(x >= x0) & (x < x1) & (y >= y0) & (y < y1)]
        shapes.append(standard_line(line.crop.outlines(runs), line.crop.angle, line.shape.unit))
        strokes.append((runs[:, 2] - runs[:, 1]).sum() / max(shapes[-1].amount, 1))
    amounts = np.array([shape.amount for shape in shapes])
    judged = amounts >= LEAST_WORD
    if font.status == "too-little-text" or judged.sum() < 3:
        return (plain,) * len(words)
    traits = space.embed_lines(shapes)[1].traits
    usual, stroke = (
        np.median(traits[judged], 0),
        np.array(strokes) / np.median(np.array(strokes)[judged]),
    )
    bolder = judged & (stroke > HEAVIER) & (traits[:, 0] > usual[0] + BOLDER)
    lighter = judged & (stroke < 1 / HEAVIER) & (traits[:, 0] < usual[0] - BOLDER)
    slanted = judged & (traits[:, 1] > np.maximum(0.5, usual[1] + SLANTED))
    upright = judged & (traits[:, 1] < np.minimum(0.5, usual[1] - SLANTED))
    bold, italic = ~lighter if plain.bold else bolder, ~upright if plain.italic else slanted
    return tuple(WordStyle(bool(b), bool(i)) for b, i in zip(bold, italic, strict=True))
