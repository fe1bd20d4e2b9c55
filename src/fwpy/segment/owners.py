"""Which line each patch of ink belongs to, and the polygon that holds a line's patches."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fwpy.arrays import Flags, Values
from fwpy.segment import network
from fwpy.segment.network import Maps
from fwpy.segment.spines import Spines

PATCH = 4  # of the maps' pixels
FAINT = network.EVEN - 5 * network.STEP // 2  # a patch with no likelier pixel holds no ink
# Where a spine is sought, in patches along and across the lines from the place that the network
# points to: nearest first.
NEAR = sorted(
    ((x, y) for x in range(-4, 5) for y in range(-4, 5) if 0 < x * x + 3 * y * y <= 17),
    key=lambda step: step[0] ** 2 + 1.3 * step[1] ** 2,
)
# A writer's dots and bars stray further than a printer's.
FAR = [(x, sign * y) for y in range(3, 8) for sign in (1, -1) for x in (0, -2, 2)]
BODY = 0.45  # heights on either side of the core, that a line's polygon holds even without ink
LOOSE = 1.15  # heights from a line's middle
MOST_MARKS = 200

Owners = NDArray[np.int32]


def find_owners(maps: Maps, spines: Spines, owning: Flags) -> Owners:
    """For each patch of the maps, the ``owning`` spine that its ink belongs to, or −1."""
    _, rows, columns = maps.offsets.shape
    inked = np.flatnonzero(_likeliest(maps.ink) > FAINT)
    y, x = np.divmod(inked, columns)
    cells = (y >> 1) * maps.traits.shape[2] + (x >> 1)
    levels = maps.traits[network.HEIGHT].take(cells)
    # The offsets are in quarters of a height.
    reach = network.HEIGHTS.take(levels) / (4 * PATCH)
    right, down = network.decoded(maps.offsets.reshape(2, -1).take(inked, 1)) * reach
    rim = 8
    width = columns + 2 * rim
    x = (x + 0.5 + right).clip(0, columns - 1).astype(np.intp)
    y = (y + 0.5 + down).clip(0, rows - 1).astype(np.intp)
    targets = (y + rim) * width + x + rim

    cores = np.full((rows + 2 * rim) * width, -1, np.int32)
    x = (spines.points.x.astype(np.intp) - 1) // PATCH
    y = spines.points.y.astype(np.intp) // PATCH
    cores[(y + rim) * width + x + rim] = np.where(owning[spines.labels], spines.labels, -1)
    found = cores.take(targets)
    by_hand = maps.traits[network.HANDWRITING].take(cells) > network.EVEN
    for sought, seeking in ((NEAR, True), (FAR, by_hand)):
        lost = np.flatnonzero((found < 0) & seeking)
        level = maps.traits[network.AXIS_X].take(cells[lost])[:, None] > network.EVEN
        steps = np.where(level, np.dot(sought, [1, width]), np.dot(sought, [width, 1]))
        around = cores.take(targets[lost, None] + steps)
        found[lost] = around[np.arange(len(lost)), (around >= 0).argmax(1)]
    owners = np.full(rows * columns, -1, np.int32)
    owners[inked] = found
    return owners.reshape(rows, columns)


def loose_marks(spines: Spines) -> Flags:
    """The spines that are only a dot or a bar, close above or below a real line."""
    marks = np.zeros(len(spines), bool)
    long = spines.length > 2 * LOOSE * spines.height
    points = spines.points
    near = np.flatnonzero(long[spines.labels])[::4]
    reach = LOOSE * spines.height[spines.labels[near]]
    small = (spines.length < 0.9 * spines.height) & (spines.traits[network.HANDWRITING] > 0)
    for spine in np.flatnonzero(small)[:MOST_MARKS]:
        x, y = spines.centre[spine]
        marks[spine] = (np.hypot(points.x[near] - x, points.y[near] - y) < reach).any()
    return marks


def _likeliest(ink: NDArray[np.uint8]) -> NDArray[np.uint8]:
    for _ in range(2):
        most = ink[::PATCH].copy()
        for start in range(1, PATCH):
            part = ink[start::PATCH]
            np.maximum(most[: len(part)], part, out=most[: len(part)])
        ink = most.T
    return ink


def polygons(spines: Spines, owners: Owners) -> list[Values]:
    """Each spine's polygon in the maps' pixels: a band that widens wherever its ink does."""
    inked = np.flatnonzero(owners >= 0)
    rows, columns = np.divmod(inked, owners.shape[1])
    sample = np.s_[::3]
    labels = np.concatenate([owners.take(inked), spines.labels[sample]])
    x = np.append(PATCH * (columns + 0.5), spines.points.x[sample]) - spines.centre[:, 0][labels]
    y = np.append(PATCH * (rows + 0.5), spines.points.y[sample]) - spines.centre[:, 1][labels]
    direction = spines.direction
    cosine, sine = direction.T.take(labels, 1)
    along = x * cosine + y * sine
    across = y * cosine - x * sine
    reach = np.full(len(labels), PATCH / 2)
    reach[len(rows) :] = BODY * spines.height[labels[len(rows) :]]

    first = spines.first.copy()
    last = spines.last.copy()
    np.minimum.at(first, labels, along - PATCH / 2)
    np.maximum.at(last, labels, along + PATCH / 2)
    counts = np.ceil((last - first + 1) / spines.height).astype(int)
    steps = (last - first) / counts + 1e-9
    starts = np.cumsum(counts + 1) - counts - 1
    corners = starts[labels] + np.rint((along - first[labels]) / steps[labels]).astype(int)
    tops = np.full(int((counts + 1).sum()), np.inf)
    bottoms = -tops
    np.minimum.at(tops, corners, across - reach)
    np.maximum.at(bottoms, corners, across + reach)

    used = np.flatnonzero(tops < np.inf)
    own = np.arange(len(spines)).repeat(counts + 1)[used]
    places = first[own] + steps[own] * (used - starts[own])
    turns, centres = ((pairs @ [1, 1j])[own] for pairs in (direction, spines.centre))
    upper, lower = ((places + 1j * side[used]) * turns + centres for side in (tops, bottoms))
    bounds = np.searchsorted(own, np.arange(len(spines) + 1)).tolist()
    return [
        np.concatenate([upper[start:stop], lower[start:stop][::-1]]).view(float).reshape(-1, 2)
        for start, stop in pairwise(bounds)
    ]
