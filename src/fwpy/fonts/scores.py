"""What a head for fonts makes of lines: each family's probability, and the odds of none of them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

from fwpy.arrays import Descriptor, Indices, Values
from fwpy.fonts.space import Embedded
from fwpy.labels import Label


@dataclass(frozen=True, eq=False)
class LineScores:
    """By line. ``log_probabilities`` are by family, given that the font is one of them."""

    families: list[Label]
    lines: Embedded
    log_probabilities: Values
    unknown_odds: Values  # the log odds of a font that was not taught
    refusal: float  # those odds, from which no font is named
    styles: Indices  # by family, as in Prototypes
    size_offsets: Values  # by family


class FontClassifier(Protocol):
    """What a head for fonts gives."""

    families: list[Label]  # sorted
    population: str | None  # what its probabilities were calibrated on

    def score(self, rows: Descriptor, among: Collection[Label]) -> LineScores | Values:
        """The scores of those of its families that are ``among`` these.

        A classifier that knows neither styles nor unknown fonts gives only the log probabilities.
        """
