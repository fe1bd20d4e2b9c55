"""Imani et al.'s method: a texture of each line, its features, and self-training by vote."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pywt
from numpy.typing import NDArray
from scipy.special import log_softmax
from sklearn.preprocessing import StandardScaler

from fwpy.errors import InputError, StoreError
from fwpy.features import SobelRoberts, WaveletEnergy
from fwpy.features.transformer import TextureTransformer
from fwpy.learn.vote import MajorityVoteSelfTraining
from fwpy.learn.whitening import Rows
from fwpy.page.normalize import LineShape
from fwpy.page.prepare import PreparedPage
from fwpy.page.textures import line_texture, print_textures

# The paper has no probabilities; these only turn each estimator's scores into shares.
_SHARPNESS = {"svm": 2.0, "rbf": 7.0}


@dataclass(frozen=True)
class TextureMethod:
    version: str
    features: TextureTransformer

    @classmethod
    def named(cls, name: str) -> "TextureMethod":
        """ "sobel-roberts", "wavelet", or a wavelet after a colon: "wavelet:db4"."""
        kind, _, wavelet = str(name).partition(":")
        if name == "sobel-roberts":
            return cls(f"{name}-1", SobelRoberts())
        if kind == "wavelet" and (wavelet or "haar") in pywt.wavelist(kind="discrete"):
            return cls(f"{name}-1", WaveletEnergy(wavelet or "haar"))
        raise InputError(
            f"method must be auto, wavelet, wavelet:NAME with a name from PyWavelets, or sobel-roberts; not {name!r}"
        )

    def describe(self, page: PreparedPage) -> bytes:
        return self.features.transform(print_textures(page)).astype("<f4").tobytes()

    def rows(self, descriptor: bytes) -> Rows:
        size = len(self.features.get_feature_names_out())
        if not descriptor or len(descriptor) % (4 * size):
            raise StoreError("a stored descriptor is damaged: it has the wrong size")
        return np.frombuffer(descriptor, "<f4").reshape(-1, size)


class TextureClassifier:
    def __init__(
        self,
        method: TextureMethod,
        descriptors: Sequence[bytes],
        classes: Sequence[int],
        final: str,
    ) -> None:
        rows = [method.rows(descriptor) for descriptor in descriptors]
        self._method, self._final, self._scaler = method, final, StandardScaler()
        features = self._scaler.fit_transform(np.vstack(rows))
        self._vote = MajorityVoteSelfTraining(final_estimator=final).fit(
            features, np.repeat(classes, list(map(len, rows)))
        )

    def log_probabilities(self, lines: Sequence[LineShape]) -> NDArray[np.float64]:
        features = self._method.features.transform([line_texture(line.outlines) for line in lines])
        scores = self._vote.estimator_.decision_function(self._scaler.transform(features))
        scores = scores if scores.ndim == 2 else np.column_stack([-scores, scores]) / 2
        return np.asarray(log_softmax(_SHARPNESS[self._final] * scores, 1))
