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
    n_neighbors : int, optional
        The number of voters. The default is the font paper's 10, or the median number of samples in
        a class if that is less.
    metric : {"euclidean", "chi2", "cosine"}, default "euclidean"
        The distance between two samples.
    n_jobs : int, default 1
        The number of threads, or −1 for every core.

    Examples
    --------
    >>> import fwpy
    >>> fwpy.KNNClassifier().fit([[0], [1], [9]], ["a", "b", "c"]).predict([[7]]).tolist()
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
        """Keep the samples that have a label.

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
            If no sample has a label, or fewer than ``n_neighbors`` do.
        """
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
        """Give each class's share of the vote.

        Parameters
        ----------
        X : array_like of shape (samples, features)
            The feature vectors.

        Returns
        -------
        ndarray of shape (samples, classes)
            The shares, in the order of ``classes_``.
        """
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float32, reset=False)
        _, nearest = self._index.query(rows, self.n_neighbors_, n_jobs=self.n_jobs)
        weights = 1 + 1e-9 * 0.5 ** np.arange(self.n_neighbors_)
        cells = self._codes[nearest] + len(self.classes_) * np.arange(len(rows))[:, None]
        size = len(rows) * len(self.classes_)
        votes = np.bincount(cells.ravel(), np.tile(weights, len(rows)), size)
        return np.asarray(votes.reshape(len(rows), -1) / weights.sum())

    def predict(self, X: Any) -> NDArray[Any]:
        """Name the class with the most votes.

        Parameters
        ----------
        X : array_like of shape (samples, features)
            The feature vectors.

        Returns
        -------
        ndarray of shape (samples,)
            A label for each sample.
        """
        winners = self.predict_proba(X).argmax(1)
        return np.asarray(self.classes_[winners])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.metric == "chi2"
        return tags
