"""Ribbons: all the writing of one face or one hand, as a single level line to cut phrases from.

A line's *height* is 4.5 standard deviations of its ink about its centre line. That is near the em
in print, and it means the same for any script or hand.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage

from fwcore.runs import Grey
from fwpy.synth.composites.chance import Chance, Field

DEVIATIONS = 4.5
HEIGHT = 32  # pixels, of a ribbon's writing
FRAME = 3  # a ribbon is so many heights tall, with the centre line in the middle
LEVELS = 3


@dataclass(frozen=True)
class Ribbon:
    """The ink's coverage at full, half and quarter size, and the columns that bound its words."""

    levels: tuple[Grey, ...]
    starts: NDArray[np.intp]
    stops: NDArray[np.intp]
    handwritten: bool

    @classmethod
    def join(cls, strips: Sequence[Grey], handwritten: bool) -> "Ribbon":
        space = np.zeros((FRAME * HEIGHT, HEIGHT // 3), np.uint8)
        whole = np.hstack([part for strip in strips for part in (space, strip)] + [space] * 2)
        inked = ndimage.binary_closing(whole.max(0) > 70, np.ones(HEIGHT // 6))
        edges = np.flatnonzero(np.diff(inked))
        image = Image.fromarray(whole)
        levels = tuple(np.asarray(image.reduce(2**level)) for level in range(LEVELS))
        return cls(levels, edges[::2], edges[1::2] + 2, handwritten)

    def cut(self, width: float, height: float, stretch: float, chance: Chance) -> Grey:
        """Whole words of this height, no wider than ``width`` unless one word is."""
        zoom = height / HEIGHT * stretch
        last_start = np.searchsorted(self.starts, self.stops[-1] - width / zoom)
        first = chance.below(max(int(last_start), 1))
        start = self.starts[first]
        last = max(int(np.searchsorted(self.stops, start + width / zoom)) - 1, first)
        stop = min(self.stops[last], start + max(width / zoom, 3 * HEIGHT))
        level = int(np.clip(np.log2(HEIGHT / height), 0, LEVELS - 1))
        part = self.levels[level][:, start >> level : (int(stop) >> level) + 1]
        size = max(round((stop - start) * zoom), 1), round(FRAME * height)
        return np.asarray(Image.fromarray(part).resize(size, Image.Resampling.HAMMING))


def centre_line(coverage: Field, reach: float) -> tuple[Field, float]:
    """The row of the ink's centre at each column, smoothed over ``reach``, and the height."""
    rows = np.arange(len(coverage), dtype=np.float32)[:, None] + 0.5
    columns = np.arange(coverage.shape[1])
    mass = coverage.sum(0) + 1e-6
    means = (coverage * rows).sum(0) / mass
    slope = np.polyval(np.polyfit(columns, means, 1, w=np.sqrt(mass)), columns)
    bends = ndimage.gaussian_filter1d((means - slope) * mass, reach, mode="constant")
    centres = slope + bends / ndimage.gaussian_filter1d(mass, reach, mode="constant")
    variance = (coverage * (rows - centres) ** 2).sum() / mass.sum()
    return centres.astype(np.float32), DEVIATIONS * float(np.sqrt(variance))


def straightened(coverage: Field, centres: Field, height: float) -> Grey:
    """A line's ink as a strip of a ribbon."""
    zoom = HEIGHT / height
    size = max(round(coverage.shape[1] * zoom), 1), max(round(coverage.shape[0] * zoom), 1)
    scaled = np.asarray(Image.fromarray(coverage).resize(size, Image.Resampling.LANCZOS))
    columns = np.arange(size[0])
    middles = np.interp(columns / zoom, np.arange(len(centres)), centres) * size[1] / len(coverage)
    rows = np.arange(FRAME * HEIGHT)[:, None] - FRAME * HEIGHT // 2 + np.rint(middles).astype(int)
    strip = np.pad(scaled, ((1, 1), (0, 0)))[np.clip(rows + 1, 0, size[1] + 1), columns]
    return np.asarray(np.clip(strip * 255, 0, 255), np.uint8)


def unsteady(strip: Grey, amount: float, chance: Chance) -> Grey:
    """The strip as a scribe would copy it: no letter twice the same, and no line quite straight."""
    places = np.indices(strip.shape, np.float32)
    for axis in range(2):
        places[axis] += 1.9 * amount * chance.waves(strip.shape, chance.between(0.45, 0.7) * HEIGHT)
        places[axis] += 0.55 * amount * chance.waves(strip.shape, 0.22 * HEIGHT)
    places[0] += 1.5 * amount * chance.waves((1, strip.shape[1]), 1.5 * HEIGHT)
    return np.asarray(ndimage.map_coordinates(strip, places, order=1))


def broad_nibbed(strip: Grey, nib: int) -> Grey:
    """The same strokes from a reed pen, whose edge is ``nib`` pixels long and held aslant."""
    return np.asarray(ndimage.maximum_filter(strip, footprint=np.eye(nib)[::-1]))


def worn(strip: Grey, chance: Chance) -> Grey:
    """The strip as worn metal type prints it: straight, but rough and unevenly inked."""
    soft = ndimage.gaussian_filter(strip.astype(np.float32), 0.7)
    pressure = 1 + 0.15 * chance.waves(strip.shape, HEIGHT / 2) + 0.1 * chance.waves(strip.shape, 2)
    return np.asarray(np.clip(2.5 * soft * pressure - chance.between(90, 190), 0, 255), np.uint8)


def crowded(strip: Grey, chance: Chance) -> Grey:
    """The strip with the narrow spaces and the tall letters of a manuscript."""
    blank = strip.max(0) < 40
    spare = ndimage.binary_erosion(blank, np.ones(2 + chance.below(5)))
    close = Image.fromarray(strip[:, ~spare])
    return np.asarray(close.resize((round(close.width * chance.between(0.75, 1.1)), close.height)))


def with_loose_marks(strip: Grey, chance: Chance) -> Grey:
    """The strip with bars and dots far from their letters, as Persian writers place them."""
    inked = np.flatnonzero(strip.max(0) > 128)
    edges = np.abs(np.diff(strip / 255, axis=0)).sum() + np.abs(np.diff(strip / 255, axis=1)).sum()
    pen = max(round(3 * 2.3 * strip.sum() / 255 / edges), 2)
    marks = Image.new("L", (3 * strip.shape[1], 3 * len(strip)))
    draw = ImageDraw.Draw(marks)
    for column in chance.rng.choice(inked, len(inked) // (2 * HEIGHT)):
        above = chance.odds(0.65)
        away = HEIGHT * (-chance.between(0.55, 0.95) if above else chance.between(0.5, 0.9))
        start = 3 * complex(column, len(strip) / 2 + away)
        slope = -chance.between(0.3, 1.1) if above and chance.odds(0.5) else chance.around(0.2)
        end = start + 3 * HEIGHT * chance.scale(0.1, 0.6) * np.exp(1j * slope)
        draw.line([start.real, start.imag, end.real, end.imag], 255, pen)
    return np.asarray(np.maximum(strip, np.asarray(marks.reduce(3))))
