"""Self-training that pays: the font paper's vote, in a metric that the unlabelled samples teach.

1. The halves of each line differ by their text alone, so their differences say what to damp. What
   is left varies mostly by font, and its main axes are a small space where classes are clusters.
2. Three voters label the rest: labels spread over the neighbour graph with equal mass a class, the
   nearest class mean, and an RBF network.
3. Each round admits a larger share of every class, surest first, and refits the metric on them.
   A sample that no label's mass reaches, as in a font that has no label, is never admitted.
"""

import math

import numpy as np
from scipy import sparse

import fwcore
from fwpy.arrays import Flags, Indices, Rows, Values
from fwpy.learn.discriminant import Discriminant
from fwpy.learn.rbf import RBFNetworkClassifier
from fwpy.learn.vote import majority
from fwpy.learn.whitening import Whitener, principal_axes
from fwpy.vectors import group_means

TEXT_SOFTNESS, TEXT_RANK = 0.05, 600
DIMENSIONS = 40
NEIGHBOURS, SPREADING, SPREAD_STEPS = 10, 0.95, 60
ADMITTED = (0.4, 0.6, 0.8, 0.95, 1.0)
LEAST_MASS = 0.08  # of what a typical member of the class gets


def learn_projection(
    rows: Rows, differences: Rows, weights: Rows, classes: Indices
) -> tuple[Rows, Rows]:
    """A mean and a matrix that take descriptors to the small space. Class −1 is unlabelled."""
    mean = np.average(rows, 0, weights).astype(np.float32)
    roots = np.sqrt(weights)[:, None]
    whitener = Whitener.fit(differences * roots, TEXT_SOFTNESS, TEXT_RANK)
    whitened = whitener(rows - mean)
    known = classes >= 0
    # The class means must lie in the space even if the classes differ little.
    groups = np.unique(classes[known], return_inverse=True)[1]
    means = group_means(whitened[known], groups, weights[known])
    emphasis = np.float32(np.sqrt(known.sum() / len(means)))
    deviations = np.vstack([whitened * roots, means * emphasis])
    _, axes = principal_axes(deviations, DIMENSIONS + len(means))
    return mean, whitener(axes).T


def self_train(points: Rows, given: Indices, weights: Rows, possible: Flags) -> Indices:
    """Each sample's class at the end, or −1. ``possible`` says which classes each can gain."""
    classes = given
    waiting = (given < 0) & possible.any(1)
    if not waiting.any() or given.max() == 0:
        return given
    for share in ADMITTED:
        known = classes >= 0
        model = Discriminant.fit(points[known], classes[known], weights[known])
        placed = model.place(points)
        mass = _spread(placed, given)
        cosines = placed @ model.means.T
        network = RBFNetworkClassifier().fit(placed[known], classes[known])
        agreed = majority(np.array([mass.argmax(1), cosines.argmax(1), network.predict(placed)]))
        own = np.arange(len(points)), agreed
        confidence = mass[own] / (mass.sum(1) + 1e-30) + cosines[own]
        classes = given.copy()
        for code in range(given.max() + 1):
            voted = np.flatnonzero(waiting & (agreed == code) & possible[:, code])
            members = _reached(voted, mass[:, code])
            surest = members[np.argsort(-confidence[members])]
            classes[surest[: math.ceil(share * len(members))]] = code
    return classes


def _reached(members: Indices, mass: Values) -> Indices:
    if not len(members):
        return members
    own = mass[members]
    return np.asarray(members[own > LEAST_MASS * np.average(own, weights=own + 1e-30)])


def _spread(points: Rows, given: Indices) -> Values:
    """Each class's mass at each sample, after spreading over the neighbour graph; it sums to 1."""
    count = min(NEIGHBOURS + 1, 1 + len(points) // (given.max() + 1))
    nearest = fwcore.knn(points, points, count)[1]
    starts = np.arange(0, nearest.size + 1, count)
    graph = sparse.csr_matrix((np.ones(nearest.size), nearest.ravel(), starts), (len(points),) * 2)
    graph = graph + graph.T
    scale = sparse.diags(np.asarray(graph.sum(1)).ravel() ** -0.5)
    graph = SPREADING * (scale @ graph @ scale)
    mass = seeds = (given[:, None] == np.arange(given.max() + 1)).astype(float)
    for _ in range(SPREAD_STEPS):
        mass = graph @ mass + seeds
    return np.asarray(mass / mass.sum(0))
