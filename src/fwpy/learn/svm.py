"""A one-against-one Gaussian SVM whose kernel comes from matrix products.

libsvm computes each kernel value with a loop of its own, which takes nearly all its time. Here it
only solves. Past a size, each pair of classes gets its own matrix, so that memory stays bounded.
"""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC

from fwpy.learn.gaussian import gaussian_kernel, row_blocks

JOINT_ROWS = 1500  # above this, with few classes, small matrices that stay in the cache are faster
FEW_CLASSES = 24
MATRIX_ROWS = 11_000  # just under 1 GB


class GaussianSVM(ClassifierMixin, BaseEstimator):
    """``SVC(C=C, gamma="scale")`` on centred features."""

    def __init__(self, C: float = 10.0) -> None:
        self.C = C

    def fit(self, X: Any, y: Any) -> "GaussianSVM":
        self.classes_, codes = np.unique(y, return_inverse=True)
        order, count = np.argsort(codes, kind="stable"), len(self.classes_)
        self._mean = np.mean(X, 0, dtype=float)
        rows, codes = (np.asarray(X)[order] - self._mean).astype(np.float32), codes[order]
        self._gamma = len(rows) / (float(np.einsum("ij,ij->", rows, rows, dtype=float)) or 1)
        # As in libsvm: a sample of class i has its weight against class j in row j - (j > i).
        weights = np.zeros((max(count - 1, 1), len(rows)), np.float32)
        self._offsets = np.zeros((count, count))
        joint = len(rows) <= (JOINT_ROWS if count <= FEW_CLASSES else MATRIX_ROWS)
        groups = (
            [tuple(range(count))] if joint and count > 1 else list(combinations(range(count), 2))
        )
        for group in groups:
            members = np.flatnonzero(np.isin(codes, group))
            solved = self._solve(rows[members], codes[members])
            support = members[solved.support_]
            if len(group) == 2:  # scikit-learn flips the signs of a binary machine
                weights[
                    np.where(codes[support] == group[0], group[1] - 1, group[0]), support
                ] = -solved.dual_coef_[0]
                self._offsets[group] = -solved.intercept_[0]
            else:
                weights[:, support] = solved.dual_coef_
                self._offsets[np.triu_indices(count, 1)] = solved.intercept_
        used = weights.any(0)
        self._support, self._weights = rows[used], weights[:, used]
        self._starts = np.searchsorted(codes[used], np.arange(count + 1))
        return self

    def _solve(self, rows: NDArray[np.float32], codes: NDArray[np.intp]) -> Any:
        if len(rows) > MATRIX_ROWS:
            return SVC(C=self.C, gamma=self._gamma, cache_size=500).fit(rows, codes)
        kernel = np.empty((len(rows), len(rows)))
        for block in row_blocks(len(rows), len(rows)):
            kernel[block] = gaussian_kernel(rows[block], rows, self._gamma)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return SVC(C=self.C, kernel="precomputed").fit(kernel, codes)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Each class's votes, with the summed margins as a fraction to break ties."""
        count, scores = len(self.classes_), []
        for block in row_blocks(len(X), max(len(self._support), count**2)):
            kernel = gaussian_kernel(
                (X[block] - self._mean).astype(np.float32), self._support, self._gamma
            )
            margins = np.zeros((len(kernel), count, count))
            for code in range(count if count > 1 else 0):
                own = slice(self._starts[code], self._starts[code + 1])
                against = kernel[:, own] @ self._weights[:, own].T
                margins[:, :code, code] += against[:, :code]
                margins[:, code, code + 1 :] += against[:, code:]
            margins += self._offsets
            margins -= margins.swapaxes(1, 2)
            total = margins.sum(2)
            scores.append((margins > 0).sum(2) + total / (3 * (np.abs(total) + 1)))
        return np.vstack(scores)

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.classes_[self.decision_function(np.asarray(X)).argmax(1)])
