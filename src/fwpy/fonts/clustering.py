"""Lines grouped by typeface, with no number of typefaces given.

How alike two lines of one typeface are depends on the print and the scan. The two halves of a line
are surely one typeface, so their likeness sets the scale on which lines are linked. Kindred
typefaces still end up together, so a group with two clear modes is then cut between them.
"""

from dataclasses import dataclass

import numpy as np

from fwpy.arrays import Indices, Rows
from fwpy.encode.lines import LineEncoder
from fwpy.encode.standard import standard_line
from fwpy.fonts.space import Columns, FontSpace, line_weights
from fwpy.learn.clusters import link_clusters, renumbered
from fwpy.learn.whitening import principal_axes
from fwpy.segment.page import PreparedPage
from fwpy.vectors import group_means, row_dots, unit_rows

MOST_LINKED = 3000
LONG_ENOUGH = 0.5  # of a full line; shorter ones join the groups that the long ones make
ALIKE = 0.85  # the mean cosine between the lines of one typeface, over that between halves
NEARLY_ALIKE = 0.6
RARE, FEWEST = 0.01, 3  # a group with fewer lines joins another if that is nearly alike
LEAST_STEADINESS, NUISANCES = 0.3, 6
TWO_MODES = 0.78  # of the variance on an axis lies between the sides of a cut; for one mode, 0.64


@dataclass(frozen=True, eq=False)
class Impressions(Columns):
    """Lines, or whole images, as clustering sees them."""

    points: Rows
    halves: Rows  # (N, 2, dimensions)
    amount: Rows

    @classmethod
    def of(cls, encoder: LineEncoder, space: FontSpace, page: PreparedPage) -> "Impressions":
        shapes = [standard_line(line) for line in page.lines]
        lines = space.embed(encoder.encode_shapes(shapes))
        return cls(lines.points, space.place(encoder.encode_halves(shapes)), lines.amount)

    def pooled(self) -> "Impressions":
        weights = line_weights(self.amount)[None]
        halves = np.tensordot(weights, self.halves, 1)
        return Impressions(weights @ self.points, halves, self.amount.sum(keepdims=True))


def cluster_lines(lines: Impressions) -> Indices:
    """Groups numbered from 0, the one with the most lines first."""
    if not len(lines.points):
        return np.zeros(0, np.intp)
    weights = line_weights(lines.amount)
    directions = unit_rows(lines.points)
    linked = np.flatnonzero(weights >= min(LONG_ENOUGH, float(np.median(weights))))
    linked = linked[np.linspace(0, len(linked) - 1, min(len(linked), MOST_LINKED)).astype(int)]
    own = row_dots(*unit_rows(lines.halves[linked]).swapaxes(0, 1))
    steadiness = np.maximum((own + np.median(own)) / 2, LEAST_STEADINESS)
    scaled = directions[linked] / np.sqrt(steadiness)[:, None]
    groups = link_clusters(scaled @ scaled.T, ALIKE)
    centres = group_means(scaled, groups)
    common = np.bincount(groups) >= max(FEWEST, RARE * len(linked))
    apart = (centres @ centres[common].T).max(1, initial=0) < NEARLY_ALIKE
    kept = (directions[linked[groups == group]] for group in np.flatnonzero(common | apart))
    centres = np.array([part.mean(0) for members in kept for part in _parts(members)])
    # What varies most within the groups is the inking and the text, so it has no say.
    nearest = (directions[linked] @ unit_rows(centres).T).argmax(1)
    axes = principal_axes(directions[linked] - centres[nearest], NUISANCES)[1]
    return largest_first((directions @ unit_rows(centres - centres @ axes.T @ axes).T).argmax(1))


def largest_first(groups: Indices) -> Indices:
    groups = renumbered(groups)
    return np.argsort(np.argsort(-np.bincount(groups), kind="stable"))[groups]


def _parts(members: Rows) -> list[Rows]:
    count = len(members)
    centred = members - members.mean(0)
    axes = principal_axes(centred, 1)[1]
    if count < 4 * FEWEST or not len(axes):
        return [members]
    places = centred @ axes[0]
    order = np.argsort(places)
    sizes = np.arange(FEWEST, count - FEWEST + 1)
    between = places[order].cumsum()[sizes - 1] ** 2 * count / (sizes * (count - sizes))
    # A few lines can look like two modes by chance.
    if between.max() < max(TWO_MODES, 0.64 + count**-0.5) * (places @ places):
        return [members]
    sides = np.split(members[order], [sizes[between.argmax()]])
    return [part for side in sides for part in _parts(side)]
