"""What a head for fonts makes of lines: each family's probability, and the odds of none of them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from fwpy.arrays import Descriptor, Indices, Rows, Values
from fwpy.fonts.calibration import MISFITS
from fwpy.fonts.prototypes import NO_STYLE
from fwpy.fonts.space import Embedded
from fwpy.labels import Label

CERTAINLY_KNOWN = -30.0  # log odds


@dataclass(frozen=True, eq=False)
class LineScores:
    """By line. ``log_probabilities`` are by family, given that the font is one of them."""

    families: list[Label]
    lines: Embedded
    log_probabilities: Values
    unknown_odds: Values  # the log odds of a font that was not taught
    misfits: Values  # as from measure_misfits
    styles: Indices  # of the likeliest family's nearest prototype, like the next
    size_offsets: Values
    weight_cosines: Rows  # as from Prototypes.nearest_weights, like the next
    strokes: Values
    refuses: bool = True  # whether the odds mean anything

    @classmethod
    def bare(cls, families: list[Label], lines: Embedded, logs: Values) -> "LineScores":
        """Of a classifier that knows neither styles nor unknown fonts."""
        count = len(lines)
        odds = np.full(count, CERTAINLY_KNOWN)
        misfits = np.zeros((count, len(MISFITS)))
        blanks = np.full(count, NO_STYLE), np.full(count, np.nan)
        weights = np.full((count, 2), -2, np.float32), np.full((count, 2), np.nan)
        return cls(families, lines, logs, odds, misfits, *blanks, *weights, refuses=False)

    def __getitem__(self, rows: Any) -> "LineScores":
        by_line = vars(self).keys() - {"families", "refuses"}
        return replace(self, **{name: getattr(self, name)[rows] for name in by_line})


class FontClassifier(Protocol):
    """What a head for fonts gives."""

    families: list[Label]  # sorted
    from_scans: Collection[Label]  # those that the user's images taught, in any script
    population: str | None  # what its probabilities were calibrated on

    def score(self, rows: Descriptor, among: Collection[Label]) -> LineScores | Values:
        """The scores of those of its families that are ``among`` these.

        A classifier that knows neither styles nor unknown fonts gives only the log probabilities.
        """
