"""Shrinking a grey image by a whole factor."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fwcore import _kernels
from fwcore._arrays import packed, whole


def shrink(pixels: ArrayLike, factor: int, invert: bool = False) -> NDArray[np.uint8]:
    """Replace each square of pixels by its mean, rounded half up.

    Parameters
    ----------
    pixels : uint8 array of shape (H, W)
        A grey image.
    factor : int
        The side of a square, from 1 to 16. A square at the edge averages the pixels that it has.
    invert : bool
        Whether to give 255 less the rounded mean.

    Returns
    -------
    uint8 array of shape (⌈H / factor⌉, ⌈W / factor⌉)

    Examples
    --------
    >>> shrink(np.uint8([[0, 10, 200], [20, 32, 100]]), 2).tolist()
    [[16, 150]]
    """
    image = np.asarray(pixels)
    factor = whole(factor, "factor", most=16)
    if image.dtype != np.uint8 or image.ndim != 2 or not image.size:
        raise ValueError(
            f"pixels must be uint8 of shape (H, W) with H, W >= 1, not {image.dtype} {image.shape}"
        )
    out = np.empty([-(-side // factor) for side in image.shape], np.uint8)
    _kernels.shrink(packed(image, np.uint8), factor, invert, out)
    return out
