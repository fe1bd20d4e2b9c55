"""From scores to answers, with the lines of a paragraph supporting one another.

Lines that follow each other closely at the same size and weight form a Markov chain in which the
font rarely changes. A heading differs in size, weight or spacing, so it starts a chain of its own,
and a line whose own evidence is strong overrules its chain.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from fwpy.arrays import Flags, Indices, Values
from fwpy.fonts import usage
from fwpy.fonts.prototypes import BOLD, ITALIC, NO_STYLE
from fwpy.fonts.scores import LineScores
from fwpy.fonts.space import Embedded
from fwpy.results import Box, LineFont
from fwpy.vectors import unit_rows

LEAST_AMOUNT = 150  # outline points: about three letters
POINTS_A_LETTER = 60
STAY = 0.97
SAME_SIZE, SAME_WEIGHT = 0.13, 0.45
WIDEST_GAP = 2.0  # ems between two lines of a paragraph
NEIGHBOURS = 3  # on each side
ALIKE = 0.85  # the least cosine between lines of one font, over the page's usual one
POINTS_AN_INCH = 72


def line_fonts(scores: LineScores, boxes: Sequence[Box], dpi: float | None) -> tuple[LineFont, ...]:
    if not boxes:
        return ()
    lines, linked = scores.lines, _links(scores.lines, boxes)
    own, refused = softmax(scores.log_probabilities, 1), scores.unknown_odds >= scores.refusal
    named = usage.other_lines_shares(lines, own * ~refused[:, None])
    chances = _smoothed(own * (1 + usage.FAMILIAR * named), linked)
    winners = chances.argmax(1)
    best = np.arange(len(lines)), winners
    with_neighbours = _support(lines, linked, winners)
    unknown_odds = with_neighbours(scores.unknown_odds)
    unknown_odds += usage.odds_shift(scores, named, winners)
    known = unknown_odds < scores.refusal
    probabilities = (chances[best] * expit(-unknown_odds)).tolist()

    log_sizes = lines.log_height + scores.size_offsets[best]
    log_sizes = np.where(known & ~np.isnan(log_sizes), log_sizes, lines.log_size)
    sizes = np.exp(with_neighbours(log_sizes)).tolist()
    styles = np.where(known, scores.styles[best], NO_STYLE)
    italic = np.where(styles == NO_STYLE, lines.slant > 0.5, styles & ITALIC > 0)
    bold = np.where(styles == NO_STYLE, lines.boldness > 0.5, styles & BOLD > 0)
    fonts = np.where(known, winners, -1)
    bold = usage.bold_beside_body(lines, with_neighbours(lines.boldness), fonts, bold)
    bold = usage.stubs_like_body(lines, bold)
    italic = usage.stubs_like_body(lines, italic)

    def answer(index: int, box: Box) -> LineFont:
        letters, ok = float(lines.amount[index]) / POINTS_A_LETTER, known[index]
        if lines.amount[index] < LEAST_AMOUNT:
            return LineFont(box, "too-little-text", amount=letters)
        return LineFont(
            box,
            "ok" if ok else "unknown",
            family=scores.families[winners[index]] if ok else None,
            probability=probabilities[index] if ok else None,
            bold=bool(bold[index]),
            italic=bool(italic[index]),
            size_px=sizes[index],
            size_pt=sizes[index] * POINTS_AN_INCH / dpi if dpi else None,
            amount=letters,
        )

    return tuple(answer(index, box) for index, box in enumerate(boxes))


def _links(lines: Embedded, boxes: Sequence[Box]) -> Flags:
    """Whether each line continues the one before."""
    starts, ends = np.hsplit(np.array(boxes, float), 2)
    gaps = np.maximum(starts[1:], starts[:-1]) - np.minimum(ends[1:], ends[:-1])
    close = (gaps.min(1) < 0) & (gaps.max(1) < WIDEST_GAP * np.exp(lines.log_size[1:]))
    enough = np.minimum(lines.amount[1:], lines.amount[:-1]) >= LEAST_AMOUNT
    # The size of a short line is known less well.
    slack = np.minimum(lines.weights[1:], lines.weights[:-1]) ** -0.25
    same_size = np.abs(np.diff(lines.log_size)) < SAME_SIZE * slack
    return np.asarray(close & enough & same_size & (np.abs(np.diff(lines.boldness)) < SAME_WEIGHT))


def _support(lines: Embedded, linked: Flags, winners: Indices) -> Callable[[Any], Values]:
    """A function that averages each line's value with its neighbours' in the same font."""
    count = len(lines)
    near = np.arange(count)[:, None] + np.arange(-NEIGHBOURS, NEIGHBOURS + 1)
    present, near = (near >= 0) & (near < count), near.clip(0, count - 1)
    chain, directions = np.cumsum(np.append(0, ~linked)), unit_rows(lines.points)
    cosines = np.einsum("ij,ikj->ik", directions, directions[near])
    alike = cosines > np.clip(ALIKE * np.median(cosines[:, NEIGHBOURS + 1]), 0.4, 0.65)
    agreed = (chain[near] == chain[:, None]) & (winners[near] == winners[:, None])
    shares = (present & alike & agreed) * lines.weights[near] / 2
    shares[:, NEIGHBOURS] = lines.weights
    return lambda values: np.average(values[near], 1, shares.astype(float))


def _smoothed(own: Values, linked: Flags) -> Values:
    """Forward-backward along the chains."""
    own = own + 1e-12
    joint = own * _from_before(own, linked) * _from_before(own[::-1], linked[::-1])[::-1]
    return np.asarray(joint / joint.sum(1, keepdims=True))


def _from_before(chances: Values, linked: Flags) -> Values:
    before = np.ones_like(chances)
    for index in np.flatnonzero(linked):
        belief = before[index] * chances[index]
        before[index + 1] = STAY * belief / belief.sum() + (1 - STAY) / len(belief)
    return before
