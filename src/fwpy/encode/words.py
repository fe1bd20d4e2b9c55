"""The words of printed lines, and a cheap description of each.

A page has hundreds of words, so all of them are found and described in a few passes over the page.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import fwcore
from fwcore.outlines import Outlines
from fwpy.arrays import Indices, Rows, Values
from fwpy.encode.standard import LineShape
from fwpy.segment.components import sort_key
from fwpy.segment.curves import select_curves
from fwpy.segment.page import Line

LEGS, DIRECTIONS = (2, 5, 11), 16
# Lengths are in a standard line's units, of which an em has about 36.
EM = 36.0
NARROWEST_SPACE, WIDEST_SPACE = 4.0, 10.0
SPACE_SHARE = 0.65  # of a line's usual space is still one
MEASURES = 9
LENGTH = len(LEGS) * DIRECTIONS**2 + MEASURES


@dataclass(frozen=True, eq=False)
class Words:
    """A row for each word, line by line and from the left.

    Attributes
    ----------
    line : the number of its line.
    starts : for each line, the number of its first word; then the number of words.
    boxes : (x0, y0, x1, y1) in the page's pixels.
    amount : its length of outline.
    features : its hinge histograms, then its size, its strokes' width and the spaces around it.
    word_of_curve : for each line, the word that each of its curves is in, or −1 for a speck.
    """

    line: Indices
    starts: Indices
    boxes: Indices
    amount: Rows
    features: Rows
    word_of_curve: list[Indices]


def find_words(lines: Sequence[Line], shapes: Sequence[LineShape]) -> Words:
    """``shapes`` are the lines' outlines at the standard size."""
    standard = _end_to_end([shape.outlines for shape in shapes])
    counts = [len(shape.outlines) for shape in shapes]
    curves = np.flatnonzero(np.diff(standard.starts))
    if not len(curves):
        none = np.zeros(0, np.intp)
        no_features = np.zeros((0, LENGTH), np.float32)
        specks: list[Indices] = [np.full(count, -1) for count in counts]
        starts = np.zeros(len(lines) + 1, np.intp)
        return Words(none, starts, none.reshape(0, 4), no_features[:, 0], no_features, specks)
    line = np.repeat(np.arange(len(shapes)), counts)[curves]
    measures = standard.measures()
    order = np.argsort(sort_key(line, measures[curves, 0]), kind="stable")
    curves = curves[order]
    line = line[order]
    measures = measures[curves]
    reached = np.maximum.accumulate(sort_key(line, measures[:, 2]))
    gaps = sort_key(line, measures[:, 0]) - np.append(-np.inf, reached[:-1])
    opens = gaps > _least_spaces(gaps, line, len(shapes))[line]
    firsts = np.flatnonzero(opens)

    word_of_curve = np.full(len(standard), -1)
    word_of_curve[curves] = np.cumsum(opens) - 1
    ordered = select_curves(standard, curves)
    bounds = np.append(firsts, len(curves))
    features = _features(ordered, bounds, line[firsts], _by_word(measures, firsts), gaps[firsts])
    on_page = np.vstack([own.outlines.measures() for own in lines])[curves]
    return Words(
        line[firsts],
        np.searchsorted(line[firsts], np.arange(len(lines) + 1)),
        np.rint(_by_word(on_page, firsts)[:, :4]).astype(int),
        np.diff(ordered.starts[bounds]).astype(np.float32),
        features,
        np.split(word_of_curve, np.cumsum(counts)[:-1]),
    )


def _end_to_end(parts: Sequence[Outlines]) -> Outlines:
    points = np.vstack([np.empty((0, 2), np.float32), *(part.points for part in parts)])
    return Outlines(points, np.concatenate([[0], *(np.diff(p.starts) for p in parts)]).cumsum())


def _by_word(measures: Values, firsts: Indices) -> Values:
    """The measures of words from those of their curves: a box, an area and a sum of heights."""
    picks = (np.minimum, slice(2)), (np.maximum, slice(2, 4)), (np.add, slice(4, 6))
    return np.hstack([pick.reduceat(measures[:, columns], firsts) for pick, columns in picks])


def _least_spaces(gaps: Values, line: Indices, count: int) -> Values:
    """Letters that do not join leave gaps within words, so each line's own spaces set the bar."""
    spaces = (gaps > NARROWEST_SPACE) & (gaps < EM)
    totals = np.bincount(line[spaces], gaps[spaces], count)
    usual = totals / np.maximum(np.bincount(line[spaces], minlength=count), 1)
    return np.asarray((SPACE_SHARE * usual).clip(NARROWEST_SPACE, WIDEST_SPACE))


def _features(
    outlines: Outlines, bounds: Indices, line: Indices, measured: Values, gaps: Values
) -> Rows:
    amounts = np.diff(outlines.starts[bounds])
    hinges = fwcore.hinge_histograms(outlines, LEGS, DIRECTIONS, groups=bounds)
    features = np.empty((len(amounts), LENGTH), np.float32)
    shares = features[:, :-MEASURES]
    np.divide(hinges.reshape(shares.shape), amounts[:, None].astype(np.float32), out=shares)
    np.sqrt(shares, out=shares)

    left, top, right, bottom, areas, heights = measured.T
    middles = (np.bincount(line, heights) / np.maximum(np.bincount(line, amounts), 1))[line]
    spaces = np.log(gaps.clip(1, 2 * EM) / 10)
    measures = (
        np.log(amounts / 300),
        np.log((right - left + 1) / EM),
        np.log(np.diff(bounds)),
        np.log(np.abs(areas) / amounts + 0.1) * 2,
        (top - middles) / 18,
        (bottom - middles) / 18,
        (heights / amounts - middles) / 6,
        spaces,
        np.roll(spaces, -1),
    )
    features[:, -MEASURES:] = np.column_stack(measures) / 4
    return features
