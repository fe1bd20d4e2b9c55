"""Class means, compared by cosine once the variation within classes is damped."""

from dataclasses import dataclass

import numpy as np

from fwpy.arrays import Indices, Rows
from fwpy.learn.whitening import Whitener
from fwpy.vectors import group_means, unit_rows

CLASS_SOFTNESS = 0.3


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Class means, compared by cosine once the variation within classes is damped."""

    whitener: Whitener
    means: Rows

    @classmethod
    def fit(cls, points: Rows, classes: Indices, weights: Rows) -> "Discriminant":
        means = group_means(points, classes, weights)
        deviations = (points - means[classes]) * np.sqrt(weights)[:, None]
        # A covariance from few samples is trusted less.
        softness = CLASS_SOFTNESS + 2 * points.shape[1] / max(len(points) - len(means), 1)
        whitener = Whitener.fit(deviations, softness, points.shape[1])
        return cls(whitener, unit_rows(whitener(means)))

    def place(self, points: Rows) -> Rows:
        return unit_rows(self.whitener(points))

    def cosines(self, points: Rows) -> Rows:
        return np.asarray(self.place(points) @ self.means.T)
