"""Printed lines as level outlines of a standard size."""

from dataclasses import dataclass

import numpy as np

from fwcore.outlines import Outlines
from fwpy.arrays import Values
from fwpy.segment.frames import level_frame
from fwpy.segment.page import Line

SPREAD = 6.0  # the outlines' mean distance from their middle height; an em is then about 36 units
STRIDE = 3
CURVED = 2.0  # how far a line must bend, in spreads, to be straightened
LONG = 35.0  # spreads; a shorter line's bend cannot be told from its letters
MOST_ENLARGED = 6.0


@dataclass(frozen=True, eq=False)
class LineShape:
    outlines: Outlines
    unit: float  # pixels

    @property
    def amount(self) -> int:
        """How much text there is, in outline points: about 60 a letter."""
        return len(self.outlines.points)


def standard_line(line: Line, unit: float | None = None) -> LineShape:
    """Level, straighten and scale a line, to ``unit`` pixels a unit or by its own height."""
    traced = line.outlines
    frame = level_frame(line.angle)
    if not len(traced.points):
        return LineShape(traced, 1.0)
    x, y = frame @ traced.points[::STRIDE].T
    spread = _spread(y)
    curve = _bend(x, y, spread)
    if curve is not None:
        points = traced.points @ frame.T
        points[:, 1] -= np.polyval(curve, (points[:, 0] - x.min()) / np.ptp(x))
        traced = Outlines(points, traced.starts)
        frame = np.eye(2)
        spread = _spread(points[::STRIDE, 1])
    unit = unit or max(spread / SPREAD, 1 / MOST_ENLARGED)
    return LineShape(traced.resample(np.column_stack([frame / unit, [0, 0]])), unit)


def _bend(x: Values, y: Values, spread: float) -> Values | None:
    """The polynomial that a line follows from 0 to 1 along it, unless it is as good as straight."""
    left = x.min()
    length = x.max() - left
    if length <= LONG * spread or len(x) <= 100:
        return None
    degree = 3 if length > 2.5 * LONG * spread else 1
    terms = np.vander((x[::4] - left) / length, degree + 1)
    curve = np.linalg.solve(terms.T @ terms + 1e-9 * np.eye(degree + 1), terms.T @ y[::4])
    return curve if np.ptp(terms @ curve) > CURVED * spread else None


def _spread(heights: Values) -> float:
    return float(np.abs(heights - heights.mean()).mean())
