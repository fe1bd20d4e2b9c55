"""Average-linkage clustering with no number of clusters given."""

import numpy as np
from numpy.typing import NDArray


def link_clusters(similarity: NDArray[np.floating], least: float) -> NDArray[np.intp]:
    """Merge groups for as long as their mean similarity is above ``least``."""
    import scipy  # a first answer does without it

    if len(similarity) < 2:
        return np.zeros(len(similarity), np.intp)
    pairs = scipy.spatial.distance.squareform(similarity, checks=False)
    top = max(float(pairs.max()), least)
    tree = scipy.cluster.hierarchy.linkage(top - pairs, "average")
    return renumbered(scipy.cluster.hierarchy.fcluster(tree, top - least, "distance"))


def renumbered(groups: NDArray[np.integer]) -> NDArray[np.intp]:
    """Groups numbered from 0 in order of first appearance."""
    _, firsts, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]
