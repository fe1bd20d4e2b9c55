"""A short descriptor of each handwritten line, in which one hand's lines lie close together.

Every line is levelled and brought to one size and one pen by itself, so a small note in the margin
is described like the text beside it. It takes a quarter of the patches of a page's descriptor.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fwcore.outlines import Outlines
from fwpy.arrays import Arrays, Flags, Indices, Rows, Values
from fwpy.encode.shapes import ShapeDescriptor, stored_codebooks
from fwpy.segment.components import run_area
from fwpy.segment.frames import level_frame, level_matrix
from fwpy.segment.page import Line

HEIGHT = 52.0  # of a line, in the outlines' units; its letters are then about 32 high
STROKE = 2.5  # every pen is redrawn this wide
MOST_ENLARGED = 6.0
LEGS = (2, 4, 8, 16)
HINGE_WEIGHT = 1.6


@dataclass(frozen=True, eq=False)
class HandLines:
    """A row for each line.

    Attributes
    ----------
    vectors : the descriptors.
    scripts : near 0 for Arabic script and near 1 for Latin. The descriptors all but ignore that.
    amounts : the length of the outlines in standard units: about 4,000 for a full line.
    places : where the line starts and ends, how far down it lies and its height, in the pixels of
        the levelled page.
    """

    vectors: Rows
    scripts: Values
    amounts: Values
    places: Values

    def __len__(self) -> int:
        return len(self.amounts)

    def __getitem__(self, rows: Indices | Flags | slice) -> "HandLines":
        return HandLines(*(column[rows] for column in vars(self).values()))


class LineEncoder:
    """Describes lines with the arrays that ``scripts.train_changes`` fits."""

    def __init__(self, arrays: Arrays) -> None:
        self.shapes = line_descriptor(arrays)
        self._axes = arrays["axes"] * arrays["axis_scales"][:, None]  # the last is the script's
        self._origin = arrays["origin"]

    def encode(self, lines: Sequence[Line], angle: float) -> HandLines:
        """The lines of a page whose text is turned by ``angle``. There must be some."""
        inks = [standard_outlines(line) for line in lines]
        vectors = self.shapes.finish(np.array([self.shapes.count(ink) for ink in inks]))
        amounts = np.array([len(ink.points) for ink in inks], float)
        return self.project(vectors, amounts, line_places(lines, angle))

    def project(self, vectors: Rows, amounts: Values, places: Values) -> HandLines:
        """Lines from their full shape descriptors."""
        short = (vectors - self._origin) @ self._axes.T
        return HandLines(short[:, :-1], short[:, -1].astype(float), amounts, places)


def line_descriptor(arrays: Arrays) -> ShapeDescriptor:
    return ShapeDescriptor(LEGS, (), stored_codebooks(arrays), HINGE_WEIGHT)


def standard_outlines(line: Line, warp: Values | None = None, stroke: float = STROKE) -> Outlines:
    """The line's ink, level and of standard height and pen. Training varies it by a 2×2 map."""
    scale = HEIGHT / max(line.height, HEIGHT / MOST_ENLARGED)
    matrix = level_matrix(line.angle, scale)
    # A traced outline has a point on each side of a pixel, which overstates its length.
    length = 0.8 * len(line.outlines.points)
    width = 2 * scale * run_area(line.runs) / max(length, 1)
    return line.outlines.resample(
        matrix if warp is None else warp @ matrix, spread=(stroke - width) / 2
    )


def line_places(lines: Sequence[Line], angle: float) -> Values:
    frame, places = level_frame(angle), []
    for line in lines:
        x, y = frame @ line.polygon.T
        places.append((x.min(), x.max(), y.mean(), max(line.height, 1)))
    return np.array(places, float)
