"""From verdicts to answers, with the lines of a paragraph supporting one another.

Lines that follow each other closely at the same size and weight form a Markov chain in which the
font rarely changes. A heading differs in size, weight or spacing, so it starts a chain of its own,
and a line whose own evidence is strong overrules its chain.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax

from fwpy.fonts.judge import Verdicts
from fwpy.fonts.prototypes import NO_STYLE, Values
from fwpy.learn.whitening import unit_rows
from fwpy.results import Box, LineFont

LEAST_AMOUNT = 150  # outline points: about three letters
POINTS_A_LETTER = 60
STAY = 0.97
SAME_SIZE, SAME_WEIGHT = 0.13, 0.45
PARAGRAPH_STEP = 3.2  # ems from one line to the next, at most
NEIGHBOURS = 3
ALIKE = 0.6  # the least cosine between two lines of one font
POINTS_AN_INCH = 72


def line_fonts(
    verdicts: Verdicts, boxes: Sequence[Box], refusal: float, dpi: float | None
) -> list[LineFont]:
    lines, count = verdicts.lines, len(boxes)
    if not count:
        return []
    linked = _links(verdicts, boxes)
    chances = _smoothed(softmax(verdicts.log_probabilities, 1), linked)
    best = np.arange(count), chances.argmax(1)

    # Each line borrows from its neighbours in the chain that have the same font.
    chain, directions = np.cumsum(np.append(0, ~linked)), unit_rows(lines.points)
    near = np.arange(count)[:, None] + np.arange(-NEIGHBOURS, NEIGHBOURS + 1)
    present, near = (near >= 0) & (near < count), near.clip(0, count - 1)
    alike = np.einsum("ij,ikj->ik", directions, directions[near]) > ALIKE
    shares = (
        (present & alike & (chain[near] == chain[:, None]) & (best[1][near] == best[1][:, None]))
        * lines.weights[near]
        * 0.5
    )
    shares[:, NEIGHBOURS] = lines.weights
    shares /= shares.sum(1, keepdims=True)
    strangeness = (shares * verdicts.strangeness[near]).sum(1)
    known = strangeness < refusal
    sizes = np.exp(
        (shares * (lines.traits[:, 2] + known * verdicts.size_offsets[best])[near]).sum(1)
    )
    styles = np.where(known, verdicts.styles[best], NO_STYLE)
    styles = np.where(
        styles == NO_STYLE, 2 * (lines.traits[:, 0] > 0.5) + (lines.traits[:, 1] > 0.5), styles
    )
    probabilities = chances[best] * expit(-strangeness)

    answers = []
    for index, box in enumerate(boxes):
        amount, size, ok = float(lines.amount[index]), float(sizes[index]), known[index]
        if amount < LEAST_AMOUNT:
            answers.append(LineFont(box, "too-little-text", amount=amount / POINTS_A_LETTER))
            continue
        answers.append(
            LineFont(
                box,
                "ok" if ok else "unknown",
                verdicts.families[best[1][index]] if ok else None,
                float(probabilities[index]) if ok else None,
                bool(styles[index] & 2),
                bool(styles[index] & 1),
                size,
                size * POINTS_AN_INCH / dpi if dpi else None,
                amount / POINTS_A_LETTER,
            )
        )
    return answers


def _links(verdicts: Verdicts, boxes: Sequence[Box]) -> np.ndarray:
    """Whether each line continues the one before."""
    lines, corners = verdicts.lines, np.array(boxes, float)
    steps, em = np.abs(np.diff(lines.traits, axis=0)), np.exp(lines.traits[1:, 2])
    # The size of a short line is known less well.
    slack = np.minimum(lines.weights[1:], lines.weights[:-1]) ** -0.25
    gaps = np.maximum(corners[1:, :2], corners[:-1, :2]) - np.minimum(
        corners[1:, 2:], corners[:-1, 2:]
    )
    close = (gaps.min(1) < 0) & (gaps.max(1) < (PARAGRAPH_STEP - 1.2) * em)
    enough = np.minimum(lines.amount[1:], lines.amount[:-1]) >= LEAST_AMOUNT
    return np.asarray(
        close & enough & (steps[:, 2] < SAME_SIZE * slack) & (steps[:, 0] < SAME_WEIGHT)
    )


def _smoothed(own: Values, linked: np.ndarray) -> Values:
    """Forward-backward along the chains."""
    own = own + 1e-12
    passes = []
    for chances, links in ((own, linked), (own[::-1], linked[::-1])):
        before = np.ones_like(chances)
        for index in np.flatnonzero(links):
            belief = before[index] * chances[index]
            before[index + 1] = STAY * belief / belief.sum() + (1 - STAY) / len(belief)
        passes.append(before)
    joint = own * passes[0] * passes[1][::-1]
    return np.asarray(joint / joint.sum(1, keepdims=True))
