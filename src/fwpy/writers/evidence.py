"""The measures that two pieces of handwriting are compared by. Calibration weighs them.

The first is their likeness: the cosine of their descriptors, in the mix of scripts that they share,
and corrected for the noise of a short text. The others are the conditions under which that was
measured. They say how high one writer's likeness and two writers' usually lie, and how far apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from fwcore._caching import cached_property
from fwpy.arrays import Descriptor, Indices, Rows, Values
from fwpy.encode.handwriting import NUMBERS
from fwpy.encode.quantized import stacked, vectors_of
from fwpy.vectors import group_means, row_dots, unit_rows

CONDITIONS = (
    "scarcity",  # of the ink that is compared
    "noise",  # the share of the descriptors that the text alone explains
    "signal",  # what is left, which an unknown script swells for all its writers alike
    "excess",  # the signal beyond what a writer alone gives
    "familiarity",
    "arabic",
    "unfamiliar arabic",  # such as Persian, whose writers share what the prior has not seen
    "script gap",
    "shape gap",  # how differently frequent the shapes are, as in two languages
    "pixel",
    "pixel gap",
    "coarse",  # whether both have large pixels, whose blur makes any two writers more alike
    "pen gap",
    "clean",  # whether both are fine scans of familiar material; this one stays last
)
FULL_AMOUNT = 12_000  # a sample of about four lines counts in full
NOISE_SHARE = 0.7  # of the halves' difference that is also in the whole
LEAST_SIGNAL = 0.15  # of a descriptor's squared length
USUAL_SIGNAL = 0.16
FINE_PIXEL = 0.74  # standard units
SHARING = 0.7  # how far each sample is moved towards the mix of scripts that both have


@dataclass(frozen=True, eq=False)
class HandVectors:
    """Descriptors as rows of floats. ``HandEncoder`` explains the fields."""

    vectors: Rows
    contrasts: Rows
    profiles: Rows
    noise: Rows
    amount: Rows
    arabic: Rows
    pixel: Rows
    pen: Rows
    familiarity: Rows

    @classmethod
    def of(cls, descriptors: Sequence[Descriptor]) -> "HandVectors":
        rows = stacked(descriptors)
        numbers = {name: rows[name].copy() for name in NUMBERS}
        return cls(
            vectors_of(rows), vectors_of(rows, "contrast"), rows["profile"].copy(), **numbers
        )

    @cached_property
    def squares(self) -> Rows:
        return row_dots(self.vectors, self.vectors)

    @cached_property
    def mixed(self) -> Indices:
        """The rows that have both kinds of script."""
        return np.flatnonzero((self.arabic > 0) & (self.arabic < 1))

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Indices | slice) -> "HandVectors":
        return HandVectors(*(getattr(self, field.name)[rows] for field in fields(self)))

    def pooled(self, groups: Indices) -> "HandVectors":
        """One row for each group of samples."""
        weights = np.minimum(self.amount, FULL_AMOUNT) + 1
        shares = weights / np.bincount(groups, weights)[groups]

        def total(values: NDArray[np.floating]) -> Rows:
            return np.bincount(groups, values).astype(np.float32)

        arabic = (total(weights * self.arabic) / total(weights)).clip(0, 1)
        vectors = group_means(self.vectors, groups, weights)
        contrasts = np.zeros_like(vectors)
        for group in np.flatnonzero((arabic > 0) & (arabic < 1)):
            own = np.flatnonzero(groups == group)
            contrasts[group] = self[own]._contrast(shares[own].astype(np.float32))
        return HandVectors(
            vectors,
            contrasts,
            unit_rows(group_means(self.profiles, groups, weights)),
            total(shares**2 * self.noise),
            total(self.amount),
            arabic,
            *(total(shares * values) for values in (self.pixel, self.pen, self.familiarity)),
        )

    def _contrast(self, shares: Rows) -> Rows:
        """All the samples' Arabic script less all their other writing."""
        arabic = shares * self.arabic
        other = shares * (1 - self.arabic)
        arabic = arabic / (arabic.sum() + 1e-12)
        other = other / (other.sum() + 1e-12)
        moves = arabic * (1 - self.arabic) + other * self.arabic
        return np.asarray((arabic - other) @ self.vectors + moves @ self.contrasts)


