"""Average-linkage clustering with no number of clusters given."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform


def link_clusters(similarity: NDArray[np.floating], least: float) -> NDArray[np.intp]:
    """Merge groups for as long as their mean similarity is above ``least``."""
    if len(similarity) < 2:
        return np.zeros(len(similarity), np.intp)
    pairs = squareform(similarity, checks=False)
    top = max(float(pairs.max()), least)
    return renumbered(
        hierarchy.fcluster(hierarchy.linkage(top - pairs, "average"), top - least, "distance")
    )


def renumbered(groups: NDArray[np.integer]) -> NDArray[np.intp]:
    """Groups numbered from 0 in order of first appearance."""
    _, firsts, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]
