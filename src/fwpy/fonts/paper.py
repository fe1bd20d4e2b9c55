"""Imani et al.'s method: a texture of each line, its features, and self-training by vote."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pywt
from numpy.typing import NDArray
from scipy.special import log_softmax
from sklearn.preprocessing import StandardScaler

from fwpy.arrays import Indices, Rows
from fwpy.encode.standard import LineShape
from fwpy.errors import InputError
from fwpy.features import SobelRoberts, WaveletEnergy
from fwpy.features.transformer import TextureTransformer
from fwpy.fonts.judge import Judge
from fwpy.fonts.method import FontMethod
from fwpy.fonts.prototypes import Prototypes
from fwpy.learn.vote import MajorityVoteSelfTraining
from fwpy.papers.textures import line_texture, print_textures
from fwpy.segment.page import PreparedPage
from fwpy.store.contents import Contents
from fwpy.store.vectors import float_rows, pack_floats

# The paper has no probabilities; these only turn each estimator's scores into shares.
_SHARPNESS = {"svm": 2.0, "rbf": 7.0}


class TextureMethod(FontMethod):
    def __init__(self, name: str, base: Judge, final: str) -> None:
        """``name`` is "sobel-roberts", "wavelet", or a wavelet after a colon: "wavelet:db4"."""
        super().__init__(name, f"{name}-1", base)
        self.final = final
        kind, _, wavelet = str(name).partition(":")
        if name == "sobel-roberts":
            self.features: TextureTransformer = SobelRoberts()
        elif kind == "wavelet" and (wavelet or "haar") in pywt.wavelist(kind="discrete"):
            self.features = WaveletEnergy(wavelet or "haar")
        else:
            raise InputError(
                "method must be auto, wavelet, wavelet:NAME with a name from PyWavelets, or "
                f"sobel-roberts; not {name!r}"
            )

    def describe(self, page: PreparedPage) -> bytes:
        return pack_floats(self.features.transform(print_textures(page)))

    def learn(self, contents: Contents, descriptors: list[bytes], earlier: object) -> Judge:
        size = len(self.features.get_feature_names_out())
        rows = [float_rows(descriptor, size) for descriptor in descriptors]
        classes = contents.codes.repeat(list(map(len, rows)))
        classifier = TextureClassifier(self, np.vstack(rows), classes)
        prototypes = Prototypes.blank(contents.labels, self.base.prototypes.directions.shape[1])
        return replace(self.base, prototypes=prototypes, aliases={}, classifier=classifier)


class TextureClassifier:
    refuses = False

    def __init__(self, method: TextureMethod, rows: Rows, classes: Indices) -> None:
        self._method, self._scaler = method, StandardScaler()
        self._vote = MajorityVoteSelfTraining(final_estimator=method.final)
        self._vote.fit(self._scaler.fit_transform(rows), classes)

    def scores(self, lines: Sequence[LineShape], vectors: Rows) -> NDArray[np.float64]:
        features = self._method.features.transform([line_texture(line.outlines) for line in lines])
        scores = self._vote.estimator_.decision_function(self._scaler.transform(features))
        scores = scores if scores.ndim == 2 else np.column_stack([-scores, scores]) / 2
        return np.asarray(log_softmax(_SHARPNESS[self._method.final] * scores, 1))
