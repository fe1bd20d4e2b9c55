"""A metric learned from the samples at hand, labelled or not."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fwpy.arrays import Arrays, Indices, Rows
from fwpy.learn.whitening import Whitener
from fwpy.vectors import group_means, row_dots, unit_rows

RANK = 320
PRIOR_SAMPLES = 2.0  # the origin counts as so many samples in the mean
DIFFERENCE_WEIGHT = 0.4
WITHIN_SOFTNESS, TOTAL_SOFTNESS = 1.0, 2.0


@dataclass(frozen=True, eq=False)
class LearnedMetric:
    """Damps what varies within a class, then what all the samples share, and compares by cosine."""

    mean: Rows
    within: Whitener
    total: Whitener

    @classmethod
    def fit(cls, rows: Rows, differences: Rows, classes: Indices) -> "LearnedMetric":
        """``differences`` are between the parts of one sample; class −1 is unlabelled."""
        mean = rows.sum(0) / np.float32(len(rows) + PRIOR_SAMPLES)
        deviations = [differences * np.float32(DIFFERENCE_WEIGHT)]
        if (known := classes >= 0).any():
            _, groups, counts = np.unique(classes[known], return_inverse=True, return_counts=True)
            from_means = rows[known] - group_means(rows[known], groups)[groups]
            deviations.append(from_means[counts[groups] > 1])
        within = Whitener.fit(np.vstack(deviations), WITHIN_SOFTNESS, RANK)
        return cls(mean, within, Whitener.fit(within(rows - mean), TOTAL_SOFTNESS, RANK))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "LearnedMetric":
        whiteners = (Whitener.from_arrays(arrays, name) for name in ("within", "total"))
        return cls(arrays["mean"], *whiteners)

    def arrays(self) -> Arrays:
        return {"mean": self.mean, **self.within.arrays("within"), **self.total.arrays("total")}

    def __call__(self, rows: Rows) -> Rows:
        return unit_rows(self._whitened(rows))

    def lengths(self, rows: Rows) -> Rows:
        whitened = self._whitened(rows)
        return np.asarray(np.sqrt(row_dots(whitened, whitened)) + np.float32(1e-12))

    def cosines_to(self, query: Rows) -> Callable[[Rows, Rows], Rows]:
        """A function of rows and their ``lengths``, which spares whitening the rows themselves."""
        direction = self.within(self.total(self(query)))
        offset = self.mean @ direction
        return lambda rows, lengths: np.asarray((rows @ direction - offset) / lengths)

    def _whitened(self, rows: Rows) -> Rows:
        return self.total(self.within(rows - self.mean))
