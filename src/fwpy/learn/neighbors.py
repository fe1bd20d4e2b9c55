"""The k-nearest-neighbour classifier, on our kernel."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

import fwcore
from fwpy.errors import InputError
from fwpy.learn.targets import LabelledScoreMixin, labelled_rows

PAPER_NEIGHBOURS = 10


class KNNClassifier(LabelledScoreMixin, BaseEstimator):
    """A vote among the exact nearest neighbours. A tie goes to the class with the nearest one.

    Parameters
    ----------
    n_neighbors : by default the font paper's 10, capped at the median number of samples a class.
    metric : "euclidean", "chi2" or "cosine".
    n_jobs : threads.

    >>> KNNClassifier().fit([[0], [1], [9]], ["a", "b", "c"]).predict([[7]]).tolist()
    ['c']
    """

    def __init__(
        self,
        n_neighbors: int | None = None,
        metric: Literal["euclidean", "chi2", "cosine"] = "euclidean",
        n_jobs: int = 1,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> "KNNClassifier":
        """Keep the samples that have a label."""
        given = validate_data(self, X, dtype=np.float32)
        rows, self.classes_, self._codes = labelled_rows(given, y)
        if self.metric == "chi2":
            check_non_negative(rows, "KNNClassifier")
        capped = min(PAPER_NEIGHBOURS, int(np.median(np.bincount(self._codes))))
        self.n_neighbors_ = capped if self.n_neighbors is None else self.n_neighbors
        if not 1 <= self.n_neighbors_ <= len(rows):
            raise InputError(
                f"n_neighbors must be from 1 to n_samples = {len(rows)}, not {self.n_neighbors}"
            )
        self._index = fwcore.KNNIndex(rows, self.metric)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the vote, in the order of ``classes_``."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float32, reset=False)
        _, nearest = self._index.query(rows, self.n_neighbors_, n_jobs=self.n_jobs)
        weights = 1 + 1e-9 * 0.5 ** np.arange(self.n_neighbors_)
        cells = self._codes[nearest] + len(self.classes_) * np.arange(len(rows))[:, None]
        size = len(rows) * len(self.classes_)
        votes = np.bincount(cells.ravel(), np.tile(weights, len(rows)), size)
        return np.asarray(votes.reshape(len(rows), -1) / weights.sum())

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the most votes."""
        winners = self.predict_proba(X).argmax(1)
        return np.asarray(self.classes_[winners])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.metric == "chi2"
        return tags
