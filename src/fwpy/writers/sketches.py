"""Sketches: short unit vectors that stand for a large gallery's samples, at a byte a value.

Rounding moves a cosine by about 0.002, far less than sketching does. All the sketches are compared
with each query, because an index of them would take longer to build than a first answer may.
"""

import numpy as np
from numpy.typing import NDArray

from fwpy.arrays import Indices, Rows

Sketches = NDArray[np.int8]
BLOCK = 512  # sketches that are widened to floats at a time, which stay in the cache


def rounded(unit_vectors: Rows) -> Sketches:
    return np.asarray(np.rint(127 * unit_vectors), np.int8)


def likeness(sketches: Sketches, query: Rows) -> Rows:
    """Each sketch's cosine with a unit vector."""
    blocks = (sketches[start : start + BLOCK] for start in range(0, len(sketches), BLOCK))
    return np.concatenate([block.astype(np.float32) @ query for block in blocks]) / 127


def closest_sketches(sketches: Sketches, query: Rows, count: int) -> Indices:
    """The places of the ``count`` closest, in order, with ties to the lower place."""
    distances = -likeness(sketches, query)
    last = min(count, len(distances)) - 1
    near = np.flatnonzero(distances <= np.partition(distances, last)[last])
    return near[np.argsort(distances[near], kind="stable")[:count]]
