"""The groups that a user is shown: by typeface, whatever the capture, the size or the weight.

Lines are first clustered by their shapes, which also parts a scan from a screenshot. The shipped
model sees through that, so the clusters that it gives one name are then joined.
"""

from dataclasses import dataclass

import numpy as np

from fwpy.arrays import Indices
from fwpy.fonts.clustering import Impressions, cluster_lines, largest_first
from fwpy.fonts.default import shape_steps, shipped_method
from fwpy.fonts.pooling import EncodedRuns
from fwpy.fonts.runs import WordRuns
from fwpy.fonts.scores import FontClassifier
from fwpy.fonts.space import line_weights
from fwpy.method import Method
from fwpy.segment.page import PreparedPage

AGREED = 0.6  # the share of a cluster's text that must have one name


@dataclass(frozen=True, eq=False)
class NamedImpressions(Impressions):
    family: Indices  # its number among the shipped ones, or −1

    @classmethod
    def of_page(cls, method: Method[FontClassifier], page: PreparedPage) -> "NamedImpressions":
        """A row for each line."""
        encoder, head = shape_steps(method)
        lines = Impressions.of(encoder, head.space, page)
        family = np.zeros(0, np.intp)
        if page.lines:
            runs = WordRuns.of(page.lines, head.words).runs
            steps = method if head is method.head else shipped_method()
            encoded = EncodedRuns.of(steps, page, runs)
            fonts = encoded.fonts(head.shipped, set(head.shipped.families))
            named = fonts.unknown_odds < fonts.refusal
            family = np.where(named, fonts.log_probabilities.argmax(1), -1)[runs.longest()]
        return cls(lines.points, lines.halves, lines.amount, family)

    def pooled(self) -> "NamedImpressions":
        one = super().pooled()
        amounts = np.bincount(self.family + 1, self.amount)
        return NamedImpressions(
            one.points, one.halves, one.amount, np.array([amounts.argmax() - 1])
        )


def group_typefaces(lines: NamedImpressions) -> Indices:
    """Groups numbered from 0, the one with the most lines first."""
    clusters = cluster_lines(lines)
    if not len(clusters):
        return clusters
    votes = np.zeros((clusters.max() + 1, lines.family.max() + 2))
    np.add.at(votes, (clusters, lines.family + 1), line_weights(lines.amount))
    names = votes.argmax(1)
    named = (names > 0) & (votes.max(1) > AGREED * votes.sum(1))
    return largest_first(np.where(named, len(votes) + names, np.arange(len(votes)))[clusters])
