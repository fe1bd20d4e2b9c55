"""The Gabor filter bank, as plain data."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwcore._arrays import whole
from fwcore._caching import cached_property

MAX_RADIUS = 4096


@dataclass(frozen=True)
class GaborBank:
    """A bank of complex Gabor filters whose envelopes sum to 1.

    Parameters
    ----------
    wavelengths : in pixels.
    orientations : n, for the angles θ = kπ/n with k = 1..n. θ = π responds to upright strokes.
    sigma_ratio : the envelope's standard deviation over the wavelength; 0.56 is one octave.
    aspect : γ. At 1 the filters separate and run fastest; any other value goes through an FFT.

    >>> bank = GaborBank()
    >>> len(bank), bank.channels[3]
    (24, (2.8, 1.5707963267948966))
    """

    wavelengths: tuple[float, ...] = (2.8, 4.2, 5.6)
    orientations: int = 8
    sigma_ratio: float = 0.56
    aspect: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "wavelengths", tuple(map(float, np.ravel(self.wavelengths))))
        object.__setattr__(self, "orientations", whole(self.orientations, "orientations"))
        numbers = (*self.wavelengths, self.sigma_ratio, self.aspect)
        if not self.wavelengths or not all(1e-6 < number < 1e6 for number in numbers):
            raise ValueError(f"wavelengths, sigma_ratio and aspect must be positive: {self}")
        if self.radius(max(self.wavelengths)) > MAX_RADIUS:
            raise ValueError(f"a filter's radius must be at most {MAX_RADIUS} pixels: {self}")

    def __len__(self) -> int:
        return len(self.wavelengths) * self.orientations

    @property
    def channels(self) -> list[tuple[float, float]]:
        """Each channel's wavelength in pixels and angle in radians, in the order of the outputs."""
        steps = range(1, self.orientations + 1)
        return [(w, k * math.pi / self.orientations) for w in self.wavelengths for k in steps]

    def radius(self, wavelength: float) -> int:
        """Half the side of the filter's window, in pixels."""
        return math.ceil(3 * (self.sigma_ratio * wavelength) / min(self.aspect, 1))

    def kernel(self, wavelength: float, theta: float) -> NDArray[np.complex128]:
        """One filter's taps, indexed by row and column."""
        radius = self.radius(wavelength)
        y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
        along = x * math.cos(theta) - y * math.sin(theta)
        across = x * math.sin(theta) + y * math.cos(theta)
        sigma = self.sigma_ratio * wavelength
        envelope = np.exp(-(along**2 + (self.aspect * across) ** 2) / (2 * sigma**2))
        return np.asarray(envelope / envelope.sum() * np.exp(2j * np.pi * along / wavelength))

    @cached_property
    def _wavelength_array(self) -> NDArray[np.float64]:
        return np.array(self.wavelengths)
