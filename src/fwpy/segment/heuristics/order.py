"""Reading order: columns from the right, lines from the top, ruled tables row by row."""

import numpy as np

from fwpy.arrays import Indices, Values
from fwpy.segment.components import Components

MAX_DEPTH = 24


def reading_order(lines: Components, rules: Values) -> Indices:
    """The lines' indices in order. ``rules`` are in the lines' frame."""
    level = rules[np.abs(rules[:, 2] - rules[:, 0]) > np.abs(rules[:, 3] - rules[:, 1])]
    # Many level rules and no upright ones are a notebook's, and say nothing of the order.
    if len(level) > 3 and len(rules) - len(level) < 2:
        level = level[:0]
    return _ordered(lines, level, np.argsort(lines.y, kind="stable"), MAX_DEPTH)


def _ordered(lines: Components, rules: Values, group: Indices, depth: int) -> Indices:
    if len(group) < 2 or depth == 0:
        return group
    for cut in (_cut_at_rules(lines, rules, group), *_cuts_at_columns(lines, group)):
        if cut.min() < cut.max():
            order = np.argsort(cut, kind="stable")
            parts = np.split(group[order], np.flatnonzero(np.diff(cut[order])) + 1)
            return np.concatenate([_ordered(lines, rules, part, depth - 1) for part in parts])
    return group


def _cut_at_rules(lines: Components, rules: Values, group: Indices) -> Indices:
    left, right = lines.left[group].min(), lines.right[group].max()
    starts = np.maximum(rules[:, [0, 2]].min(1), left)
    covered = np.minimum(rules[:, [0, 2]].max(1), right) - starts
    across = rules[covered > 0.8 * (right - left)]
    return np.searchsorted(np.sort(across[:, [1, 3]].mean(1)), lines.y[group])


def _cuts_at_columns(lines: Components, group: Indices) -> list[Indices]:
    """Cut down the best gutter or, where lines cross it, above and below each of those."""
    left, right, y = lines.left[group], lines.right[group], lines.y[group]
    places = np.sort(right) + 0.5
    before = np.arange(1, len(group) + 1)
    after = len(group) - np.searchsorted(np.sort(left), places)
    sides = np.minimum(before, after)
    if not sides.any():
        return []
    crossed = len(group) - before - after
    place = places[np.where(sides > 0, sides - 0.5 * crossed, -np.inf).argmax()]
    crossing = (left < place) & (right > place)
    if crossing.any():
        return [2 * np.cumsum(crossing) - crossing]
    # Lines that only follow one another down the page, like a date and a signature, are no columns.
    on_left = right < place
    left_y, right_y = y[on_left], y[~on_left]
    slack = lines.height[group].mean() / 2
    beside = left_y.min() < right_y.max() + slack and right_y.min() < left_y.max() + slack
    return [on_left.astype(int)] if beside else [(on_left != on_left[0]).astype(int)]
