"""Fitting a classifier on the user's own scans, labelled or not."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from fwpy.arrays import Descriptor, Flags, Indices, Rows
from fwpy.encode.quantized import blocks_of, differences_of, vectors_of
from fwpy.fonts.kinship import possible_groups
from fwpy.fonts.learned import LearnedClassifier
from fwpy.fonts.space import FontSpace, line_weights
from fwpy.learn.adaptive import learn_projection, self_train
from fwpy.learn.discriminant import Discriminant
from fwpy.vectors import group_means, row_dots, unit_rows

MOST_FITTED = 1500  # lines that the projection learns from
USUAL_SHARPNESS = 8.0


def fit_classifier(
    space: FontSpace, rows: Descriptor, owners: Indices, groups: Indices, plausible: Flags
) -> tuple[LearnedClassifier, Indices]:
    """The classifier, and each line's group after self-training, or −1.

    ``owners`` says which sample each line is from. Lines in other fonts take no part at all.
    """
    possible = possible_groups(space, rows, owners, groups)
    used = (groups >= 0) | possible.any(1)
    rows, given = rows[used], groups[used]
    weights = line_weights(rows["amount"])
    fitted = _fitting_lines(given)
    mean, projection = learn_projection(
        vectors_of(rows[fitted]), differences_of(rows[fitted]), weights[fitted], given[fitted]
    )
    points = np.vstack([(vectors_of(block) - mean) @ projection for block in blocks_of(rows)])
    points = unit_rows(points)
    classes = self_train(points, given, weights, (possible & plausible[:, None])[used])
    known = classes >= 0
    model = Discriminant.fit(points[known], classes[known], weights[known])
    sharpness = _fit_sharpness(model, points[known], classes[known], given[known] >= 0)
    every_line = groups.copy()
    every_line[used] = classes
    return LearnedClassifier(mean, projection, model, sharpness), every_line


def _fit_sharpness(model: Discriminant, points: Rows, classes: Indices, given: Flags) -> float:
    """By the user's own labels, each held against the others of its class."""
    counts = np.bincount(classes)
    placed = model.whitener(points)
    tested = np.flatnonzero(given & (counts[classes] > 1))
    if not len(tested):
        return USUAL_SHARPNESS
    own = np.arange(len(tested)), classes[tested]
    others = group_means(placed, classes)[own[1]] * counts[own[1], None] - placed[tested]
    cosines = model.cosines(points[tested]).astype(float)
    cosines[own] = row_dots(unit_rows(placed[tested]), unit_rows(others))

    def loss(log_ratio: float) -> float:
        logs = log_softmax(USUAL_SHARPNESS * np.exp(log_ratio) * cosines, 1)
        return float(4 * log_ratio**2 - logs[own].sum())

    best = minimize_scalar(loss, bounds=(-2, 2), method="bounded")
    return USUAL_SHARPNESS * float(np.exp(best.x))


def _fitting_lines(given: Indices) -> Indices:
    """The classes take turns, so that each is among them; the unlabelled get as many as all."""
    shuffled = np.random.default_rng(0).permutation(len(given))
    order = shuffled[np.argsort(given[shuffled], kind="stable")]
    place = np.arange(len(order)) - np.searchsorted(given[order], given[order])
    turn = place / np.where(given[order] < 0, given.max() + 1, 1)
    return np.sort(order[np.argsort(turn, kind="stable")[: max(MOST_FITTED, 3 * given.max())]])
