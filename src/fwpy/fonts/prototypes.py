"""Fonts as directions in the space, one for each face and style. A new font is only a few more."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fwcore._caching import cached_property
from fwpy.arrays import Flags, Indices, Rows, Values
from fwpy.fonts.space import FULL_AMOUNT, Columns, Embedded
from fwpy.labels import Label, distinct_labels, label_codes
from fwpy.vectors import group_means, row_dots, unit_rows

AMOUNT_EXPONENT = 0.6  # how a line's distance from its font grows as its text shrinks
USUAL_LOOSENESS = 0.12  # of a font that the projection has not seen
LEAST_CLEAR = 0.65  # the share of one line's squared length that is its font's
TINY_EM = 11.0  # pixels; smaller type has prototypes of its own
NO_STYLE, ITALIC, BOLD = -1, 1, 2  # a style is a sum of the last two


@dataclass(frozen=True, eq=False)
class Prototypes(Columns):
    labels: NDArray[np.object_]
    directions: Rows
    lengths: Values  # how far along its direction a line of the font lies
    looseness: Values  # the usual cosine distance of a full line
    styles: Indices
    size_offsets: Values  # from a line's log_height to the log of its em, or NaN
    log_priors: Values
    strokes: Values  # from a line's log_height to the log of its strokes' ink, or NaN
    tiny: Flags  # whether it stands only for type under TINY_EM

    @classmethod
    def fit(
        cls,
        lines: Embedded,
        groups: Indices,
        labels: Sequence[Label],
        styles: Sequence[int],
        sizes: Values,
        strokes: Values,
    ) -> "Prototypes":
        """One for each group.

        ``sizes`` are the lines' true ems in pixels, and ``strokes`` the logs of their strokes' ink
        over the em. Either may be NaN.
        """
        totals = np.bincount(groups, lines.weights)
        sums = group_means(lines.points, groups, lines.weights) * totals[:, None].astype(np.float32)
        log_sizes = np.where(np.isnan(sizes), lines.log_size, np.log(sizes))
        directions = _directions(lines, groups, sums)
        size_offsets = np.bincount(groups, lines.weights * (log_sizes - lines.log_height)) / totals
        told = np.bincount(groups, lines.weights * ~np.isnan(strokes))
        ink = np.bincount(groups, lines.weights * np.nan_to_num(strokes))
        return cls(
            np.array(labels, object),
            directions,
            lengths_along(sums, directions) / totals,
            _looseness(lines, groups, sums),
            np.array(styles, np.intp),
            size_offsets,
            np.zeros(len(totals)),
            size_offsets + ink / np.where(told > 0, told, np.nan),
            np.zeros(len(totals), bool),
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Prototypes":
        return cls(arrays["labels"].astype(object), *(arrays[name] for name in cls.names()[1:]))

    def __add__(self, other: "Prototypes") -> "Prototypes":
        return self.joined([self, other])

    @cached_property
    def families(self) -> list[Label]:
        return distinct_labels(self.labels)

    @cached_property
    def family_of(self) -> Indices:
        return label_codes(self.labels, self.families)

    def cosines(self, lines: Embedded) -> Rows:
        cosines = unit_rows(lines.points) @ self.directions.T
        cosines[np.ix_(lines.log_size > np.log(TINY_EM), self.tiny)] = -1
        return np.asarray(np.minimum(cosines, np.float32(0.995)))

    def pulls(self, cosines: Rows, nearest: Indices) -> Rows:
        """How much nearer each line is to some other family than its nearest prototype explains.

        A line's text moves it in no font's direction, but an untaught font lies between others.
        """
        excess = cosines - np.take_along_axis(cosines, nearest[:, None], 1) * self._likenesses(
            nearest
        )
        others = self.family_of != self.family_of[nearest, None]
        return np.asarray(excess.max(1, where=others, initial=0))

    def _likenesses(self, some: Indices) -> Rows:
        distinct, places = np.unique(some, return_inverse=True)
        return np.asarray(self.directions[distinct] @ self.directions.T)[places]

    @cached_property
    def family_log_priors(self) -> Values:
        return np.asarray(self.by_family(self.log_priors[None])[0])

    def by_family(self, values: NDArray[np.floating]) -> Values:
        """The greatest of each family's columns."""
        order, starts = self._in_families
        return np.maximum.reduceat(values.take(order, 1), starts, 1).astype(float)

    def in_family(self, cosines: Rows, families: Indices) -> Rows:
        """Each row with −2 in the columns that are not of the family given for it."""
        return np.where(self.family_of == families[:, None], cosines, np.float32(-2))

    def nearest_weights(self, in_family: Rows) -> tuple[Rows, Values]:
        """Of each line's nearest regular and nearest bold prototype: the cosines, and ``strokes``.

        A weight that the family lacks has −2 and NaN.
        """
        fitting = (self.styles != NO_STYLE) & (self.styles & BOLD == [[0], [BOLD]])
        own = np.where(fitting, in_family[:, None], np.float32(-2))
        cosines = own.max(2)
        return cosines, np.where(cosines > -1, self.strokes[own.argmax(2)], np.nan)

    @cached_property
    def _in_families(self) -> tuple[Indices, Indices]:
        order = np.argsort(self.family_of, kind="stable")
        return order, np.searchsorted(self.family_of[order], np.arange(len(self.families)))


def lengths_along(means: Rows, directions: Rows) -> Values:
    """The means' lengths, less the part that their lines' text added and ``directions`` undo."""
    return np.asarray(np.linalg.norm(means, axis=1) / np.linalg.norm(directions, axis=1), float)


def _directions(lines: Embedded, groups: Indices, sums: Rows) -> Rows:
    """A mean of few lines is blurred by their text, so it is lengthened to keep its cosines up."""
    weights = lines.weights
    squares = row_dots(sums, sums)
    totals = np.bincount(groups, weights)
    # What different lines share is the font's; what a line shares with itself includes its text.
    shared = squares - np.bincount(groups, weights**2 * row_dots(lines.points, lines.points))
    pairs = totals**2 - np.bincount(groups, weights**2)
    clear = (pairs > 1e-3) * shared * totals**2 / np.maximum(pairs, 1e-3) / (squares + 1e-9)
    return np.asarray(unit_rows(sums) / np.sqrt(clear.clip(LEAST_CLEAR, 1))[:, None], np.float32)


def _looseness(lines: Embedded, groups: Indices, sums: Rows) -> Values:
    """Each line is held against the others of its group, and the usual value counts as one more."""
    others = sums[groups] - lines.weights[:, None] * lines.points
    distances = np.maximum(1 - row_dots(unit_rows(lines.points), unit_rows(others)), 1e-3)
    logs = np.log(distances * (lines.amount / FULL_AMOUNT + 1e-3) ** AMOUNT_EXPONENT)
    counted = lines.weights * (np.bincount(groups)[groups] > 1)
    total = np.bincount(groups, counted * logs) + np.log(USUAL_LOOSENESS)
    return np.asarray(np.exp(total / (np.bincount(groups, counted) + 1)))
