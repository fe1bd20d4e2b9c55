"""The discriminant space and the prototypes, with any folds of documents or designs left out."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy import linalg

from fwpy.fonts.prototypes import (
    AMOUNT_EXPONENT,
    BOLD,
    ITALIC,
    LEAST_CLEAR,
    USUAL_LOOSENESS,
    Prototypes,
    lengths_along,
)
from fwpy.fonts.space import FULL_AMOUNT, TRAITS, Embedded, line_weights
from fwpy.vectors import group_means, row_dots, unit_rows
from scripts.fonts.designs import DESIGNS
from scripts.fonts.documents import FIRST_PAGE, FOLDS
from scripts.fonts.tables import HANDWRITING, RENDERED, TINY, RunTable, parsed

COMMON_PRIOR = 1.5  # how much likelier one of DESIGNS is than another font
ITALIC_LOG_PRIOR = -1.5
# What looks like these is mostly handwriting.
CALLIGRAPHIC, CALLIGRAPHIC_LOG_PRIOR = ("Aref Ruqaa", "IranNastaliq", "Noto Nastaliq Urdu"), -2.0
DIMENSIONS, SHRINKAGE = 253, 0.04
REAL_WEIGHT = 3.0  # in the scatter, of a real page's run against one of the many rendered ones
HELD_OUT = 6  # every sixth page calibrates and does not fit
SCANT_TEXT = 16  # different full lines; a cut with fewer, on one page, borrows from other cuts
LEAST_TEXT = 8  # full lines, for a cut to get a prototype
X_SERIES = ("XB", "XM", "XP")
BLOCK = 6000
BORROWING, MOST_BORROWED = 2.0, 0.6  # times the noise's share of the gap, and a share of the way


def text_of(page: Any) -> Any:
    """A number that all the captures of a real page share."""
    return np.where(page >= FIRST_PAGE, page // 10, page % 1000)


def is_held(page: Any) -> Any:
    return text_of(page) % HELD_OUT == 1


class Statistics:
    """Each cut's sums, and the scatter within cuts, for the rendered runs and for each fold."""

    def __init__(self, runs: RunTable) -> None:
        self.runs = runs
        names, self.codes = np.unique(runs.cut, return_inverse=True)
        self.labels, self.sources, self.styles = map(
            np.array, zip(*map(parsed, names), strict=True)
        )
        by_hand = self.labels == HANDWRITING
        self.held = is_held(runs.page) | by_hand[self.codes]
        self.rendered = (np.bincount(self.codes, runs.fold == RENDERED) > 0) & ~by_hand
        self.tiny = np.char.endswith(self.sources, TINY)
        styles = (self.styles + 4 * self.tiny).astype(str)
        self.kinds = np.unique(np.char.add(self.labels, styles), return_inverse=True)[1]
        self.shipped = np.isin(self.labels, [*DESIGNS, *self.labels[self.rendered]])
        self.parts = {fold: self._part(fold) for fold in (RENDERED, *range(FOLDS))}
        self.basis = cache(self._basis)

    def _part(self, fold: int) -> tuple[Any, Any, Any]:
        """The size of the em is one more column of the descriptors."""
        runs, length = self.runs, self.runs.vectors.shape[1] + 1
        sums = np.zeros((len(self.labels), length), np.float32)
        scatter = np.zeros((length, length), np.float32)
        rows = np.flatnonzero((runs.fold == fold) & ~self.held)
        totals = np.bincount(self.codes[rows], line_weights(runs.amount[rows]), len(sums))
        rows = rows[np.argsort(self.codes[rows], kind="stable")]
        cuts = np.unique(np.searchsorted(self.codes[rows], self.codes[rows[BLOCK::BLOCK]]))
        for block in filter(len, np.split(rows, cuts)):
            sizes = np.log(runs.size[block] / runs.unit[block])
            values = np.column_stack([runs.vectors[block].astype(np.float32), sizes])
            weights = line_weights(runs.amount[block])
            codes, groups = np.unique(self.codes[block], return_inverse=True)
            means = group_means(values, groups, weights)
            sums[codes] = means * totals[codes, None]
            values = (values - means[groups]) * np.sqrt(weights)[:, None]
            scatter += values.T @ values
        return totals, sums, scatter

    def _basis(self, without: frozenset[int]) -> "Basis":
        parts = {fold: part for fold, part in self.parts.items() if fold not in without}
        totals, sums = (sum(part[index] for part in parts.values()) for index in range(2))
        means = sums / np.maximum(totals, 1e-9)[:, None].astype(np.float32)
        weighted = [(1.0 if fold == RENDERED else REAL_WEIGHT, own) for fold, own in parts.items()]
        scatter = sum(weight * part[2] for weight, part in weighted)
        scatter /= np.float32(sum(weight * part[0].sum() for weight, part in weighted))
        within, with_size = scatter[:-1, :-1], scatter[:-1, -1:]
        within[np.diag_indices_from(within)] += SHRINKAGE * np.trace(within) / len(within)
        centre = (totals @ means[:, :-1] / totals.sum()).astype(np.float32)
        targets = np.hstack([(means[:, :-1] - centre).T, with_size])
        solved = linalg.cho_solve(
            linalg.cho_factor(within, check_finite=False), targets, check_finite=False
        )
        rows = np.flatnonzero(self.held | np.isin(self.runs.fold, list(without)))
        blocks = np.array_split(rows, len(rows) // BLOCK + 1)
        dots = [(self.runs.vectors[block].astype(np.float32) - centre) @ solved for block in blocks]
        fitting = ~np.isin(self.runs.fold[rows], list(without))
        gram = (targets.T[:-1] @ solved).astype(float)
        by_cut = totals, means[:, -1], *self._tallies(without)
        return Basis(self, *by_cut, centre, solved, gram, rows, np.vstack(dots), fitting)

    def _tallies(self, without: frozenset[int]) -> tuple[Any, Any, Any]:
        """By cut: the mean log of its strokes' ink in units, its pages, and captures a page."""
        runs, count = self.runs, len(self.labels)
        used = ~self.held & ~np.isin(runs.fold, list(without))
        codes, pages = self.codes[used], runs.page[used]
        logs = runs.strokes[used, 0] - np.log(runs.unit[used])
        weights = line_weights(runs.amount[used]) * ~np.isnan(logs)
        totals = np.bincount(codes, weights, count)
        strokes = np.bincount(codes, weights * np.nan_to_num(logs), count) / totals.clip(1e-9)
        captures, texts = (
            np.bincount(np.unique([codes, numbers], axis=1)[0], minlength=count).clip(1)
            for numbers in (pages, text_of(pages))
        )
        return strokes, texts, captures / texts


@dataclass(frozen=True, eq=False)
class Basis:
    """Each cut's mean, and the size, solved against the scatter. Every axis is a sum of them.

    ``gram`` holds the means' products with them, and ``dots`` those of the ``rows`` that took no
    part. Of those, the ``fitting`` ones are from documents that did.
    """

    statistics: Statistics
    totals: Any
    mean_sizes: Any
    mean_strokes: Any
    texts: Any
    repeats: Any
    centre: Any
    solved: Any
    gram: Any
    rows: Any
    dots: Any
    fitting: Any

    def taught(self, without: Collection[str] = ()) -> Any:
        statistics = self.statistics
        enough = statistics.rendered | (self.totals >= LEAST_TEXT)
        return statistics.shipped & enough & ~np.isin(statistics.labels, list(without))

    def coefficients(self, taught: Any) -> tuple[Any, Any]:
        """The taught cuts' discriminant axes, then ridge regressions of a line's traits."""
        shares = self.totals[taught] / self.totals[taught].sum()
        centring = np.eye(self.gram.shape[1])[:, np.flatnonzero(taught)]
        centring -= (centring @ shares)[:, None]
        between = centring[:-1].T @ self.gram
        gram = between @ centring
        values, vectors = linalg.eigh(gram)
        kept = slice(-min(DIMENSIONS, taught.sum() - 1), None)
        axes = centring @ (vectors[:, kept] / np.sqrt(values[kept]))

        # By Woodbury's identity the total covariance needs no second factorisation.
        flags = [self.statistics.styles & flag > 0 for flag in (BOLD, ITALIC)]
        targets = np.column_stack([*flags, self.mean_sizes])[taught]
        usual, height = shares @ targets, np.eye(len(centring))[:, -1:]
        direct = centring @ (shares[:, None] * (targets - usual))
        direct[:, 2:] += height
        traits = direct - centring @ np.linalg.solve(np.diag(1 / shares) + gram, between @ direct)
        matrix = np.hstack([axes, traits, height])
        offsets = np.concatenate([np.zeros(axes.shape[1]), usual, usual[2:]])
        return matrix, offsets - shares @ self.gram[taught] @ matrix

    def space(self, taught: Any) -> tuple[Embedded, Prototypes]:
        """The ``rows`` as they lie in it, and the prototypes."""
        statistics, (matrix, offsets) = self.statistics, self.coefficients(taught)
        projected = self.dots @ matrix.astype(np.float32) + offsets.astype(np.float32)
        lines = Embedded.of(
            projected, statistics.runs.amount[self.rows], statistics.runs.unit[self.rows]
        )
        means = self.gram @ matrix + offsets
        points = means[:, :-TRAITS].astype(np.float32)
        points, noise = self._borrowing(points, self._noise(lines, points, taught), taught)
        clear = (1 - noise / row_dots(points, points)).clip(LEAST_CLEAR, 1)
        directions = unit_rows(points) / np.sqrt(clear, dtype=np.float32)[:, None]
        labels = statistics.labels
        priors = np.log(COMMON_PRIOR) * np.isin(labels, list(DESIGNS))
        priors += CALLIGRAPHIC_LOG_PRIOR * np.isin(labels, CALLIGRAPHIC)
        priors += ITALIC_LOG_PRIOR * (statistics.styles & ITALIC)
        prototypes = Prototypes(
            labels.astype(object),
            directions,
            lengths_along(points, directions),
            self._looseness(lines, directions),
            statistics.styles,
            self.mean_sizes - means[:, -1] + self._clone_offsets(taught),
            priors,
            self.mean_strokes - means[:, -1],
            statistics.tiny,
        )
        return lines, prototypes[taught]

    def _borrowing(self, means: Any, noise: Any, taught: Any) -> tuple[Any, Any]:
        """The means and their noise, with each scant cut drawn towards its design's others.

        This is James and Stein's estimator. Applied to all cuts, it lets more look-alikes pass.
        """
        kinds = self.statistics.kinds
        weights = (kinds[:, None] == kinds) * taught / noise
        np.fill_diagonal(weights, 0)
        totals = weights.sum(1)
        ways = weights @ means / totals.clip(1e-9)[:, None] - means
        shares = (BORROWING * noise / row_dots(ways, ways).clip(1e-9)).clip(0, MOST_BORROWED)
        scant = (self.texts == 1) & (self.totals < SCANT_TEXT * self.repeats)
        shares *= scant & (totals > 0)
        return (means + shares[:, None] * ways).astype(np.float32), noise * (1 - shares) ** 2

    def _noise(self, lines: Embedded, means: Any, taught: Any) -> Any:
        """The part of each mean's squared length that is its few lines' text, and not its font's.

        Runs that did not fit show how much the text adds, which falls as a cut's text grows.
        """
        lines, codes = lines[self.fitting], self.statistics.codes[self.rows[self.fitting]]
        squares, text = row_dots(means, means), self.totals.clip(1) / np.sqrt(self.repeats)
        seen = np.bincount(codes, lines.weights, len(means))
        dots = np.bincount(codes, lines.weights * row_dots(lines.points, means[codes]), len(means))
        added = np.median(((squares - dots / seen.clip(1e-9)) * text)[taught & (seen > 2)])
        return added / text

    def projection(self, taught: Any) -> dict[str, Any]:
        matrix, offsets = self.coefficients(taught)
        projection = (self.solved @ matrix).astype(np.float16)
        offsets -= self.centre @ projection.astype(float)
        return {"projection": projection, "offsets": offsets.astype(np.float32)}

    def _looseness(self, lines: Embedded, directions: Any) -> Any:
        """A design's usual distance from its own prototypes, by style, in runs that did not fit."""
        statistics, lines = self.statistics, lines[self.fitting]
        codes = statistics.codes[self.rows[self.fitting]]
        distances = np.maximum(1 - row_dots(unit_rows(lines.points), directions[codes]), 1e-3)
        logs = np.log(distances * (lines.amount / FULL_AMOUNT).clip(0, 1.5) ** AMOUNT_EXPONENT)
        keys = statistics.kinds
        total = np.bincount(keys[codes], lines.weights * logs, len(keys)) + np.log(USUAL_LOOSENESS)
        return np.exp(total / (np.bincount(keys[codes], lines.weights, len(keys)) + 1))[keys]

    def _clone_offsets(self, taught: Any) -> Any:
        """What to add to the log of each cut's em, for the sake of cuts that were not to be had.

        The X series draws all its fonts about equally large, and larger than other makers draw
        fonts of the same look. So the em of a design that is known only through it is put halfway
        between its own and the one that a model fitted on the other makers expects.
        """
        statistics = self.statistics
        in_series = np.char.upper(statistics.sources).astype("U2")
        in_series = np.isin(in_series, X_SERIES)
        matrix, offsets = self.coefficients(taught & ~in_series)
        excess = (self.gram @ matrix + offsets)[:, -2] - self.mean_sizes
        shifts = np.zeros(len(excess))
        for label in set(DESIGNS) - set(
            statistics.labels[taught & ~(in_series & statistics.rendered)]
        ):
            if (own := taught & (statistics.labels == label)).any():
                shifts[own] = excess[own].mean() / 2
        return shifts
