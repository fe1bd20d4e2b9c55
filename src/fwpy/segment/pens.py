"""A second opinion on lines that were taken for print, for the jobs that seek handwriting.

The network sees a line some fifteen pixels high, at which size a neat hand in a broad pen looks
like type. The outlines still show the pen. So a perceptron judges each printed line's hinges.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

import fwcore
from fwpy.arrays import Rows, Values
from fwpy.perceptron import Perceptron
from fwpy.segment.frames import level_frame, level_matrix
from fwpy.segment.page import Line
from fwpy.segment.twins import handwriting_odds
from fwpy.weights import load_weights

HEIGHT = 48.0  # of a line, in the units of its hinges' legs
LEGS = (2, 4, 8, 14)
DIRECTIONS = 16
SHORTEST = 2.0  # heights; a shorter line is not judged
FULL_LINE = 10.0  # heights; a shorter line counts for less
# Worn type and formulas pass for a pen now and then. So a line's log odds count only beyond the
# first number, and the page's lines must add up to the second.
USUAL_ERROR = 2.0
CONVINCING = 6.0


def with_neat_hands(lines: Sequence[Line]) -> list[Line]:
    """The lines, in which those that a pen has plainly written are no longer called print."""
    lengths = np.array([length_of(line) if line.kind == "print" else 0 for line in lines])
    judged = np.flatnonzero(lengths > SHORTEST).tolist()
    if not judged:
        return list(lines)
    odds = np.full(len(lines), -np.inf)
    odds[judged] = _judge()(np.array([pen_features(lines[index]) for index in judged]))[:, 0]
    if odds.max() <= USUAL_ERROR:
        return list(lines)
    odds += handwriting_odds(lines)[0]
    if np.maximum(odds - USUAL_ERROR, 0) @ np.minimum(lengths / FULL_LINE, 1) < CONVINCING:
        return list(lines)
    return [
        replace(line, kind="handwriting") if own > 0 else line
        for line, own in zip(lines, odds, strict=True)
    ]


def length_of(line: Line) -> float:
    """In heights."""
    return float(np.ptp(line.polygon @ level_frame(line.angle)[0]) / line.height)


def pen_features(line: Line, warp: Values | None = None) -> Rows:
    """The hinges of the level line, and its amount of ink. Training varies it by a 2×2 map."""
    matrix = level_matrix(line.angle, HEIGHT / line.height)
    outlines = line.outlines.resample(matrix if warp is None else warp @ matrix)
    hinges = fwcore.hinge_histograms(outlines, LEGS, DIRECTIONS).reshape(len(LEGS), -1)
    shares = np.sqrt(hinges / (hinges.sum(1, keepdims=True) + 1))
    return np.append(4 * shares, np.log1p(len(outlines.points)) / 6).astype(np.float32)


@cache
def _judge() -> Perceptron:
    return Perceptron.from_arrays(load_weights("pens"), "pen")
