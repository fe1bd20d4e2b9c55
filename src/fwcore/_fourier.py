"""Gabor filters that do not separate: their spectra, and the size of tile to apply them on."""

import math
from functools import lru_cache

import numpy as np

from fwcore import _kernels
from fwcore._arrays import Floats
from fwcore._bank import GaborBank

_CHANNELS_A_CALL = 4  # they share the tiles' spectra, and each needs an image of scratch
_CACHED_SIDE = 128  # larger tiles spill from L2
_REMEMBERED_SIDE = 512


def channel_groups(bank: GaborBank) -> list[range]:
    """The channels that are filtered together. Each group has one wavelength."""
    return [
        range(first, first + bank.orientations)[start : start + _CHANNELS_A_CALL]
        for first in range(0, len(bank), bank.orientations)
        for start in range(0, bank.orientations, _CHANNELS_A_CALL)
    ]


def filter_by_fft(image: Floats, bank: GaborBank, group: range, real: bool, out: Floats) -> None:
    """Write each channel's magnitude, or its real part."""
    radius = bank.radius(bank.wavelengths[group[0] // bank.orientations])
    side = _tile_side(*image.shape, radius)
    spectra = _remembered_spectra if side <= _REMEMBERED_SIDE else _spectra
    _kernels.filter_by_fft(image, spectra(bank, group, side), radius, real, out)


@lru_cache(maxsize=64)
def _tile_side(height: int, width: int, radius: int) -> int:
    """The power of two that covers the image with the least work."""

    def work(side: int) -> float:
        tiles = math.ceil(height / (side - 2 * radius)) * math.ceil(width / (side - 2 * radius))
        return tiles * side**2 * math.log2(side) * (1 if side <= _CACHED_SIDE else 1.5)

    least = max(4, (2 * radius).bit_length())
    return min((1 << bits for bits in range(least, min(least + 4, 16))), key=work)


def _spectra(bank: GaborBank, group: range, side: int) -> Floats:
    """As ``fw_spectra`` has them. They are real, since the taps are conjugate about the centre."""
    gains = np.empty((len(group), side, side), np.float32)
    for own, channel in zip(gains, group, strict=True):
        taps = bank.kernel(*bank.channels[channel])
        centred = np.roll(np.pad(taps, (0, side - len(taps))), -(len(taps) // 2), (0, 1))
        own[...] = np.fft.fft2(centred.T, norm="forward").real
    return gains


_remembered_spectra = lru_cache(maxsize=18)(_spectra)
