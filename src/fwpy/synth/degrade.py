"""What printing, scanning and photographing do to a page."""

import io
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from fwcore.runs import Grey
from fwpy.errors import InputError

Device = Literal["printer", "scanner", "fax", "phone"]
Seed = int | np.random.Generator | None


def degrade(
    pixels: Grey, device: Device = "scanner", seed: Seed = None, *, scale: float = 1.0
) -> Grey:
    """Pass a clean picture through an imitation of a printer, a scanner, a fax or a phone.

    Parameters
    ----------
    pixels : ndarray of uint8, of shape (height, width)
        Dark text on light paper.
    device : {"printer", "scanner", "fax", "phone"}, default "scanner"
        A printer spreads or starves the ink and roughens its edges. A scanner reads that print with
        blur, noise, grey paper and JPEG, and a fax reads it in black and white. A phone adds uneven
        light and more blur.
    seed : int or numpy.random.Generator, optional
        The device's settings are drawn from it.
    scale : float, default 1.0
        The new resolution over the old.

    Returns
    -------
    ndarray of uint8
        The degraded picture.

    Raises
    ------
    InputError
        If the device is not one of the four.

    Examples
    --------
    >>> import numpy as np
    >>> import fwpy
    >>> fwpy.synth.degrade(np.full((60, 90), 255, np.uint8), "phone", seed=0, scale=2 / 3).shape
    (40, 60)
    """
    if device not in get_args(Device):
        raise InputError(f"device must be printer, scanner, fax or phone, not {device!r}")
    rng = np.random.default_rng(seed)
    light = _printed(pixels, rng)
    if scale != 1:
        size = max(1, round(light.shape[1] * scale)), max(1, round(light.shape[0] * scale))
        light = np.asarray(Image.fromarray(light).resize(size, Image.Resampling.BOX))
    if device == "printer":
        return _bytes(light * 255)
    blur = rng.uniform(0.5, 1.0) if device == "phone" else rng.uniform(0.3, 0.8)
    light = ndimage.gaussian_filter(light, blur)
    ink = rng.uniform(0, 70)
    paper = rng.uniform(205, 255)
    grey = ink + (paper - ink) * light + rng.uniform(1, 7) * _noise(rng, light.shape)
    if device == "fax":
        return _bytes(255.0 * (grey > ink + (paper - ink) * rng.uniform(0.45, 0.65)))
    if device == "phone":
        grey = shade(_bytes(grey), rng)
    return compress(_bytes(grey), int(rng.integers(45, 95)))


def shade(pixels: Grey, seed: Seed = None, depth: float = 0.55) -> Grey:
    """Cast a soft-edged shadow that takes up to ``depth`` of the light."""
    rng = np.random.default_rng(seed)
    y, x = (np.arange(size, dtype=np.float32) / max(pixels.shape) for size in pixels.shape)
    turn = rng.uniform(0, 2 * np.pi)
    edge = rng.uniform(0.02, 0.2)
    x = x - x[-1] * rng.uniform(0.3, 0.7)
    y = y - y[-1] / 2
    across = x * np.cos(turn) + y[:, None] * np.sin(turn)
    return _bytes(pixels * (1 - depth * (0.5 + 0.5 * np.tanh(across / edge))))


def compress(pixels: Grey, quality: int) -> Grey:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def skew(pixels: Grey, degrees: float) -> Grey:
    """Turn the page anticlockwise on a background of its own paper."""
    paper = int(np.median(pixels[::5, ::5]))
    image = Image.fromarray(pixels)
    return np.asarray(image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=paper))


def rule(pixels: Grey, spacing: int, thickness: int = 2, grey: int = 70) -> Grey:
    """Rule the page like a notebook."""
    ruled = np.arange(len(pixels)) % spacing >= spacing - thickness
    return np.where(ruled[:, None], np.minimum(pixels, np.uint8(grey)), pixels)


def warp(pixels: Grey, seed: Seed, wavelength: float, amount: float) -> Grey:
    """Bend the shapes by about ``amount`` pixels, smoothly over ``wavelength`` pixels."""
    rng = np.random.default_rng(seed)
    height, width = pixels.shape
    knots = int(height / wavelength) + 2, int(width / wavelength) + 2
    places = np.indices(pixels.shape, np.float32)
    for axis in places:
        shifts = Image.fromarray(_noise(rng, knots))
        axis += amount * np.asarray(shifts.resize((width, height), Image.Resampling.BICUBIC))
    return np.asarray(ndimage.map_coordinates(pixels, places, order=1, mode="nearest"))


def _printed(pixels: Grey, rng: np.random.Generator) -> NDArray[np.float32]:
    """The light from 0 to 1, once the ink has spread or starved and its edges are rough."""
    darkest = float(pixels.min())
    span = max(float(np.ptp(pixels)), 1)
    light = (pixels.astype(np.float32) - darkest) / span
    light = ndimage.gaussian_filter(light, rng.uniform(0.4, 0.8))
    rough = rng.uniform(0, 0.1) * _noise(rng, light.shape) * 4 * light * (1 - light)
    light = np.clip((light + rough - rng.uniform(0.4, 0.62)) * 2.5 + 0.5, 0, 1)
    return np.asarray((darkest + span * light) / 255)


def _noise(rng: np.random.Generator, shape: tuple[int, ...]) -> NDArray[np.float32]:
    return rng.standard_normal(shape, np.float32)


def _bytes(values: NDArray[np.floating] | Grey) -> Grey:
    return np.asarray(np.clip(values + 0.5, 0, 255), np.uint8)
