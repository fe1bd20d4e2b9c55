"""From verdicts to answers, with the lines of a paragraph supporting one another.

Lines that follow each other closely at the same size and weight form a Markov chain in which the
font rarely changes. A heading differs in size, weight or spacing, so it starts a chain of its own,
and a line whose own evidence is strong overrules its chain.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax

from fwpy.fonts.judge import Verdicts
from fwpy.fonts.prototypes import BOLD, ITALIC, NO_STYLE, Indices, Values
from fwpy.fonts.space import Embedded
from fwpy.learn.whitening import unit_rows
from fwpy.page.components import Flags
from fwpy.results import Box, LineFont

LEAST_AMOUNT = 150  # outline points: about three letters
POINTS_A_LETTER = 60
STAY = 0.97
SAME_SIZE, SAME_WEIGHT = 0.13, 0.45
WIDEST_GAP = 2.0  # ems between two lines of a paragraph
NEIGHBOURS = 3  # on each side
ALIKE = 0.6  # the least cosine between two lines of one font
PAGE_DOUBT = 2.5  # log odds
POINTS_AN_INCH = 72


def line_fonts(verdicts: Verdicts, boxes: Sequence[Box], dpi: float | None) -> tuple[LineFont, ...]:
    if not boxes:
        return ()
    lines = verdicts.lines
    linked = _links(lines, boxes)
    chances = _smoothed(softmax(verdicts.log_probabilities, 1), linked)
    winners = chances.argmax(1)
    best = np.arange(len(lines)), winners
    near, shares = _support(lines, linked, winners)
    strangeness = (shares * verdicts.strangeness[near]).sum(1)
    strangeness += _page_doubt(lines, strangeness >= verdicts.refusal)
    known = strangeness < verdicts.refusal
    log_sizes = lines.log_height + verdicts.size_offsets[best]
    log_sizes = np.where(known & ~np.isnan(log_sizes), log_sizes, lines.log_size)
    sizes = np.exp((shares * log_sizes[near]).sum(1)).tolist()
    by_look = BOLD * (lines.boldness > 0.5) + ITALIC * (lines.slant > 0.5)
    styles = np.where(known & (verdicts.styles[best] != NO_STYLE), verdicts.styles[best], by_look)
    probabilities = (chances[best] * expit(-strangeness)).tolist()

    def answer(index: int, box: Box) -> LineFont:
        letters, ok = float(lines.amount[index]) / POINTS_A_LETTER, known[index]
        if lines.amount[index] < LEAST_AMOUNT:
            return LineFont(box, "too-little-text", amount=letters)
        return LineFont(
            box,
            "ok" if ok else "unknown",
            family=verdicts.families[winners[index]] if ok else None,
            probability=probabilities[index] if ok else None,
            bold=bool(styles[index] & BOLD),
            italic=bool(styles[index] & ITALIC),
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


def _support(lines: Embedded, linked: Flags, winners: Indices) -> tuple[Indices, Values]:
    """Each line's neighbours, and their shares in its answer: none unless they have its font."""
    count = len(lines)
    near = np.arange(count)[:, None] + np.arange(-NEIGHBOURS, NEIGHBOURS + 1)
    present, near = (near >= 0) & (near < count), near.clip(0, count - 1)
    chain, directions = np.cumsum(np.append(0, ~linked)), unit_rows(lines.points)
    alike = np.einsum("ij,ikj->ik", directions, directions[near]) > ALIKE
    agreed = (chain[near] == chain[:, None]) & (winners[near] == winners[:, None])
    shares = (present & alike & agreed) * lines.weights[near] / 2
    shares[:, NEIGHBOURS] = lines.weights
    return near, shares / shares.sum(1, keepdims=True)


def _page_doubt(lines: Embedded, refused: Flags) -> Values:
    """A short line among text that was refused, such as handwriting, is likely more of it."""
    others = lines.amount.sum() - lines.amount
    share = (lines.amount @ refused - lines.amount * refused) / (others + LEAST_AMOUNT)
    return np.asarray(PAGE_DOUBT * share * (1 - lines.weights))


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
