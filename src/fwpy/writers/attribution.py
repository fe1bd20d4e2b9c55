"""Which shapes of ink a likelihood ratio rests on.

A shape is a connected piece of ink: a letter, or several that are joined. A descriptor is made from
counts that add up over shapes, so the descriptor without any one shape is cheap to find. The
shape's weight is what the score then loses. The score depends on the product of the two sides'
vectors, which has a term for each pair of shapes, and a shape's counterpart is the one with which
that term is largest for their size.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from fwcore.outlines import Outlines
from fwpy.arrays import Descriptor, Indices, Rows
from fwpy.encode.hand_ink import StandardInk
from fwpy.encode.handwriting import HandEncoder, RawHand
from fwpy.encode.quantized import vectors_of
from fwpy.results import Box
from fwpy.segment.curves import select_curves
from fwpy.segment.page import PreparedPage
from fwpy.vectors import unit_rows
from fwpy.writers.calibration import Calibration
from fwpy.writers.evidence import HandVectors, pair_measures
from fwpy.writers.verification import as_one, match_score

# A few shapes say little about a long text, so it gets more rows, both for and against.
IN_A_ROW, SHAPES_TO_A_ROW, MOST_ROWS = 6, 200, 5
SMALLEST_SHAPE = 50  # standard units of outline; a dot is shorter
MOST_SHAPES = 1000  # of a page; the largest are weighed
COUNTERPARTS = 3  # times as many shapes as are shown, among which counterparts are sought
AT_A_TIME = 128


@dataclass(frozen=True, eq=False)
class Shape:
    """A piece of ink, and what the score loses without it. Sample 0 is the questioned one."""

    sample: int
    outlines: Outlines  # in the page's pixels
    weight: float

    @property
    def box(self) -> Box:
        x0, y0 = np.floor(self.outlines.points.min(0)).astype(int).tolist()
        x1, y1 = np.ceil(self.outlines.points.max(0)).astype(int).tolist()
        return x0, y0, x1, y1


Sides = tuple[list[Shape], list[Shape]]  # questioned shapes and known ones


@dataclass(frozen=True, eq=False)
class Pieces:
    """A page's descriptor, its shapes, and what each adds to the fields of its ``HandVectors``."""

    descriptor: Descriptor
    shapes: list[Outlines]
    changes: Rows  # by shape, then the vector's and the contrast's
    profiles: Rows
    noise: Rows
    amounts: Rows
    arabic: Rows
    familiarity: Rows

    @classmethod
    def of(cls, encoder: HandEncoder, page: PreparedPage) -> "Pieces":
        ink = StandardInk.of(page)
        sizes = np.diff(ink.standard.starts)
        groups = sorted(shapes_of(ink.outlines), key=lambda curves: -sizes[curves].sum())
        groups = [own for own in groups[:MOST_SHAPES] if sizes[own].sum() >= SMALLEST_SHAPE]
        parts = encoder.shapes.parts(ink)
        place = np.zeros((len(sizes), 2), np.intp)
        for script, half in np.ndindex(2, 2):
            place[parts[script][half]] = script, half
        counts = np.array([[encoder.shapes.count(ink, half) for half in own] for own in parts])

        def without(curves: Indices) -> RawHand:
            left = counts.copy()
            part = left[tuple(place[curves[sizes[curves].argmax()]])]
            part -= encoder.shapes.count(ink, curves)
            # Away from its neighbours a shape may have patches that the page had not.
            part[part[..., -1] <= 0] = 0
            return replace(RawHand.of(ink, left), amount=ink.amount - int(sizes[curves].sum()))

        whole = encoder.finish(RawHand.of(ink, counts))
        changes = np.empty((len(groups), *_directions(whole).shape[1:]), np.float32)
        rows = np.empty(len(groups), whole.dtype)
        for start in range(0, len(groups), AT_A_TIME):
            some = slice(start, start + AT_A_TIME)
            rows[some] = encoder.finish(*map(without, groups[some]))
            changes[some] = _directions(whole) - _directions(rows[some])
        shapes = [select_curves(ink.outlines, curves) for curves in groups]
        names = "profile", "noise", "amount", "arabic", "familiarity"
        return cls(whole, shapes, changes, *(whole[name] - rows[name] for name in names))

    def taken_from(self, side: HandVectors, shares: Rows) -> HandVectors:
        """A row for each shape: the side less that shape. The page has these ``shares`` in it."""
        changes = shares @ self.changes
        return replace(
            side[np.zeros(len(changes), np.intp)],
            vectors=side.vectors - changes[:, 0],
            contrasts=side.contrasts - changes[:, 1],
            profiles=unit_rows(side.profiles - shares[0, 0] * self.profiles),
            noise=side.noise - shares[0, 0] ** 2 * self.noise,
            amount=side.amount - self.amounts,
            arabic=(side.arabic - shares[0, 0] * self.arabic).clip(0, 1),
            familiarity=side.familiarity - shares[0, 0] * self.familiarity,
        )


