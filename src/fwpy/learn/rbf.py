"""The radial basis function network."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

import fwcore
from fwpy.errors import InputError
from fwpy.learn.gaussian import gaussian_kernel, row_blocks
from fwpy.learn.targets import LabelledScoreMixin
from fwpy.learn.whitening import group_means

LLOYD_STEPS = 8
MOST_PROTOTYPES = 2000


class RBFNetworkClassifier(LabelledScoreMixin, BaseEstimator):
    """Gaussian units on prototypes from k-means, and output weights from a ridge solve.

    Parameters
    ----------
    n_prototypes : for each class; by default twice the square root of its size, and 2,000 in all.
    width : a unit's σ in exp(−d²/σ²), as a multiple of the root-mean-square distance from its
        prototype to the samples.
    alpha : added to the diagonal of the normal equations.
    random_state : seeds the clustering.

    >>> network = RBFNetworkClassifier().fit([[0, 0], [1, 1], [0, 1], [1, 0]], list("aabb"))
    >>> network.predict([[0.9, 0.1]]).tolist()
    ['b']
    """

    def __init__(
        self,
        n_prototypes: int | None = None,
        width: float = 1.0,
        alpha: float = 1e-3,
        random_state: Any = 0,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.width = width
        self.alpha = alpha
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> "RBFNetworkClassifier":
        """Cluster each class, then solve for the weights."""
        rows, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(labels)
        if not (
            self.width > 0
            and self.alpha > 0
            and (self.n_prototypes is None or self.n_prototypes >= 1)
        ):
            raise InputError("width, alpha and n_prototypes must be positive")
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self._mean = rows.mean(0, dtype=float)
        centred = (rows - self._mean).astype(np.float32)
        rng, count = check_random_state(self.random_state), len(self.classes_)
        groups = [centred[codes == code] for code in range(count)]
        sizes = [
            self.n_prototypes or min(round(2 * math.sqrt(len(g))), 1 + MOST_PROTOTYPES // count)
            for g in groups
        ]
        centres = np.vstack(
            [_k_means(g, size, rng) for g, size in zip(groups, sizes, strict=True)]
        ).astype(float)
        self.prototypes_ = centres + self._mean
        spread = np.einsum("ij,ij->", centred, centred, dtype=float) / len(rows)
        self.widths_ = self.width * np.sqrt(spread + (centres**2).sum(1)) + 1e-30

        gram, moments = self.alpha * np.eye(len(centres) + 1), np.zeros((len(centres) + 1, count))
        for block in row_blocks(len(rows), len(centres)):
            units = self._units(rows[block])
            gram += units.T @ units
            moments += units.T @ (codes[block, None] == np.arange(count))
        self.weights_ = linalg.cho_solve(linalg.cho_factor(gram), moments)
        return self

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The output for each class; with two classes, the second's less the first's."""
        outputs = self._outputs(X)
        return outputs[:, 1] - outputs[:, 0] if outputs.shape[1] == 2 else outputs

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the highest output."""
        winners = self._outputs(X).argmax(1)
        return np.asarray(self.classes_[winners])

    def _outputs(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        return np.vstack(
            [
                self._units(rows[b]) @ self.weights_
                for b in row_blocks(len(rows), len(self.weights_))
            ]
        )

    def _units(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        units = gaussian_kernel(rows - self._mean, self.prototypes_ - self._mean, self.widths_**-2)
        return np.column_stack([units, np.ones(len(rows))])


def _k_means(
    rows: NDArray[np.float32], count: int, rng: np.random.RandomState
) -> NDArray[np.float32]:
    if len(rows) <= count:
        return rows
    centres = rows[rng.permutation(len(rows))[:count]]
    for _ in range(LLOYD_STEPS):
        nearest = np.unique(fwcore.knn(rows, centres, 1)[1][:, 0], return_inverse=True)[1]
        before, centres = centres, group_means(rows, nearest)
        if np.array_equal(before, centres):
            break
    return centres
