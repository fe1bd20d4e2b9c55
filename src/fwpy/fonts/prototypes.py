"""Fonts as directions in the space, one for each face and style. A new font is only a few more."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from fwpy.fonts.space import FULL_AMOUNT, Embedded
from fwpy.io.labels import Label, label_order
from fwpy.learn.whitening import Rows, group_means, unit_rows

Values = NDArray[np.float64]
Indices = NDArray[np.intp]

AMOUNT_EXPONENT = 0.6  # how a line's distance from its font grows as its text shrinks
USUAL_LOOSENESS = 0.12  # of a font that the projection has not seen
SHARP_EM = 50.0  # pixels; smaller type strays further from its font
LEAST_CLEAR = 0.65  # the share of one line's squared length that is its font's
NO_STYLE = -1


@dataclass(frozen=True, eq=False)
class Prototypes:
    """``looseness`` is the usual cosine distance of a full line. ``styles`` is 2 × bold + italic."""

    labels: NDArray[np.object_]
    directions: Rows
    looseness: Values
    styles: Indices
    size_offsets: Values
    log_priors: Values

    @classmethod
    def fit(
        cls,
        lines: Embedded,
        groups: Indices,
        labels: Sequence[Label],
        styles: Sequence[int],
        sizes: Values,
    ) -> "Prototypes":
        """One for each group. ``sizes`` are the lines' true ems in pixels, or NaN."""
        weights = lines.weights
        totals = np.bincount(groups, weights)
        sums = group_means(lines.points, groups, weights) * totals[:, None].astype(np.float32)
        # Each line is held against the others of its group.
        distances = 1 - np.einsum(
            "ij,ij->i",
            unit_rows(lines.points),
            unit_rows(sums[groups] - weights[:, None] * lines.points),
        )
        counted = weights * (np.bincount(groups)[groups] > 1)
        logs = np.log(
            np.maximum(distances, 1e-3) * (lines.amount / FULL_AMOUNT + 1e-3) ** AMOUNT_EXPONENT
        )
        looseness = np.exp(
            (np.bincount(groups, counted * logs) + np.log(USUAL_LOOSENESS))
            / (np.bincount(groups, counted) + 1)
        )
        errors = np.nan_to_num(np.log(sizes) - lines.traits[:, 2])
        offsets = np.bincount(groups, weights * errors) / totals
        # A mean of few lines is blurred by their text. Lengthening it by as much keeps its cosines
        # comparable with those of a mean of many.
        own = np.bincount(groups, weights**2 * np.einsum("ij,ij->i", lines.points, lines.points))
        squares, pairs = (
            np.einsum("ij,ij->i", sums, sums),
            totals**2 - np.bincount(groups, weights**2),
        )
        clear = np.where(
            pairs > 1e-3,
            (squares - own) * totals**2 / np.maximum(pairs, 1e-3) / (squares + 1e-9),
            0,
        )
        directions = unit_rows(sums) / np.sqrt(clear.clip(LEAST_CLEAR, 1))[:, None].astype(
            np.float32
        )
        return cls(
            np.array(labels, object),
            directions,
            looseness,
            np.array(styles, np.intp),
            offsets,
            np.zeros(len(totals)),
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Prototypes":
        return cls(
            arrays["labels"].astype(object), *(arrays[field.name] for field in fields(cls)[1:])
        )

    def __add__(self, other: "Prototypes") -> "Prototypes":
        return Prototypes(
            *(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self))
        )

    def __getitem__(self, chosen: Any) -> "Prototypes":
        return Prototypes(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @cached_property
    def families(self) -> list[Label]:
        return sorted(set(self.labels), key=label_order)

    @cached_property
    def family_of(self) -> Indices:
        numbers = {label: number for number, label in enumerate(self.families)}
        return np.array([numbers[label] for label in self.labels], np.intp)

    def cosines(self, lines: Embedded) -> Rows:
        return np.asarray(
            np.minimum(unit_rows(lines.points) @ self.directions.T, np.float32(0.995))
        )

    def by_family(self, values: NDArray[np.floating]) -> Values:
        """The greatest of each family's columns."""
        order = np.argsort(self.family_of, kind="stable")
        starts = np.searchsorted(self.family_of[order], np.arange(len(self.families)))
        return np.maximum.reduceat(values[:, order], starts, 1).astype(float)


@dataclass(frozen=True, eq=False)
class FontCalibration:
    """How cosines become probabilities.

    ``sharpness`` weighs the log of the inverse temperature, and ``doubt`` the log odds of a font
    that was not taught. A line is refused when those odds pass ``refusal``.
    """

    sharpness: Values
    doubt: Values
    refusal: float
    population: str

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "FontCalibration":
        return cls(
            arrays["sharpness"],
            arrays["doubt"],
            float(arrays["refusal"]),
            str(arrays["population"]),
        )

    def log_probabilities(self, prototypes: Prototypes, cosines: Rows, amounts: Rows) -> Values:
        """Of each family, given that it is one of them."""
        best = cosines.max(1, keepdims=True)
        terms = np.hstack(
            [np.ones_like(best), _log_amounts(amounts)[:, None], np.log(1.001 - best)]
        )
        scores = np.exp(terms @ self.sharpness)[:, None] * cosines + prototypes.log_priors
        return np.asarray(log_softmax(prototypes.by_family(scores), 1))

    def strangeness(self, prototypes: Prototypes, cosines: Rows, lines: Embedded) -> Values:
        """The log odds of a font that was not taught, which are lower beside a font that is common."""
        priors = prototypes.log_priors[cosines.argmax(1)].clip(0)
        return np.asarray(doubt_terms(prototypes, cosines, lines) @ self.doubt - priors)


def doubt_terms(prototypes: Prototypes, cosines: Rows, lines: Embedded) -> Values:
    nearest, amount = cosines.argmax(1), _log_amounts(lines.amount)
    distance = np.log(1.001 - cosines.max(1))
    # However loose a font is, it does not reach to what looks like no type at all.
    looseness = np.log(np.minimum(prototypes.looseness[nearest], 3 * USUAL_LOOSENESS))
    coarseness = np.clip(np.log(SHARP_EM) - lines.traits[:, 2], 0, 0.8)
    terms = distance, looseness, amount, distance * amount, looseness * amount, coarseness
    return np.column_stack([np.ones_like(distance), *terms]).astype(float)


def _log_amounts(amounts: Rows) -> Rows:
    return np.asarray(np.log(np.clip(amounts, 100, 1.5 * FULL_AMOUNT) / FULL_AMOUNT))
