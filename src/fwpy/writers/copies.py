"""Whether two samples hold the very same strokes, though resaved, rescaled, turned or cropped.

Nobody writes a word twice alike, so a copy shows as one map that lays most of one sample's outlines
on the other's. Curves of like shape are paired, any two pairs propose a map, and the map that most
pairs agree with is then tried on the outlines themselves.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import fwcore
from fwpy.arrays import Indices, Rows, Values
from fwpy.encode.hand_ink import StandardInk
from fwpy.segment.page import PreparedPage
from fwpy.vectors import unit_rows

Points = NDArray[np.complex128]  # x + iy

# Lengths are in the standard units, of which a letter's height is 32.
SHORTEST_CURVE = 30
FEW_CURVES, MOST_CURVES = 15, 200
PARTNERS, MOST_MAPS = 2, 400
SAME_SCALE, SAME_TURN = 0.12, 0.2  # the log of a ratio of sizes; a difference of elongations
SAME_PLACE = 4.0
ON_THE_LINE = 1.0  # or a pixel of the coarser sample, if that is more
TRIED_POINTS = 300
LEAST_SHARE, LEAST_LENGTH = 0.6, 600
LIKELIEST = 3  # of the samples already kept, how many a further one is held against


@dataclass(frozen=True, eq=False)
class Strokes:
    """A sample's outlines, and what does not change about each curve when it is moved."""

    points: Rows
    pixel: float
    centres: Points
    radii: Values
    elongations: Points  # turn twice as fast as the curve
    shapes: Rows

    @classmethod
    def of(cls, page: PreparedPage) -> "Strokes":
        ink = StandardInk.of(page)
        outlines = ink.standard
        sizes = np.diff(outlines.starts)
        long = sizes >= SHORTEST_CURVE
        points = _complex(outlines.points[long.repeat(sizes)])
        sizes = sizes[long]
        starts = sizes.cumsum() - sizes

        def means(values: Points) -> Points:
            return np.asarray(np.add.reduceat(values, starts) / sizes if len(sizes) else values)

        centres = means(points)
        points -= centres.repeat(sizes)
        radii = np.sqrt(means(points * points.conj()).real)
        points /= radii.repeat(sizes)
        squares = points * points
        spread = points * points.conj()
        second = means(squares)
        lopsided = means(points * spread)
        third = means(squares * points)
        others = means(squares * spread), means(spread * spread), means(squares * squares)
        phase = third * lopsided.conj() * second.conj()
        shapes = [*np.abs([second, lopsided, third, *others]), np.log(sizes / radii)]
        features = np.column_stack([*shapes, 3 * phase.real, 3 * phase.imag]).astype(np.float32)
        return cls(outlines.points, ink.pixel, centres, radii, second, features)


def share_ink(first: Strokes, second: Strokes) -> bool:
    """Whether the two show some of the same writing: a word or two at the least."""
    small, large = sorted((first, second), key=lambda strokes: len(strokes.points))
    matrix = _agreed_map(small, large)
    if matrix is None:
        return False
    scale = abs(np.linalg.det(matrix[:2])) ** 0.5
    mapped = (small.points @ matrix[:2] + matrix[2]).astype(np.float32)
    reach = max(ON_THE_LINE, small.pixel * scale, large.pixel)
    return _lies_on(mapped, large.points, reach) or _lies_on(large.points, mapped, reach)


def without_copies(strokes: Sequence[Strokes], vectors: Rows) -> list[int]:
    """Which samples to keep so that no ink counts twice. Of two copies the fuller one stays."""
    directions = unit_rows(vectors)
    kept = list[int]()
    for index in sorted(range(len(strokes)), key=lambda index: -len(strokes[index].points)):
        likeliest = np.argsort(directions[kept] @ -directions[index])[:LIKELIEST]
        if not any(share_ink(strokes[index], strokes[kept[place]]) for place in likeliest):
            kept.append(index)
    return sorted(kept)


def _agreed_map(small: Strokes, large: Strokes) -> Values | None:
    """The affine map, as (3, 2), that takes the most curves to a curve of their shape."""
    if min(len(small.centres), len(large.centres)) < 2:
        return None
    chosen = np.argsort(-small.radii)[:MOST_CURVES]
    count = min(PARTNERS, len(large.centres))
    distances, partners = fwcore.knn(small.shapes[chosen], large.shapes, count)
    likest = np.argsort(distances, axis=None)
    own = chosen.repeat(count)[likest]
    other = partners.ravel()[likest]
    sources = small.centres[own]
    targets = large.centres[other]
    factors, anchors = _proposals(small, large, own, other)
    if not len(factors):
        return None
    moved = factors[:, None] * (sources - sources[anchors, None]) + targets[anchors, None]
    votes = (np.abs(moved - targets) < SAME_PLACE).sum(1)
    best = votes.argmax()
    # A map agrees with the two pairs that proposed it, which is all that a word or two can offer.
    if votes[best] < 3 and len(chosen) > FEW_CURVES:
        return None
    factor = factors[best]
    places = moved[best]
    linear = np.array([[factor.real, factor.imag], [-factor.imag, factor.real]])
    for reach in (2 * SAME_PLACE, SAME_PLACE, SAME_PLACE / 2):
        if (agreed := np.abs(places - targets) < reach).any():
            matrix = _refitted(_real(sources[agreed]), _real(targets[agreed]), linear)
            places = _complex(_real(sources) @ matrix[:2] + matrix[2])
    return matrix


def _proposals(
    small: Strokes, large: Strokes, own: Indices, other: Indices
) -> tuple[Points, Indices]:
    """The scale and turn of each two pairs that their curves' own bear out, and one of the two."""
    ratios = np.log(large.radii[other] / small.radii[own])
    second, first = np.nonzero(np.tril(np.abs(ratios[:, None] - ratios) < SAME_SCALE, -1))
    apart = (own[first] != own[second]) & (other[first] != other[second])
    first = first[apart]
    second = second[apart]
    spans = small.centres[own[first]] - small.centres[own[second]] + 1e-9
    factors = (large.centres[other[first]] - large.centres[other[second]] + 1e-9) / spans
    good = np.abs(np.log(np.abs(factors)) - ratios[first]) < SAME_SCALE
    for pair in (first, second):
        turned = small.elongations[own[pair]] * factors / factors.conj()
        good &= np.abs(turned - large.elongations[other[pair]]) < SAME_TURN
    return factors[good][:MOST_MAPS], first[good][:MOST_MAPS]


def _refitted(sources: Values, targets: Values, linear: Values) -> Values:
    """Least squares, held to ``linear`` where the points say nothing, as across a single line."""
    centred = sources - sources.mean(0)
    hold = 400.0
    moments = centred.T @ (targets - targets.mean(0)) + hold * linear
    fitted = np.linalg.solve(centred.T @ centred + hold * np.eye(2), moments)
    return np.vstack([fitted, targets.mean(0) - sources.mean(0) @ fitted])


def _lies_on(points: Rows, others: Rows, reach: float) -> bool:
    """Whether most of the points that fall within the others' extent are on their outlines."""
    within = points[((points >= others.min(0)) & (points <= others.max(0))).all(1)]
    if len(within) < LEAST_LENGTH:
        return False
    tried = within[:: len(within) // TRIED_POINTS]
    return bool(np.mean(fwcore.knn(tried, others, 1)[0] < reach) >= LEAST_SHARE)


def _complex(points: NDArray[np.floating]) -> Points:
    return np.asarray(points @ np.array([1, 1j]))


def _real(points: Points) -> Values:
    return np.column_stack([points.real, points.imag])
