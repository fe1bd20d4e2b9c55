"""A one-against-one Gaussian SVM whose kernel comes from matrix products.

libsvm computes each kernel value with a loop of its own, which takes nearly all its time. Here each
pair of classes is four blocks of one product each, and a class's block with itself serves all its
pairs. A pair too large for memory is solved on the samples that matter most, round by round.
"""

import warnings
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning

from fwcore.margin import TOLERANCE, solve_smo
from fwpy.arrays import Rows
from fwpy.learn.gaussian import Centring, gaussian_kernel, gaussian_matrix, row_blocks
from fwpy.vectors import row_dots

PAIR_ROWS = 11_000  # solved at once; their kernel takes under 500 MB
KEPT_VALUES = 100_000_000  # of the classes' own blocks, from one pair to the next: 400 MB
MOST_ROUNDS = 200


class GaussianSVM(ClassifierMixin, BaseEstimator):
    """``SVC(C=C, gamma="scale")`` on centred features."""

    def __init__(self, C: float = 10.0) -> None:
        self.C = C

    def fit(self, X: Any, y: Any) -> "GaussianSVM":
        self.classes_, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
        order = np.argsort(codes, kind="stable")
        count = len(sizes)
        self._centred = Centring.of(np.asarray(X))
        rows = self._centred(np.asarray(X))[order]
        self._gamma = len(rows) / (float(row_dots(rows, rows).sum(dtype=float)) or 1)
        pairs = _Pairs(np.split(rows, sizes.cumsum()[:-1]), self._gamma, self.C)
        # As in libsvm: a sample of class i has its weight against class j in row j - (j > i).
        weights = np.zeros((count - 1, len(rows)), np.float32)
        by_class = np.split(weights, sizes.cumsum()[:-1], axis=1)
        self._offsets = np.zeros((count, count))
        for first, second in combinations(range(count), 2):
            solved, self._offsets[first, second] = pairs.solve(first, second)
            by_class[first][second - 1] = solved[: sizes[first]]
            by_class[second][first] = solved[sizes[first] :]
        used = weights.any(0)
        self._support = rows[used]
        self._weights = weights[:, used]
        self._starts = np.searchsorted(codes[order][used], np.arange(count + 1))
        return self

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Each class's votes, with the summed margins as a fraction to break ties."""
        scores = []
        for block in row_blocks(len(X), max(len(self._support), self._offsets.size)):
            margins = self._margins(self._centred(X[block]))
            total = margins.sum(2)
            scores.append((margins > 0).sum(2) + total / (3 * (np.abs(total) + 1)))
        return np.vstack(scores)

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.classes_[self.decision_function(np.asarray(X)).argmax(1)])

    def _margins(self, rows: Rows) -> NDArray[np.float64]:
        """By row, how far each class is ahead of each other."""
        kernel = gaussian_kernel(rows, self._support, self._gamma)
        margins = np.tile(self._offsets, (len(rows), 1, 1))
        for code in range(len(self.classes_)):
            own = slice(self._starts[code], self._starts[code + 1])
            against = kernel[:, own] @ self._weights[:, own].T
            margins[:, :code, code] += against[:, :code]
            margins[:, code, code + 1 :] += against[:, code:]
        return np.asarray(margins - margins.swapaxes(1, 2))


class _Pairs:
    """The two-class problems, which must be asked for in the order of their first class."""

    def __init__(self, classes: list[Rows], gamma: float, cost: float) -> None:
        self._classes = classes
        self._gamma = gamma
        self._cost = cost
        self._kept: dict[int, Rows] = {}
        # The last classes are in the most pairs that are still to come.
        values = np.cumsum([len(rows) ** 2 for rows in classes[::-1]])
        self._first_kept = len(classes) - np.searchsorted(values, KEPT_VALUES)

    def solve(self, first: int, second: int) -> tuple[Rows, float]:
        """The weights of both classes' samples, and the offset."""
        sides = [self._classes[first], self._classes[second]]
        targets = np.repeat(np.array([1, -1], np.float32), [len(rows) for rows in sides])
        self._kept = {
            code: block
            for code, block in self._kept.items()
            if code == first or code >= self._first_kept
        }
        if len(targets) > PAIR_ROWS:
            return self._solve_in_rounds(np.vstack(sides), targets)
        own = [self._own_block(first), self._own_block(second)]
        weights, residuals = self._solve_whole(sides, own, 0 * targets, targets)
        return weights, self._offset(weights, residuals, targets)

    def _own_block(self, code: int) -> Rows:
        if code not in self._kept:
            rows = self._classes[code]
            self._kept[code] = gaussian_matrix(rows, rows, self._gamma)
        return self._kept[code]

    def _solve_whole(
        self, sides: list[Rows], own: list[Rows], weights: Rows, residuals: Rows
    ) -> tuple[Rows, Rows]:
        across = gaussian_matrix(sides[0], sides[1], self._gamma)
        back = np.empty(across.shape[::-1], np.float32)
        for start in range(0, len(across), 64):  # in bands, which stay in the cache
            back[:, start : start + 64] = across[start : start + 64].T
        return solve_smo([[own[0], across], [back, own[1]]], self._cost, weights, residuals)

    def _solve_in_rounds(self, rows: Rows, targets: Rows) -> tuple[Rows, float]:
        weights = 0 * targets
        residuals = targets.copy()
        for _ in range(MOST_ROUNDS):
            takers, givers = self._free_residuals(weights, residuals, targets)
            offset = self._offset(weights, residuals, targets)
            if takers.max() - givers.min() < 2 * TOLERANCE:
                break
            urgency = np.maximum(takers - offset, offset - givers)
            urgency[[takers.argmax(), givers.argmin()]] = np.inf
            order = np.argsort(-urgency, kind="stable")
            chosen = [order[targets[order] == sign][: PAIR_ROWS // 2] for sign in (1, -1)]
            sides = [rows[side] for side in chosen]
            members = np.concatenate(chosen)
            own = [gaussian_matrix(side, side, self._gamma) for side in sides]
            solved = self._solve_whole(sides, own, weights[members], residuals[members])[0]
            change = solved - weights[members]
            weights[members] = solved
            moved = rows[members[change != 0]]
            change = change[change != 0]
            for block in row_blocks(len(rows), len(moved)):
                residuals[block] -= gaussian_kernel(rows[block], moved, self._gamma) @ change
        else:
            warnings.warn(
                "the SVM did not converge on a large pair", ConvergenceWarning, stacklevel=2
            )
        return weights, self._offset(weights, residuals, targets)

    def _free_residuals(self, weights: Rows, residuals: Rows, targets: Rows) -> tuple[Rows, Rows]:
        """Those of the samples whose weight can rise, and of those whose weight can fall."""
        ceilings = np.float32(self._cost) * (targets > 0)
        takers = np.where(weights < ceilings, residuals, -np.inf)
        return takers, np.where(weights > ceilings - np.float32(self._cost), residuals, np.inf)

    def _offset(self, weights: Rows, residuals: Rows, targets: Rows) -> float:
        takers, givers = self._free_residuals(weights, residuals, targets)
        on_margin = residuals[takers == givers]
        return float(on_margin.mean() if len(on_margin) else (takers.max() + givers.min()) / 2)
