"""From scores to probabilities.

``scipy.special`` has the same functions, but importing it takes longer than answering a page.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def expit(log_odds: ArrayLike) -> NDArray[Any]:
    """The probability that has these log odds."""
    return np.asarray(np.exp(-np.logaddexp(0, np.negative(log_odds))))


def log_softmax(scores: ArrayLike, axis: int | None = None) -> NDArray[Any]:
    """Log probabilities in proportion to exp(scores), where those along the axis sum to 1."""
    highest = np.max(scores, axis, keepdims=True)
    shifted = np.subtract(scores, np.where(np.isfinite(highest), highest, 0))
    with np.errstate(divide="ignore"):
        return np.asarray(shifted - np.log(np.exp(shifted).sum(axis, keepdims=True)))


def softmax(scores: ArrayLike, axis: int | None = None) -> NDArray[Any]:
    """The probabilities whose logs ``log_softmax`` gives."""
    shares = np.exp(np.subtract(scores, np.max(scores, axis, keepdims=True)))
    return np.asarray(shares / shares.sum(axis, keepdims=True))
