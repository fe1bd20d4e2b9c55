"""Distances within a collection, re-ranked by its own neighbour graph. No label is used.

Rows are joined into groups in rounds, the surest links first. Each round learns from the groups so
far, which serve as labels:

- A group is compared by its mean, which is less noisy than any member (query expansion).
- What varies within the groups is damped, and so is what many groups share (whitening).
- Agreement in what varies most within groups, such as the script, counts against a pair: two
  groups that are alike in spite of a difference there are the likelier match.
- A group that is close to many others, or that is large, must be closer to count (hub correction).

A score is in standard deviations of the collection's unrelated pairs, and links are made by score
alone, so nothing depends on how many rows a class has. The distance of two rows adds up how far
their groups fall short of a sure score in each round. An early link therefore counts for more than
a late one, and a doubtful late link cannot undo a sure one. Rows whose groups never stand out keep
the order of their plain distances.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

import fwcore
from fwpy.arrays import Flags, Indices, Rows
from fwpy.learn.whitening import principal_axes
from fwpy.vectors import group_means, row_dots, unit_rows

# The score that a link needs, by round. Weaker links would bury the true matches of single pages.
THRESHOLDS = (12, 10, 8, 7, 6, 5, 4.5, 4, 3.5)
SURE, IDLE = 12.0, 1.5  # scores beyond these tell no more
# Whitening would also damp a class that still lies in many groups, so it starts gently.
PLAIN_RIDGE, FIRST_RIDGE, LAST_RIDGE = 10.0, 4.0, 0.8
USUAL_GROUPS = 250  # past so many, what scatter is measured against grows as it does
PRIOR_ROWS = 2.0  # the origin counts as so many rows in the mean
RESIDUAL_WEIGHT = 1.5
NUISANCE_AXES, NUISANCE_STRENGTH, NUISANCE_WEIGHT = 4, 3.5, 18.0
NEIGHBOURS, HUB_NEIGHBOURS, HUB_WEIGHT = 10, 4, 0.4
CROWDED = 7.0  # a neighbour that scores higher is likely of the same class, and no sign of a hub
LARGE = 8  # rows, past which a group's mean gains little
SIZE_WEIGHT = 1.0
OWN_WEIGHT = 4.0  # of the two rows' plain distance, against 1 for each round
SAME_ROW = 0.99  # a cosine that only copies reach
SAMPLED = 1024  # rows whose pairs show how unrelated ones score


@dataclass(frozen=True, eq=False)
class Round:
    """Two or more groups of rows, with the scores of their pairs and each one's best partner.

    A pair's score is its ``places``' dot product, less that of its ``nuisances`` and less both
    ``handicaps``.
    """

    groups: Indices  # of each row
    places: Rows
    nuisances: Rows
    handicaps: Rows
    partners: Indices
    best: Rows  # each group's score with its partner
    copies: Flags  # whether the partner is the same but for rounding

    @classmethod
    def of(cls, rows: Rows, groups: Indices, number: int) -> "Round":
        """``number`` counts the rounds that went before."""
        sizes = np.bincount(groups)
        means = group_means(rows, groups)
        joined = np.flatnonzero(sizes[groups] > 1)
        residuals = rows[joined] - means[groups[joined]]
        residuals *= RESIDUAL_WEIGHT
        means = unit_rows(centred(means))
        ridge = LAST_RIDGE + (FIRST_RIDGE - LAST_RIDGE) / 2**number
        places = _whitened(means, residuals, ridge * max(1, len(means) / USUAL_GROUPS))
        usual, spread = _unrelated(places)
        places /= spread**0.5
        nuisances = means @ _nuisance_axes(residuals).T * NUISANCE_WEIGHT**0.5
        near, scores = _neighbours(places, nuisances)
        crowding = np.minimum(scores[:, :HUB_NEIGHBOURS] - usual / spread, CROWDED).mean(1)
        handicaps = (HUB_WEIGHT * crowding + SIZE_WEIGHT * np.log(np.minimum(sizes, LARGE))).astype(
            np.float32
        )
        handicaps += usual / spread / 2 - handicaps.mean()
        scores = scores - handicaps[:, None] - handicaps[near]
        partners = near[np.arange(len(near)), scores.argmax(1)]
        copies = row_dots(means, means[partners]) > SAME_ROW
        return cls(groups, places, nuisances, handicaps, partners, scores.max(1), copies)

    def proposals(self, threshold: float) -> Indices:
        """The groups whose link to their partner is good enough."""
        return np.flatnonzero((self.best > threshold) | self.copies)

    def linked(self, chosen: Indices) -> Indices:
        """Each row's group, once the chosen groups have joined their partners."""
        links = np.ones(len(chosen)), (chosen, self.partners[chosen])
        graph = scipy.sparse.coo_matrix(links, (len(self.partners),) * 2)
        return np.asarray(scipy.sparse.csgraph.connected_components(graph, False)[1][self.groups])

    def shortfalls(self, queries: Indices) -> Rows:
        """How far each query's group falls short of a sure score with each row's group."""
        own, inverse = np.unique(self.groups[queries], return_inverse=True)
        short = self.nuisances[own] @ self.nuisances.T
        short -= self.places[own] @ self.places.T
        short += self.handicaps
        short += SURE + self.handicaps[own, None]
        short[np.arange(len(own)), own] = 0
        return np.asarray(short.clip(0, SURE - IDLE, out=short).take(self.groups, 1)[inverse])


