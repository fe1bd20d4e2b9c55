"""Spines: the middles of the lines, from the network's map of their cores.

A connected patch of core is a fragment of a line. Fragments that continue one another are linked,
unless a gutter runs between them, and a line is cut where print gives way to handwriting.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwcore.runs import CELL, label_runs, threshold_runs
from fwpy.arrays import Flags, Indices, Values
from fwpy.segment import network
from fwpy.segment.components import expand
from fwpy.segment.network import Floats, Maps

# Lengths are in the lines' heights.
END = 1.5  # the stretch at each end that says where a spine leads
WIDEST_GAP = 2.2, 4.5  # in print, and in handwriting
SPECK = 0.35  # a shorter fragment has no direction, and would lead a line astray
WORD_GAP = 0.7  # no gutter is this narrow
ASIDE = 0.45  # how far a fragment may lie off its neighbour's course
GUTTER = 4.5  # how far a gutter runs above and below
SHORT = 3.0  # the direction of a spine this long rests equally on its shape and on the network
PLAIN = 3.0  # the mean log odds of each part, for a line to be cut
OTHER_KIND = 9.0  # log odds times length, that a phrase needs to be of another kind than its line


@dataclass(frozen=True, eq=False)
class Points:
    """Points of the cores, in the maps' pixels, with the network's ``traits`` at each."""

    x: Floats
    y: Floats
    core: Floats
    traits: Floats


@dataclass(frozen=True, eq=False)
class Spines:
    """One entry for each spine. ``angle`` is of its axis, and says nothing of which way is up.

    ``labels`` gives each of the ``points`` its spine, and ``along`` is its place on that spine.
    """

    points: Points
    labels: Indices
    along: Values
    centre: Values
    angle: Values
    first: Values
    last: Values
    height: Values
    traits: Values
    certainty: Values

    @classmethod
    def measure(cls, points: Points, labels: Indices) -> "Spines":
        count = int(labels.max(initial=-1)) + 1
        sizes = np.maximum(np.bincount(labels, minlength=count), 1)
        # Points come in long stretches of one spine, and those add up far faster than points.
        starts = np.flatnonzero(np.diff(labels, prepend=-1))
        owners = labels.take(starts)

        def mean(values: NDArray[np.floating]) -> Values:
            return np.bincount(owners, np.add.reduceat(values, starts), count) / sizes

        traits = np.array([mean(plane) for plane in points.traits])
        height = network.heights_of(traits[network.HEIGHT]).astype(float)
        centre = np.array([mean(points.x), mean(points.y)])
        x = points.x - centre[0].take(labels)
        y = points.y - centre[1].take(labels)
        # Doubled angles can be averaged, since an axis is the same after half a turn.
        shape = mean(x * x - y * y) + 2j * mean(x * y)
        seen = traits[network.AXIS_X] + 1j * traits[network.AXIS_Y]
        trust = (12 * np.abs(shape) / (SHORT * height) ** 2) ** 2
        angle = np.angle(trust * np.exp(1j * np.angle(shape)) + np.exp(1j * np.angle(seen))) / 2
        along = x * np.cos(angle).take(labels) + y * np.sin(angle).take(labels)
        first = np.zeros(count)
        last = np.zeros(count)
        np.minimum.at(first, owners, np.minimum.reduceat(along, starts))
        np.maximum.at(last, owners, np.maximum.reduceat(along, starts))
        return cls(
            points, labels, along, centre.T, angle, first, last, height, traits, mean(points.core)
        )

    def __len__(self) -> int:
        return len(self.angle)

    @property
    def length(self) -> Values:
        return self.last - self.first + 2

    @property
    def direction(self) -> Values:
        return np.column_stack([np.cos(self.angle), np.sin(self.angle)])

    def evidence(self) -> Values:
        """A row for each spine, of what tells a line from a stray mark."""
        sizes = np.bincount(self.labels, minlength=len(self))
        length = np.log(self.length / self.height).clip(max=2.5)
        thickness = np.log(sizes / (self.length * self.height))
        text = self.traits[network.TEXT].clip(-4, 4)
        return np.column_stack([self.certainty, text, length, thickness, np.ones(len(self))])

    def ends(self) -> Values:
        """The (x, y) of all the first ends and then of all the last, which follow any curve."""
        found = []
        direction = self.direction
        for extreme in (self.first, self.last):
            reach = (END * self.height).take(self.labels)
            near = np.flatnonzero(np.abs(self.along - extreme.take(self.labels)) < reach)
            labels = self.labels[near]
            sums = [
                np.bincount(labels, values[near], len(self))
                for values in (self.points.x, self.points.y, self.along)
            ]
            x, y, along = sums / np.maximum(np.bincount(labels, minlength=len(self)), 1)
            found.append(np.column_stack([x, y]) + (extreme - along)[:, None] * direction)
        return np.vstack(found)


def find_spines(maps: Maps) -> Spines:
    fragments = Spines.measure(*_core_points(maps))
    spines = fragments
    if len(fragments) > 1:
        lines = _linked(fragments, maps)
        if lines.max() + 1 < len(fragments):
            spines = Spines.measure(fragments.points, lines.take(fragments.labels))
    labels = _cut_by_kind(spines)
    if labels is not spines.labels:
        spines = Spines.measure(spines.points, labels)
    return spines


def _core_points(maps: Maps) -> tuple[Points, Indices]:
    """Every other pixel of the cores, and the fragment that each is in."""
    rows, columns = (-(-side // CELL) for side in maps.cores.shape)
    runs = threshold_runs(~maps.cores, np.full((rows, columns), 255 - network.EVEN, np.uint8))
    labels, _ = label_runs(runs)
    owners, steps = expand(np.zeros(len(runs), int), (runs[:, 2] - runs[:, 1] + 1) // 2)
    y = runs[:, 0].take(owners)
    x = runs[:, 1].take(owners) + 2 * steps
    cells = (y >> 2) * maps.traits.shape[2] + (x >> 2)
    traits = network.decoded(maps.traits.reshape(len(maps.traits), -1).take(cells, 1))
    core = 1 / (1 + np.exp(-network.decoded(maps.cores.take(y * maps.cores.shape[1] + x))))
    points = Points((2 * x + 2).astype(np.float32), (2 * y + 1).astype(np.float32), core, traits)
    return points, labels.take(owners).astype(np.intp)


def _linked(fragments: Spines, maps: Maps) -> Indices:
    """Each fragment's line. The nearest ends are joined first, and each end only once."""
    count = len(fragments)
    ends = fragments.ends()
    outwards = np.vstack([-fragments.direction, fragments.direction])
    heights = np.tile(fragments.height, 2)
    lengths = np.tile(fragments.length, 2)
    by_hand = np.tile(fragments.traits[network.HANDWRITING], 2)
    one, other = _neighbours(ends, WIDEST_GAP[1] * heights)

    def shared(values: Values) -> Values:
        total = values[one] * lengths[one] + values[other] * lengths[other]
        return np.asarray(total / (lengths[one] + lengths[other]))

    course = outwards[one] * lengths[one, None] - outwards[other] * lengths[other, None]
    course /= np.hypot(*course.T)[:, None] + 1e-9
    height = shared(heights)
    step = (ends[other] - ends[one]) / height[:, None]
    gap = (step * course).sum(1)
    aside = np.abs(step[:, 0] * course[:, 1] - step[:, 1] * course[:, 0])
    handwritten = shared(by_hand) > 0
    shorter = np.minimum(lengths[one], lengths[other]) / height
    fits = (
        (one % count != other % count)
        & (shorter > SPECK)
        & ((outwards[one] * outwards[other]).sum(1) < np.where(shorter < END, -0.4, -0.85))
        & (gap > -np.minimum(shorter, END))
        & (gap < np.take(WIDEST_GAP, handwritten))
        & (aside < ASIDE)
        & (np.abs(np.log2(heights[one] / heights[other])) < 0.8)
    )
    pairs = np.flatnonzero(fits)
    lines = np.arange(count)
    taken = np.zeros(2 * count, bool)
    for pair in pairs[np.argsort((gap + 4 * aside)[pairs], kind="stable")]:
        both = [one[pair], other[pair]]
        if taken[both].any():
            continue
        taken[both] = True
        narrow = gap[pair] < WORD_GAP * (2 if shorter[pair] < END else 1)
        if narrow or not _is_gutter(maps, ends[both], course[pair], height[pair]):
            lines[lines == lines[both[0] % count]] = lines[both[1] % count]
    return np.unique(lines, return_inverse=True)[1]


