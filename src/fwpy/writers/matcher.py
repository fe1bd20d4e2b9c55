"""Ranking a gallery by the default method.

The metric is fitted on a subset of the samples that changes only as the gallery grows by a tenth.
A small gallery is compared in full. A large one is searched through short sketches, and only the
writers that they shortlist are compared in full.
"""

from collections.abc import Sequence

import numpy as np

import fwcore
from fwpy.learn.metric import LearnedMetric
from fwpy.learn.whitening import Rows, principal_axes, unit_rows
from fwpy.writers.calibration import Calibration, log_posteriors
from fwpy.writers.evidence import Hands, cohort_measures, pair_measures
from fwpy.writers.prior import HandPrior
from fwpy.writers.roster import Indices, Ranking, Roster

ALWAYS_REFITTED = 400  # samples, like the next three
MOST_FITTED = 1000
COMPARED_IN_FULL = 2000
MOST_POOLED = 64
GROWTH = 1.1
SKETCH, SHORTLIST, COHORT = 192, 48, 128
CHUNK = 1024


class HandMatcher:
    def __init__(
        self, prior: HandPrior, descriptors: list[bytes], roster: Roster, earlier: object = None
    ) -> None:
        """``earlier`` is the matcher before the last change, whose work is kept where it still holds."""
        self._prior, self._descriptors, self._roster = prior, descriptors, roster
        self._large = len(descriptors) > COMPARED_IN_FULL
        fitted = fitting_subset(roster.writer_of)
        classes = roster.writer_of[fitted]
        # Writers are renumbered as others join, so each is known here by its first sample.
        firsts = np.where(
            classes < 0,
            -1,
            np.unique(classes, return_index=True)[1][np.unique(classes, return_inverse=True)[1]],
        )
        self._basis: tuple[object, ...] = (
            [descriptors[i] for i in fitted],
            firsts.tolist(),
            self._large,
        )
        kept: Rows | None = None
        if isinstance(earlier, HandMatcher) and earlier._basis == self._basis:
            self._metric: LearnedMetric = earlier._metric
            self._sketcher: Rows | None = earlier._sketcher
            if descriptors[: len(earlier._descriptors)] == earlier._descriptors:
                kept = earlier._places
        else:
            packed = prior.unpack([descriptors[i] for i in fitted])
            self._metric = LearnedMetric.fit(packed.vectors(), packed.splits(), firsts)
            self._sketcher = None
            if self._large:
                axes = principal_axes(self._metric(packed.vectors()), SKETCH)[1]
                self._sketcher = self._metric.within(self._metric.total(axes))
        starts = range(0 if kept is None else len(kept), len(descriptors), CHUNK)
        places = [
            self._place(prior.vectors(descriptors[start : start + CHUNK])) for start in starts
        ]
        self._places: Rows = np.vstack(places if kept is None else [kept, *places])
        self._index = fwcore.KNNIndex(self._places) if self._large else None
        self._cohort = (
            np.linspace(
                0, len(roster) - 1, min(len(roster), COHORT) if self._large else len(roster)
            )
            .round()
            .astype(np.intp)
        )
        self._templates = self._pooled(self._cohort) if len(roster) else None

    def rank(self, descriptor: bytes, top: int, calibration: Calibration) -> Ranking:
        query = self._prior.hands([descriptor])
        writers, groups = self._cohort, [self._templates]
        if len(writers) < len(self._roster):
            near = self._roster.writer_of[self._shortlist(query.vectors, 8 * max(SHORTLIST, top))]
            near = near[np.sort(np.unique(near, return_index=True)[1])]
            near = near[(near >= 0) & ~np.isin(near, writers)][: max(SHORTLIST, top)]
            writers, groups = (
                np.append(writers, near),
                groups + ([self._pooled(near)] if len(near) else []),
            )
        whitened, present = self._metric(query.vectors), [group for group in groups if group]
        pairs = np.hstack([pair_measures(query, hands) for hands, _ in present])
        cosines = np.hstack([whitened @ rows.T for _, rows in present])
        evidence = cohort_measures(pairs, cosines, len(self._cohort)) @ calibration.identification
        chances = np.exp(log_posteriors(evidence, len(self._roster))[0])
        order = np.argsort(-evidence[0], kind="stable")[:top]
        return Ranking(
            writers[order],
            np.logaddexp(0, -evidence[0, order] / 8),
            chances[order],
            float(chances[-1]),
        )

    def best_samples(self, descriptor: bytes, writers: Indices) -> list[int]:
        place = self._place(self._prior.vectors([descriptor]))[0]
        return [
            int(own[(self._places[own] @ place).argmax()])
            for own in map(self._roster.samples, writers.tolist())
        ]

    def search(self, descriptor: bytes, top: int) -> tuple[Indices, Rows]:
        query, samples, rows = (
            self._prior.vectors([descriptor]),
            np.arange(len(self._places)),
            self._places,
        )
        if self._large:
            samples = self._shortlist(query, SHORTLIST + top)
            rows = self._metric(self._prior.vectors([self._descriptors[i] for i in samples]))
        distances = np.maximum(1 - rows @ self._metric(query)[0], 0)
        order = np.argsort(distances, kind="stable")[:top]
        return samples[order], distances[order]

    def _place(self, vectors: Rows) -> Rows:
        if self._sketcher is None:
            return self._metric(vectors)
        return unit_rows(vectors @ self._sketcher.T - self._sketcher @ self._metric.mean)

    def _shortlist(self, query: Rows, count: int) -> Indices:
        index = self._index or fwcore.KNNIndex(self._places)
        return np.asarray(index.query(self._place(query), min(count, len(index)))[1][0], np.intp)

    def _pooled(self, writers: Indices) -> tuple[Hands, Rows]:
        samples: Sequence[Indices] = [
            self._roster.samples(writer)[-MOST_POOLED:] for writer in writers.tolist()
        ]
        hands = self._prior.hands([self._descriptors[i] for i in np.concatenate(samples)])
        templates = hands.pooled(np.repeat(np.arange(len(samples)), list(map(len, samples))))
        return templates, self._metric(templates.vectors)


def fitting_subset(writer_of: Indices) -> Indices:
    """The samples that the metric learns from. It depends on the gallery alone, not on its history."""
    count = len(writer_of)
    if count > ALWAYS_REFITTED:
        count = int(
            ALWAYS_REFITTED * GROWTH ** int(np.log(count / ALWAYS_REFITTED) / np.log(GROWTH))
        )
    if count <= MOST_FITTED:
        return np.arange(count)
    # Runs of four by writer keep some of each chosen writer's variation.
    order = np.argsort(writer_of[:count], kind="stable")
    starts = np.linspace(0, count - 4, MOST_FITTED // 4).astype(int)
    return np.sort(order[np.add.outer(starts, np.arange(4)).ravel()])
