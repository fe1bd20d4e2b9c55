"""Ruled lines and table rules, taken out from under the text that touches them.

The long pieces of ink are cut into slices across the rule and sheared so that rules lie level. A
rule is then a very long run. Slices on it that are no thicker than the rule go; thicker ones are
strokes that cross it, and stay.
"""

import numpy as np

from fwcore.runs import Runs, label_runs, measure_runs, transpose_runs
from fwpy.arrays import Flags, Indices, Values
from fwpy.segment.components import Components
from fwpy.segment.heuristics.skew import line_direction

LENGTH_IN_SIZES = 7.0
LENGTH_IN_STROKES = 45.0
JOINED_LENGTH_IN_SIZES = 2.6  # for a table's or frame's upright rules, which no letter is part of
BARE_SHARE = 0.3  # of a rule's length has nothing on it
SLENDER, SLENDER_UPRIGHT = 30, 14  # the least length over thickness
MOST_CROSSING = 256

_TRANSPOSED = [1, 0, 3, 2]  # a rule's ends with x and y exchanged


def remove_rules(pieces: Components, shape: tuple[int, ...]) -> tuple[Runs, Values]:
    """The runs without the rules, and each rule's ends as (x0, y0, x1, y1)."""
    size = max(pieces.size, 5 * pieces.stroke)
    least = LENGTH_IN_STROKES * pieces.stroke
    length = max(LENGTH_IN_SIZES * size, least)
    # On a narrow page rules are short, and can join all the text into one piece.
    if min(shape) > least:
        length = min(length, max(0.6 * shape[1], least))
    long = (pieces.length > length) & (pieces.thickness < max(0.5 * size, 3 * pieces.stroke))
    if not long.any():
        return pieces.runs, np.empty((0, 4))
    ruled = pieces.runs_of(long)
    angle = line_direction(ruled, 8)
    slope = float(np.tan(angle - np.round(angle / (np.pi / 2)) * np.pi / 2))
    columns, level = _remove_level(transpose_runs(ruled), slope, length)
    # A grid's own short rules are found once its long ones have shown that it is one.
    short = JOINED_LENGTH_IN_SIZES * size if len(level) > 1 else length
    crossing = level[:, _TRANSPOSED]
    rows, upright = _remove_level(transpose_runs(columns), -slope, short, crossing, alone=length)
    runs = np.concatenate([pieces.runs_of(~long), rows])
    order = np.argsort(_packed(runs[:, 0], runs[:, 1]), kind="stable")
    return runs.take(order, 0), np.concatenate([level, upright[:, _TRANSPOSED]])


def _remove_level(
    slices: Runs, slope: float, length: float, crossing: Values | None = None, alone: float = 0
) -> tuple[Runs, Values]:
    """Remove the rules that run along the slices' first axis.

    A rule shorter than ``alone`` counts only if both its ends lie on ``crossing`` rules.
    """
    if not len(slices):
        return slices, np.empty((0, 4))
    drop = np.rint(slices[:, 0] * slope).astype(np.int32)
    lift = int(drop.max()) + 1
    level = slices - (drop - lift)[:, None] * np.array([0, 1, 1], np.int32)
    # A pixel more on each side absorbs the steps of a sloping rule.
    stretches = transpose_runs(level + np.array([0, -1, 1], np.int32), bridge=1)
    stretches = stretches[stretches[:, 2] - stretches[:, 1] > length]
    if not len(stretches):
        return slices, np.empty((0, 4))
    labels, count = label_runs(stretches)
    left, _, right, _, _, _, centre, _ = measure_runs(stretches, labels, count).T
    lengths = right - left
    y = centre - lift
    ends = np.column_stack([left, y + left * slope, right, y + right * slope])

    rule, on_rule = _rules_under(level, stretches, labels)
    thickness = level[:, 2] - level[:, 1]
    usual = _lower_quartiles(thickness[on_rule], rule[on_rule], count)
    bare = on_rule & (thickness <= usual[rule] * 1.25 + 1)
    real = np.bincount(rule[bare], minlength=count) > BARE_SHARE * lengths
    real &= lengths > (SLENDER if crossing is None else SLENDER_UPRIGHT) * usual
    real &= usual < 0.08 * max(length, alone)
    if crossing is not None:
        joined = _near(ends[:, :2], crossing, length / 8) & _near(ends[:, 2:], crossing, length / 8)
        real &= joined | (lengths > alone)
    return slices[~(bare & real[rule])], ends[real]


def _rules_under(slices: Runs, stretches: Runs, labels: Runs) -> tuple[Runs, Flags]:
    """The label of the stretches at each slice's middle, and whether there are any."""
    bands = transpose_runs(stretches)
    stretch_of_band, _ = _containing(stretches, bands[:, 1], bands[:, 0])
    band, inside = _containing(bands, slices[:, 0], (slices[:, 1] + slices[:, 2]) // 2)
    return labels[stretch_of_band][band], inside


def _containing(runs: Runs, rows: Runs, positions: Runs) -> tuple[Indices, Flags]:
    """The run at each position, and whether there is one."""
    following = _packed(runs[:, 0], runs[:, 1]).searchsorted(_packed(rows, positions), "right")
    found = np.maximum(following - 1, 0)
    row, start, stop = runs.take(found, 0).T
    return found, (row == rows) & (start <= positions) & (positions < stop)


def _lower_quartiles(values: Runs, groups: Runs, count: int) -> Values:
    ordered = np.append(np.sort(_packed(groups, values)) & 0xFFFFFFFF, 0)
    sizes = np.bincount(groups, minlength=count)
    return np.asarray(ordered[np.cumsum(sizes) - sizes + sizes // 4], float)


def _packed(high: Runs, low: Runs) -> Indices:
    """One number that sorts as the pair does."""
    return high.astype(np.int64) << 32 | low


def _near(points: Values, rules: Values, reach: float) -> Flags:
    """Which points lie by one of the rules, which run along the second axis."""
    x, y = points.T
    near = np.zeros(len(points), bool)
    for x0, y0, x1, y1 in rules[:MOST_CROSSING]:
        beside = (y > y0 - reach) & (y < y1 + reach)
        near |= beside & (np.abs(x - np.interp(y, [y0, y1], [x0, x1])) < reach)
    return near
