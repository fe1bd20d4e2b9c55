"""The part of a page that holds some lines, at the size at which their edges are traced."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwcore.outlines import Outlines
from fwcore.runs import CELL, Grey, Runs
from fwpy.arrays import Flags
from fwpy.segment.network import Maps, zoomed
from fwpy.segment.owners import PATCH
from fwpy.segment.page import merged_runs

# Lines between these heights, in pixels, have edges that are neither blocky nor ragged.
SMALLEST = 20.0, 28.0  # in print, and in handwriting, whose strokes are thinner
LARGEST = 150.0, 300.0
PHOTOGRAPH = 10_000_000  # pixels; a larger image shows mostly its noise, and is reduced sooner
MARGIN = 4  # patches


@dataclass(frozen=True, eq=False)
class Crop:
    """Dark ink on light ``pixels``, ``zoom`` times the size of the page's from ``corner`` on."""

    pixels: Grey
    zoom: float
    corner: NDArray[np.int64]
    page_shape: tuple[int, ...]
    maps: Maps

    @classmethod
    def around(cls, page: Grey, maps: Maps, written: Flags, zoom: float, light: bool) -> "Crop":
        """The crop that holds the ``written`` patches of the maps."""
        rows = np.flatnonzero(written.any(1))
        columns = np.flatnonzero(written.any(0))
        low = maps.on_page(PATCH * (np.array([columns[0], rows[0]], float) - MARGIN))
        high = maps.on_page(PATCH * (np.array([columns[-1], rows[-1]], float) + MARGIN + 1))
        # The cells lie where they would on the whole page, wherever the other lines are.
        grid = CELL * max(round(1 / zoom), 1)
        corner = low.astype(int).clip(0, np.array(page.shape[::-1]) - 1) // grid * grid
        left, top = corner
        part = page[top : max(int(high[1]), top + 1), left : max(int(high[0]), left + 1)]
        if zoom <= 1 and 2 * part.size > page.size:  # a copy would cost more than it saves
            part = page
            corner = np.zeros(2, int)
        part = np.ascontiguousarray(zoomed(part, zoom))
        return cls(~part if light else part, zoom, corner, page.shape, maps)

    @property
    def scale(self) -> float:
        """The maps' pixels to one of the crop's."""
        return self.maps.zoom / self.zoom

    @property
    def shift(self) -> tuple[float, float]:
        """The crop's top left corner, in the maps' pixels."""
        x, y = ((self.corner - self.maps.origin) * self.maps.zoom).tolist()
        return x, y

    def indices(self, places: NDArray[np.number], axis: int) -> NDArray[np.int32]:
        """The maps' columns (axis 0) or rows that the coordinates fall in."""
        mapped = places.astype(np.float32) * np.float32(self.scale) + np.float32(self.shift[axis])
        return mapped.clip(0, self.maps.ink.shape[1 - axis] - 1).astype(np.int32)

    def page_outlines(self, outlines: Outlines) -> Outlines:
        return outlines if self._is_page else outlines.moved(1 / self.zoom, *self.corner.tolist())

    @property
    def _is_page(self) -> bool:
        return self.zoom == 1 and self.corner.tolist() == [0, 0]

    def page_runs(self, runs: Runs) -> Runs:
        if self._is_page:
            return runs
        left, top = self.corner.tolist()
        runs = _rescaled(runs, self.zoom)
        # NumPy is slow to broadcast along an axis of three, so each column is moved by itself.
        runs[:, 0] += top
        runs[:, 1] += left
        np.minimum(runs[:, 2] + left, self.page_shape[1], out=runs[:, 2])
        return runs[: runs[:, 0].searchsorted(self.page_shape[0])]


def tracing_zoom(height: float, by_hand: bool, area: int) -> float:
    """The zoom for lines of this height on a page of ``area`` pixels."""
    if height < SMALLEST[by_hand] and area < PHOTOGRAPH:
        return 2.0 if 2 * height >= SMALLEST[0] else 3.0
    return 1 / (1 + int(height / (LARGEST[0] / 2 if area > PHOTOGRAPH else LARGEST[by_hand])))


def _rescaled(runs: Runs, zoom: float) -> Runs:
    """A copy of runs that were found at a ``zoom``, at the page's size."""
    if zoom == 1:
        return runs.copy()
    if zoom < 1:
        factor = round(1 / zoom)
        copies = np.tile(runs * factor, (factor, 1))
        copies[:, 0] += np.arange(factor, dtype=np.int32).repeat(len(runs))
        return copies.take(np.argsort(copies[:, 0], kind="stable"), 0)
    factor = round(zoom)
    rows = runs[:, 0]
    small = runs.compress(rows // factor * factor + 1 == rows, 0)
    small[:, 1] += (factor - 1) // 2
    small[:, 2] += factor // 2
    small //= factor
    return merged_runs(small.compress(small[:, 2] > small[:, 1], 0))
