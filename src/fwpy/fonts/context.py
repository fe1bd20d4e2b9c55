"""Each run of words in the light of its page, by one fitted model.

A network judges for each two runs whether they are in one font, from their likeness, sizes and
places. Each run is then pooled with its like, which cancels what its own letters add, and scored
again. Logistic models turn the two scores into the probabilities that the user gets, and a second
network tells the styles.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_softmax

from fwpy.arrays import Arrays, Flags, Indices, Rows, Values
from fwpy.fonts.calibration import coarseness
from fwpy.fonts.prototypes import BOLD, ITALIC, NO_STYLE
from fwpy.fonts.scores import LineScores
from fwpy.fonts.space import FULL_AMOUNT, Columns, Embedded
from fwpy.labels import Label
from fwpy.learn.perceptron import Perceptron
from fwpy.vectors import unit_rows, weighted_quantile

AT_A_TIME = 200  # runs that are compared with one another
HALF_STEADY = 600  # the outline points at which half of a run's place is its font's
LEAST_LOG = -25.0
NEARBY = 1.5  # lines, over which a run's style is evened out
Rescore = Callable[[slice, Rows, Rows], LineScores]  # of some runs, by pooling shares and amounts


@dataclass(frozen=True, eq=False)
class Evidence(Columns):
    """By run, all that the last step weighs. Scores by family are the run's own and its pool's."""

    amount: Rows
    own: Values
    pooled: Values
    support: Rows  # the share of its pool that is other runs
    doubt_terms: Values
    style_terms: Values
    log_size: Values  # as its likeliest font fills the em, or NaN
    rough_log_size: Values  # whatever its font


@dataclass(frozen=True, eq=False)
class RunFonts:
    """By run. ``log_probabilities`` are by family, given that the font is one of them."""

    families: list[Label]
    amount: Rows
    log_probabilities: Values
    unknown_odds: Values
    refusal: float  # those odds, from which no font is named
    bold: Flags
    italic: Flags
    log_size: Values


@dataclass(frozen=True, eq=False)
class PageContext:
    pairs: Perceptron  # from pair_terms to the log odds of one font, and of one font at one size
    mixing: Values  # how far the pool's scores take the place of a run's own
    doubt: Values
    styles: Perceptron  # from style_rows to the log odds of bold, and of italic
    refusal: float

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "PageContext":
        pairs, styles = (Perceptron.from_arrays(arrays, name) for name in ("pair", "style"))
        mixing, doubt = arrays["page_mixing"], arrays["page_doubt"]
        return cls(pairs, mixing, doubt, styles, float(arrays["page_refusal"]))

    def read(
        self, scores: LineScores, boxes: Indices, line: Indices, blur: Rows, rescore: Rescore
    ) -> RunFonts:
        parts = []
        for start in range(0, len(line), AT_A_TIME):
            some = slice(start, start + AT_A_TIME)
            own = scores[some]
            shares, same_size, amounts = self.pools(own, boxes[some], line[some])
            parts.append(
                gather(
                    own, rescore(some, shares, amounts), shares, same_size, line[some], blur[some]
                )
            )
        evidence = Evidence.joined(parts)
        odds = evidence.doubt_terms @ self.doubt if scores.refuses else scores.unknown_odds
        bold, italic = self.styles(style_rows(evidence.style_terms, odds)).T > 0
        sized = (odds < self.refusal) & ~np.isnan(evidence.log_size)
        sizes = np.where(sized, evidence.log_size, evidence.rough_log_size)
        logs = mixed(evidence, self.mixing)
        return RunFonts(
            scores.families, evidence.amount, logs, odds, self.refusal, bold, italic, sizes
        )

    def pools(self, scores: LineScores, boxes: Indices, line: Indices) -> tuple[Rows, Rows, Rows]:
        """Each run's shares of the others for its font and for its size, and its pool's amount."""
        # Many unlikely runs must not outweigh a heading's own evidence.
        lines, odds = scores.lines, self.pairs(pair_terms(scores, boxes, line))
        alike = (2 * expit(odds) - 1).clip(0)
        alike[np.diag_indices(len(lines))] = 1
        weights = alike * lines.weights[:, None]
        shares = weights / weights.sum(1, keepdims=True)
        return shares[..., 0], shares[..., 1], alike[..., 0] @ lines.amount


def pair_terms(scores: LineScores, boxes: Indices, line: Indices) -> Rows:
    """(runs, runs, terms), the same either way round."""
    lines, chances = scores.lines, np.exp(scores.log_probabilities.clip(LEAST_LOG))
    directions = unit_rows(lines.points)
    cosines = directions @ directions.T
    steady = np.sqrt((lines.amount + 1) / (lines.amount + HALF_STEADY))
    likeness = cosines / steady / steady[:, None]
    best = (likeness - 9 * np.eye(len(lines), dtype=np.float32)).max(1).clip(0)
    amounts, ems = np.log(lines.weights) / 2, np.exp(lines.log_size)
    gaps = np.maximum(boxes[:, None, :2], boxes[:, :2]) - np.minimum(
        boxes[:, None, 2:], boxes[:, 2:]
    )
    terms = [
        cosines,
        likeness.clip(-1, 2),
        np.log(chances @ chances.T).clip(-15, -2) / 5,  # how surely they name two fonts
        line == line[:, None],
        np.full(cosines.shape, 1 / len(line)),
    ]
    terms.append(np.log1p(gaps.max(2).clip(0) / np.sqrt(np.outer(ems, ems) + 1)) / 2)
    for values in (amounts, best.clip(0, 2), coarseness(lines)):
        terms += [np.minimum.outer(values, values), np.maximum.outer(values, values)]
    for values in (4 * lines.log_height, 4 * lines.log_size, lines.boldness, lines.slant):
        terms.append(np.abs(values - values[:, None]).clip(0, 2))
    return np.stack(terms, -1, dtype=np.float32)


def gather(
    own: LineScores, pooled: LineScores, shares: Rows, same_size: Rows, line: Indices, blur: Rows
) -> Evidence:
    """``pooled`` scores each run's pool, of which ``shares`` are each other run's parts."""
    lines, support = own.lines, 1 - shares.diagonal()
    nearby = shares * np.exp(-np.abs(line - line[:, None]) / NEARBY)
    winners = np.arange(len(lines)), pooled.log_probabilities.argmax(1)
    return Evidence(
        lines.amount,
        np.maximum(own.log_probabilities, LEAST_LOG),
        np.maximum(pooled.log_probabilities, LEAST_LOG),
        support,
        _doubt_terms(own, pooled, support, own.log_probabilities[winners], blur),
        _style_terms(lines, pooled.lines, nearby, pooled.styles, winners[1], blur),
        same_size @ lines.log_height + pooled.size_offsets,
        np.asarray(same_size @ lines.log_size, float),
    )


def mixed(evidence: Evidence, mixing: Values) -> Values:
    support = evidence.support[:, None]
    logits = (1 - mixing[0] * support) * evidence.own + mixing[1] * support * evidence.pooled
    return np.asarray(log_softmax(logits, 1))


def style_rows(style_terms: Values, unknown_odds: Values) -> Rows:
    """The usual weight of an unknown font is unknown too."""
    return np.column_stack([style_terms, expit(2.5 * unknown_odds + 1)]).astype(np.float32)


def _doubt_terms(
    own: LineScores, pooled: LineScores, support: Rows, agreement: Values, blur: Rows
) -> Values:
    alone, together = own.unknown_odds.clip(-15, 15), pooled.unknown_odds.clip(-15, 15)
    length = np.log(own.lines.weights)
    plenty = np.log(pooled.lines.amount.clip(FULL_AMOUNT, 20 * FULL_AMOUNT) / FULL_AMOUNT)
    coarse = coarseness(pooled.lines)
    ones = np.ones(len(alone))
    lone_terms = ones, alone, length
    pool_terms = ones, alone, together, length, plenty, plenty * together, coarse, coarse * together
    pool_terms_too = np.maximum(agreement, -10), plenty * coarse, blur, blur * together
    lone = (1 - support)[:, None] * np.column_stack(lone_terms)
    return np.hstack([lone, support[:, None] * np.column_stack([*pool_terms, *pool_terms_too])])


def _style_terms(
    own: Embedded, pooled: Embedded, nearby: Values, styles: Indices, fonts: Indices, blur: Rows
) -> Values:
    """Ink and scanner shift every weight, so a run is also held against the lightest text."""
    terms = [own.weights, pooled.weights, np.full(len(own), 1 / len(own)), coarseness(pooled), blur]
    for flag, name in ((BOLD, "boldness"), (ITALIC, "slant")):
        together = nearby @ getattr(own, name) / nearby.sum(1)
        body, bulk = np.zeros(len(own)), np.zeros(len(own))
        nearest = np.where(styles == NO_STYLE, 0, np.where(styles & flag, 1, -1))
        for font in np.unique(fonts):
            same = fonts == font
            body[same] = weighted_quantile(together[same], own.weights[same], 0.25)
            nearest[same] = weighted_quantile(nearest[same], own.weights[same], 0.25)
            bulk[same] = 1 - 1 / max(own.weights[same].sum(), 1)
        lightest = weighted_quantile(together, own.weights, 0.25)
        terms += [together, body, 2 * (together - body), together - lightest, nearest / 2]
    return np.column_stack([*terms, bulk])
