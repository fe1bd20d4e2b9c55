"""The measures by which a gallery's writers are told from a stranger. Calibration weighs them.

Strangers resemble several enrolled writers about equally, so what counts is how far a candidate
stands out from its rivals. That is measured in three views: the gallery's own metric, the pairs'
likeness, and the pairs' odds. With few rivals, the pair's odds count by themselves.
"""

import numpy as np

from fwpy.arrays import Flags, Rows, Values
from fwpy.vectors import unit_rows
from fwpy.writers.evidence import CONDITIONS

COHORT_MEASURES = 20
SMALL_COHORT = 8.0  # writers
NEAREST = 5
OTHER_SCRIPT = 0.5  # a gap between two samples' shares of Arabic script
USUAL_SPREAD = 0.04  # of the cosines between writers; their log odds usually spread by 1
PLAIN_MATCH = 10.0  # a standard score, beyond which the material has no further say
NEIGHBOURS = 3
CROWDING = 0.15  # of a writer's mean cosine with so many neighbours, that counts against them


def cohort_measures(
    likeness: Values, terms: Values, odds: Values, cosines: Rows, cohort: int
) -> Values:
    """How far each candidate stands out from the first ``cohort``, or else the pair's odds.

    The pairs' ``likeness``, their ``terms`` (a constant and their conditions), their log ``odds``
    and their ``cosines`` in the gallery's metric are indexed by query and candidate.
    """
    conditions = dict(zip(CONDITIONS, np.moveaxis(terms[..., 1:], -1, 0), strict=True))
    # The only Persian writer in an English gallery stands out for any Persian query.
    gaps = conditions["script gap"]
    best = np.take_along_axis(gaps, cosines.argmax(1)[:, None], 1)
    rivals = gaps[:, :cohort] < best + OTHER_SCRIPT
    count = np.maximum(rivals.sum(1, keepdims=True), 1)
    trust = (count - 1) / (count - 1 + SMALL_COHORT)
    standing, lead = _standing(cosines, rivals)
    by_likeness = _standing(likeness, rivals)[0]
    by_odds = _standing(odds * USUAL_SPREAD, rivals)[0]
    scarcity = conditions["scarcity"]
    familiarity, shape_gap, clean, noise = (
        (conditions[name][:, :cohort] * rivals).sum(1, keepdims=True) / count
        for name in ("familiarity", "shape gap", "clean", "noise")
    )
    match = [standing, np.maximum(standing - 3, 0), lead, by_likeness, by_odds, np.minimum(odds, 0)]
    material = [1.0, np.log(count), scarcity, familiarity, shape_gap, clean, noise]
    # The material also says how far a true match usually stands out.
    joint = [
        scarcity * standing,
        shape_gap * standing,
        shape_gap * scarcity,
        clean * standing.clip(0, PLAIN_MATCH),
        familiarity * by_likeness.clip(0, PLAIN_MATCH),
    ]
    measures = [(1 - trust) * odds, 1 - trust, *(trust * own for own in match + material + joint)]
    return np.stack(np.broadcast_arrays(*measures), -1)


def crowding(templates: Rows, others: Rows, among: Flags | bool) -> Rows:
    """What to take off each writer's cosines, since a common hand resembles many queries.

    ``among`` says which of the ``templates`` are themselves among the ``others``.
    """
    cosines = -np.sort(-unit_rows(templates) @ unit_rows(others).T, axis=1)
    count = min(NEIGHBOURS, max(len(others) - 1, 0))
    nearest = np.where(np.reshape(among, (-1, 1)), cosines[:, 1 : count + 1], cosines[:, :count])
    return np.asarray(CROWDING * nearest.sum(1) / max(count, 1), np.float32)


def _standing(scores: Values | Rows, rivals: Flags) -> tuple[Values, Values]:
    """Standard scores against the rivals, and against only the nearest few of them.

    The best rival is left out of both, since that may be the writer.
    """
    others = -np.sort(np.where(rivals, -scores[:, : rivals.shape[1]], 2), axis=1).astype(float)
    ranks = np.arange(others.shape[1])
    counted = (ranks > 0) & (ranks < rivals.sum(1, keepdims=True))

    def total(values: Values, chosen: Flags) -> Values:
        return np.asarray((values * chosen).sum(1, keepdims=True))

    mean, nearest = (
        total(others, chosen) / np.maximum(chosen.sum(1, keepdims=True), 1)
        for chosen in (counted, counted & (ranks <= NEAREST))
    )
    squares = total((others - mean) ** 2, counted) + 4 * USUAL_SPREAD**2
    spread = np.sqrt(squares / (counted.sum(1, keepdims=True) + 4))
    return (scores - mean) / spread, (scores - nearest) / spread