@dataclass(frozen=True, eq=False)
class Attribution:
    """The shapes that count most, the weightiest first."""

    support: Sides  # counterparts are in the same place
    against: Sides


def attribute(questioned: Pieces, known: Sequence[Pieces], calibration: Calibration) -> Attribution:
    rows = [page.descriptor for page in known]
    asked = HandVectors.of([questioned.descriptor])
    pooled = as_one(rows)
    score = match_score(calibration, pair_measures(asked, pooled)).item()
    sides = [(questioned, asked, np.eye(2, dtype=np.float32), pooled)]
    sides += zip(known, repeat(pooled), _pooling_shares(rows), repeat(asked))
    directions, excess = {}, {}
    for sample, (page, own, shares, other) in enumerate(sides):
        measures = pair_measures(page.taken_from(own, shares), other)[:, 0]
        weights = score - match_score(calibration, measures)
        # Where any ink helps, a long word must not come first merely for being long.
        usual = max(weights.sum(), 0) * page.amounts / (page.amounts.sum() + 1)
        for index, outlines in enumerate(page.shapes):
            shape = Shape(sample, outlines, float(weights[index]))
            directions[shape] = page.changes[index, 0]
            excess[shape] = weights[index] - usual[index]
    count = IN_A_ROW * min(math.ceil(len(excess) / SHAPES_TO_A_ROW), MOST_ROWS)
    support = sorted((s for s in excess if s.weight > 0), key=lambda shape: -excess[shape])
    against = sorted((s for s in excess if s.weight < 0), key=lambda shape: shape.weight)
    return Attribution(_with_counterparts(support, directions, count), _sides(against, count))


def shapes_of(outlines: Outlines) -> list[Indices]:
    """The curves of each piece of ink: its outer edge, and the holes that lie in its box."""
    curves = np.flatnonzero(np.diff(outlines.starts))
    starts = outlines.starts[curves]
    points = outlines.points.astype(float)
    following = np.arange(len(points)) + 1
    following[outlines.starts[curves + 1] - 1] = starts
    x, y = points.T
    areas = np.add.reduceat(y * x[following] - x * y[following], starts)  # negative for a hole
    low = np.minimum.reduceat(points, starts)
    high = np.maximum.reduceat(points, starts)
    edges = np.flatnonzero(areas > 0)
    edges = edges[np.argsort(areas[edges], kind="stable")]
    groups = {edge: [edge] for edge in edges.tolist()}
    for hole in np.flatnonzero(areas <= 0).tolist():
        around = edges[((low[edges] <= low[hole]) & (high[edges] >= high[hole])).all(1)]
        if len(around):
            groups[int(around[0])].append(hole)
    return [curves[sorted(own)] for own in groups.values()]


def _directions(rows: Descriptor) -> Rows:
    return np.stack([vectors_of(rows), vectors_of(rows, "contrast")], 1)


def _pooling_shares(rows: Sequence[Descriptor]) -> Rows:
    """For each sample, the 2×2 map from its vector and contrast to those of all of them pooled.

    Pooling is linear, so pooling unit vectors reads off its coefficients.
    """
    units = np.eye(2 * len(rows), dtype=np.float32)
    hands = replace(HandVectors.of(rows), vectors=units[::2], contrasts=units[1::2])
    pooled = hands.pooled(np.zeros(len(rows), np.intp))
    return np.vstack([pooled.vectors, pooled.contrasts]).reshape(2, -1, 2).transpose(1, 0, 2)


def _sides(shapes: Sequence[Shape], most: int) -> Sides:
    questioned = [shape for shape in shapes if not shape.sample]
    return questioned[:most], [shape for shape in shapes if shape.sample][:most]


def _with_counterparts(
    ranked: Sequence[Shape], directions: Mapping[Shape, Rows], count: int
) -> Sides:
    """The weightiest shapes of either side, each with the other side's that its terms favour."""
    asked, known = _sides(ranked, COUNTERPARTS * count)
    if not (asked and known):
        return _sides(ranked, count)
    first, second = (unit_rows(np.array([directions[s] for s in own])) for own in (asked, known))
    terms = first @ second.T
    rows = set(range(len(asked)))
    columns = set(range(len(known)))
    chosen: Sides = [], []
    for _ in range(min(count, len(asked), len(known))):
        row, column = min(rows), min(columns)
        if ranked.index(asked[row]) < ranked.index(known[column]):
            column = max(sorted(columns), key=terms[row].__getitem__)
        else:
            row = max(sorted(rows), key=terms[:, column].__getitem__)
        chosen[0].append(asked[row])
        chosen[1].append(known[column])
        rows.remove(row)
        columns.remove(column)
    return chosen
