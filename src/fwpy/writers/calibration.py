"""Weights that turn the measures of pairs and cohorts into likelihood ratios and probabilities.

For two samples the log odds of one writer are ``slope × (likeness − threshold)``, and both the
slope and the threshold depend on the pair's conditions. The odds level off at a ceiling, and at a
floor, since now and then one writer's samples have nothing in common. Under conditions that the
calibration never met, they shrink towards even.

Identification is a softmax over the enrolled writers and "someone else". Before the ink is seen,
the writer is as likely to be enrolled as not, and all enrolled writers are equally likely.
"""

import hashlib
import json
import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from fwpy.arrays import Flags, Rows, Values
from fwpy.errors import StoreError
from fwpy.probabilities import log_softmax
from fwpy.writers.cohort import COHORT_MEASURES, cohort_measures
from fwpy.writers.evidence import CONDITIONS

TERMS = len(CONDITIONS) + 1  # with a constant, which comes first
QUANTILES = 101
_SIZES = {
    "verification": 2 * TERMS + 4,
    "identification": COHORT_MEASURES,
    "lowest": len(CONDITIONS),
    "highest": len(CONDITIONS),
    "same": QUANTILES,
    "different": QUANTILES,
    "bounds": 2,
}
# Version 0.1 had five weights for a pair. These are the first two as it shipped them, and how far
# their measures lay apart between one writer's pairs and two writers'.
_FIRST_WEIGHTS, _FIRST_GAPS = np.array([-6.93, 10.91]), np.array([-0.6, 0.5])
_log = logging.getLogger(__name__)


class Odds(NamedTuple):
    """Natural logarithms of odds, and the slope, for each pair."""

    slope: Values
    plain: Values
    floor: Values
    ceiling: float

    @classmethod
    def of(
        cls, likeness: Values, terms: Values, weights: Values, one_sitting: Flags | bool = False
    ) -> "Odds":
        """The ``weights`` are the threshold's, the slope's, three of the floor, and the ceiling.

        Samples from ``one_sitting`` never fail to match. They get a floor of their own while the
        weights are fitted, so that they do not lower the one that users meet.
        """
        threshold, slope = np.moveaxis(terms @ weights[:-4].reshape(2, TERMS).T, -1, 0)
        slope = np.exp(slope)
        usual, clean, sitting, ceiling = weights[-4:]
        floor = usual + clean * terms[..., -1] + sitting * one_sitting
        return cls(slope, slope * (10 * likeness - threshold), floor, ceiling)

    @property
    def levelled(self) -> Values:
        upper = np.logaddexp(0, self.plain - self.ceiling)
        return np.asarray(np.logaddexp(self.plain, self.floor) - upper)


@dataclass(frozen=True)
class Calibration:
    """What turns the likeness of two hands into a likelihood ratio.

    Attributes
    ----------
    population : str
        The handwriting that it was fitted on, in words.
    bounds : tuple of float
        The least and the most log10 likelihood ratio that it gives.
    same, different : tuple of float
        The percentiles 0 to 100 of the population's log10 likelihood ratios, for the pairs of one
        writer and for the pairs of two.
    verification, identification : tuple of float
        The weights for a pair and for a gallery.
    lowest, highest : tuple of float
        The range of each condition of a comparison, such as the amount of ink, that it has met.
    """

    verification: tuple[float, ...]
    identification: tuple[float, ...]
    lowest: tuple[float, ...]
    highest: tuple[float, ...]
    same: tuple[float, ...]
    different: tuple[float, ...]
    bounds: tuple[float, ...]
    population: str

    @classmethod
    def from_settings(cls, stored: Any, shipped: "Calibration | None" = None) -> "Calibration":
        """With the ``shipped`` calibration, one that version 0.1 stored is converted."""
        try:
            if shipped and "lowest" not in stored:
                return _converted(stored, shipped)
            numbers = {key: _numbers(stored[key], size) for key, size in _SIZES.items()}
            return cls(**numbers, population=str(stored["population"]))
        except (KeyError, TypeError, ValueError) as error:
            raise StoreError("the stored calibration is damaged") from error

    def settings(self) -> Mapping[str, Any]:
        return asdict(self)

    @property
    def digest(self) -> str:
        """Identifies the weights."""
        return hashlib.sha256(json.dumps(self.settings()).encode()).hexdigest()[:16]

    def terms(self, measures: Values) -> Values:
        """A constant, and the pairs' conditions as far as they were met."""
        met = measures[..., 1:].clip(self.lowest, self.highest)
        return np.concatenate([np.ones_like(measures[..., :1]), met], -1)

    def log_odds(self, measures: Values) -> Values:
        """The pairs' natural log likelihood ratios, before they are cut off at the ``bounds``."""
        terms = self.terms(measures)
        odds = Odds.of(measures[..., 0], terms, np.array(self.verification)).levelled
        beyond = (measures[..., 1:] - terms[..., 1:]) / _spans(self.lowest, self.highest)
        return np.asarray(odds / (1 + 4 * np.linalg.norm(beyond, axis=-1)))

    def log10_lr(self, measures: Values) -> Values:
        lowest, highest = self.bounds
        return np.asarray(np.clip(self.log_odds(measures) / np.log(10), lowest, highest))

    def gallery_measures(self, pairs: Values, cosines: Rows, cohort: int) -> Values:
        """What ``identification`` weighs, by query and candidate."""
        return cohort_measures(
            pairs[..., 0], self.terms(pairs), self.log_odds(pairs), cosines, cohort
        )


def log_posteriors(evidence: Values, writers: int) -> Values:
    """From each candidate's log likelihood ratio; the last column is for someone else."""
    odds = np.column_stack([evidence - np.log(writers), np.zeros(len(evidence))])
    return np.asarray(log_softmax(odds, 1))


def _spans(lowest: tuple[float, ...], highest: tuple[float, ...]) -> Values:
    return np.asarray(np.subtract(highest, lowest) + 1e-6)


def _numbers(stored: Any, size: int) -> tuple[float, ...]:
    return tuple(np.asarray_chkfinite(stored, float).reshape(size).tolist())


@cache
def _advise(population: str) -> None:
    _log.warning(
        "the calibration on %s was made by version 0.1, and has been converted; "
        "calibrate again to fit it to today's descriptor",
        population,
    )


def _converted(stored: Any, shipped: Calibration) -> Calibration:
    """Its pages were not kept, so only its bounds and its caution can be carried over."""
    own = np.array(_numbers(stored["verification"], 5)[:2])
    caution = np.clip(own @ _FIRST_GAPS / (_FIRST_WEIGHTS @ _FIRST_GAPS), 0.05, 1)
    weights = np.array(shipped.verification)
    weights[TERMS] += np.log(caution)
    _advise(str(stored["population"]))
    return replace(
        shipped,
        verification=tuple(weights.tolist()),
        bounds=_numbers(stored["bounds"], 2),
        population=f"{stored['population']}, converted from version 0.1",
    )
