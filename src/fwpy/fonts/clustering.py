"""Lines grouped by typeface, with no number of typefaces given."""

import numpy as np

from fwpy.fonts.prototypes import Indices
from fwpy.fonts.space import Embedded
from fwpy.learn.clusters import link_clusters, renumbered
from fwpy.learn.whitening import group_means, unit_rows

MOST_LINKED = 3000
LONG_ENOUGH = 0.5  # of a full line; shorter ones join the groups that the long ones make
ALIKE = 0.68  # the mean cosine between the lines of one typeface, at least
RARE = 0.01  # of the lines: a smaller group joins another if that is nearly alike


def cluster_lines(lines: Embedded) -> Indices:
    if not len(lines):
        return np.zeros(0, np.intp)
    directions = unit_rows(lines.points)
    linked = np.flatnonzero(lines.weights >= min(LONG_ENOUGH, float(np.median(lines.weights))))
    linked = linked[np.linspace(0, len(linked) - 1, min(len(linked), MOST_LINKED)).astype(int)]
    groups = link_clusters(directions[linked] @ directions[linked].T, ALIKE)
    centres = unit_rows(group_means(directions[linked], groups))
    common = np.bincount(groups) >= RARE * len(linked)
    near_common = (centres @ centres[common].T).max(1, initial=0) > ALIKE - 0.1
    return renumbered((directions @ centres[common | ~near_common].T).argmax(1))
