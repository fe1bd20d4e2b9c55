"""A classifier fitted on the user's own scans, labelled or not."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from fwpy.arrays import Flags, Indices, Rows, Values
from fwpy.encode.standard import LineShape
from fwpy.learn.adaptive import Discriminant, learn_projection, self_train
from fwpy.store.vectors import PackedVectors
from fwpy.vectors import group_means, row_dots, unit_rows

MOST_FITTED = 1500  # lines that the projection learns from
USUAL_SHARPNESS = 8.0


class LearnedClassifier:
    """``classes`` holds each line's class after self-training, or −1."""

    refuses = True

    def __init__(
        self, packed: PackedVectors, given: Indices, weights: Rows, plausible: Flags
    ) -> None:
        fitted = _fitting_lines(given)
        self._mean, self._projection = learn_projection(
            packed.vectors(fitted), packed.splits(fitted), weights[fitted], given[fitted]
        )
        points = np.vstack([self._project(packed.vectors(rows)) for rows in packed.blocks()])
        self.classes = self_train(points, given, weights, plausible)
        known = self.classes >= 0
        self._model = Discriminant.fit(points[known], self.classes[known], weights[known])
        self._sharpness = self._fit_sharpness(points[known], self.classes[known], given[known] >= 0)

    def scores(self, lines: Sequence[LineShape], vectors: Rows) -> Values:
        return np.asarray(self._sharpness * self._model.cosines(self._project(vectors)), float)

    def _project(self, vectors: Rows) -> Rows:
        return unit_rows((vectors - self._mean) @ self._projection)

    def _fit_sharpness(self, points: Rows, classes: Indices, given: Flags) -> float:
        """By the user's own labels, each held against the others of its class."""
        counts, placed = np.bincount(classes), self._model.whitener(points)
        tested = np.flatnonzero(given & (counts[classes] > 1))
        if not len(tested):
            return USUAL_SHARPNESS
        own = np.arange(len(tested)), classes[tested]
        others = group_means(placed, classes)[own[1]] * counts[own[1], None] - placed[tested]
        cosines = self._model.cosines(points[tested]).astype(float)
        cosines[own] = row_dots(unit_rows(placed[tested]), unit_rows(others))

        def loss(log_ratio: float) -> float:
            logs = log_softmax(USUAL_SHARPNESS * np.exp(log_ratio) * cosines, 1)
            return float(4 * log_ratio**2 - logs[own].sum())

        best = minimize_scalar(loss, bounds=(-2, 2), method="bounded")
        return USUAL_SHARPNESS * float(np.exp(best.x))


def _fitting_lines(given: Indices) -> Indices:
    """The classes take turns, so that each is among them; the unlabelled get as many as all."""
    shuffled = np.random.default_rng(0).permutation(len(given))
    order = shuffled[np.argsort(given[shuffled], kind="stable")]
    place = np.arange(len(order)) - np.searchsorted(given[order], given[order])
    turn = place / np.where(given[order] < 0, given.max() + 1, 1)
    return np.sort(order[np.argsort(turn, kind="stable")[: max(MOST_FITTED, 3 * given.max())]])
