"""The two feature sets that count neighbouring pixels: co-occurrence and Sobel-Roberts."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fwpy.features.transformer import Features, TextureTransformer

_STEPS = {0: (0, 1), 45: (1, -1), 90: (1, 0), 135: (1, 1)}  # down and right
GRID, DIRECTIONS = 4, 16


class Cooccurrence(TextureTransformer):
    """The shares of paper-paper, paper-ink and ink-ink pairs, by distance and by angle.

    Values above one half are ink.

    Parameters
    ----------
    distances : sequence of int, default (1, 2, 3, 4)
        How far apart the pixels of a pair lie, in pixels.

    Examples
    --------
    >>> import numpy as np
    >>> from fwpy.features import Cooccurrence
    >>> features = Cooccurrence().transform([np.ones((9, 9))])
    >>> features.shape, features[0, :3].tolist()
    ((1, 48), [0.0, 0.0, 1.0])
    """

    PIXELS_AT_A_TIME = 1 << 19

    def __init__(self, distances: Sequence[int] = (1, 2, 3, 4)) -> None:
        self.distances = distances

    def _features(self, textures: NDArray[Any]) -> Features:
        _, height, width = textures.shape
        if not 0 < min(self.distances) <= max(self.distances) < min(height, width):
            raise ValueError(
                f"the distances must be positive and less than the sides, {height} and {width}"
            )
        ink = _finite(textures) > (0.5 if textures.dtype.kind == "f" else 0)
        columns = []
        for distance in self.distances:
            for down, right in (np.array(step) * distance for step in _STEPS.values()):
                first = ink[:, : height - down, max(0, -right) : width - max(0, right)]
                second = ink[:, down:, max(0, right) : width - max(0, -right)]
                both = _shares(first & second)
                one = _shares(first ^ second)
                columns += [np.maximum(1 - both - one, 0), one / 2, both]
        return np.array(columns, np.float32).T

    def _names(self) -> list[str]:
        return [
            f"cooccurrence_d{d}_a{angle}_{pair}"
            for d in self.distances
            for angle in _STEPS
            for pair in ("00", "01", "11")
        ]


class SobelRoberts(TextureTransformer):
    """Khosravi and Kabir's features: gradient magnitude summed by direction in 4×4 blocks.

    The order is operator (Sobel, then Roberts), block, direction. Direction 0 is centred on the
    operator's first axis, and there are 16.

    Examples
    --------
    >>> import numpy as np
    >>> from fwpy.features import SobelRoberts
    >>> SobelRoberts().transform([np.eye(128)]).shape
    (1, 512)
    """

    PIXELS_AT_A_TIME = 1 << 16

    def _features(self, textures: NDArray[Any]) -> Features:
        image = np.pad(_finite(textures).astype(np.float32), ((0, 0), (1, 1), (1, 1)), "reflect")
        smoothed = image[:, :-2] + 2 * image[:, 1:-1] + image[:, 2:]
        steps = image[:, 2:] - image[:, :-2]
        across = smoothed[..., 2:] - smoothed[..., :-2]
        down = steps[..., :-2] + 2 * steps[..., 1:-1] + steps[..., 2:]
        roberts = image[:, 2:, 2:] - image[:, 1:-1, 1:-1], image[:, 2:, 1:-1] - image[:, 1:-1, 2:]
        sums = _direction_sums(across, down), _direction_sums(*roberts)
        return np.hstack(sums).astype(np.float32)

    def _names(self) -> list[str]:
        return [
            f"{operator}_b{block}_d{d}"
            for operator in ("sobel", "roberts")
            for block in range(GRID**2)
            for d in range(DIRECTIONS)
        ]


def _shares(masks: NDArray[np.bool_]) -> NDArray[np.float64]:
    return np.asarray(np.array([np.count_nonzero(mask) for mask in masks]) / masks[0].size)


def _direction_sums(x: Features, y: Features) -> NDArray[Any]:
    """Each image's gradient magnitudes, summed by block and direction."""
    count = len(x)
    at = np.flatnonzero((x != 0) | (y != 0))
    blocks = _blocks(*x.shape).take(at)
    x = x.take(at)
    y = y.take(at)
    directions = np.rint(np.arctan2(y, x) * (DIRECTIONS / 2 / np.pi)).astype(int) % DIRECTIONS
    sums = np.bincount(blocks + directions, np.sqrt(x * x + y * y), count * GRID**2 * DIRECTIONS)
    return sums.reshape(count, -1)


@lru_cache(maxsize=4)
def _blocks(count: int, height: int, width: int) -> NDArray[np.intp]:
    image, y, x = np.ogrid[:count, :height, :width]
    return np.asarray(((image * GRID + y * GRID // height) * GRID + x * GRID // width) * DIRECTIONS)


def _finite(textures: NDArray[Any]) -> NDArray[Any]:
    if textures.dtype.kind == "f" and not np.isfinite(textures).all():
        raise ValueError("the input holds NaN or infinity")
    return textures
