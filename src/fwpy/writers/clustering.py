"""Pages grouped by hand: the re-ranking proposes links, and the likelihood ratio has a say in each.

A link's score tells how far it stands out in this collection, whatever the script or the capture,
but it means little among few groups. The calibrated ratio needs no collection, but can lean one
way on material unlike the calibration's. A link is made if the two together speak for it.
"""

from collections.abc import Sequence
from itertools import count

import numpy as np

from fwpy.arrays import Descriptor, Indices, Rows, Values
from fwpy.errors import InputError
from fwpy.learn.clusters import renumbered
from fwpy.learn.reranking import THRESHOLDS, Round
from fwpy.writers.calibration import Calibration
from fwpy.writers.collection import hand_rows
from fwpy.writers.evidence import HandVectors, pair_measures
from fwpy.writers.verification import as_one

COMPARED = 8  # pages of each group that its ratio rests on
FEW_GROUPS = 30  # among so many, a score counts half
SCORE_WEIGHT, EVEN_SCORE = 3.0, 4.5
# In a mixed collection, strangers of one kind stand out from the rest, and must not be chained.
HIGHEST_SCORE = 6.0
PRIOR_WEIGHT = 0.6  # two groups rest on more than one pair, so not all the prior odds are asked
SETTLED = 0.002  # the share of groups that still find a link when the rounds end
MOST_PAGES = 200_000  # whose descriptors alone take 4 GB


def check_page_count(pages: int) -> None:
    if pages > MOST_PAGES:
        raise InputError(f"at most {MOST_PAGES} pages can be clustered at once, not {pages}")


def cluster_hands(descriptors: Sequence[Descriptor], calibration: Calibration) -> Indices:
    """Each page's group, numbered from 0 in order of first appearance."""
    rows = hand_rows(descriptors)
    ratios = _GroupRatios(descriptors, calibration)
    groups: Indices = np.arange(len(rows))
    for number in count():
        if (left := int(groups.max()) + 1) == 1:
            break
        latest = Round.of(rows, groups, number)
        early = number < len(THRESHOLDS)  # later rounds consider every link
        proposed = latest.proposals(THRESHOLDS[number] if early else -np.inf)
        odds = _log_odds(latest.best[proposed], ratios(latest, proposed), left)
        chosen = proposed[(odds > 0) | latest.copies[proposed]]
        groups = latest.linked(chosen)
        if not early and len(chosen) <= SETTLED * left:
            break
    return renumbered(groups)


def _log_odds(scores: Rows, ratios: Values, groups: int) -> Values:
    """The more groups, the less likely it is beforehand that two share a hand."""
    trust = (groups - 2) / (groups - 2 + FEW_GROUPS)
    prior = -PRIOR_WEIGHT * np.log(groups / 2)
    standing = np.minimum(scores, HIGHEST_SCORE) - EVEN_SCORE
    return np.asarray(prior + ratios + trust * SCORE_WEIGHT * standing)


class _GroupRatios:
    """The natural log of the likelihood ratio between groups and their partners."""

    def __init__(self, descriptors: Sequence[Descriptor], calibration: Calibration) -> None:
        self._descriptors = descriptors
        self._calibration = calibration
        self._known: dict[frozenset[tuple[int, ...]], float] = {}

    def __call__(self, latest: Round, proposed: Indices) -> Values:
        order = np.argsort(latest.groups, kind="stable")
        members = np.split(order, np.bincount(latest.groups).cumsum()[:-1])
        pairs = zip(proposed, latest.partners[proposed], strict=True)
        return np.array([self._between(members[one], members[other]) for one, other in pairs])

    def _between(self, *groups: Indices) -> float:
        sides = [tuple(own[:: -(-len(own) // COMPARED)].tolist()) for own in groups]
        if (key := frozenset(sides)) not in self._known:
            self._known[key] = self._ratio(*([self._descriptors[n] for n in own] for own in sides))
        return self._known[key]

    def _ratio(self, *sides: Sequence[Descriptor]) -> float:
        """Both the pooled groups and their single pages must agree, so the lower ratio counts.

        Pooling tells similar hands apart, but a group that holds several would match anyone.
        """
        pairs = [pair_measures(*map(HandVectors.of, sides))]
        if pairs[0].shape[:2] != (1, 1):
            pairs.append(pair_measures(*map(as_one, sides)))
        return float(np.log(10) * min(self._calibration.log10_lr(own).mean() for own in pairs))
