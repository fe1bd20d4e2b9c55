"""Weights that turn the measures of evidence.py into likelihood ratios and probabilities.

Verification is logistic regression on pairs. Identification is a softmax over the enrolled writers
and "someone else", fitted on galleries of every size drawn from the population. Before the ink is
seen, the writer is as likely to be enrolled as not, and all enrolled writers are equally likely.
"""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import scipy
from scipy.special import expit, log_softmax

from fwpy.arrays import Indices, Rows, Values
from fwpy.errors import StoreError
from fwpy.learn.metric import LearnedMetric
from fwpy.writers.evidence import (
    COHORT_MEASURES,
    PAIR_MEASURES,
    HandVectors,
    cohort_measures,
    pair_measures,
)

Trial = tuple[Values, Indices]  # measures by query and candidate, and each query's writer or −1

MOST_PAIRED, LARGEST_TRIAL = 1500, 100


@dataclass(frozen=True, eq=False)
class Population:
    """Labelled handwriting. Rows with the same ``page`` are excerpts of it, the whole one first."""

    hands: HandVectors
    differences: Rows
    writer: Indices
    page: Indices

    @property
    def wholes(self) -> Indices:
        return np.unique(self.page, return_index=True)[1]


@dataclass(frozen=True)
class Calibration:
    verification: tuple[float, ...]
    identification: tuple[float, ...]
    bounds: tuple[float, ...]  # of log₁₀ LR
    population: str

    @classmethod
    def fit(
        cls,
        populations: Sequence[Population],
        name: str,
        trials: int,
        start: "Calibration | None" = None,
    ) -> "Calibration":
        """A small population moves the weights from ``start`` only as far as it has evidence."""
        rng = np.random.default_rng(0)
        writers = sum(len(np.unique(population.writer)) for population in populations)
        pull = 0.02 / writers if start is None else 0.05 / writers
        pairs = [_pairs(population, rng) for population in populations]
        galleries = [trial for own in populations for trial in _trials(own, trials, rng)]
        counts = np.concatenate([np.bincount(own.writer[own.wholes]) for own in populations])
        verification = start.verification if start else np.zeros(PAIR_MEASURES)
        identification = start.identification if start else np.zeros(COHORT_MEASURES)
        return cls(
            _minimized(lambda weights: _pair_loss(weights, pairs), verification, pull),
            _minimized(lambda weights: _gallery_loss(weights, galleries), identification, pull),
            ratio_bounds(counts),
            name,
        )

    @classmethod
    def from_settings(cls, stored: Any) -> "Calibration":
        try:
            sizes = {"verification": PAIR_MEASURES, "identification": COHORT_MEASURES, "bounds": 2}
            weights = [
                tuple(np.asarray_chkfinite(stored[key], float).reshape(n).tolist())
                for key, n in sizes.items()
            ]
            return cls(weights[0], weights[1], weights[2], str(stored["population"]))
        except (KeyError, TypeError, ValueError) as error:
            raise StoreError("the stored calibration is damaged") from error

    def settings(self) -> Mapping[str, Any]:
        return asdict(self)

    @property
    def digest(self) -> str:
        """Identifies the weights."""
        return hashlib.sha256(json.dumps(self.settings()).encode()).hexdigest()[:16]

    def log10_lr(self, measures: Values) -> Values:
        lowest, highest = self.bounds
        return np.asarray(np.clip(measures @ self.verification / np.log(10), lowest, highest))


def ratio_bounds(pages: Indices) -> tuple[float, float]:
    """From each writer's number of pages: no error rate is shown to be below one in the trials."""
    same, different = (pages - 1).sum(), len(pages) * (len(pages) - 1) / 2
    return -float(np.log10(same + 1)), float(np.log10(different + 1))


def log_posteriors(evidence: Values, writers: int) -> Values:
    """From each candidate's log likelihood ratio; the last column is for someone else."""
    odds = np.column_stack([evidence - np.log(writers), np.zeros(len(evidence))])
    return np.asarray(log_softmax(odds, 1))


