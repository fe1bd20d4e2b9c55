"""A handwritten page's shape descriptor, free of its resolution and its pen."""

import math
from dataclasses import dataclass

import numpy as np

from fwcore.outlines import Outlines
from fwpy.arrays import Arrays, Descriptor, Indices, Rows, Values
from fwpy.encode.quantized import quantize, row_type, vectors_of
from fwpy.encode.shapes import ShapeDescriptor, halves, stored_codebooks
from fwpy.learn.whitening import Whitener
from fwpy.method import Encoder
from fwpy.segment.components import run_area
from fwpy.segment.frames import level_matrix
from fwpy.segment.page import PreparedPage
from fwpy.vectors import row_dots

HEIGHT = 32.0  # of the letters, in the outlines' units
STROKE = 2.5  # every pen is redrawn this wide
SCALES = (0.82, 1.22)  # pooling over sizes absorbs the error of the page's own estimate
MOST_ENLARGED = 6.0
LEGS = (2, 4, 8, 16)
HINGE_WEIGHT = 1.6
NOISE_RANGE = (0.55, 1.45)  # of what is usual for the amount of text


@dataclass(frozen=True, eq=False)
class StandardInk:
    """Traced outlines, with the map that makes them level and of standard height."""

    outlines: Outlines
    matrix: Values
    area: float

    @classmethod
    def of(cls, page: PreparedPage) -> "StandardInk":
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


class HandEncoder(Encoder):
    """The shape descriptor as other writers taught to see it: with what says little damped.

    Its one row holds the difference's squared length, as ``noise``, and the ``amount`` of text.
    """

    def __init__(self, arrays: Arrays) -> None:
        axes = arrays["axes"].astype(np.float32)
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
        self.version = f"hands-{arrays['version']}"
        self.dtype = row_type(axes.shape[1], ("noise", "amount"))
        self.shapes = hand_descriptor(arrays)
        self._mean = arrays["mean"]
        self._whitener = Whitener(axes, arrays["gains"])
        self._noise_curve = arrays["noise_curve"]  # log noise as a line in log amount

    def encode(self, page: PreparedPage) -> Descriptor:
        vector, difference, amount = describe_hand(StandardInk.of(page), self.shapes)
        return self.finish(vector[None], difference[None], np.array([amount]))

    def finish(self, vectors: Rows, differences: Rows, amounts: Indices) -> Descriptor:
        """Rows from the results of ``describe_hand``."""
        both = self._whitener(np.vstack([vectors - self._mean, differences]))
        vectors, differences = np.split(both, 2)
        # Halves that differ wildly, as two hands do, must not make every writer look like a match.
        usual = np.exp(np.polyval(self._noise_curve, np.log(amounts + 50)))
        noise = np.clip(row_dots(differences, differences), *np.outer(NOISE_RANGE, usual))
        return quantize(vectors, differences, noise=noise, amount=amounts)

    def vector(self, descriptor: Descriptor) -> Rows:
        return np.asarray(vectors_of(descriptor)[0])


def hand_descriptor(arrays: Arrays) -> ShapeDescriptor:
    return ShapeDescriptor(LEGS, (), stored_codebooks(arrays), HINGE_WEIGHT)


def describe_hand(
    hand: StandardInk, descriptor: ShapeDescriptor, stroke: float = STROKE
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
