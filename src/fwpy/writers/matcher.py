"""Ranking a gallery in a metric that it teaches.

The metric is fitted on a subset of the samples that changes only as the gallery grows by a tenth.
A small gallery is compared in full. A large one is searched through short sketches, and only the
writers that they shortlist are compared in full, so a question reads few of its descriptors.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fwcore._caching import cached_property
from fwpy.arrays import Arrays, Descriptor, Indices, Rows
from fwpy.encode.quantized import differences_of, stacked, vectors_of
from fwpy.learn.metric import LearnedMetric
from fwpy.learn.whitening import principal_axes
from fwpy.method import Head
from fwpy.store.contents import Contents
from fwpy.store.descriptors import descriptors_at
from fwpy.vectors import from_fixed_point, to_fixed_point, unit_rows
from fwpy.writers.calibration import Calibration, log_posteriors
from fwpy.writers.cohort import crowding
from fwpy.writers.evidence import HandVectors, pair_measures
from fwpy.writers.roster import Matcher, Ranking, Roster
from fwpy.writers.sketches import closest_sketches, likeness, rounded

ALWAYS_REFITTED = 400  # samples, like the next five
MOST_FITTED = 1000
COMPARED_IN_FULL = 2000
MOST_POOLED = 64
MOST_READ = 768
CHUNK = 128
GROWTH = 1.1
RERANKED = 256  # of a query's closest samples
SKETCH, SHORTLIST, COHORT = 192, 48, 128
_PLACES, _PLACED, _COHORT_LENGTHS = "places", "placed", "cohort_lengths"
_COHORT_CROWDING = "cohort_crowding"
_COHORT = "cohort."  # before the name of each field of its templates


@dataclass(eq=False)
class MetricHead(Head[Matcher]):
    """For descriptors of one quantized row. Its ``calibration`` serves unless the user has one."""

    calibration: Calibration
    version: str = "metric-3"

    def fit(self, contents: Contents, descriptors: Sequence[Descriptor], earlier: Arrays) -> Arrays:
        """The metric, and each sample's place: its sketch or, in a small gallery, its length."""
        sketched = len(descriptors) > COMPARED_IN_FULL
        subset = _fitting_subset(contents.codes)
        basis = _fingerprint([bytes([sketched]), *(contents.marks[index] for index in subset)])
        if not np.array_equal(earlier.get("basis", []), basis):
            rows = stacked([descriptors[index] for index in subset])
            earlier = {"basis": basis, **_fit_metric(rows, contents.codes[subset], sketched)}
        space, places = _Space(earlier), []
        # Only whole chunks are taken over, so that the bits do not depend on the gallery's history.
        done = len(earlier.get(_PLACES, []))
        if done and np.array_equal(earlier[_PLACED], _fingerprint(contents.marks[:done])):
            places.append(earlier[_PLACES][: done - done % CHUNK])
        for start in range(sum(map(len, places)), len(descriptors), CHUNK):
            places.append(space.place(vectors_of(stacked(descriptors[start : start + CHUNK]))))
        roster = Roster(contents)
        cohort = _templates(descriptors, roster, _cohort(len(roster), sketched))
        kept = fields(cohort) if sketched else ()
        sample = _cohort(len(cohort), True)
        sampled = np.isin(np.arange(len(cohort)), sample)
        return {
            **earlier,
            **{_COHORT + field.name: getattr(cohort, field.name) for field in kept},
            _PLACES: np.concatenate(places),
            _PLACED: _fingerprint(contents.marks),
            _COHORT_LENGTHS: space.metric.lengths(cohort.vectors),
            _COHORT_CROWDING: crowding(cohort.vectors, cohort.vectors[sample], sampled),
        }

    def classifier(
        self, contents: Contents, descriptors: Sequence[Descriptor], fitted: Arrays
    ) -> Matcher:
        return MetricMatcher(descriptors, Roster(contents), fitted)


class _Space:
    """The metric and, for a large gallery, the map to its sketches."""

    def __init__(self, fitted: Arrays) -> None:
        self.metric = LearnedMetric.from_arrays(fitted)
        self.sketcher = from_fixed_point(fitted["sketcher"]) if "sketcher" in fitted else None

    def place(self, vectors: Rows) -> NDArray[Any]:
        if self.sketcher is None:
            return self.metric.lengths(vectors)
        return rounded(self.sketch(vectors))

    def sketch(self, vectors: Rows) -> Rows:
        sketcher = cast(Rows, self.sketcher)
        return unit_rows(vectors @ sketcher.T - sketcher @ self.metric.mean)


