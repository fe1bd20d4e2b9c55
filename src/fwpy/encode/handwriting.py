"""A handwritten page's descriptor: the pooled patches of its outlines, and what they rest on.

Words in Arabic script are counted apart from all others (Latin, digits and formulas), so that two
samples can be compared in the script that they share. The left and right halves are counted apart
too, since their difference is a free sample of how much the text alone changes the descriptor.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

import fwcore
from fwpy.arrays import Arrays, Descriptor, Indices, Rows
from fwpy.encode.hand_ink import HandWords, StandardInk
from fwpy.encode.quantized import store_vectors, vectors_of
from fwpy.encode.shapes import stored_codebooks
from fwpy.learn.whitening import Whitener
from fwpy.method import Encoder
from fwpy.perceptron import Perceptron
from fwpy.segment.page import PreparedPage
from fwpy.vectors import row_dots, unit_rows

SCALES = (0.82, 1.22)  # pooling over sizes absorbs the error of the page's own estimate
PATCH_STEP = 3  # outline points between patches
MOST_PATCHES = 8000  # of a page, at each scale
FEW_PATCHES = 10.0  # a centre that has so many counts half
LEAST_SCRIPT = 0.12  # a smaller share of the writing is not set apart
NOISE_RANGE = (0.55, 1.45)  # of what is usual for the amount of text
VECTORS = ("vector", "difference", "contrast")
NUMBERS = ("noise", "amount", "arabic", "pixel", "pen", "familiarity")


@dataclass(frozen=True, eq=False)
class HandShapes:
    """Counts the shapes of handwriting. Counts add up over curves."""

    codebooks: tuple[fwcore.PatchCodebook, ...]
    scripts: Perceptron  # from a word's features to the log odds that it is not in Arabic script

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "HandShapes":
        return cls(stored_codebooks(arrays), Perceptron.from_arrays(arrays, "script"))

    @property
    def shape(self) -> tuple[int, int, int]:
        """That of the counts of some curves."""
        dimensions, centres = self.codebooks[0].centres.shape
        return len(self.codebooks), centres, dimensions + 1

    def parts(self, ink: StandardInk) -> list[list[Indices]]:
        """The curves by script (Arabic, then all else), and within each by half."""
        words = HandWords.of(ink)
        scripts = (self.scripts(words.features)[:, 0] > 0).astype(np.intp)
        lengths = np.bincount(scripts, words.lengths, 2)
        if lengths.min() < LEAST_SCRIPT * lengths.sum():
            scripts[:] = lengths.argmax()
        part = np.repeat(2 * scripts + words.halves(scripts), np.diff(words.bounds))
        return [[words.curves[part == 2 * script + half] for half in (0, 1)] for script in (0, 1)]

    def count(self, ink: StandardInk, curves: Indices) -> Rows:
        """By codebook and centre: the patches' summed residuals, and then their number."""
        counts = np.zeros(self.shape, np.float32)
        every = max(PATCH_STEP, ink.amount // MOST_PATCHES)
        for scale in SCALES if len(curves) else ():
            outlines = ink.redrawn(curves, scale)
            counts += [book.encode(outlines, every) for book in self.codebooks]
        return counts

    def describe(self, ink: StandardInk) -> "RawHand":
        counts = [[self.count(ink, half) for half in script] for script in self.parts(ink)]
        return RawHand.of(ink, np.array(counts))


@dataclass(frozen=True, eq=False)
class RawHand:
    """A sample before the prior has weighed its directions.

    Attributes
    ----------
    vectors : of all the writing; half the difference between its halves'; and the Arabic script's
        less the rest's, or 0 if it has only one of the two.
    profile : the square root of each centre's share of the patches.
    amount, pixel, pen : as in ``StandardInk``.
    arabic : the share of the writing that is in Arabic script.
    """

    vectors: Rows
    profile: Rows
    amount: int
    arabic: float
    pixel: float
    pen: float

    @classmethod
    def of(cls, ink: StandardInk, counts: Rows) -> "RawHand":
        """From the counts of the ink's ``parts``."""
        scripts = counts.sum(1)
        sizes = scripts[..., -1].sum((1, 2))
        total = scripts.sum(0)
        left, right = _directions(counts.sum(0))
        whole = _directions(total)
        contrast = np.subtract(*_directions(scripts)) if sizes.all() else 0 * whole
        return cls(
            np.array([whole, (left - right) / 2, contrast]),
            unit_rows(np.sqrt(total[..., -1]).ravel()),
            ink.amount,
            float(sizes[0] / max(sizes.sum(), 1)),
            ink.pixel,
            ink.pen,
        )


class HandEncoder(Encoder):
    """The shapes as other writers taught to see them: with what says little about a writer damped.

    Its one row holds a ``RawHand`` and two more numbers. ``noise`` is the difference's squared
    length. ``familiarity`` is about 1 for material like any that the prior was fitted on, and near
    0 for other material, in which all writers look somewhat alike.
    """

    def __init__(self, arrays: Arrays) -> None:
        axes = arrays["axes"].astype(np.float32)
        axes *= arrays["axis_scales"][:, None]
        self.version = f"hands-{arrays['version']}"
        self.shapes = HandShapes.from_arrays(arrays)
        self.dtype = row_type(axes.shape[1], self.shapes.shape[0] * self.shapes.shape[1])
        self._mean = arrays["mean"]
        self._whitener = Whitener(axes, arrays["gains"])
        self._sources = arrays["sources"]  # a direction for each set that the prior was fitted on
        self._noise_curve = arrays["noise_curve"]  # log noise as a line in log amount

    def encode(self, page: PreparedPage) -> Descriptor:
        return self.finish(self.shapes.describe(StandardInk.of(page)))

    def finish(self, *hands: RawHand) -> Descriptor:
        """A row for each sample."""
        rows = np.empty(len(hands), self.dtype)
        for name in ("profile", "amount", "arabic", "pixel", "pen"):
            rows[name] = [getattr(hand, name) for hand in hands]
        vectors = np.array([hand.vectors for hand in hands])
        vectors[:, 0] -= self._mean
        vectors = self._whitener(vectors.reshape(-1, len(self._mean))).reshape(vectors.shape)
        for index, name in enumerate(VECTORS):
            store_vectors(rows, name, vectors[:, index])
        # Halves that differ wildly, as two hands do, must not make every writer look like a match.
        usual = np.exp(np.polyval(self._noise_curve, np.log(rows["amount"] + 50)))
        noise = row_dots(vectors[:, 1], vectors[:, 1])
        rows["noise"] = np.clip(noise, *np.outer(NOISE_RANGE, usual))
        rows["familiarity"] = (vectors[:, 0] @ self._sources.T).max(1, initial=0)
        return rows

    def vector(self, descriptor: Descriptor) -> Rows:
        return np.asarray(vectors_of(descriptor)[0])


def _directions(counts: Rows) -> Rows:
    """Unit vectors in which every centre counts alike, so that a frequent shape drowns no other."""
    numbers = counts[..., -1:]
    weighted = unit_rows(counts[..., :-1]) * np.sqrt(numbers / (numbers + FEW_PATCHES))
    return unit_rows(weighted.reshape(*counts.shape[:-3], -1))


def row_type(length: int, centres: int) -> np.dtype[Any]:
    scalars = [(name, "<f4") for name in (*NUMBERS, *(f"{name}_scale" for name in VECTORS))]
    vectors = [(name, "i1", length) for name in VECTORS]
    return np.dtype([*scalars, ("profile", "<f4", centres), *vectors])
