"""Targets in which some samples have no label."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length

from fwpy.arrays import Indices
from fwpy.errors import InputError
from fwpy.labels import is_unlabelled, label_array, label_key, spelled_alike


def split_targets(y: Any) -> tuple[NDArray[np.bool_], NDArray[Any]]:
    """Which rows have a label, and those labels."""
    if y is None:
        raise InputError("this estimator requires y to be passed, but the target y is None")
    given = np.array(y, object) if isinstance(y, list | tuple) else np.asarray(y)
    values = column_or_1d(given, warn=True)
    if values.dtype.kind in "biuf":
        known = (values != -1) & ~np.isnan(values)
        return known, values[known]
    known = np.array([not is_unlabelled(value) for value in values], bool)
    return known, label_array(spelled_alike(values[known].tolist()))


def coded_targets(rows: NDArray[Any], y: Any) -> tuple[NDArray[Any], Indices]:
    """The classes in order, and each row's place among them, or −1 if it has no label."""
    known, labels = split_targets(y)
    check_consistent_length(rows, known)
    if not known.any():
        raise InputError("y holds only NaN, None or -1: at least one sample needs a label")
    check_classification_targets(labels)
    codes = np.full(len(rows), -1)
    classes, codes[known] = np.unique(labels, return_inverse=True)
    if classes.tolist() == [1] and not known.all():
        raise InputError("-1 marks a sample without a label; call the two classes 0 and 1")
    return classes, codes


def labelled_rows(rows: NDArray[Any], y: Any) -> tuple[NDArray[Any], NDArray[Any], Indices]:
    """The rows that have a label, the classes in order, and each row's place among them."""
    classes, codes = coded_targets(rows, y)
    known = codes >= 0
    return rows if known.all() else rows[known], classes, codes[known]


class LabelledScoreMixin(ClassifierMixin):
    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Measure how often ``predict`` is right on the samples that have a label.

        Parameters
        ----------
        X : array-like of shape (samples, features)
            The feature vectors.
        y : array-like of shape (samples,)
            The true labels, where None, NaN or −1 marks a sample to pass over.
        sample_weight : array-like of shape (samples,), optional
            How much each sample counts.

        Returns
        -------
        float
            The share of right answers, from 0 to 1.

        Raises
        ------
        InputError
            If ``y`` has another length than ``X``, or no label.
        """
        predicted = self.predict(X)
        known, labels = split_targets(y)
        if len(known) != len(predicted) or not known.any():
            raise InputError(
                f"scoring {len(predicted)} samples needs as many labels, and one known"
            )
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        if labels.dtype.kind in "biuf":
            right = predicted[known].astype(object) == labels.astype(object)
        else:
            pairs = zip(predicted[known], labels, strict=True)
            right = [label_key(guess) == label_key(label) for guess, label in pairs]
        return float(np.average(right, weights=weights))


class LabelledKFold(BaseCrossValidator):
    """Stratified folds of the labelled samples. The unlabelled ones are in every training fold.

    A class's only sample is never tested, as nothing could teach it.

    Parameters
    ----------
    n_splits : int, default 5
        The number of folds, at least 2.
    shuffle : bool, default False
        Deal each class's samples to the folds in a random order.
    random_state : int or RandomState, optional
        The seed of that order.

    Examples
    --------
    >>> import fwpy
    >>> folds, y = fwpy.LabelledKFold(2), ["a", "a", "b", "b", None]
    >>> folds.get_n_splits(), [train.tolist() for train, _ in folds.split([[0]] * 5, y)]
    (2, [[1, 3, 4], [0, 2, 4]])
    """

    def __init__(self, n_splits: int = 5, shuffle: bool = False, random_state: Any = None) -> None:
        self.n_splits = n_splits
        self.shuffle = shuffle
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Count the folds.

        Parameters
        ----------
        X, y, groups : object
            Not used. scikit-learn passes them to every splitter.

        Returns
        -------
        int
            ``n_splits``.
        """
        return self.n_splits

    def _iter_test_indices(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[NDArray[np.intp]]:
        known, labels = split_targets(y)
        _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
        order = np.flatnonzero(counts[codes] > 1)
        if not 2 <= self.n_splits <= len(order):
            raise InputError(f"cannot make {self.n_splits} folds of {len(order)} testable samples")
        if self.shuffle:
            order = check_random_state(self.random_state).permutation(order)
        rows = np.flatnonzero(known)[order[np.argsort(codes[order], kind="stable")]]
        for fold in range(self.n_splits):
            yield rows[fold :: self.n_splits]
