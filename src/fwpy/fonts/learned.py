"""A classifier fitted on the user's own scans, labelled or not."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from fwpy.fonts.prototypes import Indices, Values
from fwpy.learn.adaptive import Discriminant, learn_projection, self_train
from fwpy.learn.whitening import Rows, group_means, unit_rows
from fwpy.store.vectors import PackedVectors

MOST_FITTED = 1500  # lines that the projection learns from
USUAL_SHARPNESS = 8.0


class LearnedClassifier:
    """``classes`` holds each line's class after self-training, or −1."""

    def __init__(
        self, packed: PackedVectors, given: Indices, weights: Rows, plausible: np.ndarray
    ) -> None:
        # Labelled lines come first, in turns by class, so that every class is among those fitted.
        shuffled = np.random.default_rng(0).permutation(len(given))
        order = shuffled[np.argsort(given[shuffled], kind="stable")]
        turn = np.arange(len(order)) - np.searchsorted(given[order], given[order])
        fitted = np.sort(
            order[
                np.argsort(turn / np.where(given[order] < 0, given.max() + 1, 1), kind="stable")[
                    : max(MOST_FITTED, 3 * given.max())
                ]
            ]
        )
        self._mean, self._projection = learn_projection(
            packed.vectors(fitted), packed.splits(fitted), weights[fitted], given[fitted]
        )
        points = np.vstack(
            [self._project(packed.vectors(slice(i, i + 1024))) for i in range(0, len(given), 1024)]
        )
        self.classes = self_train(points, given, weights, plausible)
        known = self.classes >= 0
        self._model = Discriminant.fit(points[known], self.classes[known], weights[known])
        self._sharpness = self._fit_sharpness(points[known], self.classes[known], given[known] >= 0)

    def scores(self, vectors: Rows) -> Values:
        """Log probabilities of the classes, up to a constant."""
        return np.asarray(self._sharpness * self._model.cosines(self._project(vectors)), float)

    def _project(self, vectors: Rows) -> Rows:
        return unit_rows((vectors - self._mean) @ self._projection)

    def _fit_sharpness(self, points: Rows, classes: Indices, given: np.ndarray) -> float:
        """By the user's own labels, each held against the others of its class."""
        counts, placed = np.bincount(classes), self._model.whitener(points)
        tested = np.flatnonzero(given & (counts[classes] > 1))
        own = np.arange(len(tested)), classes[tested]
        others = group_means(placed, classes)[own[1]] * counts[own[1], None] - placed[tested]
        cosines = self._model.cosines(points[tested]).astype(float)
        cosines[own] = np.einsum("ij,ij->i", unit_rows(placed[tested]), unit_rows(others))

        def loss(log_ratio: float) -> float:
            return (
                float(
                    4 * log_ratio**2
                    - log_softmax(USUAL_SHARPNESS * np.exp(log_ratio) * cosines, 1)[own].sum()
                )
                if len(tested)
                else log_ratio**2
            )

        return USUAL_SHARPNESS * float(
            np.exp(minimize_scalar(loss, bounds=(-2, 2), method="bounded").x)
        )
