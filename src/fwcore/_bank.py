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
    wavelengths : tuple of float, default (2.8, 4.2, 5.6)
        The wavelengths of the carriers, in pixels.
    orientations : int, default 8
        The number n of angles, which are θ = kπ/n for k = 1..n. θ = π responds to upright strokes.
    sigma_ratio : float, default 0.56
        The envelope's standard deviation over the wavelength. The default spans one octave.
    aspect : float, default 1
        The envelope's aspect ratio, γ. At 1 the filters separate and run fastest. Any other value
        goes through an FFT.

    Raises
    ------
    ValueError
        If a value is not positive, or a filter's radius exceeds 4,096 pixels.

    Examples
    --------
    >>> import fwcore
    >>> bank = fwcore.GaborBank()
    >>> len(bank), bank.channels[3]
    (24, (2.8, 1.5707963267948966))
    >>> bank.radius(2.8), bank.kernel(2.8, 0).shape
    (5, (11, 11))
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
        """Give half the side of a filter's window.

        Parameters
        ----------
        wavelength : float
            The wavelength, in pixels.

        Returns
        -------
        int
            The radius in pixels. The window has 2 × radius + 1 on a side.
        """
        return math.ceil(3 * (self.sigma_ratio * wavelength) / min(self.aspect, 1))

    def kernel(self, wavelength: float, theta: float) -> NDArray[np.complex128]:
        """Give one filter's taps.

        Parameters
        ----------
        wavelength : float
            The wavelength, in pixels.
        theta : float
            The angle, in radians.

        Returns
        -------
        ndarray of complex128
            The taps, indexed by row and column.
        """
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
