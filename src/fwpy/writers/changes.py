"""Where the hand changes among the lines of one page.

The lines are split in two where their descriptors differ most, with a preference for keeping
neighbours together. A fitted judge then says whether such a split is a change of hand. It sees
how far apart the parts are, but also how much each varies, since prose and formulas by one writer
differ too. Parts are split again until it says no. Last, each line goes to the hand that its own
ink and its neighbours favour, which places the lines that are too short to judge alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fwpy.arrays import Arrays, Flags, Indices, Values
from fwpy.encode.hand_lines import HandLines

SHORTEST_LINE = 500  # standard units of outline: about a word
LEAST_HAND = 1300  # two or three words
# A line's variance is 1 / (amount + SHORT) + 1 / LONG, in units that give a full line about 1.
SHORT, LONG, FULL_LINE = 800, 12_000, 3000
PRIOR_LINES = 2  # the usual variance counts as so many lines of a page's own
CUT_PENALTY = 0.15  # in log distance, for each log of the number of neighbours that are parted
# Each part is one more chance of a false split, so a small third hand needs higher log-odds.
MINOR_SHARE, FURTHER_ODDS = 0.18, 2.5
NEIGHBOUR_SUPPORT = 0.4  # of a line's variance, for a neighbour in the same hand
CUTS = 7  # the place among a split's measures of how many neighbours it parts

Judge = Callable[[Indices, Flags], float]  # some lines and one side of them, to the log-odds


@dataclass(frozen=True, eq=False)
class QuickJudge:
    """One hidden layer from the measures of a split to the log-odds that it parts two hands."""

    hidden: Values  # a row for each measure, and one for the offsets
    output: Values  # a weight for each hidden unit, and the offset

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "QuickJudge":
        return cls(arrays["judge_hidden"], arrays["judge_output"])

    def log_odds(self, measures: Values) -> float:
        units = np.tanh(np.append(measures, 1) @ self.hidden)
        return float(np.append(units, 1) @ self.output)


def label_lines(lines: HandLines, judge: Judge) -> Indices:
    """A number for each line, which the lines of one hand share."""
    groups = _merged(_divided(lines, judge), judge)
    if len(groups) < 2:
        return np.zeros(len(lines), np.intp)
    return _settled(lines, groups)


def best_split(lines: HandLines) -> Flags | None:
    """One side of the split that parts the lines most, or None if they are too few."""
    if len(lines) < 2 or lines.amounts.sum() < 2 * LEAST_HAND:
        return None
    weights = _weights(lines)
    centred = lines.vectors - weights @ lines.vectors / weights.sum()
    products = centred @ centred.T
    children, parents, _ = neighbour_tree(lines)
    sides = np.vstack([_branches(children, parents), _along_main_axis(products, weights)])
    amounts = sides @ lines.amounts
    sides = sides[np.minimum(amounts, lines.amounts.sum() - amounts) >= LEAST_HAND]
    if not len(sides):
        return None
    shares = sides * weights
    sizes = shares.sum(1) * (1 - shares.sum(1) / weights.sum())
    between = ((shares @ products) * shares).sum(1) / sizes
    cuts = (sides[:, children] != sides[:, parents]).sum(1)
    return np.asarray(sides[np.argmax(between * cuts**-CUT_PENALTY)])


def split_measures(lines: HandLines, side: Flags) -> Values:
    """What the judge knows of a split. Squared lengths are near 1 for one hand's full lines."""
    weights = _weights(lines)
    count = len(lines)
    part = side.astype(np.intp)
    shares = np.array([~side, side]) * weights
    totals = shares.sum(1)
    means = shares @ lines.vectors / totals[:, None]
    scripts = shares @ lines.scripts / totals
    gap = means[1] - means[0]
    distance = gap @ gap + 1e-9
    size = totals.prod() / totals.sum()
    residuals = (lines.vectors - means[part]) * np.sqrt(weights)[:, None]
    # The two means use up two lines, for which the usual values stand in.
    within = ((residuals**2).sum() + PRIOR_LINES) / count
    along_gap = (((residuals @ gap) ** 2).sum() / distance + 0.01 * PRIOR_LINES) / count
    clumping = (((residuals @ residuals.T) ** 2).sum() + PRIOR_LINES) / count / within**2
    script_spread = (weights @ (lines.scripts - scripts[part]) ** 2 + 0.01 * PRIOR_LINES) / count
    children, parents, _ = neighbour_tree(lines)
    cuts = (side[children] != side[parents]).sum()
    positive = distance * size, within, along_gap, clumping, size, count, weights.mean(), cuts
    script_gap = abs(scripts[1] - scripts[0])
    return np.array([*np.log(positive), np.sqrt(script_spread), script_gap, scripts.mean()])


