"""What makes a stored model a scikit-learn classifier."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from fwpy.errors import InputError
from fwpy.store.model import Images, labelled_samples


class UntaughtError(InputError, NotFittedError):
    """A model was asked before it was taught anything."""


class Estimator(ClassifierMixin, BaseEstimator):
    _UNTAUGHT: ClassVar[type[InputError]] = UntaughtError

    def score(self, images: Images, labels: Any = None, sample_weight: Any = None) -> float:
        """The share of the labelled images that are predicted rightly.

        >>> writers.score(["examples/questioned.png"], ["hand-b"])
        1.0
        """
        samples = labelled_samples(images, labels)
        known = [index for index, sample in enumerate(samples) if sample.label is not None]
        if not known:
            raise InputError("scoring needs at least one labelled image")
        guesses = self.predict([samples[index] for index in known]).tolist()
        spelling = self.gallery.collection.contents().spelling
        right = [
            guess == spelling(samples[index].label)
            for index, guess in zip(known, guesses, strict=True)
        ]
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(np.average(right, weights=weights))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = tags.input_tags.string = True
        return tags