def pair_measures(first: HandVectors, second: HandVectors) -> Values:
    """For each pair its likeness, and then its ``CONDITIONS``: (first, second, 15)."""
    a = first.arabic[:, None].astype(float)
    b = second.arabic.astype(float)
    arabic = np.minimum(a, b)
    other = np.minimum(1 - a, 1 - b)
    moves = [
        SHARING * (arabic * (1 - own) - other * own) / (arabic + other + 1e-9) for own in (a, b)
    ]
    thinness = _thinness(first.amount[:, None], a, moves[0]) + _thinness(second.amount, b, moves[1])
    scarcity = np.log(thinness * FULL_AMOUNT)

    def both(values: list[Rows]) -> tuple[Values, Values]:
        """The mean of the two sides' values, and the gap between them."""
        return (values[0][:, None] + values[1]) / 2.0, np.abs(values[0][:, None] - values[1])

    sides = first, second
    lengths = [np.sqrt(_signals(side)) for side in sides]
    signal, signal_gap = both([side.squares - side.noise for side in sides])
    usual = USUAL_SIGNAL + 0.025 * np.maximum(scarcity, 0)
    familiarity = both([side.familiarity.clip(0.3, 0.9) for side in sides])[0] - 0.6
    script = (a + b - 1) / 2
    measures = [
        _shared_dots(first, second, moves) / (lengths[0][:, None] * lengths[1]),
        scarcity,
        both([np.log(side.noise / (side.squares + 1e-9)) for side in sides])[0],
        10 * (signal - USUAL_SIGNAL),
        10 * np.maximum(signal - signal_gap / 2 - usual, 0),
        familiarity,
        script,
        3 * np.maximum(-familiarity, 0) * script,
        np.abs(a - b),
        np.log(10 * (1.001 - first.profiles @ second.profiles.T)),
        *both([np.log(side.pixel) for side in sides]),
        np.log(np.minimum(first.pixel[:, None], second.pixel) / FINE_PIXEL).clip(0),
        both([np.log(side.pen / 4 + 1e-3) for side in sides])[1],
        np.minimum(_cleanness(first)[:, None], _cleanness(second)),
    ]
    return np.stack(measures, -1, dtype=float)


def distance_ratios(first: HandVectors, second: HandVectors) -> Values:
    """For each pair, the squared distance over that between the halves of each."""
    squares = first.squares[:, None] + second.squares - 2 * first.vectors @ second.vectors.T
    return np.asarray(squares / (first.noise[:, None] + second.noise + 1e-9), float)


def _cleanness(hands: HandVectors) -> Rows:
    fine = (-3 * np.log(hands.pixel)).clip(0, 1)
    return np.asarray(fine * (3 * hands.familiarity - 0.7).clip(0, 1))


def _signals(hands: HandVectors) -> Rows:
    """The squared lengths that the descriptors would have with endless text."""
    return np.maximum(
        hands.squares - NOISE_SHARE * hands.noise, LEAST_SIGNAL * hands.squares + 1e-9
    )


def _shared_dots(first: HandVectors, second: HandVectors, moves: list[Values]) -> Values:
    """Dot products, once each side has been moved along its contrast by so much."""
    dots = (first.vectors @ second.vectors.T).astype(float)
    rows = first.mixed
    columns = second.mixed
    own = first.contrasts[rows]
    others = second.contrasts[columns]
    dots[rows] += moves[0][rows] * (own @ second.vectors.T)
    dots[:, columns] += moves[1][:, columns] * (first.vectors @ others.T)
    both = np.ix_(rows, columns)
    dots[both] += moves[0][both] * moves[1][both] * (own @ others.T)
    return dots


def _thinness(amount: Rows, arabic: Values, move: Values) -> Values:
    """One over the amount of text that is in effect left, once one script is weighed up."""
    return np.asarray((1 + move**2 / (arabic * (1 - arabic) + 1e-9)) / (amount + 1))