class Reranking:
    """A collection of unit rows, which gives its distances a few queries at a time."""

    def __init__(self, rows: Rows) -> None:
        self._own = _whitened(unit_rows(centred(rows)), rows[:0], PLAIN_RIDGE)
        self._rounds = list(_rounds(rows))
        self._scale = OWN_WEIGHT / _unrelated(self._own)[1] if self._rounds else 1.0

    def plain(self, queries: Indices) -> Rows:
        """The cosine distances from some rows to all, whitened but without the graph."""
        distances = np.maximum(1 - self._own[queries] @ self._own.T, 0)
        distances[np.arange(len(queries)), queries] = 0
        return np.asarray(distances)

    def distances(self, queries: Indices) -> Rows:
        """The re-ranked distances from some rows to all. Unrelated rows are about 1 apart."""
        total = self.plain(queries) * self._scale
        for one in self._rounds:
            total += one.shortfalls(queries)
        total /= self._scale + (SURE - IDLE) * len(self._rounds)
        return total


def centred(rows: Rows) -> Rows:
    """Rows less their mean. That of very few rows is trusted only in part."""
    return np.asarray(rows - rows.sum(0) / np.float32(len(rows) + PRIOR_ROWS))


def _rounds(rows: Rows) -> Iterator[Round]:
    if len(rows) < 3:
        return
    latest = Round.of(rows, np.arange(len(rows)), 0)
    for number, threshold in enumerate(THRESHOLDS, 1):
        groups = latest.linked(latest.proposals(threshold))
        if groups.max() < 2:  # one pair cannot stand out from the others
            return
        latest = Round.of(rows, groups, number)
        yield latest


def _whitened(means: Rows, residuals: Rows, ridge: float) -> Rows:
    """Unit rows in the metric of the inverse of all the scatter, shrunk towards the identity."""
    scatter = means.T @ means + residuals.T @ residuals
    scatter[np.diag_indices_from(scatter)] += ridge
    factor = scipy.linalg.cholesky(scatter, lower=True, check_finite=False)
    solved = scipy.linalg.solve_triangular(factor, means.T, lower=True, check_finite=False)
    return unit_rows(solved.T)


def _unrelated(rows: Rows) -> tuple[float, float]:
    """The mean and deviation of unrelated rows' cosines, by medians, which related ones spare."""
    some = rows[np.random.default_rng(0).permutation(len(rows))[:SAMPLED]]
    cosines = (some @ some.T)[np.triu_indices(len(some), 1)]
    usual = float(np.median(cosines))
    return usual, 1.48 * float(np.median(np.abs(cosines - usual))) + 1e-3


def _nuisance_axes(residuals: Rows) -> Rows:
    """The axes of most variation within groups, each as long as it stands out from the average."""
    variances, axes = principal_axes(residuals, NUISANCE_AXES)
    average = row_dots(residuals, residuals).sum() / max(min(*residuals.shape, USUAL_GROUPS), 1)
    lengths = variances / np.hypot(variances, NUISANCE_STRENGTH * average)
    return np.asarray(axes * lengths[:, None])


def _neighbours(places: Rows, nuisances: Rows) -> tuple[Indices, Rows]:
    """Each group's best others, with their scores before any handicap."""
    # One more coordinate makes the gallery's rows equally long, so that the nearest has the
    # largest dot product.
    squares = row_dots(places, places) + row_dots(nuisances, nuisances)
    rest = np.sqrt(squares.max() - squares)[:, None]
    queries = np.hstack([places, -nuisances, 0 * rest])
    gallery = np.hstack([places, nuisances, rest])
    distances, near = fwcore.knn(queries, gallery, min(NEIGHBOURS + 1, len(places)))
    scores = (squares[:, None] + squares.max() - distances**2) / 2
    others = np.argsort(near == np.arange(len(near))[:, None], 1, kind="stable")[:, :-1]
    return np.take_along_axis(near, others, 1), np.take_along_axis(scores, others, 1)
