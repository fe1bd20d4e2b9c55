"""Pages grouped by hand: average linkage on the likelihood ratio of each pair."""

import numpy as np
from numpy.typing import NDArray

from fwpy.errors import InputError
from fwpy.learn.clusters import link_clusters
from fwpy.writers.calibration import Calibration
from fwpy.writers.evidence import pair_measures
from fwpy.writers.prior import HandPrior

MOST_PAGES = 20_000  # every pair is compared; this many take about 5 GB
ROWS_AT_A_TIME = 256


def check_page_count(count: int) -> None:
    if count > MOST_PAGES:
        raise InputError(f"at most {MOST_PAGES} pages can be clustered at once, not {count}")


def cluster_hands(
    prior: HandPrior, descriptors: list[bytes], calibration: Calibration
) -> NDArray[np.intp]:
    hands = prior.hands(descriptors)
    evidence = np.empty((len(hands), len(hands)), np.float32)
    for start in range(0, len(hands), ROWS_AT_A_TIME):
        rows = slice(start, start + ROWS_AT_A_TIME)
        evidence[rows] = pair_measures(hands[rows], hands) @ calibration.verification
    # The more pages, the less likely it is beforehand that two share a hand. Only half of those
    # odds is asked of the mean, since two groups rest on more than one pair.
    return link_clusters(evidence, 0.5 * np.log(max(len(hands), 2) / 2))
