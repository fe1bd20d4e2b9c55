"""A sheet as a camera sees it, turned and bent, and the truth that the network is to give."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwcore.runs import Grey
from fwpy.synth.composites.chance import Chance, Field
from fwpy.synth.composites.sheet import Sheet

SIDE = 256  # pixels
CORE = 0.19  # heights from the centre line, within which a pixel is the line's core
THINNEST_CORE = 1.6  # pixels


@dataclass
class Truth:
    """What is true of a composite. ``ink`` is at full size, ``core`` at half, the rest a quarter.

    ``offsets`` lead from ink to its line's centre, in heights. ``light`` is ink on a darker ground.
    """

    ink: Field
    core: Field
    text: Field
    height: Field
    handwritten: Field
    angle: Field
    offsets: Field
    light: Field

    def add(self, other: "Truth") -> None:
        np.maximum(self.ink, other.ink, out=self.ink)
        np.maximum(self.core, other.core, out=self.core)
        for name in ("text", "height", "handwritten", "angle", "offsets"):
            np.copyto(getattr(self, name), getattr(other, name), where=other.text > 0)


@dataclass(frozen=True)
class View:
    """For each pixel of the composite, the place on the sheet that it shows."""

    across: Field
    down: Field
    angle: float
    zoom: float

    @classmethod
    def of(
        cls, centre: tuple[float, float], angle: float, zoom: float, bend: float, chance: Chance
    ) -> "View":
        x = (np.arange(SIDE, dtype=np.float32) + 0.5 - SIDE / 2) / zoom
        y = x[:, None]
        across = x * math.cos(angle) + y * math.sin(angle)
        down = y * math.cos(angle) - x * math.sin(angle)
        if bend:
            down *= 1 + across * (chance.around(0.04) * bend / SIDE)
            wave = across * (chance.scale(1.5, 7) / SIDE) + chance.between(0, 7)
            down += bend * np.sin(wave + down * (chance.around(1) / SIDE))
        return cls(across + centre[0], down + centre[1], angle, zoom)

    def sample(self, *layers: Grey) -> list[Field]:
        """Layers of the sheet, from 0 to 1, interpolated at each pixel."""
        height, width = layers[0].shape
        x = np.clip(self.across - 0.5, 0, width - 1.01)
        y = np.clip(self.down - 0.5, 0, height - 1.01)
        left = np.floor(x)
        top = np.floor(y)
        corner = top.astype(np.intp) * width + left.astype(np.intp)
        x -= left
        y -= top
        sampled = []
        for layer in layers:
            flat = layer.ravel()
            a, b, c, d = (
                flat[s:].take(corner).astype(np.float32) for s in (0, 1, width, width + 1)
            )
            upper = a + (b - a) * x
            sampled.append((upper + (c + (d - c) * x - upper) * y) / 255)
        return sampled

    def truth(self, sheet: Sheet, coverage: Field) -> Truth:
        rows, width = sheet.coverage.shape
        centres = np.zeros((len(sheet.lines) + 1, width), np.float32)
        for number, line in enumerate(sheet.lines, 1):
            centres[number] = line.centres[0]
            centres[number, line.left : line.right] = line.centres
            centres[number, line.right :] = line.centres[-1]
        heights = np.array([1, *(line.height for line in sheet.lines)], np.float32)
        kinds = np.array([0, *(line.handwritten for line in sheet.lines)], np.float32)

        down = _halved(self.down)
        x = np.clip(_halved(self.across), 0, width - 1).astype(np.intp)
        y = np.clip(down, 0, rows - 1).astype(np.intp)
        nearest = sheet.nearest[y, x]
        reach = np.maximum(CORE * heights[nearest] * self.zoom, THINNEST_CORE)
        away = np.abs(down - centres[nearest, x]) * self.zoom
        core = np.clip((reach - away) / 2 + 0.5, 0, 1) * (nearest > 0)

        # A cell belongs to the line whose ink it holds, and otherwise to the nearest.
        inked = sheet.owners[y, x]
        quarters = [inked[row::2, column::2] for row in (0, 1) for column in (0, 1)]
        owners = np.maximum.reduce(quarters)
        owners = np.where(owners > 0, owners, nearest[::2, ::2])
        down = _halved(down)
        rise = (centres[owners, x[::2, ::2]] - down) / heights[owners]
        slope_y, slope_x = np.gradient(down)
        angle = np.arctan2(-slope_x, slope_y)
        return Truth(
            ink=np.clip(2.2 * coverage - 0.1, 0, 1),
            core=core.astype(np.float32),
            text=(owners > 0).astype(np.float32),
            height=heights[owners] * self.zoom,
            handwritten=kinds[owners],
            angle=angle,
            offsets=np.array([-np.sin(angle) * rise, np.cos(angle) * rise], np.float32),
            light=np.zeros(owners.shape, np.float32),
        )

    def touched(self, sheet: Sheet, cells: NDArray[np.bool_]) -> NDArray[np.int16]:
        """The numbers of the sheet's lines that reach into some cells of a quarter's size."""
        rows, width = sheet.coverage.shape
        x = np.clip(self.across[2::4, 2::4][cells], 0, width - 1).astype(np.intp)
        y = np.clip(self.down[2::4, 2::4][cells], 0, rows - 1).astype(np.intp)
        return np.unique(sheet.nearest[y, x])


def _halved(field: Field) -> Field:
    return np.asarray((field[::2, ::2] + field[1::2, 1::2]) / 2)
