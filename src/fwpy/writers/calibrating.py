"""Fitting a calibration on labelled handwriting. Only different documents are ever compared."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fwpy.arrays import Descriptor, Flags, Indices, Rows, Values
from fwpy.encode.quantized import differences_of
from fwpy.learn.metric import LearnedMetric
from fwpy.probabilities import expit
from fwpy.vectors import weighted_quantile
from fwpy.writers.calibration import QUANTILES, TERMS, Calibration, Odds, log_posteriors
from fwpy.writers.cohort import COHORT_MEASURES, crowding
from fwpy.writers.evidence import HandVectors, pair_measures

MOST_PAIRED, MOST_PAIRS, LARGEST_TRIAL = 1200, 2000, 100
WHOLE_SHARE = 0.55  # of the weight, for the pairs of two whole pages
RANGE = (0.001, 0.999)  # the quantiles of a condition that count as met
# How hard the weights are held to their start. The user's pull is shared among their writers.
# The floor is held hardest, because it rests on the few pairs of one writer that fail to match.
PULLS = np.repeat([3e-4, 1e-2, 5e-2, 2e-3], [TERMS, TERMS, 1, 3])
GALLERY_PULL, USER_PULL = 5e-5, 0.05


@dataclass(frozen=True, eq=False)
class Population:
    """Labelled handwriting. Rows with the same ``page`` are excerpts of it, the whole one first."""

    rows: Descriptor
    writer: Indices
    document: Indices
    page: Indices
    weight: float = 1.0  # of its pairs
    gallery_weight: float = 1.0
    one_sitting: bool = False  # as in ``Odds``

    @property
    def whole(self) -> Flags:
        return np.isin(np.arange(len(self.page)), np.unique(self.page, return_index=True)[1])

    @property
    def document_counts(self) -> Indices:
        """How many documents each writer has."""
        firsts = np.unique(self.document, return_index=True)[1]
        return np.asarray(np.unique(self.writer[firsts], return_counts=True)[1])

    def __getitem__(self, chosen: Flags | Indices) -> "Population":
        names = "rows", "writer", "document", "page"
        return replace(self, **{name: getattr(self, name)[chosen] for name in names})


class Pairs(NamedTuple):
    measures: Values
    signs: Values  # +1 for one writer and −1 for two
    shares: Values  # of the weight
    whole: Flags
    one_sitting: Flags


class Trial(NamedTuple):
    """Queries against a gallery: by query and candidate, and each query's writer or −1."""

    pairs: Values
    cosines: Rows
    truth: Indices
    weight: float


def fit_calibration(
    populations: Sequence[Population], name: str, trials: int, start: Calibration | None = None
) -> Calibration:
    """A small population moves the weights from ``start`` only as far as it has evidence."""
    rng = np.random.default_rng(0)
    drawn = [pairs for own in populations if own.weight for pairs in _pairs(own, rng)]
    pairs = Pairs(*map(np.concatenate, zip(*drawn, strict=True)))
    pairs = pairs._replace(shares=pairs.shares / pairs.shares.sum())
    documents = np.concatenate([population.document_counts for population in populations])
    pull = USER_PULL / len(documents) if start else 0.0
    lowest, highest = np.quantile(pairs.measures[:, 1:], RANGE, axis=0)
    start = start or _blank(lowest, highest)
    fitted = replace(
        start,
        lowest=tuple(np.minimum(lowest, start.lowest).tolist()),
        highest=tuple(np.maximum(highest, start.highest).tolist()),
        bounds=ratio_bounds(documents),
        population=name,
    )
    terms = fitted.terms(pairs.measures)
    weights = _minimized(
        lambda own: _pair_loss(own, pairs, terms), start.verification, PULLS + pull
    )
    fitted = replace(fitted, verification=weights)
    galleries = [
        (fitted.gallery_measures(trial.pairs, trial.cosines, trial.cosines.shape[1]), trial)
        for population in populations
        if population.gallery_weight
        for trial in _trials(population, trials, rng)
    ]
    weights = _minimized(
        lambda own: _gallery_loss(own, galleries), start.identification, GALLERY_PULL + pull
    )
    return _with_distributions(replace(fitted, identification=weights), pairs)


def ratio_bounds(documents: Indices) -> tuple[float, float]:
    """From each writer's number of documents. N pairs cannot justify odds beyond N to 1."""
    same = (documents - 1).sum()
    different = len(documents) * (len(documents) - 1) / 2
    return -float(np.log10(same + 1)), float(np.log10(different + 1))


def _blank(lowest: Values, highest: Values) -> Calibration:
    weights = np.zeros(2 * TERMS + 4)
    weights[[0, TERMS]] = 1, 1
    weights[-4:] = -3, -2, -2, 8
    gallery = (1.0,) + (0.0,) * (COHORT_MEASURES - 1)
    return Calibration(tuple(weights), gallery, tuple(lowest), tuple(highest), (), (), (), "")


def _with_distributions(calibration: Calibration, pairs: Pairs) -> Calibration:
    ratios = calibration.log10_lr(pairs.measures)

    def percentiles(sign: int) -> tuple[float, ...]:
        own = pairs.whole & (pairs.signs == sign)
        shares = np.linspace(0, 1, QUANTILES)
        return tuple(round(weighted_quantile(ratios[own], pairs.shares[own], s), 3) for s in shares)

    return replace(calibration, same=percentiles(1), different=percentiles(-1))


