"""The font paper's head: self-training by majority vote, on any features of lines."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.preprocessing import StandardScaler

from fwpy.arrays import Arrays, Descriptor, Values
from fwpy.errors import InputError
from fwpy.fonts.scores import FontClassifier
from fwpy.labels import Label
from fwpy.learn.gaussian import Centring
from fwpy.learn.vote import FINAL_ESTIMATORS, MajorityVoteSelfTraining
from fwpy.method import Head
from fwpy.probabilities import log_softmax
from fwpy.store.contents import Contents

# The paper has no probabilities; these only turn each estimator's scores into shares.
_SHARPNESS = {"svm": 2.0, "rbf": 7.0}
_CENTRING = "_centred"  # the one attribute of either estimator that is not an array or a number


@dataclass(eq=False)
class FontVoteHead(Head[FontClassifier]):
    """Standardises the rows, labels the unlabelled ones by vote, and classifies. It never abstains.

    Parameters
    ----------
    final_estimator : {"svm", "rbf"}, default "svm"
        What classifies once the vote is over: a Gaussian SVM or an RBF network.

    Raises
    ------
    InputError
        If ``final_estimator`` is neither.

    Examples
    --------
    >>> import fwpy
    >>> fwpy.FontRecognizer("wavelet").steps.head.final_estimator
    'svm'
    """

    final_estimator: Literal["svm", "rbf"] = "svm"

    def __post_init__(self) -> None:
        if self.final_estimator not in _SHARPNESS:
            raise InputError(
                f"final_estimator must be 'svm' or 'rbf', not {self.final_estimator!r}"
            )
        self.version = f"vote-{self.final_estimator}"
        self.reads_samples = False

    def fit(self, contents: Contents, descriptors: Sequence[Descriptor], earlier: Arrays) -> Arrays:
        """Learn from the samples' rows, as :meth:`Head.fit` says.

        :meta private:
        """
        scaler = StandardScaler()
        rows = scaler.fit_transform(np.vstack(descriptors))
        vote = MajorityVoteSelfTraining(final_estimator=self.final_estimator)
        state = vars(vote.fit(rows, contents.codes.repeat(list(map(len, descriptors)))).estimator_)
        learned = {name: value for name, value in state.items() if "_" in (name[0], name[-1])}
        centring = learned.pop(_CENTRING)
        scaling = {"mean": scaler.mean_, "scale": scaler.scale_, "centre": centring.mean}
        values = {**learned, **scaling, "range": centring.scale}
        return {name: np.asarray(value) for name, value in values.items()}

    def classifier(
        self, contents: Contents, descriptors: Sequence[Descriptor], fitted: Arrays
    ) -> FontClassifier:
        """The classifier that the fitted arrays describe.

        :meta private:
        """
        return VoteClassifier(contents.labels, self.final_estimator, fitted)


class VoteClassifier:
    def __init__(self, families: list[Label], final: str, fitted: Arrays) -> None:
        self.families = families
        self.from_scans: Collection[Label] = families
        self.population: str | None = None
        self._sharpness = _SHARPNESS[final]
        self._mean, self._scale = (fitted[name].astype(np.float32) for name in ("mean", "scale"))
        self._estimator = FINAL_ESTIMATORS[final]()
        state = {name: array if array.ndim else array.item() for name, array in fitted.items()}
        centring = Centring(state["centre"], float(state["range"]))
        learned = {name: value for name, value in state.items() if "_" in (name[0], name[-1])}
        vars(self._estimator).update({**learned, _CENTRING: centring})

    def score(self, rows: Descriptor, among: Collection[Label]) -> Values:
        chosen = [family in among for family in self.families]
        if not len(rows):
            return np.zeros((0, sum(chosen)))
        standard = (np.asarray(rows, np.float32) - self._mean) / self._scale
        scores = self._estimator.decision_function(standard)
        scores = scores if scores.ndim == 2 else np.column_stack([-scores, scores]) / 2
        return np.asarray(log_softmax(self._sharpness * scores[:, chosen], 1))
