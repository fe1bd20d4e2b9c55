"""Print repeats its glyphs exactly, and even a careful scribe does not.

The network sees too little of a page, and too coarsely, to notice that. So each letter-sized
outline is compared with the others on the page, by the first terms of its Fourier series. One that
is far closer to some other than to the rest has a twin, which speaks for print.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fwpy.arrays import Flags, Indices, Values
from fwpy.segment.page import Line

PERIMETERS = 2.2, 8.5  # heights; dots and alefs are alike in any hand, and long words are rare
POINTS = 32
HARMONICS = np.array([-1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6, 6, -7, 7])
FOURIER = np.exp(-2j * np.pi / POINTS * np.outer(np.arange(POINTS), HARMONICS)) / POINTS
PROBES = np.arange(60)  # a line's first points, which show how far apart all its points are
FEWEST_CURVES = 12
MOST_CURVES = 400
TWIN = 0.2  # of the distance within which a tenth of the other curves lie
# The share of curves that have a twin among very many, and the number that brings half that share.
IN_PRINT = 0.5, 50
BY_HAND = 0.08, 50
# Curves are not independent witnesses: each counts for this much, and a page for so many.
LINE_WORTH = 0.3
PAGE_WORTH = 16
SHARP = 18.0  # pixels; in lower lines the pixels hide some twins


def handwriting_odds(lines: Sequence[Line]) -> tuple[Values, float]:
    """The log odds of handwriting that twins give each line, and those that they give the page."""
    owners, shapes = _shapes(lines)
    count = len(owners)
    if count < FEWEST_CURVES:
        return np.zeros(len(lines)), 0.0
    heights = np.array([line.height for line in lines])[owners]
    by_hand = BY_HAND[0] * count / (count + BY_HAND[1])
    in_print = IN_PRINT[0] * count / (count + IN_PRINT[1]) * np.minimum(heights / SHARP, 1) ** 2
    in_print = np.maximum(in_print, by_hand)
    ratios = np.where(_have_twins(shapes), by_hand / in_print, (1 - by_hand) / (1 - in_print))
    odds = np.log(ratios)
    own = LINE_WORTH * np.bincount(owners, odds, len(lines))
    return own.clip(-3, 2), float(np.clip(PAGE_WORTH * odds.sum() / (count + 40), -4, 4.5))


def _shapes(lines: Sequence[Line]) -> tuple[Indices, Values]:
    """The line of each curve that is compared, and its Fourier terms."""
    points = [line.outlines.points.view(np.complex64)[:, 0] for line in lines]
    # A curve has a point on each side of a pixel, at whatever size it was traced.
    probes = np.array([own.take(PROBES, mode="wrap") for own in points])
    spacings = np.sort(np.abs(np.diff(probes)))[:, len(PROBES) // 2 - 1]
    owners = np.arange(len(lines)).repeat([len(line.outlines) for line in lines])
    starts = np.concatenate([line.outlines.starts[:-1] for line in lines])
    sizes = np.concatenate([line.outlines.starts[1:] for line in lines]) - starts
    lengths = sizes * (spacings / [0.85 * line.height for line in lines])[owners]
    chosen = np.flatnonzero((lengths > PERIMETERS[0]) & (lengths < PERIMETERS[1]))
    sample = chosen[np.linspace(0, len(chosen) - 1, min(len(chosen), MOST_CURVES)).astype(int)]
    places = starts[sample, None] + np.arange(POINTS) * sizes[sample, None] // POINTS
    bounds = pairwise(np.searchsorted(owners[sample], np.arange(len(lines) + 1)).tolist())
    curves = [own.take(places[slice(*span)]) for own, span in zip(points, bounds, strict=True)]
    terms = np.concatenate(curves) @ FOURIER
    # The phase of the largest term says where on the curve to start.
    terms = terms * np.exp(1j * np.angle(terms[:, :1])) ** HARMONICS
    return owners[sample], np.hstack([terms.real, terms.imag])


def _have_twins(shapes: Values) -> Flags:
    # Whole numbers multiply exactly, so the answer does not depend on the BLAS.
    whole = np.rint(shapes * (400 / np.abs(shapes).max())).astype(np.float32)
    squares = (whole * whole).sum(1)
    distances = -2 * whole @ whole.T
    distances += squares
    distances += squares[:, None]
    np.fill_diagonal(distances, np.inf)
    some = distances[:, :: len(shapes) // 60 + 1]
    tenth = max(some.shape[1] // 10, 3)
    usual = np.partition(some, tenth, 1)[:, tenth]
    return np.asarray(distances.min(1) <= TWIN**2 * usual)
