"""Gabor filters that do not separate, by overlap-save FFT.

Tiles keep each transform in the cache, and let the filters' spectra be computed once and kept.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from fwcore._arrays import Floats
from fwcore._bank import GaborBank

_SIZES = sorted(odd << shift for odd in (1, 3, 5, 9) for shift in range(2, 16))
_TILE = 320


def filter_by_fft(
    images: Floats, bank: GaborBank, real: bool, channels: range
) -> Iterator[tuple[int, Floats]]:
    """Yield each channel's index and its magnitude, or real part, for ``(N, H, W)`` images.

    The array is overwritten by the next channel.
    """
    if not np.abs(images).max() <= 1e15:
        raise ValueError("the input holds NaN, infinity or a value too large for float32")
    count, height, width = images.shape
    response = np.empty_like(images)
    for scale, wavelength in enumerate(bank.wavelengths):
        radius = bank.radius(wavelength)
        shape = _tile_side(height, radius), _tile_side(width, radius)
        rows, columns = shape[0] - 2 * radius, shape[1] - 2 * radius
        margins = (0, 0), (radius, radius + -height % rows), (radius, radius + -width % columns)
        tiles = sliding_window_view(np.pad(images, margins, "reflect"), shape, (1, 2))
        spectra = np.fft.fft2(tiles[:, ::rows, ::columns].astype(np.complex64), norm="ortho")
        for index in channels:
            if index // bank.orientations != scale:
                continue
            gains = _spectrum(bank, index, shape)
            for image, down, across in np.ndindex(count, *spectra.shape[1:3]):
                target = response[image, down * rows :, across * columns :][:rows, :columns]
                # The second pass needs only the rows that are kept.
                tile = np.fft.ifft(spectra[image, down, across] * gains, axis=0, norm="ortho")
                tile = np.fft.ifft(tile[radius:][: len(target)], norm="ortho")
                tile = tile[:, radius:][:, : target.shape[1]]
                target[...] = tile.real if real else np.abs(tile)
            yield index, response


def _tile_side(length: int, radius: int) -> int:
    """The quick FFT length that covers ``length`` with the least work."""
    sizes = [size for size in _SIZES if 2 * radius < size <= max(_TILE, 8 * radius)]
    return min(sizes, key=lambda size: -(-length // (size - 2 * radius)) * (size + 16))


@lru_cache(maxsize=48)
def _spectrum(bank: GaborBank, index: int, shape: tuple[int, int]) -> NDArray[np.complex64]:
    kernel = bank.kernel(*bank.channels[index])
    centred = np.zeros(shape, complex)
    centred[: len(kernel), : len(kernel)] = kernel
    return np.fft.fft2(np.roll(centred, -(len(kernel) // 2), (0, 1))).astype(np.complex64)
