"""Ranking a gallery by the default method.

The metric is fitted on a subset of the samples that changes only as the gallery grows by a tenth.
A small gallery is compared in full. A large one is searched through short sketches, and only the
writers that they shortlist are compared in full.
"""

from dataclasses import dataclass

import numpy as np

import fwcore
from fwpy.arrays import Indices, Rows
from fwpy.learn.metric import LearnedMetric
from fwpy.learn.whitening import principal_axes
from fwpy.vectors import unit_rows
from fwpy.writers.calibration import Calibration, log_posteriors
from fwpy.writers.evidence import Hands, cohort_measures, pair_measures
from fwpy.writers.prior import HandPrior
from fwpy.writers.roster import Ranking, Roster

ALWAYS_REFITTED = 400  # samples, like the next three
MOST_FITTED = 1000
COMPARED_IN_FULL = 2000
MOST_POOLED = 64
GROWTH = 1.1
SKETCH, SHORTLIST, COHORT = 192, 48, 128
CHUNK = 1024


@dataclass(frozen=True)
class _Basis:
    """All that the metric depends on."""

    descriptors: list[bytes]
    groups: list[int]
    sketched: bool

    @classmethod
    def of(cls, descriptors: list[bytes], roster: Roster) -> "_Basis":
        fitted = _fitting_subset(roster.writer_of)
        writers = roster.writer_of[fitted]
        # Writers are renumbered as others join, so each is known here by its first sample.
        _, firsts, inverse = np.unique(writers, return_index=True, return_inverse=True)
        groups = np.where(writers < 0, -1, firsts[inverse]).tolist()
        return cls([descriptors[i] for i in fitted], groups, len(descriptors) > COMPARED_IN_FULL)


class _Space:
    """The metric, and where it places samples: whole, or as sketches."""

    def __init__(self, prior: HandPrior, basis: _Basis) -> None:
        packed = prior.unpack(basis.descriptors)
        self.basis = basis
        self.metric = LearnedMetric.fit(packed.vectors(), packed.splits(), np.array(basis.groups))
        if basis.sketched:
            axes = principal_axes(self.metric(packed.vectors()), SKETCH)[1]
            self._sketcher = self.metric.within(self.metric.total(axes))

    def place(self, vectors: Rows) -> Rows:
        if not self.basis.sketched:
            return self.metric(vectors)
        return unit_rows(vectors @ self._sketcher.T - self._sketcher @ self.metric.mean)


class HandMatcher:
    def __init__(
        self, prior: HandPrior, descriptors: list[bytes], roster: Roster, earlier: object = None
    ) -> None:
        self._prior, self._descriptors, self._roster = prior, descriptors, roster
        basis, places = _Basis.of(descriptors, roster), []
        if isinstance(earlier, HandMatcher) and earlier._space.basis == basis:
            self._space: _Space = earlier._space
            if descriptors[: len(earlier._descriptors)] == earlier._descriptors:
                places.append(earlier._places)
        else:
            self._space = _Space(prior, basis)
        for start in range(sum(map(len, places)), len(descriptors), CHUNK):
            places.append(self._space.place(prior.vectors(descriptors[start : start + CHUNK])))
        self._places: Rows = np.vstack(places)
        if basis.sketched:
            self._index = fwcore.KNNIndex(self._places)
        size = min(len(roster), COHORT) if basis.sketched else len(roster)
        self._cohort = np.linspace(0, len(roster) - 1, size).round().astype(np.intp)
        self._cohort_templates = self._templates(self._cohort)

    def rank(self, descriptor: bytes, top: int, calibration: Calibration) -> Ranking:
        query = self._prior.hands([descriptor])
        near = self._near_writers(query.vectors, max(SHORTLIST, top))
        writers = np.append(self._cohort, near)
        templates = self._cohort_templates + self._templates(near)
        whitened = self._space.metric(query.vectors)
        pairs = np.hstack([pair_measures(query, hands) for hands, _ in templates])
        cosines = np.hstack([whitened @ rows.T for _, rows in templates])
        evidence = cohort_measures(pairs, cosines, len(self._cohort)) @ calibration.identification
        chances = np.exp(log_posteriors(evidence, len(self._roster))[0])
        order = np.argsort(-evidence[0], kind="stable")[:top]
        distances = np.logaddexp(0, -evidence[0, order] / 8)
        return Ranking(writers[order], distances, chances[order], float(chances[-1]))

    def best_samples(self, descriptor: bytes, writers: Indices) -> list[int]:
        place = self._space.place(self._prior.vectors([descriptor]))[0]
        return self._roster.best_samples(writers, lambda own: self._places[own] @ place)

    def search(self, descriptor: bytes, top: int) -> tuple[Indices, Rows]:
        query = self._prior.vectors([descriptor])
        samples, rows = np.arange(len(self._places)), self._places
        if self._space.basis.sketched:
            samples = self._shortlist(query, SHORTLIST + top)
            rows = self._space.metric(self._prior.vectors([self._descriptors[i] for i in samples]))
        distances = np.maximum(1 - rows @ self._space.metric(query)[0], 0)
        order = np.argsort(distances, kind="stable")[:top]
        return samples[order], distances[order]

    def _near_writers(self, query: Rows, count: int) -> Indices:
        """The closest of those that are not in the cohort."""
        if len(self._cohort) == len(self._roster):
            return self._cohort[:0]
        near = self._roster.writer_of[self._shortlist(query, 8 * count)]
        near = near[np.sort(np.unique(near, return_index=True)[1])]
        return np.asarray(near[(near >= 0) & ~np.isin(near, self._cohort)][:count])

    def _shortlist(self, query: Rows, count: int) -> Indices:
        found = self._index.query(self._space.place(query), min(count, len(self._index)))
        return np.asarray(found[1][0], np.intp)

    def _templates(self, writers: Indices) -> list[tuple[Hands, Rows]]:
        """The writers' pooled samples, plain and in the metric; nothing for no writers."""
        if not len(writers):
            return []
        samples = [self._roster.samples(writer)[-MOST_POOLED:] for writer in writers.tolist()]
        hands = self._prior.hands([self._descriptors[i] for i in np.concatenate(samples)])
        pooled = hands.pooled(np.repeat(np.arange(len(samples)), list(map(len, samples))))
        return [(pooled, self._space.metric(pooled.vectors))]


def _fitting_subset(writer_of: Indices) -> Indices:
    """The samples that the metric learns from, whatever the gallery's history."""
    count = len(writer_of)
    if count > ALWAYS_REFITTED:
        steps = int(np.log(count / ALWAYS_REFITTED) / np.log(GROWTH))
        count = int(ALWAYS_REFITTED * GROWTH**steps)
    if count <= MOST_FITTED:
        return np.arange(count)
    # Runs of four by writer keep some of each chosen writer's variation.
    order = np.argsort(writer_of[:count], kind="stable")
    starts = np.linspace(0, count - 4, MOST_FITTED // 4).astype(int)
    return np.sort(order[np.add.outer(starts, np.arange(4)).ravel()])
