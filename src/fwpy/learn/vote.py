"""Self-training by majority vote (Imani, Keyvanpour and Azmi)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from fwpy.arrays import Indices
from fwpy.errors import InputError
from fwpy.learn.neighbors import KNNClassifier
from fwpy.learn.rbf import RBFNetworkClassifier
from fwpy.learn.svm import GaussianSVM
from fwpy.learn.targets import LabelledScoreMixin, coded_targets

FINAL_ESTIMATORS = {"svm": GaussianSVM, "rbf": RBFNetworkClassifier}


class MajorityVoteSelfTraining(LabelledScoreMixin, BaseEstimator):
    """Label the unlabelled samples on which most classifiers agree, and train again.

    This is the font paper's learner. Scale the features first.

    Parameters
    ----------
    estimators : sequence of classifiers, optional
        Three or more voters. By default they are a Gaussian SVM, an RBF network and k nearest
        neighbours.
    final_estimator : {"svm", "rbf"} or classifier, default "svm"
        It is fitted at the end, on all that has a label by then.
    max_iter : int, default 10
        The most rounds of voting. With 0 the learning is supervised.

    Attributes
    ----------
    transduction_ : ndarray
        Each sample's label at the end, or None.
    labeled_iter_ : ndarray of int
        The round that labelled each sample: 0 if its label was given, and −1 if none did.
    termination_condition_ : {"all_labeled", "no_change", "max_iter"}
        Why the voting stopped.

    Examples
    --------
    >>> import fwpy
    >>> vote = fwpy.MajorityVoteSelfTraining().fit([[0], [1], [8], [9]], ["a", None, None, "b"])
    >>> vote.transduction_.tolist(), vote.labeled_iter_.tolist(), vote.termination_condition_
    (['a', 'a', 'b', 'b'], [0, 1, 1, 0], 'all_labeled')
    """

    def __init__(
        self,
        estimators: Sequence[Any] | None = None,
        final_estimator: Any = "svm",
        max_iter: int = 10,
    ) -> None:
        self.estimators = estimators
        self.final_estimator = final_estimator
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any) -> "MajorityVoteSelfTraining":
        """Vote until nothing is left or nothing changes, then fit the final estimator.

        Parameters
        ----------
        X : array-like of shape (samples, features)
            The feature vectors.
        y : array-like of shape (samples,)
            The labels, where None, NaN or −1 marks a sample without one.

        Returns
        -------
        self
            The estimator itself.

        Raises
        ------
        InputError
            If no sample has a label, or a parameter is not valid.
        """
        voters, final = self._checked_estimators()
        rows = validate_data(self, X, dtype=[np.float64, np.float32])
        self.classes_, codes = coded_targets(rows, y)
        self.labeled_iter_ = np.where(codes >= 0, 0, -1)
        fitted = self._vote(voters, rows, codes)
        known = codes >= 0
        stalled = "no_change" if fitted else "max_iter"
        self.termination_condition_ = "all_labeled" if known.all() else stalled
        self.transduction_ = np.array([*self.classes_.tolist(), None], object)[codes]
        ready = [model for model, voter in zip(fitted, voters, strict=False) if voter is final]
        self.estimator_ = ready[0] if ready else clone(final).fit(rows[known], codes[known])
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Classify samples with the final estimator.

        Parameters
        ----------
        X : array-like of shape (samples, features)
            The feature vectors.

        Returns
        -------
        ndarray of shape (samples,)
            Their labels.
        """
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        return np.asarray(self.classes_[self.estimator_.predict(rows)])

    def _vote(self, voters: list[Any], rows: NDArray[Any], codes: Indices) -> list[Any]:
        """Fill in ``codes``. The voters of a round that changed nothing are returned."""
        self.n_iter_ = min(1, self.max_iter)
        for number in range(1, self.max_iter + 1):
            known = codes >= 0
            waiting = np.flatnonzero(codes < 0)
            if not len(waiting):
                break
            self.n_iter_ = number
            taught = rows[known]
            asked = rows[waiting]
            fitted = [clone(voter).fit(taught, codes[known]) for voter in voters]
            agreed = majority(np.array([voter.predict(asked) for voter in fitted]))
            if (agreed < 0).all():
                return fitted
            codes[waiting] = agreed
            self.labeled_iter_[waiting[agreed >= 0]] = number
            del fitted
        return []

    def _checked_estimators(self) -> tuple[list[Any], Any]:
        named = {name: kind() for name, kind in FINAL_ESTIMATORS.items()}
        usual = [*named.values(), KNNClassifier()]
        voters = usual if self.estimators is None else list(self.estimators)
        if len(voters) < 3 or self.max_iter < 0:
            raise InputError("a vote needs three or more estimators, and max_iter of 0 or more")
        final = self.final_estimator
        if not isinstance(final, str):
            return voters, final
        if final not in named:
            raise InputError(f"final_estimator must be 'svm', 'rbf' or a classifier, not {final!r}")
        return voters, named[final]


def majority(votes: NDArray[np.intp]) -> NDArray[np.intp]:
    """In each column, the value that more than half hold (which is then the median), or −1."""
    middle = np.sort(votes, axis=0)[len(votes) // 2]
    return np.where(2 * (votes == middle).sum(0) > len(votes), middle, -1)
