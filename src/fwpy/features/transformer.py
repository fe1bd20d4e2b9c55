"""What the texture transformers share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from fwpy.errors import InputError

Features = NDArray[np.float32]


class Stateless(TransformerMixin, BaseEstimator):
    def fit(self, X: Any, y: Any = None) -> Any:
        """Do nothing, since there is nothing to learn.

        Parameters
        ----------
        X, y : object
            Ignored.

        Returns
        -------
        self
            The transformer itself.
        """
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


class TextureTransformer(Stateless, ABC):
    PIXELS_AT_A_TIME = 1 << 22

    def transform(self, X: Any) -> Features:
        """Give a row of features for each sample.

        Parameters
        ----------
        X : sequence of arrays
            Each is one texture of shape (H, W), or several of shape (K, H, W) whose features are
            averaged. Ink is 1 and paper is 0.

        Returns
        -------
        ndarray of float32, of shape (samples, features)
            The columns are those of ``get_feature_names_out``.

        Raises
        ------
        InputError
            If a shape is wrong, or a value is NaN or infinite.
        """
        count = len(self._names())
        if isinstance(X, np.ndarray) and X.ndim == 2:
            raise InputError("expected a sequence of textures; wrap a single one in a list")
        stacks = [np.asarray(sample) for sample in X]
        if not all(s.ndim in (2, 3) and s.size and s.dtype.kind in "biuf" for s in stacks):
            raise InputError(
                "each sample must be numbers of shape (H, W) or (K, H, W); TextureBlocks makes "
                "them from pages"
            )
        out = np.empty((len(stacks), count), np.float32)
        for rows in self._batches(stacks):
            batch = X[rows] if isinstance(X, np.ndarray) and X.ndim > 2 else np.array(stacks[rows])
            try:
                features = self._features(batch.reshape(-1, *batch.shape[-2:]))
            except ValueError as error:
                raise InputError(f"{type(self).__name__}: {error}") from error
            out[rows] = features.reshape(len(batch), -1, count).mean(1)
        return out

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name the features.

        Parameters
        ----------
        input_features : object, optional
            Ignored.

        Returns
        -------
        ndarray of str
            A name for each column.
        """
        return np.array(self._names(), object)

    def _batches(self, stacks: list[NDArray[Any]]) -> Iterator[slice]:
        """Runs of samples of one shape."""
        start = 0
        for shape, alike in groupby(stack.shape for stack in stacks):
            stop = start + len(list(alike))
            step = max(1, self.PIXELS_AT_A_TIME // math.prod(shape))
            yield from (slice(first, min(first + step, stop)) for first in range(start, stop, step))
            start = stop

    @abstractmethod
    def _features(self, textures: NDArray[Any]) -> Features:
        """(N, H, W) to (N, features)."""

    @abstractmethod
    def _names(self) -> list[str]: ...
