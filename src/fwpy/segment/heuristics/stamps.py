"""Round stamps, found by their ring: an ellipse that is too true to have been drawn by hand."""

import numpy as np

from fwcore.runs import Runs
from fwpy.arrays import Flags, Values
from fwpy.segment.frames import level_frame
from fwpy.segment.heuristics.stages import Stages

LEAST_BREADTH = 2.5  # in letter sizes
MOST_OVAL = 2.2  # length over breadth
MOST_CANDIDATES = 32
TRIES = 64
TOLERANCE = 0.04  # in the value of the conic, which is 1 on the ellipse
SECTORS = 24
RIM_SHARE, SECTOR_SHARE = 0.55, 0.6  # that must lie on the ellipse
FRAMED_SHARE = 0.7  # a ring around this much of the ink is a frame for it


def in_stamps(page: Stages) -> Flags:
    """Which of the page's pieces lie inside a stamp."""
    pieces, rings = page.pieces, page.unruled
    rounded = rings.breadth > np.maximum(LEAST_BREADTH * pieces.size, rings.length / MOST_OVAL)
    thin = rings.thickness < 0.1 * rings.length
    places = level_frame(-page.angle) @ np.array([pieces.x, pieces.y])
    stamped = np.zeros(len(pieces), bool)
    for index in np.flatnonzero(rounded & thin)[:MOST_CANDIDATES]:
        rim = _rim(rings.runs[rings.labels == index])
        centre = rim.mean(1, keepdims=True)
        radius = rings.length[index] / 2
        conic = _ellipse_through((rim - centre) / radius)
        if conic is not None:
            within = _conic_terms((places - centre) / radius) @ conic < 1.05
            if pieces.run_count[within].sum() < FRAMED_SHARE * pieces.run_count.sum():
                stamped |= within
    return stamped


def _rim(runs: Runs) -> Values:
    """The two ends of each row of a piece, as rows of x and of y."""
    rows, first = np.unique(runs[:, 0], return_index=True)
    left, right = runs[first, 1], np.maximum.reduceat(runs[:, 2], first)
    return np.array([np.append(left, right), np.tile(rows, 2)], float)


def _ellipse_through(rim: Values) -> Values | None:
    """The coefficients of the ellipse that a centred rim follows most of the way round, if any."""
    terms = _conic_terms(rim)
    # Handwriting may cross the ring, so the ellipse is the best of many through five points.
    picks = np.random.default_rng(0).integers(len(terms), size=(TRIES, 5))
    tries = np.linalg.pinv(terms[picks]).sum(2)
    fits = np.abs(tries @ terms.T - 1) < TOLERANCE
    best = fits[fits.sum(1).argmax()]
    conic: Values = np.linalg.pinv(terms[best]).sum(1)

    on_ring = np.abs(terms @ conic - 1) < TOLERANCE
    x, y = rim[:, on_ring]
    sectors = np.unique(np.arctan2(y, x) // (2 * np.pi / SECTORS))
    elliptic = conic[0] > 0 and 4 * conic[0] * conic[2] > conic[1] ** 2
    whole = on_ring.mean() > RIM_SHARE and len(sectors) > SECTOR_SHARE * SECTORS
    return conic if elliptic and whole else None


def _conic_terms(points: Values) -> Values:
    x, y = points
    return np.column_stack([x * x, x * y, y * y, x, y])
