"""The writer paper's head: a page's mean features, against each writer's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

import fwcore
from fwpy.arrays import Descriptor, Indices, Rows, Values
from fwpy.errors import InputError
from fwpy.method import Head
from fwpy.probabilities import softmax
from fwpy.store.contents import Contents
from fwpy.vectors import group_means, row_dots
from fwpy.writers.roster import Matcher, Ranking, Roster

Distance = Literal["chi2", "weighted-euclidean"]


@dataclass(eq=False)
class WriterMeansHead(Head[Matcher]):
    """Compares the mean of a page's rows with the mean of each writer's. It never abstains.

    Parameters
    ----------
    distance : {"chi2", "weighted-euclidean"}, default "chi2"
        How two means are compared. "chi2" needs features that are not negative.

    Examples
    --------
    >>> import fwpy
    >>> fwpy.WriterIdentifier("gabor-moments").steps.head.distance
    'chi2'
    """

    distance: Distance = "chi2"

    def __post_init__(self) -> None:
        check_distance(self.distance)
        self.version = f"means-{self.distance}"

    def classifier(
        self, contents: Contents, descriptors: Sequence[Descriptor], fitted: object
    ) -> Matcher:
        """:meta private:"""
        return MeansMatcher(descriptors, Roster(contents), self.distance)


def check_distance(distance: object) -> None:
    if distance not in get_args(Distance):
        names = " or ".join(map(repr, get_args(Distance)))
        raise InputError(f"distance must be {names}, not {distance!r}")


class GroupMeans:
    """Each group's mean features, and their variances for the weighted distance."""

    def __init__(self, rows: Rows, groups: Indices) -> None:
        self.means = group_means(rows, groups)
        own = group_means((rows - self.means[groups]) ** 2, groups)
        # A few blocks can agree by chance, and one feature would then decide everything.
        self._weights = 1 / (0.5 * own + 0.5 * own.mean(0) + 1e-20).astype(float)

    def distances(
        self, queries: Rows, distance: Distance, groups: Indices | slice = slice(None)
    ) -> Values:
        means = self.means[groups]
        if distance == "chi2":
            return fwcore.chi2_distances(queries, means).astype(float)
        weights = self._weights[groups]
        return np.array([row_dots((means - query) ** 2, weights) for query in queries])


class MeansMatcher:
    def __init__(
        self, descriptors: Sequence[Descriptor], roster: Roster, distance: Distance
    ) -> None:
        self._roster = roster
        self._distance = distance
        rows = np.concatenate(descriptors, dtype=np.float32)
        pages = np.repeat(np.arange(len(descriptors)), list(map(len, descriptors)))
        self._pages = GroupMeans(rows, pages)
        writers = roster.writer_of[pages]
        if len(roster):
            self._writers = GroupMeans(rows[writers >= 0], writers[writers >= 0])

    def rank(self, descriptor: Descriptor, top: int | None, calibration: object) -> Ranking:
        distances = self._writers.distances(_mean_row(descriptor), self._distance)[0]
        # The paper has no probabilities: these only share out the evidence among the enrolled.
        chances = softmax(-3 * np.log(distances + 1e-20))
        order = np.argsort(distances, kind="stable")[:top]
        return Ranking(order, distances[order], chances[order], 0.0)

    def best_samples(self, descriptor: Descriptor, writers: Indices) -> list[int]:
        query = _mean_row(descriptor)
        return self._roster.best_samples(
            writers, lambda own: -self._pages.distances(query, self._distance, own)
        )

    def search(self, descriptor: Descriptor, top: int) -> tuple[Indices, Rows]:
        distances = self._pages.distances(_mean_row(descriptor), self._distance)[0]
        order = np.argsort(distances, kind="stable")[:top]
        return order, distances[order].astype(np.float32)


def _mean_row(descriptor: Descriptor) -> Rows:
    return np.asarray(np.mean(descriptor, 0, keepdims=True), np.float32)
