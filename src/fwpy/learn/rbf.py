"""The radial basis function network."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from fwpy.arrays import Indices, Rows
from fwpy.errors import InputError
from fwpy.learn.gaussian import Centring, gaussian_kernel
from fwpy.learn.targets import LabelledScoreMixin, labelled_rows
from fwpy.vectors import row_dots

LLOYD_STEPS = 8
MOST_PROTOTYPES = 2000
ROWS_A_BLOCK = 512  # enough for the matrix products, and few enough to stay in the cache


class RBFNetworkClassifier(LabelledScoreMixin, BaseEstimator):
    """Gaussian units on prototypes from k-means, and output weights from a ridge solve.

    Parameters
    ----------
    n_prototypes : int, optional
        The number for each class. The default is twice the square root of the class's size, up to
        about 2,000 in all.
    width : float, default 1
        A unit's σ in exp(−d²/σ²), as a multiple of the root-mean-square distance from its prototype
        to the samples.
    alpha : float, default 0.001
        What is added to the diagonal of the normal equations.
    random_state : int or RandomState, default 0
        The seed of the clustering.

    Examples
    --------
    >>> import fwpy
    >>> network = fwpy.RBFNetworkClassifier().fit([[0, 0], [1, 1], [0, 1], [1, 0]], list("aabb"))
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
        """Cluster each class, and then solve for the weights.

        Parameters
        ----------
        X : array_like of shape (samples, features)
            The feature vectors.
        y : array_like of shape (samples,)
            The labels. None, NaN or −1 marks a sample without one, which is left out.

        Returns
        -------
        self
            The fitted classifier.

        Raises
        ------
        InputError
            If no sample has a label, or a parameter is not positive.
        """
        given = validate_data(self, X, dtype=[np.float64, np.float32])
        rows, self.classes_, codes = labelled_rows(given, y)
        if (
            not min(self.width, self.alpha, 1 if self.n_prototypes is None else self.n_prototypes)
            > 0
        ):
            raise InputError("width, alpha and n_prototypes must be positive")
        self._centred = Centring.of(rows)
        centred = self._centred(rows, rows.dtype)
        self._centres = self._clustered(centred.astype(np.float32, copy=False), codes).astype(float)
        spread = row_dots(centred, centred).mean(dtype=float)
        self._widths = self.width * np.sqrt(spread + (self._centres**2).sum(1)) + 1e-18
        self.prototypes_ = self._centres * self._centred.scale + self._centred.mean
        self.widths_ = self._widths * self._centred.scale
        self.weights_ = self._solved(centred, codes)
        return self

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Give the network's outputs.

        Parameters
        ----------
        X : array_like of shape (samples, features)
            The feature vectors.

        Returns
        -------
        ndarray of shape (samples, classes) or (samples,)
            The output for each class. With two classes, it is the second's less the first's.
        """
        outputs = self._outputs(X)
        return outputs[:, 1] - outputs[:, 0] if outputs.shape[1] == 2 else outputs

    def predict(self, X: Any) -> NDArray[Any]:
        """Name the class with the highest output.

        Parameters
        ----------
        X : array_like of shape (samples, features)
            The feature vectors.

        Returns
        -------
        ndarray of shape (samples,)
            A label for each sample.
        """
        winners = self._outputs(X).argmax(1)
        return np.asarray(self.classes_[winners])

    def _clustered(self, centred: Rows, codes: Indices) -> Rows:
        rng = check_random_state(self.random_state)
        count = len(self.classes_)
        centres = []
        for code in range(count):
            own = centred[codes == code]
            usual = min(round(2 * math.sqrt(len(own))), 1 + MOST_PROTOTYPES // count)
            centres.append(_k_means(own, self.n_prototypes or usual, rng))
        return np.vstack(centres)

    def _solved(self, centred: NDArray[Any], codes: Indices) -> NDArray[np.float64]:
        size = len(self._centres) + 1
        targets = np.eye(len(self.classes_))
        # The units are nearly collinear, so the normal equations need double precision.
        gram = self.alpha * np.eye(size, order="F")
        moments = np.zeros((size, len(targets)))
        blocks = _blocks(len(centred))
        for block, units in zip(blocks, self._units(centred[b] for b in blocks), strict=True):
            gram = linalg.blas.dsyrk(1, units.T, 1, gram, overwrite_c=True)
            moments += (targets[codes[block]].T @ units).T
        factor = linalg.cho_factor(gram, overwrite_a=True)
        return np.asarray(linalg.cho_solve(factor, moments))

    def _outputs(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        centred = (self._centred(rows[block], rows.dtype) for block in _blocks(len(rows)))
        return np.vstack([units @ self.weights_ for units in self._units(centred)])

    def _units(self, blocks: Iterable[NDArray[Any]]) -> Iterator[NDArray[np.float64]]:
        """The last unit is infinitely wide, so it is the constant 1."""
        centres = np.pad(self._centres, ((0, 1), (0, 0)))
        gamma = np.append(self._widths**-2, 0)
        for centred in blocks:
            centres = centres.astype(centred.dtype, copy=False)
            units = gaussian_kernel(centred, centres, gamma.astype(centred.dtype))
            yield units.astype(float, copy=False)


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + ROWS_A_BLOCK) for start in range(0, count, ROWS_A_BLOCK)]


def _k_means(rows: Rows, count: int, rng: np.random.RandomState) -> Rows:
    if len(rows) <= count:
        return rows
    middle = rows.mean(0)
    rows = rows - middle  # so that the products below do not cancel
    centres = rows[rng.permutation(len(rows))[:count]]
    nearest = np.zeros(0, np.intp)
    for _ in range(LLOYD_STEPS):
        before = nearest
        halves = row_dots(centres, centres) / 2
        closeness = (rows[block] @ centres.T - halves for block in _blocks(len(rows)))
        nearest = np.concatenate([scores.argmax(1) for scores in closeness])
        if np.array_equal(before, nearest):
            break
        sizes = np.bincount(nearest)
        shares = (1 / sizes[nearest]).astype(np.float32)
        centres = (sparse.csc_matrix((shares, nearest, np.arange(len(rows) + 1))) @ rows)[sizes > 0]
    return np.asarray(centres + middle)
