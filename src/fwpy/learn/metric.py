"""A metric learned from the samples at hand, labelled or not."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwpy.arrays import Rows
from fwpy.learn.whitening import Whitener
from fwpy.vectors import group_means, unit_rows

RANK = 320
PRIOR_SAMPLES = 2.0  # the origin counts as so many samples in the mean
SPLIT_WEIGHT = 0.4
WITHIN_SOFTNESS, TOTAL_SOFTNESS = 1.0, 2.0


@dataclass(frozen=True, eq=False)
class LearnedMetric:
    """Damps what varies within a class, then what all the samples share, and compares by cosine."""

    mean: Rows
    within: Whitener
    total: Whitener

    @classmethod
    def fit(cls, rows: Rows, splits: Rows, classes: NDArray[np.intp]) -> "LearnedMetric":
        """``splits`` are differences between the parts of one sample; class −1 is unlabelled."""
        mean = rows.sum(0) / np.float32(len(rows) + PRIOR_SAMPLES)
        deviations = [splits * np.float32(SPLIT_WEIGHT)]
        if (known := classes >= 0).any():
            _, groups, counts = np.unique(classes[known], return_inverse=True, return_counts=True)
            from_means = rows[known] - group_means(rows[known], groups)[groups]
            deviations.append(from_means[counts[groups] > 1])
        within = Whitener.fit(np.vstack(deviations), WITHIN_SOFTNESS, RANK)
        return cls(mean, within, Whitener.fit(within(rows - mean), TOTAL_SOFTNESS, RANK))

    def __call__(self, rows: Rows) -> Rows:
        return unit_rows(self.total(self.within(rows - self.mean)))
