"""Means with their bootstrap intervals."""

from typing import NamedTuple

import numpy as np

from fwpy.arrays import Flags, Indices, Values

RESAMPLES = 1000


class Estimate(NamedTuple):
    """A share from 0 to 1, with its 95% bootstrap interval.

    Attributes
    ----------
    value : float
        The share that was measured.
    low, high : float
        The ends of the interval.

    Examples
    --------
    >>> import fwpy
    >>> fwpy.evaluate.evaluate_writers(fwpy.examples.path("writers"))["auto"].top(1)
    Estimate(value=1.0, low=1.0, high=1.0)
    """

    value: float
    low: float
    high: float


def estimate(values: Values | Flags, units: Indices, weights: Values | None = None) -> Estimate:
    """The weighted mean. Values of one unit are not independent, so whole units are resampled."""
    units = np.unique(units, return_inverse=True)[1]
    weights = np.ones(len(values)) if weights is None else weights
    sums = np.bincount(units, weights * values)
    totals = np.bincount(units, weights)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
    shares = [sums[draw].sum() / totals[draw].sum() for draw in draws]
    low, high = np.percentile(shares, (2.5, 97.5))
    return Estimate(float(sums.sum() / totals.sum()), float(low), float(high))