def neighbour_tree(lines: HandLines) -> tuple[Indices, Indices, Values]:
    """The shortest links that join all lines, outwards from the first: ends, starts and lengths.

    Lengths are in line heights. A step aside counts for more than a step down, and so does a
    change of size, so a note's lines are joined to one another before they are to the text.
    """
    left, right, level, height = lines.places.T
    aside = np.maximum(left[:, None] - right, left - right[:, None]).clip(0)
    apart = np.hypot(level[:, None] - level, 2 * aside) / np.sqrt(height[:, None] * height)
    apart += 2 * np.abs(np.log(height[:, None] / height))
    nearest = apart[0].copy()
    parents = np.zeros(len(lines), np.intp)
    outside = np.arange(len(lines)) > 0
    order = np.empty(len(lines) - 1, np.intp)
    for step in range(len(order)):
        order[step] = line = np.where(outside, nearest, np.inf).argmin()
        outside[line] = False
        closer = outside & (apart[line] < nearest)
        nearest[closer] = apart[line, closer]
        parents[closer] = line
    return order, parents[order], nearest[order]


def _weights(lines: HandLines) -> Values:
    return np.asarray(1 / (1 / (lines.amounts + SHORT) + 1 / LONG) / FULL_LINE)


def _branches(children: Indices, parents: Indices) -> Flags:
    """For each link of the tree, the lines beyond it."""
    beyond = np.eye(len(children) + 1, dtype=bool)
    for child, parent in zip(children[::-1].tolist(), parents[::-1].tolist(), strict=True):
        beyond[parent] |= beyond[child]
    return beyond[children]


def _along_main_axis(products: Values, weights: Values) -> Flags:
    """The splits across the direction in which the lines vary most, wherever they lie."""
    roots = np.sqrt(weights)
    positions = np.linalg.eigh(products * roots * roots[:, None])[1][:, -1] / roots
    return np.asarray(positions <= np.sort(positions)[:-1, None])


def _divided(lines: HandLines, judge: Judge) -> list[Indices]:
    waiting = [np.flatnonzero(lines.amounts >= SHORTEST_LINE)]
    groups: list[Indices] = []
    while waiting:
        rows = waiting.pop()
        side = best_split(lines[rows])
        if side is not None:
            smaller = min(lines.amounts[rows[own]].sum() for own in (side, ~side))
            minor = bool(waiting or groups) and smaller < MINOR_SHARE * lines.amounts.sum()
            if judge(rows, side) > (FURTHER_ODDS if minor else 0):
                waiting += [rows[side], rows[~side]]
                continue
        groups.append(rows)
    return groups


def _merged(groups: list[Indices], judge: Judge) -> list[Indices]:
    """An early split may have parted one hand's lines, as when another's lie between them."""
    while len(groups) > 2:
        odds = {}
        for first, second in combinations(range(len(groups)), 2):
            rows = np.union1d(groups[first], groups[second])
            odds[first, second] = judge(rows, np.isin(rows, groups[second]))
        first, second = min(odds, key=odds.__getitem__)
        if odds[first, second] > 0:
            break
        groups[first] = np.union1d(groups[first], groups.pop(second))
    return groups


def _settled(lines: HandLines, groups: list[Indices]) -> Indices:
    """Each line's hand, by its distance from each hand's other lines and by its neighbours."""
    weights = _weights(lines)
    members = np.zeros((len(groups), len(lines)))
    for row, group in zip(members, groups, strict=True):
        row[group] = weights[group]
    totals = members.sum(1, keepdims=True)
    means = members @ lines.vectors / totals
    squares = ((lines.vectors - means[:, None]) ** 2).sum(-1)
    # Leave the line out of its own hand's mean, and allow for the noise in the mean of the rest.
    others = totals - members
    alone = others < 1e-9
    others[alone] = 1
    squares = np.where(alone, 0, squares * (totals / others) ** 2 - 1 / others)
    # A scrap's descriptor says less than its weight does, since most of its bins are empty.
    costs = (squares * weights * np.minimum(lines.amounts / LEAST_HAND, 1)).T
    children, parents, lengths = neighbour_tree(lines)
    support = NEIGHBOUR_SUPPORT * np.minimum(np.median(lengths) / (lengths + 1e-9), 1)
    return _cheapest_labels(costs, children, parents, support)


def _cheapest_labels(costs: Values, children: Indices, parents: Indices, links: Values) -> Indices:
    """The exact minimum over a tree of each line's cost and of the links between two hands."""
    totals = costs.copy()
    steps = list(zip(children.tolist(), parents.tolist(), links.tolist(), strict=True))
    for child, parent, link in reversed(steps):
        totals[parent] += np.minimum(totals[child], totals[child].min() + link)
    labels: Indices = totals.argmin(1)
    for child, parent, link in steps:
        if totals[child, labels[parent]] <= totals[child].min() + link:
            labels[child] = labels[parent]
    return labels