def _neighbours(places: Values, reaches: Values) -> tuple[Indices, Indices]:
    """Each pair of places whose distance is within the upper one's reach, along both axes."""
    order = np.argsort(places[:, 1], kind="stable")
    x, y = places[order].T
    following = np.arange(1, len(y) + 1)
    one, other = expand(following, np.searchsorted(y, y + reaches[order], "right") - following)
    near = np.abs(x[one] - x[other]) < reaches[order][one]
    return order[one[near]], order[other[near]]


def _is_gutter(maps: Maps, ends: Values, course: Values, height: float) -> bool:
    """Whether the gap between two ends goes on through the lines above or below them."""
    width = float(np.hypot(*(ends[1] - ends[0])))
    along = np.arange(-2 * height, width + 2 * height, 2.0)
    across = np.arange(0.6 * height, GUTTER * height, 2.0)[:, None] * [[[-1]], [[1]]]
    x = (ends[0, 0] + along * course[0] - across * course[1]).astype(int) // 2
    y = (ends[0, 1] + along * course[1] + across * course[0]).astype(int) // 2
    rows, columns = maps.cores.shape
    cores = maps.cores[y.clip(0, rows - 1), x.clip(0, columns - 1)] > network.EVEN
    gap = (along > 0) & (along < width)
    flanking = cores[:, :, along < 0].any(2).sum(1) + cores[:, :, along > width].any(2).sum(1)
    clear = 2 * (~cores[:, :, gap].any(1)).sum(1) > WORD_GAP * height
    # Each core beside the gap is about a fifth of a height thick in these samples.
    return bool(flanking[clear].sum() > 0.5 * height)


