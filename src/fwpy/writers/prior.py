"""The shipped prior, through which the shape descriptor of every page is seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fwpy.arrays import Rows
from fwpy.encode.handwriting import Hand, describe_hand, hand_descriptor
from fwpy.encode.shapes import ShapeDescriptor
from fwpy.learn.whitening import Whitener
from fwpy.segment.page import PreparedPage
from fwpy.store.vectors import PackedVectors, pack_vectors
from fwpy.vectors import row_dots
from fwpy.weights import load_weights
from fwpy.writers.calibration import Calibration
from fwpy.writers.evidence import Hands

NOISE_RANGE = (0.55, 1.45)  # of what is usual for the amount of text


@dataclass(frozen=True, eq=False)
class HandPrior:
    """What was learned from other writers: patch codebooks, and the directions that say little."""

    version: str
    descriptor: ShapeDescriptor
    mean: Rows
    whitener: Whitener
    noise_curve: NDArray[np.float64]  # log noise as a line in log amount
    calibration: Calibration

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "HandPrior":
        axes = arrays["axes"].astype(np.float32)
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
        return cls(
            f"hands-{arrays['version']}",
            hand_descriptor(arrays),
            arrays["mean"],
            Whitener(axes, arrays["gains"]),
            arrays["noise_curve"],
            Calibration.from_settings(arrays),
        )

    def describe(self, page: PreparedPage) -> bytes:
        vector, split, amount = describe_hand(Hand.of(page), self.descriptor)
        return self.pack(vector[None], split[None], np.array([amount]))

    def pack(self, vectors: Rows, splits: Rows, amounts: NDArray[Any]) -> bytes:
        vectors, splits = np.split(self.whitener(np.vstack([vectors - self.mean, splits])), 2)
        # Halves that differ wildly, as two hands do, must not make every writer look like a match.
        usual = np.exp(np.polyval(self.noise_curve, np.log(amounts + 50)))
        noise = np.clip(row_dots(splits, splits), *np.outer(NOISE_RANGE, usual))
        return pack_vectors(vectors, splits, np.column_stack([noise, amounts]))

    def unpack(self, descriptors: Sequence[bytes]) -> PackedVectors:
        return PackedVectors(descriptors, len(self.mean))

    def hands(self, descriptors: Sequence[bytes]) -> Hands:
        packed = self.unpack(descriptors)
        return Hands(packed.vectors(), *packed.numbers)

    def vectors(self, descriptors: Sequence[bytes]) -> Rows:
        return self.unpack(descriptors).vectors()


@cache
def shipped_prior() -> HandPrior:
    return HandPrior.from_arrays(load_weights("hands"))
