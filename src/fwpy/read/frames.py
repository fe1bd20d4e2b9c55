"""The ways in which another program may have seen a page."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fwcore.runs import Grey

Affine = tuple[float, float, float, float, float, float]  # a to f, as in PDF and SVG
IDENTITY: Affine = (1, 0, 0, 1, 0, 0)


@dataclass(frozen=True)
class Frame:
    """A rectangle in which an OCR engine may have measured its boxes.

    ``to_page`` maps shares of the frame's width and height, from its top left, to shares of the
    page's. ``dpi`` is what the file states, believed or not. A PDF's sheet is ``scalable``: it has
    no pixels of its own, so only its shape counts.
    """

    size: tuple[float, float]
    to_page: Affine = IDENTITY
    dpi: float | None = None
    scalable: bool = False

    def matrix(self, size: tuple[float, float], pixels: Grey) -> NDArray[np.float64]:
        """What maps the row (x, y, 1) to the page's pixels, if the frame measures ``size``."""
        shares = np.array(self.to_page, float).reshape(3, 2)
        return np.asarray(shares / np.array([*size, 1])[:, None] * pixels.shape[::-1])


class Decoded(NamedTuple):
    pixels: Grey
    dpi: float | None
    frames: tuple[Frame, ...]