def _minimized(
    loss: Callable[[Values], tuple[float, Values]], start: Any, pull: float
) -> tuple[float, ...]:
    def penalized(weights: Values) -> tuple[float, Values]:
        value, slope = loss(weights)
        moved = weights - start
        return value + pull * float(moved @ moved), slope + 2 * pull * moved

    return tuple(scipy.optimize.minimize(penalized, start, jac=True, method="L-BFGS-B").x.tolist())


def _pairs(population: Population, rng: np.random.Generator) -> tuple[Values, Values, Values]:
    """Measures, +1 for one writer or −1 for two, and weights that balance kinds and writers."""
    order = rng.permutation(population.writer.max() + 1)[population.writer]
    rows = np.argsort(order, kind="stable")[:MOST_PAIRED]
    writer, page = population.writer[rows], population.page[rows]
    first, second = np.nonzero(page[:, None] < page)
    same, sizes = writer[first] == writer[second], np.bincount(writer)[writer]
    weights = np.where(same, sizes[first] ** -1.5, 1 / (sizes[first] * sizes[second]))
    weights /= 2 * np.bincount(same, weights)[same.astype(int)]
    hands = population.hands[rows]
    return pair_measures(hands, hands)[first, second], 2.0 * same - 1, weights


def _pair_loss(
    weights: Values, pairs: Sequence[tuple[Values, Values, Values]]
) -> tuple[float, Values]:
    value, slope = 0.0, np.zeros_like(weights)
    for measures, signs, shares in pairs:
        margins = signs * (measures @ weights)
        value += float(shares @ np.logaddexp(0, -margins))
        slope -= (shares * signs * expit(-margins)) @ measures
    return value / len(pairs), slope / len(pairs)


def _trials(population: Population, count: int, rng: np.random.Generator) -> Iterator[Trial]:
    """Galleries of random sizes, each asked by its own writers and by as many strangers."""
    wholes, writer = population.wholes, population.writer
    pages = [wholes[writer[wholes] == number] for number in np.unique(writer)]
    for _ in range(count):
        size = int(np.exp(rng.uniform(0, np.log(min(0.75 * len(pages) + 1, LARGEST_TRIAL)))))
        chosen, each = rng.permutation(len(pages))[:size], rng.integers(1, 4)
        enrolled = [
            rng.permutation(pages[w])[: max(1, min(each, len(pages[w]) - 1))] for w in chosen
        ]
        gallery = np.concatenate(enrolled)
        free = ~np.isin(population.page, population.page[gallery])
        inside = np.isin(writer, writer[gallery])
        known = rng.permutation(np.flatnonzero(free & inside))[: 2 * size]
        strangers = rng.permutation(np.flatnonzero(~inside))[: len(known)]
        if len(known):
            yield _trial(population, enrolled, np.append(known, strangers))


def _trial(population: Population, enrolled: list[Indices], asked: Indices) -> Trial:
    gallery = np.concatenate(enrolled)
    groups = np.repeat(np.arange(len(enrolled)), list(map(len, enrolled)))
    hands, queries = population.hands[gallery], population.hands[asked]
    metric = LearnedMetric.fit(hands.vectors, population.differences[gallery], groups)
    templates = hands.pooled(groups)
    cosines = metric(queries.vectors) @ metric(templates.vectors).T
    measures = cohort_measures(pair_measures(queries, templates), cosines, len(enrolled))
    matches = population.writer[asked][:, None] == population.writer[[own[0] for own in enrolled]]
    return measures, np.where(matches.any(1), matches.argmax(1), -1)


def _gallery_loss(weights: Values, trials: Sequence[Trial]) -> tuple[float, Values]:
    value, slope, total = 0.0, np.zeros_like(weights), 1e-9
    for measures, truth in trials:
        share, logs = len(truth) ** -0.5, log_posteriors(measures @ weights, measures.shape[1])
        errors = np.exp(logs)
        errors[np.arange(len(truth)), truth] -= 1
        value -= share * logs[np.arange(len(truth)), truth].sum()
        slope += share * np.einsum("ij,ijk", errors[:, :-1], measures)
        total += share * len(truth)
    return value / total, slope / total
