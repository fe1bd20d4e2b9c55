"""From a page's lines to their scores, and to one answer for a whole image."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_softmax, softmax

from fwpy.arrays import Descriptor, Values
from fwpy.errors import InputError
from fwpy.fonts.default import shape_steps
from fwpy.fonts.prototypes import NO_STYLE
from fwpy.fonts.scores import FontClassifier, LineScores
from fwpy.fonts.space import Embedded
from fwpy.labels import Label
from fwpy.method import Method
from fwpy.results import Candidate
from fwpy.segment.page import PreparedPage

CERTAINLY_KNOWN = -30.0  # log odds


@dataclass(frozen=True, eq=False)
class EncodedLines:
    """A page's lines by a method's encoder and, if that tells no styles, by the shipped one too."""

    rows: Descriptor
    styles: Embedded | None

    @classmethod
    def of(cls, method: Method[FontClassifier], page: PreparedPage) -> "EncodedLines":
        encoder, head = shape_steps(method)
        styles = None if head is method.head else head.space.embed(encoder.encode(page))
        rows = np.asarray(method.encoder.encode(page))
        if len(rows) != len(page.lines):
            raise InputError(f"{method.encoder.version} must give one row for each line")
        return cls(rows, styles)

    def scores(self, classifier: FontClassifier, among: Collection[Label]) -> LineScores:
        found = classifier.score(self.rows, among)
        if isinstance(found, LineScores):
            return found
        assert self.styles is not None
        return LineScores(
            [family for family in classifier.families if family in among],
            self.styles,
            found,
            np.full(len(found), CERTAINLY_KNOWN),
            0.0,
            np.full(found.shape, NO_STYLE),
            np.full(found.shape, np.nan),
        )


def pooled_scores(scores: LineScores) -> LineScores:
    """The scores of the font that most of the text is in, as if of one line."""
    if len(scores.lines) == 1:
        return scores
    amounts, own = scores.lines.amount + 1, softmax(scores.log_probabilities, 1)
    chances: Values = amounts @ own / amounts.sum()
    # The lines that agree with the winner give its odds, style and size.
    shares = amounts * (own[:, chances.argmax()] + 1e-9)
    shares /= shares.sum()
    styles = scores.styles[:, chances.argmax()]
    commonest = np.bincount(styles - NO_STYLE, shares).argmax() + NO_STYLE
    typical = [np.argmax(shares * (styles == commonest))]
    return replace(
        scores,
        lines=scores.lines.pooled(shares),
        log_probabilities=log_softmax(np.log(chances + 1e-30))[None],
        unknown_odds=(shares @ scores.unknown_odds)[None],
        styles=scores.styles[typical],
        size_offsets=scores.size_offsets[typical],
    )


def ranked_candidates(scores: LineScores, top: int) -> tuple[Candidate, ...]:
    logs = scores.log_probabilities[0]
    chances = softmax(logs) * expit(-scores.unknown_odds[0])
    return tuple(
        Candidate(scores.families[index], float(-logs[index]), float(chances[index]))
        for index in np.argsort(-logs, kind="stable")[:top]
    )
