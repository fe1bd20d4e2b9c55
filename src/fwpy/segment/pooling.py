"""What a line's neighbours say about it: its kind, its angle and which way is up."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from fwpy.arrays import Flags, Values
from fwpy.segment.page import Line
from fwpy.segment.twins import SHARP, handwriting_odds
from fwpy.vectors import weighted_quantile
from fwpy.weights import load_weights

QUARTER = np.pi / 2
TILT = 0.3  # heights that a line's ends must differ by for it to have an angle of its own
UPSIDE_DOWN = 16.0  # log odds times length, that turn a page over
SUREST = 4.0  # log odds, that any one line counts for
PAGE_ODDS = -1.8, 2.5  # the most that a page adds to a line's log odds of handwriting
OVERRULING = 0.0, 3.0  # a page's log odds, between which they come to overrule the network
SMALLER = 0.62  # of the usual height
LARGER = 1.4  # times the usual height
UNLIKE = 3.7  # log odds below the usual line's, that set a printed mark apart from handwriting
DOUBT = 0.5  # log odds; losing handwriting costs more than keeping some print


def pooled_kinds(lines: Sequence[Line], seen: Values, lengths: Values) -> Flags:
    """Which lines are handwriting, from the network's log odds and their lengths in heights.

    Small lines around handwriting, such as a library's credit, are judged apart from it.
    """

    def kinds_of(part: Flags) -> Flags:
        return _kinds(list(compress(lines, part)), seen[part], lengths[part])

    heights = np.array([line.height for line in lines])
    small = heights < SMALLER * weighted_quantile(heights, lengths * heights, 0.5)
    if small.any():
        kinds = np.empty(len(lines), bool)
        kinds[~small] = kinds_of(~small)
        if np.average(kinds[~small], weights=lengths[~small]) > 0.5:
            kinds[small] = kinds_of(small)
            return kinds
    return _kinds(lines, seen, lengths)


def page_evidence(seen: Values, lengths: Values, untwinned: float) -> Values:
    """What tells a handwritten page from a printed one: the network's odds and the twins'."""
    return np.array([np.average(seen.clip(-2 * SUREST, SUREST), weights=lengths), untwinned, 1])


def _kinds(lines: Sequence[Line], seen: Values, lengths: Values) -> Flags:
    """Which of these lines are handwriting, when they are judged together.

    The rest of the page weighs in, so that a neat word in a letter stays and an odd one in a book
    goes. It weighs less towards print, because a form's few answers are what matters in it.
    """
    twins, untwinned = handwriting_odds(lines)
    odds = page_evidence(seen, lengths, untwinned) @ load_weights("segmenter")["page_odds"]
    page = np.clip(odds, *PAGE_ODDS)
    # The network can take a regular scribe for type. On a page that is plainly written by hand, the
    # usual line is handwriting, whatever the network makes of it.
    usual = weighted_quantile(seen, lengths, 0.5)
    lacking = max(PAGE_ODDS[1] - usual - page, 0)
    page += lacking * np.interp(odds, OVERRULING, (0, 1))
    # A line that is most of its page must not be its own witness for print.
    page = page * (1 - (page < 0) * lengths / lengths.sum())
    own = seen + twins
    # A page of print says little about writing that is much larger than its type.
    heights = np.array([line.height for line in lines])
    larger = heights > max(LARGER * weighted_quantile(heights, lengths, 0.5), SHARP)
    apart = (page < 0) & larger
    # Nor does a hand say anything for a notebook's heading or a scanner app's mark.
    marks = seen < min(usual - UNLIKE, 0)
    return np.asarray((own + np.where(apart, DOUBT, page) > 0) & ~marks)


def pooled_angles(axes: Values, forward: Values, lengths: Values, way_up: float | None) -> Values:
    """The lines' angles, from their axes and the log odds that each reads along its own.

    ``way_up`` is the caller's word on the page's angle, which settles the half turns.
    """
    usual = np.angle((lengths**2 * np.exp(2j * axes)).sum()) / 2
    turns = np.rint((axes - usual) / np.pi)
    angles = axes - np.pi * turns
    odds = np.where(turns % 2, -forward, forward).clip(-SUREST, SUREST) * lengths
    with_page = np.abs(angles - usual) < QUARTER / 2
    if not with_page.any():
        return axes
    usual = weighted_quantile(angles[with_page], lengths[with_page] ** 2, 0.5)
    square = QUARTER * round(usual / QUARTER)
    if abs(usual - square) * np.sqrt((lengths[with_page] ** 2).sum()) < TILT:
        usual = square
    angles = np.where(with_page & (np.abs(angles - usual) * lengths < TILT), usual, angles)

    level = np.abs(np.cos(angles)) > 0.5
    evidence = np.where(with_page, odds[with_page].sum(), odds)
    flipped = evidence + UPSIDE_DOWN * level * np.sign(np.cos(angles)) < 0
    if way_up is not None:
        lean = np.cos(angles - way_up)
        flipped = np.where(np.abs(lean) > 0.5, lean < 0, flipped)
    angles = angles + np.pi * flipped
    return np.asarray(np.where(angles > 1.25 * np.pi, angles - 2 * np.pi, angles))
