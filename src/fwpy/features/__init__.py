"""Feature sets as scikit-learn transformers, and the step from pages to their textures."""

from fwpy.features.blocks import TextureBlocks
from fwpy.features.gabor import (
    FourierGabor,
    GaborEnergy,
    GaborMoments,
    SaidGabor,
    SigmoidalGabor,
    SymmetricGabor,
)
from fwpy.features.statistics import Cooccurrence, SobelRoberts
from fwpy.features.wavelet import WaveletEnergy

__all__ = [
    "Cooccurrence",
    "FourierGabor",
    "GaborEnergy",
    "GaborMoments",
    "SaidGabor",
    "SigmoidalGabor",
    "SobelRoberts",
    "SymmetricGabor",
    "TextureBlocks",
    "WaveletEnergy",
]
