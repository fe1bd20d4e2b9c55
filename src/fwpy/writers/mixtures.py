"""The hands of one page, and whether it is too mixed to be given to one writer."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import cast

import numpy as np

from fwpy.arrays import Arrays, Indices
from fwpy.encode.hand_lines import LineEncoder
from fwpy.labels import Label
from fwpy.learn.clusters import link_clusters
from fwpy.method import Method
from fwpy.segment.page import Line, PreparedPage, usual_angle
from fwpy.weights import load_weights
from fwpy.writers.changes import LEAST_HAND, ChangeJudge, label_lines
from fwpy.writers.default import shipped_method, shortcoming
from fwpy.writers.evidence import HandVectors, pair_measures
from fwpy.writers.matcher import MetricHead
from fwpy.writers.roster import Matcher

Chances = Mapping[Label, float]  # of the likeliest enrolled writers
Namer = Callable[[PreparedPage], Chances]

ONE_HAND = 0.5  # the log₁₀ LR from which two parts are one hand; few pairs by two writers reach it
MIXED_SHARE = 0.15  # of a page's ink; a lesser note does not change whose page it is
DOUBTFUL = 0.35  # the probability of someone else from which no writer is named


class HandDivider:
    """Divides a page's lines among its hands, with the arrays of ``scripts.train_changes``.

    The ``method`` gives a second opinion on the few pages that are divided.
    """

    def __init__(self, arrays: Arrays, method: Method[Matcher]) -> None:
        self._method = method
        self._encoder = LineEncoder(arrays)
        self._judge = ChangeJudge.from_arrays(arrays)

    def divide(self, page: PreparedPage) -> list[tuple[list[Line], float]]:
        """Each hand's lines and its amount of text, in the order in which the hands appear."""
        if not page.lines:
            return []
        lines = self._encoder.encode(page.lines, page.angle)
        # A scrap that lies across the text is more often a binding or a stroke than a word.
        upright = np.array([_runs_along(line, page.angle) for line in page.lines])
        rows = np.flatnonzero(upright | (lines.amounts >= LEAST_HAND))
        if not len(rows):
            return []
        labels = label_lines(lines[rows], self._judge)
        groups = [rows[labels == label] for label in dict.fromkeys(labels.tolist())]
        if len(groups) > 1:
            groups = self._rejoined(page, groups)
        return [([page.lines[row] for row in own], lines.amounts[own].sum()) for own in groups]

    def _rejoined(self, page: PreparedPage, groups: list[Indices]) -> list[Indices]:
        """Parts that ``verify`` would take for one writer's are one hand after all."""
        parts = [alone(page, [page.lines[row] for row in own]) for own in groups]
        hands = HandVectors.of([self._method.encoder.encode(part) for part in parts])
        calibration = cast(MetricHead, self._method.head).calibration
        joined = link_clusters(calibration.log10_lr(pair_measures(hands, hands)), ONE_HAND)
        return [
            np.sort(np.concatenate([groups[part] for part in np.flatnonzero(joined == hand)]))
            for hand in range(joined.max() + 1)
        ]

    def mixture(self, page: PreparedPage, namer: Namer | None = None) -> str | None:
        """Why the page is not one writer's, or None if it may be."""
        if len(page.lines) < 2 or len(hands := self.divide(page)) < 2:
            return None
        amounts: dict[object, float] = defaultdict(float)
        for number, (lines, amount) in enumerate(hands):
            part = alone(page, lines)
            name = best_name(namer(part))[0] if namer and not shortcoming(part) else None
            amounts[number if name is None else (name,)] += amount
        share = max(amounts.values()) / sum(amounts.values())
        if share > 1 - MIXED_SHARE:
            return None
        return (
            f"the page shows {len(amounts)} hands, of which the main one has {share:.0%} of the "
            "ink; find_hands (fwpy writer hands) gives each one's region"
        )


@cache
def shipped_divider() -> HandDivider:
    return HandDivider(load_weights("changes"), shipped_method())


def _runs_along(line: Line, angle: float) -> bool:
    return math.cos(line.angle - angle) > 0.5


def alone(page: PreparedPage, lines: Sequence[Line]) -> PreparedPage:
    """The page as it would be judged if it held only these lines."""
    angle = usual_angle(lines)
    return replace(page, lines=[line for line in lines if _runs_along(line, angle)], angle=angle)


def best_name(chances: Chances) -> tuple[Label | None, float | None]:
    best = max(chances, key=chances.__getitem__, default=None)
    return (None, None) if best is None or chances[best] <= 1 - DOUBTFUL else (best, chances[best])
