"""Ruled lines and table rules, taken out from under the text that touches them.

The long pieces of ink are cut into slices across the rule and sheared so that rules lie level. A
rule is then a very long run. Slices on it that are no thicker than the rule go; thicker ones are
strokes that cross it, and stay.
"""

import numpy as np

from fwcore.runs import Runs, label_runs, measure_runs, transpose_runs
from fwpy.page.components import Components, Flags, Values
from fwpy.page.skew import line_direction

LENGTH_IN_SIZES = 7.0
LENGTH_IN_STROKES = 45.0
JOINED_LENGTH_IN_SIZES = (
    2.6  # for the upright rules of a table or frame, which no letter is part of
)
BARE_SHARE = 0.3  # of a rule's length has nothing on it


def remove_rules(pieces: Components, shape: tuple[int, ...]) -> tuple[Runs, Values]:
    """The runs without the rules, and each rule's ends as (x0, y0, x1, y1)."""
    size = max(pieces.size, 5 * pieces.stroke)
    length = max(LENGTH_IN_SIZES * size, LENGTH_IN_STROKES * pieces.stroke)
    # On a narrow page rules are short, and can join all the text into one piece.
    if min(shape) > LENGTH_IN_STROKES * pieces.stroke:
        length = min(length, max(0.6 * shape[1], LENGTH_IN_STROKES * pieces.stroke))
    long = (pieces.length > length) & (pieces.thickness < max(0.5 * size, 3 * pieces.stroke))
    if not long.any():
        return pieces.runs, np.empty((0, 4))
    ruled = pieces.runs_of(long)
    angle = line_direction(ruled, 8)
    slope = float(np.tan(angle - np.round(angle / (np.pi / 2)) * np.pi / 2))
    columns, level = _remove_level(transpose_runs(ruled), slope, length)
    # A grid's own short rules are found once its long ones have shown that it is one.
    short = JOINED_LENGTH_IN_SIZES * size if len(level) > 1 else length
    rows, upright = _remove_level(
        transpose_runs(columns), -slope, short, level[:, [1, 0, 3, 2]], length
    )
    runs = np.concatenate([pieces.runs_of(~long), rows])
    order = np.argsort(runs[:, 0].astype(np.int64) << 32 | runs[:, 1], kind="stable")
    return runs.take(order, 0), np.concatenate([level, upright[:, [1, 0, 3, 2]]])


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
    bands = transpose_runs(stretches)
    rule_of_band = labels[_containing(stretches, bands[:, 1], bands[:, 0])[0]]
    band, inside = _containing(bands, level[:, 0], (level[:, 1] + level[:, 2]) // 2)
    rule, thickness = rule_of_band[band], level[:, 2] - level[:, 1]

    left, _, right, _, _, _, centre, _ = measure_runs(stretches, labels, count).T
    ends = np.column_stack(
        [left, centre - lift + left * slope, right, centre - lift + right * slope]
    )
    usual = _lower_quartiles(thickness[inside], rule[inside], count)
    bare = inside & (thickness <= usual[rule] * 1.25 + 1)
    real = np.bincount(rule[bare], minlength=count) > BARE_SHARE * (right - left)
    real &= (right - left > (30 if crossing is None else 14) * usual) & (
        usual < 0.08 * max(length, alone)
    )
    if crossing is not None:
        joined = _near(ends[:, :2], crossing, length / 8) & _near(ends[:, 2:], crossing, length / 8)
        real &= joined | (right - left > alone)
    return slices[~(bare & real[rule])], ends[real]


def _containing(runs: Runs, rows: Runs, positions: Runs) -> tuple[Runs, Flags]:
    """The run at each position, and whether there is one."""
    keys = runs[:, 0].astype(np.int64) << 32 | runs[:, 1]
    found = np.maximum(keys.searchsorted(rows.astype(np.int64) << 32 | positions, "right") - 1, 0)
    at = runs.take(found, 0)
    return found.astype(np.int32), (at[:, 0] == rows) & (at[:, 1] <= positions) & (
        positions < at[:, 2]
    )


def _lower_quartiles(values: Runs, groups: Runs, count: int) -> Values:
    ordered = np.append(np.sort(groups.astype(np.int64) << 32 | values) & 0xFFFFFFFF, 0)
    sizes = np.bincount(groups, minlength=count)
    return np.asarray(ordered[np.cumsum(sizes) - sizes + sizes // 4], float)


def _near(points: Values, rules: Values, reach: float) -> Flags:
    """Which points lie by one of the rules, which run along the second axis."""
    near = np.zeros(len(points), bool)
    for x0, y0, x1, y1 in rules[:256]:
        beside = (points[:, 1] > y0 - reach) & (points[:, 1] < y1 + reach)
        near |= beside & (
            np.abs(points[:, 0] - np.interp(points[:, 1], [y0, y1], [x0, x1])) < reach
        )
    return near
