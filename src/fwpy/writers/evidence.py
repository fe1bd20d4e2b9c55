"""The measures that two pieces of handwriting are compared by. Calibration weighs them.

The first is the distance between two descriptors over the distance between the halves of each.
Like an F statistic it needs no population, so for one writer it stays near the same value in any
script and for any amount of text.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwcore._caching import cached_property
from fwpy.arrays import Descriptor, Indices, Rows, Values
from fwpy.encode.quantized import stacked, vectors_of
from fwpy.vectors import group_means, row_dots

PAIR_MEASURES, COHORT_MEASURES = 5, 13
FULL_AMOUNT = 12_000  # a sample of about four lines counts in full
NOISE_SHARE = 0.7  # of the halves' difference that is also in the whole
SMALL_COHORT = 8.0
LEAST_RATIO = 1.0  # one writer is not closer than this, unless the ink is the same


@dataclass(frozen=True, eq=False)
class HandVectors:
    """Descriptors as rows, each with the squared length of its noise and its amount of text."""

    vectors: Rows
    noise: Rows
    amount: Rows

    @classmethod
    def of(cls, descriptors: Sequence[Descriptor]) -> "HandVectors":
        rows = stacked(descriptors)
        return cls(vectors_of(rows), rows["noise"].copy(), rows["amount"].copy())

    @cached_property
    def squares(self) -> Rows:
        return row_dots(self.vectors, self.vectors)

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Indices | slice) -> "HandVectors":
        return HandVectors(self.vectors[rows], self.noise[rows], self.amount[rows])

    def pooled(self, groups: Indices) -> "HandVectors":
        """One row for each group of samples."""
        weights = np.minimum(self.amount, FULL_AMOUNT) + 1
        shares = weights / np.bincount(groups, weights)[groups]
        noise = np.bincount(groups, shares**2 * self.noise).astype(np.float32)
        amount = np.bincount(groups, self.amount).astype(np.float32)
        return HandVectors(group_means(self.vectors, groups, weights), noise, amount)


def pair_measures(first: HandVectors, second: HandVectors) -> Values:
    """What needs no gallery, for each pair: (first, second, 5)."""
    dot = (first.vectors @ second.vectors.T).astype(float)
    signals = [
        np.maximum(own.squares - NOISE_SHARE * own.noise, 0.05 * own.squares) + 1e-9
        for own in (first, second)
    ]
    ratio = np.log(np.maximum(_ratios(first, second, dot), LEAST_RATIO))
    cosine = np.clip(dot / np.sqrt(signals[0][:, None] * signals[1]), -1, 1)
    thinness = 1 / (first.amount[:, None] + 1) + 1 / (second.amount + 1)
    scarcity = np.log(np.minimum(thinness, 1e-3) * FULL_AMOUNT).clip(-0.5)
    return np.stack([ratio, cosine, scarcity, ratio * scarcity, np.ones_like(dot)], -1)


def distance_ratios(first: HandVectors, second: HandVectors) -> Values:
    """For each pair, the squared distance over that between the halves of each."""
    return _ratios(first, second, first.vectors @ second.vectors.T)


def _ratios(first: HandVectors, second: HandVectors, dots: NDArray[np.floating]) -> Values:
    squares = first.squares[:, None] + second.squares - 2 * dots
    return np.asarray(squares / (first.noise[:, None] + second.noise + 1e-9), float)


def cohort_measures(pairs: Values, cosines: Rows, cohort: int) -> Values:
    """Add what a gallery tells: how far each candidate stands out from the first ``cohort``.

    ``pairs`` and ``cosines`` (in the gallery's metric) are indexed by query and candidate.
    """
    trust = (cohort - 1) / (cohort - 1 + SMALL_COHORT)
    standing = _standing(cosines, cohort, 0.05), _standing(-pairs[..., 0], cohort, 0.15)
    return np.concatenate([pairs * (1 - trust), trust * np.dstack([pairs, cosines, *standing])], -1)


def _standing(scores: NDArray[np.floating], cohort: int, usual_spread: float) -> Values:
    """Standard scores against the cohort, less its best member, who may be the writer."""
    others = np.sort(scores[:, :cohort], axis=1)[:, : max(cohort - 1, 1)]
    count = others.shape[1]
    spread = np.sqrt((count * others.var(1) + 4 * usual_spread**2) / (count + 4))
    return np.asarray((scores - others.mean(1)[:, None]) / spread[:, None], float)