def _cut_by_kind(spines: Spines) -> Indices:
    """The points' labels, with new ones for the parts of a line that are plainly of two kinds."""
    odds = spines.points.traits[network.HANDWRITING].clip(-4, 4)
    sizes = np.maximum(np.bincount(spines.labels, minlength=len(spines)), 1)
    weights = spines.length / spines.height / sizes
    doubts = [
        np.bincount(spines.labels, np.maximum(sign * odds, 0), len(spines)) for sign in (-1, 1)
    ]
    labels = spines.labels
    for spine in np.flatnonzero(np.minimum(*doubts) * weights > OTHER_KIND):
        members = np.flatnonzero(spines.labels == spine)
        bins = (2 * (spines.along[members] - spines.first[spine]) / spines.height[spine]).astype(
            int
        )
        kinds = _steadiest(np.bincount(bins, odds[members]) * weights[spine])
        parts = np.cumsum(np.diff(kinds, prepend=kinds[0]))[bins]
        means = np.bincount(parts, odds[members]) / np.bincount(parts).clip(1)
        if parts.any() and np.abs(means).min() > PLAIN:
            labels = labels.copy()
            labels[members] = np.where(parts > 0, labels.max() + parts, spine)
    return labels if labels is spines.labels else np.unique(labels, return_inverse=True)[1]


def _steadiest(odds: Values) -> Flags:
    """The likeliest kinds along a line, when each change costs ``OTHER_KIND`` (Viterbi)."""
    leads = []
    lead = 0.0
    for value in odds.tolist():
        lead = min(max(lead, -OTHER_KIND), OTHER_KIND) + value
        leads.append(lead)
    kinds = [lead > 0]
    for lead in leads[-2::-1]:
        kinds.append(lead > 0 if abs(lead) > OTHER_KIND else kinds[-1])
    return np.array(kinds[::-1])
