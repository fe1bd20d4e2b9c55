"""The space in which printed lines are compared: the shape descriptor, under a shipped projection.

The projection is a linear discriminant of the shipped faces. It keeps what tells typefaces apart
and damps the text, the size and the scanner, so it also serves fonts that it never saw. Its last
columns estimate a line's weight, slant and size without knowing the font.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fwcore.outlines import Outlines
from fwpy.arrays import Rows
from fwpy.encode.shapes import ShapeDescriptor, halves, stored_codebooks
from fwpy.encode.standard import LineShape, standard_line
from fwpy.segment.curves import select_curves
from fwpy.segment.page import PreparedPage
from fwpy.store.vectors import PackedVectors, pack_vectors
from fwpy.vectors import weighted_quantile

Self = TypeVar("Self", bound="Columns")

LEGS, RADII, HISTOGRAM_WEIGHT = (2, 4, 8, 16), (2, 4, 8), 2.0
FULL_AMOUNT = 2000  # outline points: a line of about eight words counts in full
TRAITS = 4


@dataclass(frozen=True, eq=False)
class Columns:
    """Arrays of one length, which are indexed and joined together."""

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    @classmethod
    def joined(cls: type[Self], parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([vars(part)[name] for part in parts]) for name in cls.names()))

    def __getitem__(self: Self, rows: Any) -> Self:
        return type(self)(*(vars(self)[name][rows] for name in self.names()))


@dataclass(frozen=True, eq=False)
class Embedded(Columns):
    """Lines in the space. Sizes are logs of pixels."""

    points: Rows
    boldness: Rows  # from 0 to 1, like the next
    slant: Rows
    log_size: Rows  # of the em, if the font fills it as those that look like it do
    log_height: Rows  # freer of the text, but only up to a constant for each face
    amount: Rows

    @classmethod
    def of(cls, projected: Rows, amounts: Any, units: Any) -> "Embedded":
        boldness, slant, size, height = projected[:, -TRAITS:].T
        scale = np.log(np.asarray(units, np.float32) + 1e-9)
        amount = np.asarray(amounts, np.float32)
        return cls(projected[:, :-TRAITS], boldness, slant, size + scale, height + scale, amount)

    def __len__(self) -> int:
        return len(self.points)

    @property
    def weights(self) -> Rows:
        return line_weights(self.amount)

    def pooled(self, weights: Any = None) -> "Embedded":
        """As one line, with the lines' mean shape and median size."""
        shares = self.weights if weights is None else weights
        shares = (shares / shares.sum()).astype(np.float32)
        means = (shares @ values for values in (self.points, self.boldness, self.slant))
        sizes = (weighted_quantile(logs, shares, 0.5) for logs in (self.log_size, self.log_height))
        return Embedded(*(np.array([v], np.float32) for v in (*means, *sizes, self.amount.sum())))


def line_weights(amounts: Rows) -> Rows:
    return np.asarray(np.minimum(amounts + 1, FULL_AMOUNT) / FULL_AMOUNT, np.float32)


def font_descriptor(arrays: Mapping[str, NDArray[Any]]) -> ShapeDescriptor:
    return ShapeDescriptor(LEGS, RADII, stored_codebooks(arrays), HISTOGRAM_WEIGHT)


@dataclass(frozen=True, eq=False)
class FontSpace:
    version: str
    descriptor: ShapeDescriptor
    projection: Rows
    offsets: Rows

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "FontSpace":
        projection = arrays["projection"].astype(np.float32, copy=False)
        return cls(
            f"fonts-{arrays['version']}", font_descriptor(arrays), projection, arrays["offsets"]
        )

    def embed_lines(self, lines: Sequence[LineShape]) -> tuple[Rows, Embedded]:
        """The lines' descriptors, and their places."""
        vectors = self._vectors(lines)
        amounts, units = [line.amount for line in lines], [line.unit for line in lines]
        return vectors, self._embed(vectors, amounts, units)

    def embed_halves(self, lines: Sequence[LineShape]) -> Rows:
        """The points of each line's left and right half: (lines, 2, dimensions)."""
        projected = np.tensordot(self._halves_vectors(lines), self.projection, 1) + self.offsets
        return np.asarray(projected[..., :-TRAITS])

    def describe(self, page: PreparedPage) -> bytes:
        """Each line's descriptor, and half the difference of its halves': what its text does."""
        lines = [standard_line(line) for line in page.lines]
        parts = self._halves_vectors(lines)
        numbers = [(line.amount, line.unit) for line in lines]
        return pack_vectors(self._vectors(lines), (parts[:, 0] - parts[:, 1]) / 2, numbers)

    def unpack(self, descriptors: Sequence[bytes]) -> PackedVectors:
        return PackedVectors(descriptors, len(self.projection))

    def embed_packed(self, packed: PackedVectors) -> Embedded:
        blocks = ((packed.vectors(rows), *packed.numbers[:, rows]) for rows in packed.blocks())
        return Embedded.joined([self._embed(*block) for block in blocks])

    def _vectors(self, lines: Sequence[LineShape]) -> Rows:
        return self._described([line.outlines for line in lines])

    def _halves_vectors(self, lines: Sequence[LineShape]) -> Rows:
        sides = [select_curves(line.outlines, h) for line in lines for h in halves(line.outlines)]
        return self._described(sides).reshape(len(lines), 2, len(self.projection))

    def _described(self, texts: Sequence[Outlines]) -> Rows:
        counts = np.array([self.descriptor.count(text) for text in texts], np.float32)
        return self.descriptor.finish(counts.reshape(len(texts), len(self.projection)))

    def _embed(self, vectors: Rows, amounts: Any, units: Any) -> Embedded:
        return Embedded.of(vectors @ self.projection + self.offsets, amounts, units)
