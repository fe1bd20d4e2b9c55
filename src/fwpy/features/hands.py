"""A handwritten page's shape descriptor, free of its resolution and its pen."""

from dataclasses import dataclass

import numpy as np

from fwcore.outlines import Outlines
from fwpy.features.shapes import ShapeDescriptor, Vector, halves
from fwpy.page.components import Values
from fwpy.page.normalize import hand_height, level_matrix
from fwpy.page.prepare import PreparedPage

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
        scale = min(HEIGHT / hand_height(page.pieces), MOST_ENLARGED)
        return cls(
            page.outlines(),
            level_matrix(page.angle, scale),
            float((page.runs[:, 2] - page.runs[:, 1]).sum()),
        )

    @property
    def amount(self) -> float:
        """About the outlines' length in standard units, without resampling them."""
        return (
            0.8 * len(self.outlines.points) * float(np.sqrt(abs(np.linalg.det(self.matrix[:, :2]))))
        )


def describe_hand(
    hand: Hand, descriptor: ShapeDescriptor, stroke: float = STROKE
) -> tuple[Vector, Vector, int]:
    """The descriptor, half the difference of its left and right halves', and the amount of text.

    The difference is a free sample of how this writer varies. The amount is the outlines' length in
    standard units: about 3,000 for a line.
    """
    plain = hand.outlines.resample(hand.matrix)
    amount = len(plain.points)
    width = 2 * hand.area * abs(np.linalg.det(hand.matrix[:, :2])) / max(amount, 1)
    counts = np.array(
        [
            sum(
                descriptor.count(plain.resample(level_matrix(0, s), half, s * (stroke - width) / 2))
                for s in SCALES
            )
            for half in halves(plain)
        ]
    )
    whole, left, right = descriptor.finish(np.vstack([counts.sum(0), counts]))
    return whole, (left - right) / 2, amount
