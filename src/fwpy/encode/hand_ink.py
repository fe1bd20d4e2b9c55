"""Handwriting at one size and with one pen, and the words that it is made of."""

import math
from dataclasses import dataclass

import numpy as np

import fwcore
from fwcore._caching import cached_property
from fwcore.outlines import Outlines
from fwpy.arrays import Indices, Rows, Values
from fwpy.segment.components import run_area, sort_key
from fwpy.segment.frames import level_matrix
from fwpy.segment.page import PreparedPage

# Lengths are in standard units, of which a letter's height is about 32.
LINE_HEIGHT = 58.0  # what a line's ``height`` becomes
STROKE = 2.5  # every pen is redrawn this wide
WORD_GAP = 9.0
MOST_ENLARGED = 6.0
WORD_LEGS, WORD_DIRECTIONS = (3, 7, 14), 12


@dataclass(frozen=True, eq=False)
class StandardInk:
    """Traced outlines, with the map that makes them level and of standard height."""

    outlines: Outlines
    matrix: Values
    area: float  # of the ink, in pixels
    lines: Indices  # each curve's line

    @classmethod
    def of(cls, page: PreparedPage) -> "StandardInk":
        parts = [line.outlines for line in page.lines]
        lengths = [len(part.points) + 1 for part in parts]
        height = np.exp(np.average(np.log([line.height for line in page.lines]), weights=lengths))
        sizes = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
        return cls(
            Outlines(np.vstack([part.points for part in parts]), sizes.cumsum()),
            level_matrix(page.angle, min(LINE_HEIGHT / height, MOST_ENLARGED)),
            sum(run_area(line.runs) for line in page.lines),
            np.repeat(np.arange(len(parts)), list(map(len, parts))),
        )

    @cached_property
    def standard(self) -> Outlines:
        """The same curves in standard units, with their points one unit apart."""
        return self.outlines.resample(self.matrix)

    @property
    def pixel(self) -> float:
        """The size of the page's pixels, in standard units."""
        return math.sqrt(abs(np.linalg.det(self.matrix[:, :2])))

    @property
    def amount(self) -> int:
        """The outlines' length in standard units: about 3,000 for a line."""
        return len(self.standard.points)

    @property
    def rough_amount(self) -> float:
        """About the same, without resampling. Tracing puts a point on each side of a pixel."""
        return 0.8 * len(self.outlines.points) * self.pixel

    @property
    def pen(self) -> float:
        """The strokes' mean width, in standard units."""
        return 2 * self.area * self.pixel**2 / max(self.amount, 1)

    def redrawn(self, curves: Indices, scale: float = 1.0) -> Outlines:
        """These curves as the standard pen would have drawn them, magnified by ``scale``."""
        spread = scale * (STROKE - self.pen) / 2
        return self.standard.resample(level_matrix(0, scale), curves, spread)


@dataclass(frozen=True, eq=False)
class HandWords:
    """Word i is made of ``curves[bounds[i]:bounds[i + 1]]``."""

    curves: Indices
    bounds: Indices
    lefts: Values
    lengths: Indices
    features: Rows  # what tells one script from another

    @classmethod
    def of(cls, ink: StandardInk) -> "HandWords":
        starts = ink.standard.starts
        x = ink.standard.points[:, 0]
        curves = np.flatnonzero(np.diff(starts))
        lefts, rights = (ends.reduceat(x, starts[curves]) for ends in (np.minimum, np.maximum))
        begins = sort_key(ink.lines[curves], lefts)
        order = np.argsort(begins, kind="stable")
        reached = np.maximum.accumulate(sort_key(ink.lines[curves], rights)[order])
        firsts = np.flatnonzero(begins[order] > np.append(-np.inf, reached[:-1]) + WORD_GAP)
        bounds = np.append(firsts, len(curves))
        drawn = ink.redrawn(curves[order])
        hinges = fwcore.hinge_histograms(drawn, WORD_LEGS, WORD_DIRECTIONS, groups=bounds)
        hinges = hinges.reshape(len(firsts), len(WORD_LEGS) * WORD_DIRECTIONS**2)
        lengths = np.diff(drawn.starts[bounds])
        sizes = lengths[:, None].astype(np.float32) + 1
        features = np.hstack([np.sqrt(hinges / sizes), np.log(sizes) / 8])
        return cls(curves[order], bounds, lefts[order[firsts]], lengths, features)

    def halves(self, kinds: Indices) -> Indices:
        """For each word, 0 if it is in the left half of the writing of its kind, and else 1."""
        order = np.argsort(self.lefts, kind="stable")
        lengths = self.lengths[order, None] * (kinds[order, None] == np.unique(kinds))
        beyond = (lengths > 0) & (2 * lengths.cumsum(0) - lengths > lengths.sum(0))
        return np.asarray(beyond.any(1)[np.argsort(order)], np.intp)
