"""One ridge a line: those that a stronger line explains are dropped, and broken ones joined."""

from typing import NamedTuple

import numpy as np

import fwcore
from fwpy.arrays import Flags, Indices, Values
from fwpy.segment.components import sort_key
from fwpy.segment.heuristics.ridges import COLUMN, ROWS, GridPieces, Ridges, linked_groups

ROUNDS = 2
EXPLAINED = 0.6  # of a ridge's ink lies by a stronger line, for the ridge to go
LEAST_HEIGHT = 0.8  # in text heights, like the next
OVERHANG = 2.5  # of a ridge beyond its letters
SAME_LINE = 0.8  # in the line's own heights, like the rest
MARKS_OF_LINE = 1.25
MARK_HEIGHT = 0.62
MAX_GAP = 5.0
MAX_OVERLAP = 2.5
SHORT_LINE = 4.0
MAX_STEP, MAX_SHORT_STEP = 0.7, 1.05  # up or down, where two lines are joined


class _Claims(NamedTuple):
    """Each letter's line or −1, and what each line's letters come to."""

    line: Indices
    ink: Values
    letter_height: Values
    height: Values
    left: Values
    right: Values


def prune_ridges(
    ridges: Ridges, count: int, letters: GridPieces, walls: Flags
) -> tuple[Ridges, Values]:
    """The ridges that are lines, and each line's height."""
    claims = _claim_letters(ridges, letters, np.ones(count))
    ridges = _trimmed(ridges, claims)
    for _ in range(ROUNDS):
        if not len(ridges.y):
            break
        kept = _stand_alone(ridges, letters, claims)
        ridges = _join_ends(ridges.only(kept[ridges.line]), claims, walls)
        claims = _claim_letters(ridges, letters, claims.height)
        ridges = _trimmed(ridges, claims)
    return ridges, claims.height


def _claim_letters(ridges: Ridges, letters: GridPieces, heights: Values) -> _Claims:
    count = len(heights)
    lines = ridges.nearest(letters.x, letters.y, np.maximum(heights, 1))
    owned = lines >= 0
    owner, area = lines[owned], letters.area[owned]
    ink = np.bincount(owner, area, count).astype(float)
    weighted_heights = area * (letters.bottom - letters.top)[owned]
    letter_height = np.bincount(owner, weighted_heights, count) / (ink + 1e-9)
    left, right = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(left, owner, letters.left[owned])
    np.maximum.at(right, owner, letters.right[owned])
    return _Claims(lines, ink, letter_height, np.maximum(letter_height, LEAST_HEIGHT), left, right)


def _trimmed(ridges: Ridges, claims: _Claims) -> Ridges:
    x, left, right = ridges.x, claims.left[ridges.line], claims.right[ridges.line]
    return ridges.only((x > left - OVERHANG) & (x < right + OVERHANG))


def _stand_alone(ridges: Ridges, letters: GridPieces, claims: _Claims) -> Flags:
    """Which lines are more than the marks or the fringe of a stronger one."""
    owned = claims.line >= 0
    owner = claims.line[owned]
    others, offsets = ridges.around(letters.x[owned], letters.y[owned], each_way=2)
    small = claims.letter_height[owner] < MARK_HEIGHT * claims.height[others]
    narrow = (claims.right - claims.left < claims.height)[owner]
    reach = np.where(small | narrow, MARKS_OF_LINE, SAME_LINE) * claims.height[others]
    stronger = claims.ink[others] > claims.ink[owner]
    explained = ((np.abs(offsets) < reach) & stronger).any(0)
    explained_ink = np.bincount(owner, letters.area[owned] * explained, len(claims.ink))
    return explained_ink < EXPLAINED * claims.ink


def _join_ends(ridges: Ridges, claims: _Claims, walls: Flags) -> Ridges:
    """Continue each line with the one that starts where it stops, at the same height."""
    lines = np.unique(ridges.line)
    starts, stops = _ends(ridges, lines, claims)
    following, leading = _nearest_ends(stops, starts), _nearest_ends(starts, stops)
    next_lines, next_starts = lines[following], starts[following]

    gap, step = (next_starts - stops).T
    height = np.maximum(claims.height[lines], claims.height[next_lines])
    lengths = claims.right - claims.left
    short = np.minimum(lengths[lines], lengths[next_lines]) < SHORT_LINE * height
    joined = leading[following] == np.arange(len(lines))
    joined &= np.abs(step) < np.where(short, MAX_SHORT_STEP, MAX_STEP) * height
    joined &= (gap > -MAX_OVERLAP * height) & (gap < MAX_GAP * height)
    joined &= next_starts[:, 0] > starts[:, 0]
    for index in np.flatnonzero(joined):
        x, y = stops[index]
        between = slice(int(x / COLUMN), int(next_starts[index, 0] / COLUMN) + 2)
        joined[index] = not walls[int(y * ROWS), between].any()
    if not joined.any():
        return ridges

    count = len(lengths)
    _, groups = linked_groups(lines[joined], next_lines[joined], count)
    # A group goes by the number of one of its lines, so that the claims still index it.
    line_of_group = np.zeros(count, int)
    line_of_group[groups] = np.arange(count)
    return Ridges(ridges.column, ridges.y, line_of_group[groups[ridges.line]])


def _ends(ridges: Ridges, lines: Indices, claims: _Claims) -> tuple[Values, Values]:
    """The (x, y) of each line's left end and of its right end."""
    order = np.argsort(ridges.line, kind="stable")
    owners = ridges.line[order]
    keys = sort_key(owners, ridges.x[order])
    first = owners.searchsorted(lines)
    last = owners.searchsorted(lines, "right") - 1

    def points_at(x: Values) -> Values:
        found = keys.searchsorted(sort_key(lines, x)).clip(first, last)
        return np.column_stack([x, ridges.y[order[found]]])

    return points_at(claims.left[lines]), points_at(claims.right[lines])


def _nearest_ends(ends: Values, others: Values) -> Indices:
    # A gap along the line counts for less than a step across it.
    squash = np.array([1 / 6, 1])
    return fwcore.knn(ends * squash, others * squash, 1)[1][:, 0]
