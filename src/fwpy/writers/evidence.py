"""The measures that two pieces of handwriting are compared by. Calibration weighs them.

The first is the distance between two descriptors over the distance between the halves of each.
Like an F statistic it needs no population, so for one writer it stays near the same value in any
script and for any amount of text.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwpy.arrays import Rows
from fwpy.vectors import group_means, row_dots

Table = NDArray[np.float64]

PAIR_MEASURES, COHORT_MEASURES = 5, 13
FULL_AMOUNT = 12_000  # a sample of about four lines counts in full
NOISE_SHARE = 0.7  # of the halves' difference that is also in the whole
SMALL_COHORT = 8.0
LEAST_RATIO = 1.0  # one writer is not closer than this, unless the ink is the same


@dataclass(frozen=True, eq=False)
class Hands:
    """Descriptors as rows, each with the squared length of its noise and its amount of text."""

    vectors: Rows
    noise: Rows
    amount: Rows

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: NDArray[np.intp] | slice) -> "Hands":
        return Hands(self.vectors[rows], self.noise[rows], self.amount[rows])

    def pooled(self, groups: NDArray[np.intp]) -> "Hands":
        """One row for each group of samples."""
        weights = np.minimum(self.amount, FULL_AMOUNT) + 1
        shares = weights / np.bincount(groups, weights)[groups]
        noise = np.bincount(groups, shares**2 * self.noise).astype(np.float32)
        amount = np.bincount(groups, self.amount).astype(np.float32)
        return Hands(group_means(self.vectors, groups, weights), noise, amount)


def pair_measures(first: Hands, second: Hands) -> Table:
    """What needs no gallery, for each pair: (first, second, 5)."""
    dot = (first.vectors @ second.vectors.T).astype(float)
    lengths = [row_dots(hands.vectors, hands.vectors) for hands in (first, second)]
    signals = [
        np.maximum(n - NOISE_SHARE * h.noise, 0.05 * n) + 1e-9
        for n, h in zip(lengths, (first, second), strict=True)
    ]
    noise = first.noise[:, None] + second.noise + 1e-9
    ratio = np.log(np.maximum((lengths[0][:, None] + lengths[1] - 2 * dot) / noise, LEAST_RATIO))
    cosine = np.clip(dot / np.sqrt(signals[0][:, None] * signals[1]), -1, 1)
    thinness = 1 / (first.amount[:, None] + 1) + 1 / (second.amount + 1)
    scarcity = np.log(np.minimum(thinness, 1e-3) * FULL_AMOUNT).clip(-0.5)
    return np.stack([ratio, cosine, scarcity, ratio * scarcity, np.ones_like(dot)], -1)


def cohort_measures(pairs: Table, cosines: Rows, cohort: int) -> Table:
    """Add what a gallery tells: how far each candidate stands out from the first ``cohort``.

    ``pairs`` and ``cosines`` (in the gallery's metric) are indexed by query and candidate.
    """
    trust = (cohort - 1) / (cohort - 1 + SMALL_COHORT)
    standing = _standing(cosines, cohort, 0.05), _standing(-pairs[..., 0], cohort, 0.15)
    return np.concatenate([pairs * (1 - trust), trust * np.dstack([pairs, cosines, *standing])], -1)


def _standing(scores: NDArray[np.floating], cohort: int, usual_spread: float) -> Table:
    """Standard scores against the cohort, less its best member, who may be the writer."""
    others = np.sort(scores[:, :cohort], axis=1)[:, : max(cohort - 1, 1)]
    count = others.shape[1]
    spread = np.sqrt((count * others.var(1) + 4 * usual_spread**2) / (count + 4))
    return np.asarray((scores - others.mean(1)[:, None]) / spread[:, None], float)
