"""Pages grouped by hand: average linkage on the likelihood ratio of each pair."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fwpy.arrays import Descriptor, Indices
from fwpy.errors import InputError
from fwpy.learn.clusters import link_clusters
from fwpy.vectors import group_means
from fwpy.writers.calibration import Calibration
from fwpy.writers.evidence import HandVectors, pair_measures

MOST_PAGES = 20_000  # every pair is compared; this many take about 5 GB
ROWS_AT_A_TIME = 256
PRIOR_HANDS = 5  # fewer hands than this say nothing of the population


def check_page_count(count: int) -> None:
    if count > MOST_PAGES:
        raise InputError(f"at most {MOST_PAGES} pages can be clustered at once, not {count}")


def cluster_hands(descriptors: Sequence[Descriptor], calibration: Calibration) -> Indices:
    hands = HandVectors.of(descriptors)
    groups = _linked(hands, calibration)
    means = group_means(hands.vectors, groups)
    if len(means) <= PRIOR_HANDS:
        return groups
    # What all the hands share, such as a script that the prior never saw, is no sign of one writer.
    shared = means.sum(0) / np.float32(len(means) + PRIOR_HANDS)
    return _linked(replace(hands, vectors=hands.vectors - shared), calibration)


def _linked(hands: HandVectors, calibration: Calibration) -> Indices:
    evidence = np.empty((len(hands), len(hands)), np.float32)
    for start in range(0, len(hands), ROWS_AT_A_TIME):
        rows = slice(start, start + ROWS_AT_A_TIME)
        evidence[rows] = pair_measures(hands[rows], hands) @ calibration.verification
    # The more pages, the less likely it is beforehand that two share a hand. Only half of those
    # odds is asked of the mean, since two groups rest on more than one pair.
    return link_clusters(evidence, 0.5 * np.log(max(len(hands), 2) / 2))
