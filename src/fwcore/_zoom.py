"""Shrinking and enlarging a grey image by a whole factor."""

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
    >>> import fwcore
    >>> import numpy as np
    >>> fwcore.shrink(np.uint8([[0, 10, 200], [20, 32, 100]]), 2).tolist()
    [[16, 150]]
    """
    image = _image(pixels)
    factor = whole(factor, "factor", most=16)
    out = np.empty([-(-side // factor) for side in image.shape], np.uint8)
    _kernels.shrink(image, factor, invert, out)
    return out


def enlarge(pixels: ArrayLike, factor: int) -> NDArray[np.uint8]:
    """Enlarge an image by bicubic interpolation, with Keys's cubic.

    Parameters
    ----------
    pixels : uint8 array of shape (H, W)
        A grey image. The pixels at its edges repeat outwards.
    factor : int
        2 or 3.

    Returns
    -------
    uint8 array of shape (H × factor, W × factor)

    Examples
    --------
    >>> import fwcore
    >>> import numpy as np
    >>> fwcore.enlarge(np.uint8([[0, 128]]), 2)[0].tolist()
    [0, 26, 102, 137]
    """
    image = _image(pixels)
    factor = whole(factor, "factor", 2, 3)
    out = np.empty([side * factor for side in image.shape], np.uint8)
    _kernels.enlarge(image, factor, out)
    return out


def _image(pixels: ArrayLike) -> NDArray[np.uint8]:
    image = np.asarray(pixels)
    if image.dtype != np.uint8 or image.ndim != 2 or not image.size:
        raise ValueError(
            f"pixels must be uint8 of shape (H, W) with H, W >= 1, not {image.dtype} {image.shape}"
        )
    return packed(image, np.uint8)