def _minimized(
    loss: Callable[[Values], tuple[float, Values]], start: Any, pull: Values | float
) -> tuple[float, ...]:
    from scipy.optimize import minimize  # which an answer does without

    def penalized(weights: Values) -> tuple[float, Values]:
        value, slope = loss(weights)
        moved = weights - start
        return value + float(pull * moved @ moved), slope + 2 * pull * moved

    return tuple(minimize(penalized, start, jac=True, method="L-BFGS-B").x.tolist())


def _pairs(population: Population, rng: np.random.Generator) -> Iterator[Pairs]:
    """Samples of each sort of pair, weighted so that the sorts and the writers are in balance."""
    order = rng.permutation(population.writer.max() + 1)[population.writer]
    own = population[np.argsort(order, kind="stable")[:MOST_PAIRED]]
    hands = HandVectors.of([own.rows])
    whole = own.whole
    measures = pair_measures(hands, hands)
    first, second = np.nonzero(own.document[:, None] < own.document)
    same = own.writer[first] == own.writer[second]
    wholes = whole[first] & whole[second]
    sizes = np.bincount(own.writer)[own.writer]
    weights = np.where(same, sizes[first] ** -1.5, 1 / (sizes[first] * sizes[second]))
    for sort in np.unique(2 * wholes + same):
        chosen = rng.permutation(np.flatnonzero(2 * wholes + same == sort))[:MOST_PAIRS]
        share = population.weight * (WHOLE_SHARE if sort > 1 else 1 - WHOLE_SHARE)
        shares = share * weights[chosen] / weights[chosen].sum()
        signs = 2.0 * same[chosen] - 1
        sitting = np.full(len(chosen), population.one_sitting)
        yield Pairs(measures[first[chosen], second[chosen]], signs, shares, wholes[chosen], sitting)


def _pair_loss(weights: Values, pairs: Pairs, terms: Values) -> tuple[float, Values]:
    odds = Odds.of(pairs.measures[:, 0], terms, weights, pairs.one_sitting)
    margins = pairs.signs * odds.levelled
    errors = -pairs.shares * pairs.signs * expit(-margins)
    above_floor = expit(odds.plain - odds.floor)
    at_ceiling = expit(odds.plain - odds.ceiling)
    plain = errors * (above_floor - at_ceiling)
    floor = errors * (1 - above_floor)
    slopes = np.array([-plain * odds.slope, plain * odds.plain]) @ terms
    ends = floor.sum(), floor @ terms[:, -1], floor @ pairs.one_sitting, errors @ at_ceiling
    return float(pairs.shares @ np.logaddexp(0, -margins)), np.append(slopes, ends)


def _trials(population: Population, count: int, rng: np.random.Generator) -> Iterator[Trial]:
    """Galleries of random sizes, each asked by its own writers and by as many strangers."""
    writer = population.writer
    document = population.document
    whole = population.whole
    documents = [np.unique(document[writer == number]) for number in np.unique(writer)]
    for _ in range(count):
        size = int(min(0.8 * len(documents) + 1, LARGEST_TRIAL) ** (1 - rng.uniform() ** 1.5))
        # Every writer enrols the same documents, such as the first two, as in a real collection.
        turn = rng.integers(12)
        each = rng.integers(1, 4)
        chosen = [documents[number] for number in rng.permutation(len(documents))[:size]]
        taken = [np.roll(own, turn)[: max(1, min(each, len(own) - 1))] for own in chosen]
        enrolled = np.isin(document, np.concatenate(taken))
        inside = np.isin(writer, writer[enrolled])
        odds = np.where(whole, WHOLE_SHARE / whole.sum(), (1 - WHOLE_SHARE) / (1 + sum(~whole)))
        order = np.argsort(rng.exponential(size=len(odds)) / odds)
        known = order[(inside & ~enrolled)[order]][: 2 * size]
        strangers = order[~inside[order]][: len(known)]
        if len(known):
            yield _trial(population[enrolled & whole], population[np.append(known, strangers)])


def _trial(gallery: Population, asked: Population) -> Trial:
    writers, groups = np.unique(gallery.writer, return_inverse=True)
    hands = HandVectors.of([gallery.rows])
    queries = HandVectors.of([asked.rows])
    metric = LearnedMetric.fit(hands.vectors, differences_of(gallery.rows), groups)
    templates = hands.pooled(groups)
    cosines = metric(queries.vectors) @ metric(templates.vectors).T
    cosines -= crowding(templates.vectors, templates.vectors, True)
    matches = asked.writer[:, None] == writers
    truth = np.where(matches.any(1), matches.argmax(1), -1)
    return Trial(pair_measures(queries, templates), cosines, truth, gallery.gallery_weight)


def _gallery_loss(weights: Values, trials: Sequence[tuple[Values, Trial]]) -> tuple[float, Values]:
    value = 0.0
    slope = np.zeros_like(weights)
    total = 1e-9
    for measures, (_, _, truth, weight) in trials:
        share = weight * len(truth) ** -0.5
        logs = log_posteriors(measures @ weights, measures.shape[1])
        errors = np.exp(logs)
        errors[np.arange(len(truth)), truth] -= 1
        value -= share * logs[np.arange(len(truth)), truth].sum()
        slope += share * np.tensordot(errors[:, :-1], measures)
        total += share * len(truth)
    return value / total, slope / total
