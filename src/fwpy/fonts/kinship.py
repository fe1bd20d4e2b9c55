"""Which unlabelled lines may be in a labelled font, decided before anything is learned from them.

Self-training hands every line to some class, so a book in another font would swamp a few labels.
The unlabelled lines are therefore clustered by typeface, and a cluster counts only if labelled
lines could have been drawn from it:

1. In the shipped space, some labelled lines are very like it, and no less like it than any other.
2. In the whole descriptor, those lines lie no further from their neighbours in the cluster than
   their text explains. A kindred typeface passes the first test and fails this one.
"""

import numpy as np

from fwpy.arrays import Descriptor, Flags, Indices, Rows, Values
from fwpy.encode.quantized import blocks_of, differences_of, vectors_of
from fwpy.fonts.clustering import Impressions, cluster_lines
from fwpy.fonts.space import Embedded, FontSpace
from fwpy.learn.adaptive import TEXT_RANK, TEXT_SOFTNESS
from fwpy.learn.whitening import Whitener
from fwpy.vectors import group_means, row_dots, unit_rows

# Cosines between typefaces, with what the text adds to each line taken out.
SAME_TYPEFACE, RELATED, AS_LIKE = 0.8, 0.7, 0.05
NOISE_IN_HALVES = 1.6  # a line's share of noise, over that which its halves' difference shows
LEAST_SIGNAL = 0.3
SMALL_CLUSTER = 4
LEAST_TEXT, LEAST_SHARE = 25, 0.05  # of a cluster: in full lines, or of all the unlabelled text
NEIGHBOURS, MOST_MEMBERS, MOST_WITNESSES = 20, 400, 40
EXCESS, EXCESS_OF_ONE = 0.05, 0.3  # shares of a cluster's variance
AT_HOME = 0.4  # of a group's labelled lines
LEAST_OF_PAGE = 0.25  # of a page's lines must pass; a few that do are its headings and scraps


def possible_groups(space: FontSpace, rows: Descriptor, owners: Indices, groups: Indices) -> Flags:
    """By line and group: whether an unlabelled line may join that group of labelled ones."""
    possible = np.zeros((len(rows), groups.max() + 1), bool)
    labelled = np.flatnonzero(groups >= 0)
    others = np.flatnonzero(groups < 0)
    if not len(others):
        return possible
    lines = space.embed(rows)
    halves = np.vstack([space.step(differences_of(block)) for block in blocks_of(rows)])
    sides = np.stack([lines.points + halves, lines.points - halves], 1)
    clusters = cluster_lines(Impressions(lines.points, sides, lines.amount)[others])
    likeness = (
        _typefaces(lines[others], halves[others], clusters)
        @ _typefaces(lines[labelled], halves[labelled], np.arange(len(labelled))).T
    )
    sizes = np.bincount(clusters)
    best = likeness[sizes >= min(SMALL_CLUSTER + 1, sizes.max())].max(0)
    witnesses = (likeness > SAME_TYPEFACE) & (likeness > best - AS_LIKE)
    # A few lines, or scraps of every font, cannot be judged. Among few lines in all they count.
    text = np.bincount(clusters, lines.weights[others])
    witnesses[text < min(LEAST_TEXT, LEAST_SHARE * text.sum())] = False
    kin = _drawn_from(rows[labelled], rows[others], lines.weights[others], clusters, witnesses)
    # Of many clusters one will suit some odd line, so the rest of its group must be at home too.
    at_home = np.bincount(groups[labelled], witnesses[kin].any(0)) / np.bincount(groups[labelled])
    kin &= (witnesses & (at_home[groups[labelled]] > AT_HOME)).any(1)
    weights = lines.weights[others]
    pages = owners[others]
    shares = np.bincount(pages, weights * kin[clusters])[pages] / np.bincount(pages, weights)[pages]
    related = np.zeros((possible.shape[1], len(sizes)), bool)
    np.logical_or.at(related, groups[labelled], likeness.T > RELATED)
    possible[others] = related.T[clusters] & (kin[clusters] & (shares > LEAST_OF_PAGE))[:, None]
    return possible


def _typefaces(lines: Embedded, halves: Rows, groups: Indices) -> Values:
    """Each group's mean direction, lengthened as if its lines' text had not blurred it."""
    weights = lines.weights
    means = group_means(unit_rows(lines.points), groups, weights)
    totals = np.bincount(groups, weights)
    own = np.bincount(groups, weights**2)
    # What different lines share is the typeface's. A few lines tell it only through their halves.
    by_pairs = (row_dots(means, means) * totals**2 - own) / np.maximum(totals**2 - own, 1e-6)
    noise = row_dots(halves, halves) / (row_dots(lines.points, lines.points) + 1e-9)
    by_halves = 1 - NOISE_IN_HALVES * np.bincount(groups, weights * noise) / totals
    signal = np.where(np.bincount(groups) >= SMALL_CLUSTER, by_pairs, by_halves)
    return np.asarray(means / np.sqrt(np.maximum(signal, LEAST_SIGNAL))[:, None])


def _drawn_from(
    labelled: Descriptor, others: Descriptor, weights: Rows, clusters: Indices, witnesses: Flags
) -> Flags:
    """For each cluster, whether its witnesses among the labelled lines are typical of it."""
    kin = np.asarray(witnesses.any(1))
    # The lines that teach what the text does would look too steady, so they are not tested.
    by_cluster = np.argsort(clusters, kind="stable")
    teaching = by_cluster[kin[clusters[by_cluster]]][::2]
    teaching = teaching[:: len(teaching) // TEXT_RANK + 1]
    if not len(teaching):
        return kin
    deviations = differences_of(others[teaching]) * np.sqrt(weights[teaching])[:, None]
    whitener = Whitener.fit(deviations, TEXT_SOFTNESS, TEXT_RANK)
    for cluster in np.flatnonzero(kin):
        members = np.setdiff1d(np.flatnonzero(clusters == cluster), teaching)
        members = members[:: len(members) // MOST_MEMBERS + 1]
        own = np.flatnonzero(witnesses[cluster])
        own = own[:: len(own) // MOST_WITNESSES + 1]
        if len(members) >= 3:
            excess = _excess(whitener, labelled[own], others[members])
            kin[cluster] = np.median(excess) < EXCESS + EXCESS_OF_ONE / np.sqrt(len(own))
    return kin


def _excess(whitener: Whitener, lines: Descriptor, members: Descriptor) -> list[float]:
    """How much further each line is from its neighbours' mean than its halves are apart."""

    def measured(rows: Descriptor) -> tuple[Rows, Rows]:
        halves = whitener(differences_of(rows))
        return whitener(vectors_of(rows)), row_dots(halves, halves)

    points, noises = measured(members)
    lengths = row_dots(points, points)
    excesses = []
    for point, noise in zip(*measured(lines), strict=True):
        near = np.argsort(lengths - 2 * points @ point)[:NEIGHBOURS]
        variance = points[near].var(0, ddof=1).sum() + 1e-12
        distance = ((point - points[near].mean(0)) ** 2).sum() / variance - 1 / len(near)
        excesses.append(float(distance - noise / (noises[near].mean() + 1e-12)))
    return excesses
