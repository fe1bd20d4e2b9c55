"""The space in which printed lines are compared: the shape descriptor, under a shipped projection.

The projection is a linear discriminant of the shipped faces. It keeps what tells typefaces apart
and damps the text, the size and the scanner, so it also serves fonts that it never saw. Its last
columns estimate a line's weight, slant and size without knowing the font.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np

from fwpy.arrays import Descriptor, Rows
from fwpy.encode.quantized import blocks_of, vectors_of
from fwpy.vectors import weighted_quantile

Self = TypeVar("Self", bound="Columns")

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
        amount = np.array(amounts, np.float32)
        return cls(projected[:, :-TRAITS], boldness, slant, size + scale, height + scale, amount)

    def __len__(self) -> int:
        return len(self.points)

    @property
    def weights(self) -> Rows:
        return line_weights(self.amount)

    def mixed(self, shares: Rows, amounts: Rows) -> "Embedded":
        """A line for each row of ``shares``, which is a mean of these lines."""
        columns = self.points, self.boldness, self.slant, self.log_size, self.log_height
        return Embedded(*(shares @ values for values in columns), amounts)  # type: ignore[call-arg]

    def pooled(self, weights: Any = None) -> "Embedded":
        """As one line, with the lines' mean shape and median size."""
        shares = self.weights if weights is None else weights
        shares = (shares / shares.sum()).astype(np.float32)
        means = (shares @ values for values in (self.points, self.boldness, self.slant))
        sizes = (weighted_quantile(logs, shares, 0.5) for logs in (self.log_size, self.log_height))
        return Embedded(*(np.array([v], np.float32) for v in (*means, *sizes, self.amount.sum())))


def line_weights(amounts: Rows) -> Rows:
    return np.asarray(np.minimum(amounts + 1, FULL_AMOUNT) / FULL_AMOUNT, np.float32)


@dataclass(frozen=True, eq=False)
class FontSpace:
    projection: Rows
    offsets: Rows

    def embed(self, rows: Descriptor) -> Embedded:
        projected = np.vstack([vectors_of(block) @ self.projection for block in blocks_of(rows)])
        return Embedded.of(projected + self.offsets, rows["amount"], rows["unit"])

    def place(self, vectors: Rows) -> Rows:
        """The points of descriptors, along the last axis."""
        return self.step(vectors) + self.offsets[:-TRAITS]

    def step(self, differences: Rows) -> Rows:
        """How far differences between descriptors move a point."""
        return np.asarray(np.tensordot(differences, self.projection, 1)[..., :-TRAITS])
