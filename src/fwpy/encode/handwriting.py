"""A handwritten page's shape descriptor, free of its resolution and its pen."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fwcore.outlines import Outlines
from fwpy.arrays import Indices, Rows, Values
from fwpy.encode.shapes import ShapeDescriptor, halves, stored_codebooks
from fwpy.segment.components import run_area
from fwpy.segment.frames import level_matrix
from fwpy.segment.page import PreparedPage

HEIGHT = 32.0  # of the letters, in the outlines' units
STROKE = 2.5  # every pen is redrawn this wide
SCALES = (0.82, 1.22)  # pooling over sizes absorbs the error of the page's own estimate
MOST_ENLARGED = 6.0
LEGS = (2, 4, 8, 16)
HINGE_WEIGHT = 1.6


@dataclass(frozen=True, eq=False)
class Hand:
    """Traced outlines, with the map that makes them level and of standard height."""

    outlines: Outlines
    matrix: Values
    area: float

    @classmethod
    def of(cls, page: PreparedPage) -> "Hand":
        scale = min(HEIGHT / page.mean_height, MOST_ENLARGED)
        return cls(
            page.outlines,
            level_matrix(page.angle, scale),
            sum(run_area(line.runs) for line in page.lines),
        )

    @property
    def magnification(self) -> float:
        """Of areas."""
        return float(abs(np.linalg.det(self.matrix[:, :2])))

    @property
    def amount(self) -> float:
        """About the outlines' length in standard units, without resampling them."""
        return 0.8 * len(self.outlines.points) * math.sqrt(self.magnification)


def hand_descriptor(arrays: Mapping[str, NDArray[Any]]) -> ShapeDescriptor:
    return ShapeDescriptor(LEGS, (), stored_codebooks(arrays), HINGE_WEIGHT)


def describe_hand(
    hand: Hand, descriptor: ShapeDescriptor, stroke: float = STROKE
) -> tuple[Rows, Rows, int]:
    """The descriptor, half the difference of its left and right halves', and the amount of text.

    The difference is a free sample of how this writer varies. The amount is the outlines' length in
    standard units: about 3,000 for a line.
    """
    plain = hand.outlines.resample(hand.matrix)
    amount = len(plain.points)
    width = 2 * hand.area * hand.magnification / max(amount, 1)

    def count(curves: Indices, scale: float) -> Rows:
        spread = scale * (stroke - width) / 2
        return descriptor.count(plain.resample(level_matrix(0, scale), curves, spread))

    counts = np.array([sum(count(half, scale) for scale in SCALES) for half in halves(plain)])
    whole, left, right = descriptor.finish(np.vstack([counts.sum(0), counts]))
    return whole, (left - right) / 2, amount
