"""Printed lines as level outlines of a standard size."""

from dataclasses import dataclass

import numpy as np

from fwcore.outlines import Course, Outlines
from fwpy.arrays import Indices, Values
from fwpy.segment.curves import select_curves
from fwpy.segment.frames import level_frame, level_matrix
from fwpy.segment.page import Line

SPREAD = 6.0  # the outlines' mean distance from their middle height; an em is then about 36 units
CURVED = 2.0  # how far a line must bend, in spreads, to be straightened
LONG = 35.0  # spreads; a shorter line's bend cannot be told from its letters
FEWEST_POINTS = 300  # of a line that is straightened
MOST_ENLARGED = 6.0


@dataclass(frozen=True, eq=False)
class LineShape:
    outlines: Outlines
    unit: float  # pixels

    @property
    def amount(self) -> int:
        """How much text there is, in outline points: about 60 a letter."""
        return len(self.outlines.points)


def standard_line(
    line: Line, unit: float | None = None, curves: Indices | None = None
) -> LineShape:
    """Level, straighten and scale a line, to ``unit`` pixels a unit or by its own height.

    With ``curves``, only these of the line's curves are measured and kept.
    """
    traced = line.outlines
    angle = line.angle
    course = traced.course(angle, curves)
    if (bend := _bend(course)) is not None:
        traced = traced if curves is None else select_curves(traced, curves)
        points = traced.points @ level_frame(angle).T
        points[:, 1] -= np.polyval(bend, (points[:, 0] - course.left) / course.length)
        traced = Outlines(points, traced.starts)
        angle, curves = 0.0, None
        course = traced.course()
    unit = (unit or max(course.spread / SPREAD, 1 / MOST_ENLARGED)) if course.points else 1.0
    return LineShape(traced.resample(level_matrix(angle, 1 / unit), curves), unit)


def _bend(course: Course) -> Values | None:
    """The polynomial that a line follows from 0 to 1 along it, unless it is as good as straight."""
    if course.length <= LONG * course.spread or course.points <= FEWEST_POINTS:
        return None
    cubic = int(course.length > 2.5 * LONG * course.spread)
    return course.polynomials[cubic] if course.rises[cubic] > CURVED * course.spread else None
