"""Each run of words in the light of its page, by one fitted model.

A network judges for each two runs whether they are in one font, from their likeness, sizes and
places. Each run is then pooled with its like, which cancels what its own letters add, and scored
again. The two scores are mixed into the probabilities that the user gets. A second network gives
the odds of a font that was not taught, and a third tells the styles.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fwpy.arrays import Arrays, Flags, Rows, Values
from fwpy.fonts.prototypes import ITALIC, NO_STYLE
from fwpy.fonts.scores import LineScores
from fwpy.fonts.seen import Seen
from fwpy.fonts.space import Columns
from fwpy.fonts.terms import LEAST_LOG, doubt_terms, pair_terms, style_terms
from fwpy.labels import Label
from fwpy.perceptron import Perceptron
from fwpy.probabilities import expit, log_softmax

AT_A_TIME = 200  # runs that are compared with one another
NEARBY = 1.5  # lines, over which a run's style is evened out
Rescore = Callable[[slice, Rows, Rows], LineScores]  # of some runs, by pooling shares and amounts


@dataclass(frozen=True, eq=False)
class Evidence(Columns):
    """By run, all that the last step weighs. Scores by family are the run's own and its pool's."""

    amount: Rows
    own: Values
    pooled: Values
    support: Rows  # the share of its pool that is other runs
    doubt_terms: Rows
    style_terms: Rows
    italic: Flags  # whether the nearest prototype of its likeliest font is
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
    doubt: Perceptron  # from doubt_terms to the log odds of a font that was not taught
    styles: Perceptron  # from style_terms to the log odds of bold, and of italic
    refusal: float

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "PageContext":
        names = "pair", "doubt", "style"
        pairs, doubt, styles = (Perceptron.from_arrays(arrays, name) for name in names)
        return cls(pairs, arrays["page_mixing"], doubt, styles, float(arrays["page_refusal"]))

    def read(self, scores: LineScores, seen: Seen, rescore: Rescore) -> RunFonts:
        parts = []
        for start in range(0, len(seen.line), AT_A_TIME):
            some = slice(start, start + AT_A_TIME)
            own = scores[some]
            shares, same_size, amounts = self.pools(own, seen[some])
            parts.append(gather(own, rescore(some, shares, amounts), shares, same_size, seen[some]))
        evidence = Evidence.joined(parts)
        odds = scores.unknown_odds
        if scores.refuses:
            odds = self.doubt(evidence.doubt_terms)[:, 0].astype(float)
        bold, italic = self.styles(evidence.style_terms).T > 0
        named = odds < self.refusal
        italic |= named & evidence.italic  # some true italics hardly slant
        sized = named & ~np.isnan(evidence.log_size)
        sizes = np.where(sized, evidence.log_size, evidence.rough_log_size)
        logs = mixed(evidence, self.mixing)
        return RunFonts(
            scores.families, evidence.amount, logs, odds, self.refusal, bold, italic, sizes
        )

    def pools(self, scores: LineScores, seen: Seen) -> tuple[Rows, Rows, Rows]:
        """Each run's shares of the others for its font and for its size, and its pool's amount."""
        # Many unlikely runs must not outweigh a heading's own evidence.
        lines = scores.lines
        odds = self.pairs(pair_terms(scores, seen))
        alike = (2 * expit(odds) - 1).clip(0)
        alike[np.diag_indices(len(lines))] = 1
        weights = alike * lines.weights[:, None]
        shares = weights / weights.sum(1, keepdims=True)
        return shares[..., 0], shares[..., 1], alike[..., 0] @ lines.amount


def gather(
    own: LineScores, pooled: LineScores, shares: Rows, same_size: Rows, seen: Seen
) -> Evidence:
    """``pooled`` scores each run's pool, of which ``shares`` are each other run's parts."""
    lines = own.lines
    support = 1 - shares.diagonal()
    nearby = shares * np.exp(-np.abs(seen.line - seen.line[:, None]) / NEARBY)
    return Evidence(
        lines.amount,
        np.maximum(own.log_probabilities, LEAST_LOG),
        np.maximum(pooled.log_probabilities, LEAST_LOG),
        support,
        doubt_terms(own, pooled, shares, seen).astype(np.float32),
        style_terms(lines, pooled, nearby, seen).astype(np.float32),
        (pooled.styles != NO_STYLE) & (pooled.styles & ITALIC > 0),
        same_size @ lines.log_height + pooled.size_offsets,
        np.asarray(same_size @ lines.log_size, float),
    )


def mixed(evidence: Evidence, mixing: Values) -> Values:
    support = evidence.support[:, None]
    logits = (1 - mixing[0] * support) * evidence.own + mixing[1] * support * evidence.pooled
    return np.asarray(log_softmax(logits, 1))
