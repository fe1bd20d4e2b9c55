"""Haar detail and packet energy."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fwcore import _kernels
from fwcore._arrays import Floats, image_range, image_stack, whole
from fwcore._threads import run, spans, thread_count

_PIXELS_IN_PLACE = 1 << 26
_PIXELS_CONVERTED = 1 << 16
_PIXELS_A_THREAD = 1 << 21


def wavelet_energy(
    images: ArrayLike, block: int = 32, levels: int = 3, packet_level: int = 2, *, n_jobs: int = 1
) -> Floats:
    """Give Imani, Keyvanpour and Azmi's Haar energies of each block of an image.

    Parameters
    ----------
    images : array_like of shape (..., H, W)
        One image or a stack, with ink as 1 and paper as 0.
    block : int, default 32
        The side of a block, in pixels. It must divide the sides, and be halved evenly at each
        level.
    levels : int, default 3
        The number of levels of details.
    packet_level : int, default 2
        The level of the packets, of which there are 4 to that power.
    n_jobs : int, default 1
        The number of threads, or −1 for every core.

    Returns
    -------
    ndarray of float32, of shape (..., blocks, 3 × levels + 4^packet_level)
        A row for each block, in row-major order. It holds the sums of squares of the orthonormal
        details (finest first, as H, V and D of PyWavelets), and then the mean squares of the
        packets in natural order.

    Raises
    ------
    ValueError
        If the sizes do not divide, or a value is NaN, infinite or too large.

    Examples
    --------
    >>> import numpy as np
    >>> import fwcore
    >>> features = fwcore.wavelet_energy(np.ones((128, 128)))
    >>> features.shape, float(features[0, 9])
    ((16, 25), 16.0)
    """
    stack = image_stack(images)
    threads = thread_count(n_jobs)
    block = whole(block, "block")
    levels = whole(levels, "levels", 0, 24)
    packet_level = whole(packet_level, "packet_level", 0, 24)
    *batch, height, width = stack.shape
    if block % (1 << max(levels, packet_level)):
        raise ValueError(f"a block of {block} cannot be halved {max(levels, packet_level)} times")
    if height % block or width % block:
        raise ValueError(f"the sides {height} and {width} must be multiples of the block, {block}")
    count = math.prod(batch)
    pixels = height * width
    each = pixels // block**2, 3 * levels + 4**packet_level
    out = np.empty((count, *each), np.float32)
    dtype = np.uint8 if stack.dtype in (np.uint8, np.bool_) else np.float32

    def work(span: tuple[int, int]) -> None:
        chunk = image_range(stack, *span, dtype)
        _kernels.wavelet_energy(chunk, block, levels, packet_level, out[span[0] : span[1]])

    ready = stack.dtype == dtype and stack.flags.c_contiguous
    threads = min(threads, 1 + count * pixels // _PIXELS_A_THREAD)
    at_a_time = (_PIXELS_IN_PLACE if ready else _PIXELS_CONVERTED) // pixels
    run(work, spans(count, at_a_time, threads), threads)
    return out.reshape(*batch, *each)
