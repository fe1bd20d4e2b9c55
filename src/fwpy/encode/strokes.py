"""How much ink the upright strokes of some text hold, from the page's grey.

Blur spreads a stroke and so thickens its traced outline, as a bold face does. But it keeps the
stroke's sum of darkness, which tells the two apart.
"""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from fwcore.runs import Grey, Runs
from fwpy.arrays import Indices, Rows
from fwpy.segment.page import Line

CROSSINGS, STEPS = 40, 16  # rows through a text's strokes, and samples along each
FEWEST_CROSSINGS = 8
WIDEST = 0.3  # of the line's height; a longer row of ink runs along a stroke
LEAST_MARGIN, MARGIN = 3.0, 0.05  # of paper beside a stroke: in pixels, and of the line's height
MOST_TURNED = 0.3  # radians


def stroke_ink(pixels: Grey, lines: Sequence[Line], boxes: Indices) -> Rows:
    """A row for the part of each line that lies in its box, which is NaN where it cannot be told.

    The row holds the log of a stroke's width in pixels if its ink were black, and the log of the
    darkness of the darkest strokes, of which black has 1.
    """
    found = [_crossings(line, box) for line, box in zip(lines, boxes.tolist(), strict=True)]
    told = [number for number, own in enumerate(found) if len(own) >= FEWEST_CROSSINGS]
    logs = np.full((len(lines), 2), np.nan, np.float32)
    if not told:
        return logs
    counts = np.array([len(found[number]) for number in told])
    firsts = counts.cumsum() - counts
    picks = firsts[:, None] + counts[:, None] * np.arange(CROSSINGS) // CROSSINGS
    crossings = np.concatenate([found[number] for number in told])
    rows, starts, stops = crossings.T[:, picks]
    heights = np.array([[lines[number].height] for number in told], np.float32)
    margins = np.maximum(MARGIN * heights, LEAST_MARGIN)
    spans = (stops - starts).astype(np.float32) + 2 * margins
    steps = (np.arange(STEPS, dtype=np.float32)[:, None, None] + 0.5) / STEPS
    columns = (starts.astype(np.float32) - margins + steps * spans).astype(np.intp)
    grey = pixels[rows, columns.clip(0, pixels.shape[1] - 1)]
    paper = _ranked(np.maximum(grey[0], grey[-1]), 0.5).clip(1).astype(np.float32)
    darkness = 1 - grey / paper[:, None]
    # Where it grows darker again on the way out from the middle, that is the next stroke.
    sides = darkness[STEPS // 2 - 1 :: -1], darkness[STEPS // 2 :]
    own = sum(level for side in sides for level in accumulate(side, np.minimum))
    widths = _ranked(own * spans / STEPS, 0.5)
    measures = np.column_stack([widths, 1 - _ranked(grey.min(0), 0.1) / paper])
    # Light text on a dark ground has no darkness to sum.
    logs[told] = np.log(np.where(widths[:, None] > 0.1, measures.clip(0.1), np.nan))
    return logs


def _crossings(line: Line, box: Sequence[int]) -> Runs:
    if abs(math.sin(line.angle)) > MOST_TURNED:
        return line.runs[:0]
    starts = line.runs[:, 1]
    stops = line.runs[:, 2]
    across = stops - starts < WIDEST * line.height
    if box[2] - box[0] < line.box[2] - line.box[0]:
        across &= (starts >= box[0]) & (stops <= box[2])
    return line.runs.compress(across, 0)


def _ranked(values: Rows, share: float) -> Rows:
    return np.sort(values, 1)[:, int(share * CROSSINGS)]
