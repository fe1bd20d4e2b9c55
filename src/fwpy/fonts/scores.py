"""What a head for fonts makes of lines: each family's probability, and the odds of none of them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Protocol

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
    styles: Indices  # of the likeliest family's nearest prototype, like the next
    size_offsets: Values
    refuses: bool = True  # whether the odds mean anything

    def __getitem__(self, rows: Any) -> "LineScores":
        names = "lines", "log_probabilities", "unknown_odds", "styles", "size_offsets"
        return replace(self, **{name: getattr(self, name)[rows] for name in names})


class FontClassifier(Protocol):
    """What a head for fonts gives."""

    families: list[Label]  # sorted
    from_scans: Collection[Label]  # those that the user's images taught, in any script
    population: str | None  # what its probabilities were calibrated on

    def score(self, rows: Descriptor, among: Collection[Label]) -> LineScores | Values:
        """The scores of those of its families that are ``among`` these.

        A classifier that knows neither styles nor unknown fonts gives only the log probabilities.
        """
