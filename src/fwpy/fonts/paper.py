"""Imani et al.'s method: a texture of each line, its features, and self-training by vote."""

from functools import cache
from typing import Literal

import numpy as np
import pywt

from fwpy.arrays import Descriptor
from fwpy.encode.standard import standard_line
from fwpy.encode.textures import line_texture, print_textures
from fwpy.errors import InputError
from fwpy.features import SobelRoberts, WaveletEnergy
from fwpy.features.transformer import TextureTransformer
from fwpy.fonts.scores import FontClassifier
from fwpy.fonts.vote import FontVoteHead
from fwpy.method import Encoder, Method
from fwpy.segment.line_regions import find_lines
from fwpy.segment.page import PreparedPage


@cache
def paper_method(name: str, final: Literal["svm", "rbf"]) -> Method[FontClassifier]:
    return Method(name, find_lines, TextureEncoder(name), FontVoteHead(final))


class TextureEncoder(Encoder):
    """A row of features for each line. Of an enrolled page only the longest lines are kept."""

    def __init__(self, name: str) -> None:
        """``name`` is "sobel-roberts", "wavelet", or a wavelet after a colon: "wavelet:db4"."""
        kind, _, wavelet = name.partition(":")
        if name == "sobel-roberts":
            self.features: TextureTransformer = SobelRoberts()
        elif kind == "wavelet" and (wavelet or "haar") in pywt.wavelist(kind="discrete"):
            self.features = WaveletEnergy(wavelet or "haar")
        else:
            raise InputError(
                "method must be auto, wavelet, wavelet:NAME with a name from PyWavelets, or "
                f"sobel-roberts; not {name!r}"
            )
        self.version = f"{name}-1"
        self.dtype = np.dtype(("<f4", (len(self.features.get_feature_names_out()),)))

    def encode(self, page: PreparedPage) -> Descriptor:
        textures = [line_texture(standard_line(line).outlines) for line in page.lines]
        return self.features.transform(textures) if textures else np.empty(0, self.dtype)

    def encode_sample(self, page: PreparedPage) -> Descriptor:
        return np.asarray(self.features.transform(print_textures(page)), np.float32)