class MetricMatcher:
    def __init__(self, descriptors: Sequence[Descriptor], roster: Roster, fitted: Arrays) -> None:
        self._descriptors = descriptors
        self._roster = roster
        self._space = _Space(fitted)
        self._places = fitted[_PLACES]
        self._sketched = self._space.sketcher is not None
        self._cohort = _cohort(len(roster), self._sketched)
        if self._sketched:
            stored = (fitted[_COHORT + field.name] for field in fields(HandVectors))
            self._cohort_templates = HandVectors(*stored)
        else:
            self._cohort_templates = _templates(descriptors, roster, self._cohort)
        self._cohort_lengths: Rows = fitted[_COHORT_LENGTHS]
        self._cohort_crowding: Rows = fitted[_COHORT_CROWDING]

    def rank(self, descriptor: Descriptor, top: int | None, calibration: Calibration) -> Ranking:
        query, metric = HandVectors.of([descriptor]), self._space.metric
        near = self._near_writers(query.vectors, top or SHORTLIST)
        writers = np.append(self._cohort, near)
        groups = [(self._cohort_templates, self._cohort_lengths)]
        crowded = [self._cohort_crowding]
        if len(near):
            templates = _templates(self._descriptors, self._roster, near)
            groups.append((templates, metric.lengths(templates.vectors)))
            crowded.append(crowding(templates.vectors, self._cohort_templates.vectors, False))
        cosines_of = metric.cosines_to(query.vectors[0])
        pairs = np.hstack([pair_measures(query, templates) for templates, _ in groups])
        cosines = np.hstack([cosines_of(hands.vectors, lengths) for hands, lengths in groups])
        cosines -= np.hstack(crowded)
        measures = calibration.gallery_measures(pairs, cosines[None], len(self._cohort))
        evidence = measures @ calibration.identification
        chances = np.exp(log_posteriors(evidence, len(self._roster))[0])
        order = np.argsort(-evidence[0], kind="stable")[:top]
        distances = np.logaddexp(0, -evidence[0, order] / 8)
        return Ranking(writers[order], distances, chances[order], float(chances[-1]))

    def best_samples(self, descriptor: Descriptor, writers: Indices) -> list[int]:
        query = vectors_of(descriptor)
        if self._sketched:
            sketch = self._space.sketch(query)[0]
            return self._roster.best_samples(
                writers, lambda own: likeness(self._places[own], sketch)
            )
        cosines_of = self._space.metric.cosines_to(query[0])
        return self._roster.best_samples(
            writers, lambda own: cosines_of(self._vectors(own), self._places[own])
        )

    def search(self, descriptor: Descriptor, top: int) -> tuple[Indices, Rows]:
        from fwpy.writers.collection import reranked_matches  # it needs SciPy

        samples, plain = self.nearest(descriptor, max(top, RERANKED))
        nearest = descriptors_at(self._descriptors, samples[:RERANKED])
        order, distances = reranked_matches(descriptor, nearest, plain)
        return samples[order[:top]], distances[:top]

    def nearest(self, descriptor: Descriptor, top: int) -> tuple[Indices, Rows]:
        """The closest samples before re-ranking. Past the shortlist, sketches decide the order."""
        query, metric = vectors_of(descriptor), self._space.metric
        if not self._sketched:
            samples: Indices = np.arange(len(self._places))
            vectors, lengths = self._all_vectors, self._places
        else:
            samples = self._shortlist(query, max(SHORTLIST, top))
            vectors = self._vectors(samples[:SHORTLIST])
            lengths = metric.lengths(vectors)
        distances = np.maximum(1 - metric.cosines_to(query[0])(vectors, lengths), 0)
        distances = np.pad(distances, (0, len(samples) - len(distances)), "maximum")
        order = np.argsort(distances, kind="stable")[:top]
        return samples[order], distances[order]

    @cached_property
    def _all_vectors(self) -> Rows:
        return vectors_of(stacked(self._descriptors))

    def _vectors(self, samples: Indices) -> Rows:
        return vectors_of(stacked(descriptors_at(self._descriptors, samples)))

    def _near_writers(self, query: Rows, least: int) -> Indices:
        """The closest of those that are not in the cohort, and fewer if each has many samples."""
        if not self._sketched or len(self._cohort) == len(self._roster):
            return self._cohort[:0]
        count = max(SHORTLIST, least)
        near = self._roster.writer_of[self._shortlist(query, 8 * count)]
        near = near[np.sort(np.unique(near, return_index=True)[1])]
        near = near[(near >= 0) & ~np.isin(near, self._cohort)][:count]
        sizes = [min(len(self._roster.samples(writer)), MOST_POOLED) for writer in near.tolist()]
        return np.asarray(near[: max(least, np.count_nonzero(np.cumsum(sizes) <= MOST_READ))])

    def _shortlist(self, query: Rows, count: int) -> Indices:
        return closest_sketches(self._places, self._space.sketch(query)[0], count)


def _fit_metric(rows: Descriptor, writers: Indices, sketched: bool) -> Arrays:
    vectors = vectors_of(rows)
    metric = LearnedMetric.fit(vectors, differences_of(rows), writers)
    if not sketched:
        return metric.arrays()
    axes = principal_axes(metric(vectors), SKETCH)[1]
    return {**metric.arrays(), "sketcher": to_fixed_point(metric.within(metric.total(axes)))}


def _cohort(writers: int, sketched: bool) -> Indices:
    """The writers that every query is compared with."""
    size = min(writers, COHORT) if sketched else writers
    return np.linspace(0, writers - 1, size).round().astype(np.intp)


def _templates(descriptors: Sequence[Descriptor], roster: Roster, writers: Indices) -> HandVectors:
    """Each writer's samples, pooled. They are widened to floats a few writers at a time."""
    samples = [roster.samples(writer)[-MOST_POOLED:] for writer in writers.tolist()]
    if not samples:
        return HandVectors.of(descriptors[:1])[:0]
    step = max(1, CHUNK // max(map(len, samples)))
    parts = [_pooled(descriptors, samples[at : at + step]) for at in range(0, len(samples), step)]
    columns = ([getattr(part, field.name) for part in parts] for field in fields(HandVectors))
    return HandVectors(*map(np.concatenate, columns))


def _pooled(descriptors: Sequence[Descriptor], samples: Sequence[Indices]) -> HandVectors:
    hands = HandVectors.of(descriptors_at(descriptors, np.concatenate(samples)))
    return hands.pooled(np.repeat(np.arange(len(samples)), list(map(len, samples))))


def _fingerprint(parts: Sequence[bytes]) -> NDArray[np.uint8]:
    return np.frombuffer(hashlib.sha256(b"".join(parts)).digest(), np.uint8)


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
