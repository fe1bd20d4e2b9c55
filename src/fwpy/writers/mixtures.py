"""The hands of one page, and whether it is too mixed to be given to one writer."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from fwpy.arrays import Arrays, Flags, Indices, Values
from fwpy.encode.hand_lines import HandLines, LineEncoder
from fwpy.labels import Label
from fwpy.method import Encoder
from fwpy.segment.page import Line, PreparedPage, usual_angle
from fwpy.weights import load_weights
from fwpy.writers.changes import CUTS, LEAST_HAND, QuickJudge, label_lines, split_measures
from fwpy.writers.default import shipped_method, shortcoming
from fwpy.writers.evidence import CONDITIONS, HandVectors, pair_measures

Chances = Mapping[Label, float]  # of the likeliest enrolled writers
Namer = Callable[[PreparedPage], Chances]

WORTH_A_LOOK = -3.0  # the quick judge's log-odds, which all but 1% of the changes of hand reach
SURELY_MIXED = 0.5  # the log-odds of a change of hand for which an answer is withheld
MIXED_SHARE = 0.15  # of a page's ink; a lesser note does not change whose page it is
DOUBTFUL = 0.35  # the probability of someone else from which no writer is named
# The close judge learns from made-up pages, and must not heed how those were scaled or laid out.
_HEEDED = (
    "scarcity",
    "noise",
    "signal",
    "excess",
    "familiarity",
    "arabic",
    "script gap",
    "shape gap",
)
_PAIR_MEASURES = [0, *(1 + CONDITIONS.index(name) for name in _HEEDED)]


class HandDivider:
    """Divides a page's lines among its hands, with the arrays of ``scripts.train_changes``.

    A quick judge sees a split through the lines' short descriptors, and dismisses most. The close
    judge is a logistic regression that also compares the two parts as pages, by the ``encoder``.
    """

    def __init__(self, arrays: Arrays, encoder: Encoder) -> None:
        self.lines = LineEncoder(arrays)
        self._encoder = encoder
        self._quick = QuickJudge.from_arrays(arrays)
        self._arrays = arrays

    def divide(self, page: PreparedPage, least_odds: float = 0) -> list[tuple[list[Line], float]]:
        """Each hand's lines and its amount of text, in the order in which the hands appear."""
        if not page.lines:
            return []
        lines = self.lines.encode(page.lines, page.angle)
        # A scrap that lies across the text is more often a binding or a stroke than a word.
        upright = np.array([_runs_along(line, page.angle) for line in page.lines])
        kept = np.flatnonzero(upright | (lines.amounts >= LEAST_HAND))
        if not len(kept):
            return []

        def judge(rows: Indices, side: Flags) -> float:
            measures = self.measures(page, lines, kept[rows], side)
            if measures is None:
                return WORTH_A_LOOK
            return float(np.append(measures, 1) @ self._arrays["close_judge"]) - least_odds

        labels = label_lines(lines[kept], judge)
        groups = [kept[labels == label] for label in dict.fromkeys(labels.tolist())]
        return [([page.lines[row] for row in own], lines.amounts[own].sum()) for own in groups]

    def measures(
        self,
        page: PreparedPage,
        lines: HandLines,
        rows: Indices,
        side: Flags,
        least_odds: float = WORTH_A_LOOK,
    ) -> Values | None:
        """What the close judge knows of a split of some rows, unless the quick one dismisses it."""
        split = split_measures(lines[rows], side)
        if (odds := self._quick.log_odds(split)) < least_odds:
            return None
        parts = (alone(page, [page.lines[row] for row in rows[own]]) for own in (side, ~side))
        first, second = (HandVectors.of([self._encoder.encode(part)]) for part in parts)
        pair = pair_measures(first, second)[0, 0]
        return np.array([odds, *np.delete(split, CUTS), *pair[_PAIR_MEASURES]])

    def mixture(self, page: PreparedPage, namer: Namer | None = None) -> str | None:
        """Why the page is not one writer's, or None if it may be."""
        if len(page.lines) < 2 or len(hands := self.divide(page, SURELY_MIXED)) < 2:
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
    return HandDivider(load_weights("changes"), shipped_method().encoder)


def _runs_along(line: Line, angle: float) -> bool:
    return math.cos(line.angle - angle) > 0.5


def alone(page: PreparedPage, lines: Sequence[Line]) -> PreparedPage:
    """The page as it would be judged if it held only these lines."""
    angle = usual_angle(lines)
    return replace(page, lines=[line for line in lines if _runs_along(line, angle)], angle=angle)


def best_name(chances: Chances) -> tuple[Label | None, float | None]:
    best = max(chances, key=chances.__getitem__, default=None)
    return (None, None) if best is None or chances[best] <= 1 - DOUBTFUL else (best, chances[best])
