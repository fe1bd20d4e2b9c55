"""Gabor energy and its reductions."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from fwcore import _kernels
from fwcore._arrays import Floats, image_range, image_stack
from fwcore._bank import GaborBank
from fwcore._fourier import channel_groups, filter_by_fft
from fwcore._threads import run, spans, thread_count

Response = Literal["energy", "even", "sigmoid"]

# The values of fw_reduction.
_IMAGES, _MOMENTS = 0, 1
_STATISTICS = {"energy": 2, "even": 3, "sigmoid": 4}
_PAPER_BANK = GaborBank()
_PIXELS_A_TASK = 1 << 17
_PIXELS_A_PART = 1 << 24


def gabor_energy(images: ArrayLike, bank: GaborBank | None = None, *, n_jobs: int = 1) -> Floats:
    """Give the magnitude of each Gabor filter's response at each pixel.

    Borders are mirrored, as by ``numpy.pad(mode="reflect")``.

    Parameters
    ----------
    images : array_like of shape (..., H, W)
        One image or a stack, with ink as 1 and paper as 0.
    bank : GaborBank, optional
        The filters. The default is the writer paper's 24.
    n_jobs : int, default 1
        The number of threads, or −1 for every core.

    Returns
    -------
    ndarray of float32, of shape (..., channels, H, W)
        An energy image for each of ``bank.channels``.

    Raises
    ------
    ValueError
        If a shape or a parameter is wrong, or a value is NaN, infinite or too large.

    Examples
    --------
    Upright stripes excite the filter at θ = π.

    >>> import numpy as np
    >>> import fwcore
    >>> stripes = np.tile(np.cos(2 * np.pi * np.arange(64) / 4.2), (64, 1))
    >>> channel = fwcore.gabor_energy(stripes).mean(axis=(1, 2)).argmax()
    >>> fwcore.GaborBank().channels[channel]
    (4.2, 3.141592653589793)
    """
    return _filter(images, bank, _IMAGES, 1.0, n_jobs)


def gabor_moments(
    images: ArrayLike, bank: GaborBank | None = None, epsilon: float = 0.25, *, n_jobs: int = 1
) -> Floats:
    """Give Shahabi and Rahmati's moment features of each Gabor energy image.

    Each is the mean of ``|tanh(epsilon (M - mean M))|``, where M is an energy image under one of
    the 3×3 masks m00, m10, m01, m20 and m11.

    Parameters
    ----------
    images : array_like of shape (..., H, W)
        One image or a stack, with ink as 1 and paper as 0.
    bank : GaborBank, optional
        The filters. The default is the writer paper's 24.
    epsilon : float, default 0.25
        The gain in front of tanh.
    n_jobs : int, default 1
        The number of threads, or −1 for every core.

    Returns
    -------
    ndarray of float32, of shape (..., 5 × channels)
        The features by channel, and then by mask.

    Raises
    ------
    ValueError
        If a shape or a parameter is wrong, or a value is NaN, infinite or too large.

    Examples
    --------
    >>> import numpy as np
    >>> import fwcore
    >>> fwcore.gabor_moments(np.eye(32)).shape
    (120,)
    """
    return _filter(images, bank, _MOMENTS, epsilon, n_jobs)


def gabor_statistics(
    images: ArrayLike,
    bank: GaborBank | None = None,
    response: Response = "energy",
    gain: float = 1.0,
    *,
    n_jobs: int = 1,
) -> Floats:
    """Give the mean and standard deviation of each Gabor filter's response.

    Parameters
    ----------
    images : array_like of shape (..., H, W)
        One image or a stack, with ink as 1 and paper as 0.
    bank : GaborBank, optional
        The filters. The default is the writer paper's 24.
    response : {"energy", "even", "sigmoid"}, default "energy"
        What is measured of the complex response r: ``|r|``, ``|Re r|``, or ``|tanh Re r|`` averaged
        over 3×3 pixels.
    gain : float, default 1
        What the response is multiplied by first.
    n_jobs : int, default 1
        The number of threads, or −1 for every core.

    Returns
    -------
    ndarray of float32, of shape (..., 2 × channels)
        Each channel's mean and then its standard deviation.

    Raises
    ------
    ValueError
        If a shape or a parameter is wrong, or a value is NaN, infinite or too large.

    Examples
    --------
    >>> import numpy as np
    >>> import fwcore
    >>> fwcore.gabor_statistics(np.eye(32), response="even").shape
    (48,)
    """
    if response not in _STATISTICS:
        raise ValueError(f"response must be one of {', '.join(_STATISTICS)}, not {response!r}")
    return _filter(images, bank, _STATISTICS[response], gain, n_jobs)


def _filter(
    values: ArrayLike, bank: GaborBank | None, reduction: int, gain: float, n_jobs: int
) -> Floats:
    images = image_stack(values)
    threads = thread_count(n_jobs)
    filters = _PAPER_BANK if bank is None else bank
    if not abs(gain) < 1e15:
        raise ValueError(f"epsilon and gain must be finite and below 1e15, not {gain}")
    *batch, height, width = images.shape
    count = math.prod(batch)
    pixels = height * width
    channels = len(filters)
    each = (height, width) if reduction == _IMAGES else (5 if reduction == _MOMENTS else 2,)
    out = np.empty((count, channels, *each), np.float32)

    # Threads take whole images while there are enough to go round, and channels otherwise.
    if count * pixels < _PIXELS_A_TASK // 4:
        threads = 1
    parts = threads if count < 4 * threads and count % threads else 1
    parts *= min(12, 1 + pixels // _PIXELS_A_PART)

    def work(task: tuple[int, int, int]) -> None:
        start, stop, part = task
        chunk = image_range(images, start, stop)
        filter_chunk = _separably if filters.aspect == 1 else _by_fft
        filter_chunk(chunk, filters, reduction, gain, part, parts, out[start:stop])

    pieces = spans(count, _PIXELS_A_TASK // pixels, threads)
    run(work, [(*span, part) for span in pieces for part in range(parts)], threads)
    features = (channels, *each) if reduction == _IMAGES else (channels * each[0],)
    return out.reshape(*batch, *features)


def _separably(
    images: Floats, bank: GaborBank, reduction: int, gain: float, part: int, parts: int, out: Floats
) -> None:
    scales = bank._wavelength_array
    count = bank.orientations
    ratio = bank.sigma_ratio
    _kernels.gabor(images, scales, count, ratio, reduction, gain, part, parts, out)


def _by_fft(
    images: Floats, bank: GaborBank, reduction: int, gain: float, part: int, parts: int, out: Floats
) -> None:
    real = reduction > _STATISTICS["energy"]
    for group in channel_groups(bank)[part::parts]:
        for image, results in zip(images, out[:, group.start : group.stop], strict=True):
            if reduction == _IMAGES:
                filter_by_fft(image, bank, group, real, results)
                continue
            responses = np.empty((len(group), *image.shape), np.float32)
            filter_by_fft(image, bank, group, real, responses)
            for response, features in zip(responses, results, strict=True):
                _kernels.reduce_response(response, reduction, gain, features)
