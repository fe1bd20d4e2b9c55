"""The writer paper's Gabor feature sets: one kernel, with different reductions."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

import fwcore
from fwpy.features.transformer import Features, TextureTransformer

WAVELENGTHS = (2.8, 4.2, 5.6)


class _GaborSet(TextureTransformer):
    _RESPONSE: ClassVar[Literal["energy", "even", "sigmoid"]] = "energy"
    _PARTS: ClassVar[tuple[str, ...]] = ("mean", "std")

    def __init__(
        self,
        wavelengths: Sequence[float] = WAVELENGTHS,
        orientations: int = 8,
        aspect: float = 1.0,
        n_jobs: int = 1,
    ) -> None:
        self.wavelengths = wavelengths
        self.orientations = orientations
        self.aspect = aspect
        self.n_jobs = n_jobs

    def _bank(self) -> fwcore.GaborBank:
        return fwcore.GaborBank(tuple(self.wavelengths), self.orientations, aspect=self.aspect)

    def _features(self, textures: NDArray[Any]) -> Features:
        return fwcore.gabor_statistics(textures, self._bank(), self._RESPONSE, n_jobs=self.n_jobs)

    def _names(self) -> list[str]:
        return [
            f"{self._RESPONSE}_w{wavelength:g}_a{math.degrees(theta):g}_{part}"
            for wavelength, theta in self._bank().channels
            for part in self._PARTS
        ]


class GaborMoments(_GaborSet):
    """The writer paper's own 120 features, 40 for each wavelength.

    Parameters
    ----------
    wavelengths : sequence of float, default (2.8, 4.2, 5.6)
        The filters' wavelengths, in pixels.
    orientations : int, default 8
        The number of angles in half a turn.
    aspect : float, default 1
        The envelope's aspect ratio. At 1 the filters run fastest.
    epsilon : float, default 0.25
        The gain in front of tanh.
    n_jobs : int, default 1
        The number of threads, or −1 for every core.

    Examples
    --------
    >>> import numpy as np
    >>> from fwpy.features import GaborMoments
    >>> GaborMoments(wavelengths=[2.8]).transform(np.ones((2, 32, 32))).shape
    (2, 40)
    >>> GaborMoments().get_feature_names_out()[1]
    'energy_w2.8_a22.5_m10'
    """

    _PARTS = ("m00", "m10", "m01", "m20", "m11")

    def __init__(
        self,
        wavelengths: Sequence[float] = WAVELENGTHS,
        orientations: int = 8,
        aspect: float = 1.0,
        epsilon: float = 0.25,
        n_jobs: int = 1,
    ) -> None:
        super().__init__(wavelengths, orientations, aspect, n_jobs)
        self.epsilon = epsilon

    def _features(self, textures: NDArray[Any]) -> Features:
        return fwcore.gabor_moments(textures, self._bank(), self.epsilon, n_jobs=self.n_jobs)


class GaborEnergy(_GaborSet):
    """The mean and standard deviation of each channel's energy.

    Parameters
    ----------
    wavelengths : sequence of float, default (2.8, 4.2, 5.6)
        The filters' wavelengths, in pixels.
    orientations : int, default 8
        The number of angles in half a turn.
    aspect : float, default 1
        The envelope's aspect ratio. At 1 the filters run fastest.
    n_jobs : int, default 1
        The number of threads, or −1 for every core.

    Examples
    --------
    >>> import numpy as np
    >>> from fwpy.features import GaborEnergy
    >>> GaborEnergy().transform([np.eye(32)]).shape
    (1, 48)
    """


class SymmetricGabor(_GaborSet):
    """The mean and standard deviation of the magnitude of each even filter's response.

    Parameters
    ----------
    wavelengths : sequence of float, default (2.8, 4.2, 5.6)
        The filters' wavelengths, in pixels.
    orientations : int, default 8
        The number of angles in half a turn.
    aspect : float, default 1
        The envelope's aspect ratio. At 1 the filters run fastest.
    n_jobs : int, default 1
        The number of threads, or −1 for every core.

    Examples
    --------
    >>> import numpy as np
    >>> from fwpy.features import SymmetricGabor
    >>> SymmetricGabor().transform([np.eye(32)]).shape
    (1, 48)
    """

    _RESPONSE = "even"


class SigmoidalGabor(_GaborSet):
    """Jain and Farrokhnia's blob features.

    They are the mean and standard deviation of ``|tanh(gain × even response)|``, smoothed over 3×3
    pixels.

    Parameters
    ----------
    wavelengths : sequence of float, default (2.8, 4.2, 5.6)
        The filters' wavelengths, in pixels.
    orientations : int, default 8
        The number of angles in half a turn.
    aspect : float, default 1
        The envelope's aspect ratio. At 1 the filters run fastest.
    gain : float, default 4
        What the response is multiplied by.
    n_jobs : int, default 1
        The number of threads, or −1 for every core.

    Examples
    --------
    >>> import numpy as np
    >>> from fwpy.features import SigmoidalGabor
    >>> SigmoidalGabor().transform([np.eye(32)]).shape
    (1, 48)
    """

    _RESPONSE = "sigmoid"

    def __init__(
        self,
        wavelengths: Sequence[float] = WAVELENGTHS,
        orientations: int = 8,
        aspect: float = 1.0,
        gain: float = 4.0,
        n_jobs: int = 1,
    ) -> None:
        super().__init__(wavelengths, orientations, aspect, n_jobs)
        self.gain = gain

    def _features(self, textures: NDArray[Any]) -> Features:
        return fwcore.gabor_statistics(
            textures, self._bank(), self._RESPONSE, self.gain, n_jobs=self.n_jobs
        )


class SaidGabor(_GaborSet):
    """Said, Tan and Baker's energy statistics, at 4, 8, 16 and 32 cycles a block and four angles.

    Parameters
    ----------
    wavelengths : sequence of float, default (32, 16, 8, 4)
        The filters' wavelengths, in pixels.
    orientations : int, default 4
        The number of angles in half a turn.
    aspect : float, default 1
        The envelope's aspect ratio. At 1 the filters run fastest.
    n_jobs : int, default 1
        The number of threads, or −1 for every core.

    Examples
    --------
    >>> import numpy as np
    >>> from fwpy.features import SaidGabor
    >>> SaidGabor().transform([np.eye(128)]).shape
    (1, 32)
    """

    def __init__(
        self,
        wavelengths: Sequence[float] = (32, 16, 8, 4),
        orientations: int = 4,
        aspect: float = 1.0,
        n_jobs: int = 1,
    ) -> None:
        super().__init__(wavelengths, orientations, aspect, n_jobs)


class FourierGabor(_GaborSet):
    """Tan's rotation-invariant features: the Fourier magnitudes of mean energy over the angles.

    Parameters
    ----------
    wavelengths : sequence of float, default (2.8, 4.2, 5.6)
        The filters' wavelengths, in pixels.
    orientations : int, default 8
        The number of angles in half a turn.
    aspect : float, default 1
        The envelope's aspect ratio. At 1 the filters run fastest.
    n_jobs : int, default 1
        The number of threads, or −1 for every core.

    Examples
    --------
    >>> import numpy as np
    >>> from fwpy.features import FourierGabor
    >>> texture = np.tri(32) * np.eye(32, k=-3)
    >>> first, turned = FourierGabor().transform([texture, np.rot90(texture)])
    >>> first.shape, np.allclose(first, turned, atol=1e-6)
    ((15,), True)
    """

    def _features(self, textures: NDArray[Any]) -> Features:
        means = super()._features(textures)[:, ::2].reshape(len(textures), -1, self.orientations)
        magnitudes = np.abs(np.fft.rfft(means, norm="forward"))
        return magnitudes.reshape(len(textures), -1).astype(np.float32)

    def _names(self) -> list[str]:
        return [
            f"fourier_w{w:g}_k{k}"
            for w in self._bank().wavelengths
            for k in range(self.orientations // 2 + 1)
        ]
