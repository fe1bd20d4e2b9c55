"""Shahabi and Rahmati's method: texture features of six blocks, against each writer's mean."""

from functools import cache, partial

import numpy as np

from fwpy import features
from fwpy.arrays import Descriptor
from fwpy.encode.textures import handwriting_blocks
from fwpy.errors import InputError
from fwpy.features.transformer import TextureTransformer
from fwpy.method import Encoder, Method
from fwpy.segment.page import PreparedPage
from fwpy.segment.prepare import find_handwriting
from fwpy.writers.means import Distance, WriterMeansHead
from fwpy.writers.roster import Matcher

FEATURE_SETS: dict[str, type[TextureTransformer]] = {
    "gabor-moments": features.GaborMoments,
    "gabor-energy": features.GaborEnergy,
    "fourier-gabor": features.FourierGabor,
    "symmetric-gabor": features.SymmetricGabor,
    "sigmoidal-gabor": features.SigmoidalGabor,
    "said": features.SaidGabor,
    "cooccurrence": features.Cooccurrence,
}


@cache
def paper_method(name: str, keep_print: bool, distance: Distance) -> Method[Matcher]:
    segmenter = partial(find_handwriting, keep_print=keep_print)
    return Method(name, segmenter, BlockEncoder(name), WriterMeansHead(distance))


class BlockEncoder(Encoder):
    """A row of features for each of a page's six blocks."""

    def __init__(self, name: str) -> None:
        """``name`` is a feature set, with any other wavelengths after it: "said:2.8,4.2"."""
        kind, _, wavelengths = name.partition(":")
        if kind not in FEATURE_SETS:
            raise InputError(f"method must be auto, {', '.join(FEATURE_SETS)}; not {name!r}")
        self.version = f"{name}-1"
        self.features = FEATURE_SETS[kind]()
        try:
            if wavelengths:
                self.features.set_params(wavelengths=tuple(map(float, wavelengths.split(","))))
            self.dtype = np.dtype(("<f4", (len(self.features.get_feature_names_out()),)))
        except ValueError:
            raise InputError(f"{kind} cannot use the wavelengths {wavelengths!r}") from None

    def encode(self, page: PreparedPage) -> Descriptor:
        return self.features.transform(handwriting_blocks(page))
