"""Choosing and joining the closed curves that outline ink."""

from collections.abc import Sequence

import numpy as np

from fwcore.outlines import Outlines
from fwpy.arrays import Indices, Values
from fwpy.segment.components import expand


def select_curves(outlines: Outlines, curves: Indices) -> Outlines:
    """The curves with these numbers, in this order."""
    sizes = np.diff(outlines.starts)[curves]
    points = outlines.points.take(expand(outlines.starts[curves], sizes)[1], 0)
    return Outlines(points, np.append(0, sizes.cumsum()))


def join_curves(parts: Sequence[Outlines]) -> Outlines:
    """The curves of all the parts from the top down, as tracing them together would give them."""
    if len(parts) == 1:
        return parts[0]
    points = np.vstack([np.empty((0, 2), np.float32), *(part.points for part in parts)])
    sizes = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    joined = Outlines(points, sizes.cumsum())
    curves = np.flatnonzero(sizes[1:])
    return select_curves(joined, curves[np.lexsort(points[joined.starts[curves]].T)])


def curve_centres(outlines: Outlines) -> Values:
    """The mean point of each curve, as rows of (x, y)."""
    totals = np.vstack([[0, 0], outlines.points.cumsum(0, dtype=float)])[outlines.starts]
    return np.asarray(np.diff(totals, axis=0) / np.maximum(np.diff(outlines.starts), 1)[:, None])
