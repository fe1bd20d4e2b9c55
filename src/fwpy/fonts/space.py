"""The space in which printed lines are compared: the shape descriptor, under a shipped projection.

The projection is a linear discriminant of the shipped faces. It keeps what tells typefaces apart
and damps the text, the size and the scanner, so it also serves fonts that it never saw. Three more
columns estimate weight, slant and size without knowing the font.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fwpy.features.shapes import ShapeDescriptor, halves, select_curves, stored_codebooks
from fwpy.learn.whitening import Rows
from fwpy.page.normalize import LineShape, standard_lines
from fwpy.page.prepare import PreparedPage
from fwpy.store.vectors import PackedVectors, pack_vectors

LEGS, RADII, HISTOGRAM_WEIGHT = (2, 4, 8, 16), (2, 4, 8), 2.0
FULL_AMOUNT = 2000  # outline points: a line of about eight words counts in full


@dataclass(frozen=True, eq=False)
class Embedded:
    """Lines in the space. ``traits`` are boldness and slant (0 to 1), and the log of the em in pixels."""

    points: Rows
    traits: Rows
    amount: Rows

    @classmethod
    def joined(cls, parts: Sequence["Embedded"]) -> "Embedded":
        return cls(
            *(
                np.concatenate([getattr(part, field.name) for part in parts])
                for field in fields(cls)
            )
        )

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Any) -> "Embedded":
        return Embedded(self.points[rows], self.traits[rows], self.amount[rows])

    @property
    def weights(self) -> Rows:
        return np.asarray(np.minimum(self.amount + 1, FULL_AMOUNT) / FULL_AMOUNT, np.float32)


@dataclass(frozen=True, eq=False)
class FontSpace:
    version: str
    descriptor: ShapeDescriptor
    projection: Rows
    offsets: Rows

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "FontSpace":
        codebooks = stored_codebooks(arrays)
        descriptor = ShapeDescriptor(LEGS, RADII, codebooks, HISTOGRAM_WEIGHT)
        return cls(
            f"fonts-{arrays['version']}",
            descriptor,
            arrays["projection"].astype(np.float32),
            arrays["offsets"],
        )

    def vectors_of(self, lines: Sequence[LineShape]) -> Rows:
        counts = np.array([self.descriptor.count(line.outlines) for line in lines], np.float32)
        return self.descriptor.finish(counts.reshape(len(lines), len(self.projection)))

    def embed(self, vectors: Rows, amounts: Any, units: Any) -> Embedded:
        projected = vectors @ self.projection + self.offsets
        projected[:, -1] += np.log(np.asarray(units, np.float32) + 1e-9)
        return Embedded(projected[:, :-3], projected[:, -3:], np.asarray(amounts, np.float32))

    def embed_lines(self, lines: Sequence[LineShape]) -> tuple[Rows, Embedded]:
        vectors = self.vectors_of(lines)
        return vectors, self.embed(
            vectors, [line.amount for line in lines], [line.unit for line in lines]
        )

    def describe(self, page: PreparedPage) -> bytes:
        """Each line's descriptor, and half the difference of its halves', which shows what the text does."""
        lines = standard_lines(page)
        counts = np.array(
            [
                [
                    self.descriptor.count(
                        select_curves(line.outlines, np.isin(np.arange(len(line.outlines)), half))
                    )
                    for half in halves(line.outlines)
                ]
                for line in lines
            ]
        )
        parts = self.descriptor.finish(counts)
        return pack_vectors(
            self.vectors_of(lines),
            (parts[:, 0] - parts[:, 1]) / 2,
            [(line.amount, line.unit) for line in lines],
        )

    def unpack(self, descriptors: Sequence[bytes]) -> PackedVectors:
        return PackedVectors(descriptors, len(self.projection))

    def embed_packed(self, packed: PackedVectors) -> Embedded:
        blocks = [slice(start, start + 1024) for start in range(0, len(packed.owners) or 1, 1024)]
        return Embedded.joined(
            [self.embed(packed.vectors(rows), *packed.numbers[:, rows]) for rows in blocks]
        )
