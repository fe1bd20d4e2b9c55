"""Arithmetic on arrays that hold a vector in each row."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fwpy.arrays import Indices, Rows

_ONE = np.float32(2**15 - 1)


def row_dots(first: Rows, second: Rows) -> Rows:
    return np.asarray(np.einsum("...i,...i", first, second))


def unit_rows(rows: Rows) -> Rows:
    return np.asarray(rows / (np.sqrt(row_dots(rows, rows))[..., None] + np.float32(1e-12)))


def group_means(rows: Rows, groups: Indices, weights: Rows | None = None) -> Rows:
    """The mean row of each group, numbered from 0."""
    shares = np.ones(len(rows), rows.dtype) if weights is None else weights
    shares = (shares / np.bincount(groups, shares)[groups]).astype(rows.dtype)
    order = np.argsort(groups, kind="stable")
    ends = np.bincount(groups).cumsum().tolist()
    means = np.empty((len(ends), *rows.shape[1:]), rows.dtype)
    for group, (start, stop) in enumerate(pairwise([0, *ends])):
        own = order[start:stop]
        means[group] = np.dot(shares[own], rows[own])
    return means


def weighted_quantile(
    values: NDArray[np.floating], weights: NDArray[np.floating], share: float
) -> float:
    if not len(values):
        return 0.0
    order = values.argsort()
    totals = weights[order].cumsum()
    return float(values[order[totals.searchsorted(totals[-1] * share)]])


def to_fixed_point(rows: Rows) -> NDArray[np.int16]:
    """Values from −1 to 1, such as a unit vector's, in half the bytes."""
    return np.asarray(np.rint(rows.clip(-1, 1) * _ONE), np.int16)


def from_fixed_point(rows: NDArray[np.int16]) -> Rows:
    return np.asarray(np.multiply(rows, 1 / _ONE, dtype=np.float32))
