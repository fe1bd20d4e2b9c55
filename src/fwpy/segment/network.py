"""The segmenter's network, and the maps that one look at a page gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import fwcore
from fwcore.runs import CELL, Grey, cell_levels
from fwpy.arrays import Flags, Values
from fwpy.results import Box
from fwpy.weights import load_weights

Floats = NDArray[np.float32]

EVEN = 128  # the byte that stands for 0, which in log odds is an even chance
STEP = 16  # bytes to a unit
USUAL_HEIGHT = 16.0  # pixels, where the map of heights is 0
SMALLEST_SIDE = 64  # pixels; a smaller image is given more paper
MOST_GAIN = 2.0  # of a dull image's contrast
LARGEST_BOX = 16  # pixels, that fwcore averages at once
FLAT = 10  # greys; a cell with less contrast holds no writing
AROUND = 2  # cells on each side of the others, that the network looks at too
BREAK = 4  # cells; going round a narrower blank would cost the network more than crossing it

# The planes of ``Maps.traits``.
TEXT, HEIGHT, HANDWRITING, LIGHT, AXIS_X, AXIS_Y = range(6)
FORWARD = slice(6, 8)  # x and y


@dataclass(frozen=True, eq=False)
class Maps:
    """What the network saw in a part of a page, at ``zoom`` of its pixels to one of the page's.

    Attributes
    ----------
    origin : the page's (x, y) at the maps' top left corner.
    ink : for each pixel, the log odds that it is the ink of writing.
    cores : for each 2×2 pixels, the log odds that they lie along the middle of a line.
    offsets : for each 4×4 pixels, the x and y from their ink to its line's middle.
    traits : for each 8×8 pixels, the planes that ``TEXT`` and the other constants name.
    """

    zoom: float
    origin: tuple[float, float]
    ink: Grey
    cores: Grey
    offsets: Grey
    traits: Grey

    def on_page(self, points: NDArray[np.floating]) -> NDArray[np.float64]:
        """Rows of (x, y) in the maps' pixels, in the page's."""
        return np.asarray(points / self.zoom + np.array(self.origin))


def decoded(levels: Grey) -> Floats:
    return np.asarray((levels.astype(np.float32) - EVEN) / STEP, np.float32)


def heights_of(levels: NDArray[np.generic]) -> Floats:
    """The heights in pixels that decoded values of the ``HEIGHT`` plane stand for."""
    return np.asarray(USUAL_HEIGHT * np.exp2(levels.astype(np.float32) / 2), np.float32)


HEIGHTS = heights_of(decoded(np.arange(256, dtype=np.uint8)))  # for each byte of that plane


def zoomed(pixels: Grey, zoom: float) -> Grey:
    """The image enlarged by a whole number, or reduced by one."""
    if zoom > 1:
        return fwcore.enlarge(pixels, round(zoom))
    factor = round(1 / zoom)
    if factor > LARGEST_BOX:
        return np.asarray(Image.fromarray(pixels).reduce(factor))
    return pixels if factor == 1 else fwcore.shrink(pixels, factor)


def look(pixels: Grey, zoom: float, box: Box | None = None, spans: Values | None = None) -> Maps:
    """Run the network on a page, or on a box of it, at a whole ``zoom`` or a whole fraction.

    ``spans`` are the tops and bottoms, as two rows, of the only stretches of the page that matter.
    """
    left, top, right, bottom = box or (0, 0, pixels.shape[1], pixels.shape[0])
    small = zoomed(pixels[top:bottom, left:right], zoom)
    lightest = int(small.max())
    gain = min(255 / max(lightest - int(small.min()), 1), MOST_GAIN)
    # Faint writing would be lost in the rounding of the network's integers.
    darkness = ~small if gain < 1.25 else ((lightest - small) * np.float32(gain)).astype(np.uint8)
    rows, columns = (max(SMALLEST_SIDE - side + 1, 0) // 2 for side in small.shape)
    if rows or columns:
        rim = np.sort(np.concatenate([darkness[0], darkness[-1], darkness[:, 0], darkness[:, -1]]))
        margins = (rows, rows), (columns, columns)
        darkness = np.pad(darkness, margins, constant_values=rim[len(rim) // 2])
    origin = left - columns / zoom, top - rows / zoom
    least, most, _ = cell_levels(darkness)
    marked = most - least >= FLAT
    if spans is not None:
        places = origin[1] + (np.arange(len(marked)) + 0.5) * (CELL / zoom)
        tops, bottoms = (np.searchsorted(ends, places) for ends in np.sort(spans))
        marked[tops == bottoms] = False
    windows = _bands(marked, darkness.shape)
    ink, cores, offsets, traits = shipped_network()(darkness, windows=windows)
    return Maps(zoom, origin, ink[0], cores[0], offsets, traits)


def _bands(marked: Flags, shape: tuple[int, ...]) -> list[Box]:
    """Boxes, one above another, that hold the marked cells."""
    rows = np.flatnonzero(marked.any(1))
    bands = []
    for band in np.split(rows, np.flatnonzero(np.diff(rows) > 2 * AROUND + BREAK) + 1):
        if len(band):
            columns = np.flatnonzero(marked[band[0] : band[-1] + 1].any(0))
            left, top = (CELL * max(int(cells[0]) - AROUND, 0) for cells in (columns, band))
            right, bottom = (CELL * (int(cells[-1]) + 1 + AROUND) for cells in (columns, band))
            bands.append((left, top, min(right, shape[1]), min(bottom, shape[0])))
    return bands


@cache
def shipped_network() -> fwcore.Network:
    return build_network(load_weights("segmenter"))


def build_network(arrays: Mapping[str, NDArray[Any]]) -> fwcore.Network:
    layers = []
    for number, (source, stride, skip, shuffle) in enumerate(arrays["plan"].tolist()):
        bias, multipliers, gains = arrays[f"numbers{number}"]
        layer = fwcore.Layer(
            arrays[f"weights{number}"],
            bias,
            multipliers,
            source=source,
            stride=stride,
            skip=skip or None,
            skip_gains=gains if skip else None,
            shuffle=shuffle,
        )
        layers.append(layer)
    return fwcore.Network(layers)
