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
    """The magnitude of each channel's response: ``(..., H, W)`` to ``(..., channels, H, W)``.

    Borders are mirrored as by ``numpy.pad(mode="reflect")``. Upright stripes excite θ = π:

    >>> stripes = np.tile(np.cos(2 * np.pi * np.arange(64) / 4.2), (64, 1))
    >>> channel = gabor_energy(stripes).mean(axis=(1, 2)).argmax()
    >>> GaborBank().channels[channel]
    (4.2, 3.141592653589793)
    """
    return _filter(images, bank, _IMAGES, 1.0, n_jobs)


def gabor_moments(
    images: ArrayLike, bank: GaborBank | None = None, epsilon: float = 0.25, *, n_jobs: int = 1
) -> Floats:
    """Shahabi and Rahmati's features: ``(..., H, W)`` to ``(..., 5 × channels)``.

    Each is mean ``|tanh(epsilon (M - mean M))|``, where M is an energy image under one of the 3×3
    masks m00, m10, m01, m20 and m11. The order is channel, then mask. Feed ink as 1 and paper as 0.

    >>> gabor_moments(np.eye(32)).shape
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
    """Each channel's mean and standard deviation: ``(..., H, W)`` to ``(..., 2 × channels)``.

    With r the complex response times ``gain``, they are taken of ``|r|`` ("energy"), of ``|Re r|``
    ("even"), or of ``|tanh Re r|`` averaged over 3×3 pixels ("sigmoid").

    >>> gabor_statistics(np.eye(32), response="even").shape
    (48,)
    """
    if response not in _STATISTICS:
        raise ValueError(f"response must be one of {', '.join(_STATISTICS)}, not {response!r}")
    return _filter(images, bank, _STATISTICS[response], gain, n_jobs)


def _filter(
    values: ArrayLike, bank: GaborBank | None, reduction: int, gain: float, n_jobs: int
) -> Floats:
    images, threads = image_stack(values), thread_count(n_jobs)
    filters = _PAPER_BANK if bank is None else bank
    if not abs(gain) < 1e15:
        raise ValueError(f"epsilon and gain must be finite and below 1e15, not {gain}")
    *batch, height, width = images.shape
    count, pixels, channels = math.prod(batch), height * width, len(filters)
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
    scales, count, ratio = bank._wavelength_array, bank.orientations, bank.sigma_ratio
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
