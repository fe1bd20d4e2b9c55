"""Handwriting apart from print and stamps.

Lines are cut into phrases, and a small network scores each phrase's hinge histogram. A phrase's
neighbours and the rest of the page then weigh in, so that a neat word in a letter stays and an odd
one in a book goes. Round stamps are found by their ring.
"""

import numpy as np
from scipy.special import expit

import fwcore
from fwpy.io.weights import load_weights
from fwpy.page.components import Components, Flags, Indices, Values
from fwpy.page.lines import level_frame
from fwpy.page.normalize import level_matrix
from fwpy.page.prepare import PreparedPage

GAP = 0.3  # between words, in the line's heights, like the next
PHRASE = 5.0
HEIGHT = 18.0  # of the letters, in the outlines' units
LEGS = (1, 3, 7)
DIRECTIONS = 16
DOUBT = 1.0  # log odds in favour of handwriting: losing it costs more than keeping some print
PLAIN = 3.0
RING_SECTORS, RING_TRIES, RING_TOLERANCE = 24, 64, 0.04
LEAST_LEFT, MOST_LEFT = 0.02, 0.8  # shares of the ink, between which a page is a filled-in form


def only_handwriting(page: PreparedPage) -> PreparedPage:
    """The page without its printed text and its stamps."""
    kept, plainly_other = _judged(page)
    left = page.pieces.run_count[kept].sum() / max(page.pieces.run_count.sum(), 1)
    # Small print sets the page's scale, by which large handwriting was taken for rules and drawings,
    # and much of it casts doubt on the rest. So a filled-in form is judged again without it.
    if LEAST_LEFT < left < MOST_LEFT:
        page = page.without(page.pieces.runs_of(plainly_other))
        kept = _judged(page)[0]
    return page.keeping(kept)


def _judged(page: PreparedPage) -> tuple[Flags, Flags]:
    """Which pieces are handwriting, and which are not whatever the rest of the page is."""
    if not len(page.runs):
        return np.ones(len(page.pieces), bool), np.zeros(len(page.pieces), bool)
    phrase_of_piece, lines, features, amounts = describe_phrases(page)
    odds, page_odds = _weighed(print_odds(features), lines, amounts)
    printed, stamped = odds + page_odds > DOUBT, _in_stamps(page)
    # What is in no line, phrase −1, goes only if every line does.
    return (
        ~(np.append(printed, printed.all())[phrase_of_piece] | stamped),
        np.append(odds > PLAIN, False)[phrase_of_piece] | stamped,
    )


def describe_phrases(page: PreparedPage) -> tuple[Indices, Indices, Values, Values]:
    """Each piece's phrase or −1, and each phrase's line, features and length of outline."""
    pieces, line = page.pieces, np.full(len(page.pieces), -1)
    line[pieces.labels] = page.line_of_run
    order = np.flatnonzero(line >= 0)
    order = order[np.argsort(line[order] * 1e6 + pieces.left[order])]
    heights = _mean_heights(pieces, order, line[order])[line[order]]
    left, right = (edge[order] + line[order] * 1e6 for edge in (pieces.left, pieces.right))
    gaps = left - np.append(-1e6, np.maximum.accumulate(right)[:-1])
    fresh, start = np.zeros(len(order), bool), -1e9
    for index in np.flatnonzero(gaps > GAP * heights).tolist():
        if left[index] - start > PHRASE * heights[index] or gaps[index] > 2 * heights[index]:
            fresh[index], start = True, left[index]
    phrase = np.full(len(pieces), -1)
    phrase[order] = np.cumsum(fresh) - 1

    outlines, piece_of_curve = page.traced
    curves = np.argsort(phrase[piece_of_curve], kind="stable")
    bounds = np.searchsorted(phrase[piece_of_curve][curves], np.arange(fresh.sum() + 1))
    scales = HEIGHT / np.maximum(_mean_heights(pieces, order, phrase[order]), 4)
    counts, amounts, level = (
        np.empty((len(scales), len(LEGS), DIRECTIONS**2)),
        np.empty(len(scales)),
        level_matrix(page.angle, 1),
    )
    for index, scale in enumerate(scales):
        standard = outlines.resample(level * scale, curves[bounds[index] : bounds[index + 1]])
        counts[index] = fwcore.hinge_histograms(standard, LEGS, DIRECTIONS).reshape(len(LEGS), -1)
        amounts[index] = len(standard.points)
    shares = np.sqrt(counts / (counts.sum(2, keepdims=True) + 1)).reshape(
        len(counts), len(LEGS) * DIRECTIONS**2
    )
    return phrase, line[order[fresh]], np.column_stack([shares * 4, np.log1p(amounts) / 6]), amounts


def print_odds(features: Values) -> Values:
    """The log odds that each phrase is print."""
    net = load_weights("print")
    hidden = np.maximum(features.astype(np.float32) @ net["hidden"] + net["hidden_offsets"], 0)
    return np.asarray(hidden @ net["output"] + net["output_offset"], float).clip(-9, 9)


def _weighed(odds: Values, lines: Indices, amounts: Values) -> tuple[Values, float]:
    """Each phrase's odds with its line's, and the page's."""
    weights = np.minimum(amounts / 400, 1) + 1e-6
    odds = odds * np.sqrt(weights)
    line_odds = (np.bincount(lines, odds * weights) / np.maximum(np.bincount(lines, weights), 1))[
        lines
    ]
    share = np.average(expit(odds), weights=weights).clip(0.1, 0.93)
    # On a page of print, only what is plainly handwriting is taken for it.
    page_odds = np.log(share / (1 - share)) * (2.5 if share > 0.5 else 1)
    return odds + 0.8 * line_odds, float(page_odds)


def _mean_heights(pieces: Components, chosen: Indices, groups: Indices) -> Values:
    area = pieces.area[chosen]
    return np.bincount(groups, area * pieces.height[chosen]) / np.maximum(
        np.bincount(groups, area), 1
    )


def _in_stamps(page: PreparedPage) -> Flags:
    """The pieces inside an ellipse that is too true to have been drawn by hand."""
    pieces, found = page.pieces, page.unruled
    inside = np.zeros(len(pieces), bool)
    round_enough = np.minimum(found.width, found.height) > np.maximum(
        2.5 * pieces.size, found.length / 2.2
    )
    places = level_frame(-page.angle) @ np.array([pieces.x, pieces.y])
    for index in np.flatnonzero(round_enough & (found.thickness < 0.1 * found.length))[:32]:
        runs = found.runs[found.labels == index]
        rows, first = np.unique(runs[:, 0], return_index=True)
        rim = np.array(
            [np.append(runs[first, 1], np.maximum.reduceat(runs[:, 2], first)), np.tile(rows, 2)],
            float,
        )
        centre, scale = rim.mean(1, keepdims=True), found.length[index] / 2
        terms = _conic_terms((rim - centre) / scale)
        # Handwriting may cross the ring, so the ellipse is the best of many through five points.
        tries = np.linalg.pinv(
            terms[np.random.default_rng(0).integers(len(terms), size=(RING_TRIES, 5))]
        ).sum(2)
        on_ring = np.abs(tries @ terms.T - 1) < RING_TOLERANCE
        on_ring = on_ring[on_ring.sum(1).argmax()]
        conic = np.linalg.pinv(terms[on_ring]).sum(1)
        on_ring = np.abs(terms @ conic - 1) < RING_TOLERANCE
        sectors = np.arctan2(*(rim - centre)[::-1, on_ring]) // (2 * np.pi / RING_SECTORS)
        elliptic = conic[0] > 0 and 4 * conic[0] * conic[2] > conic[1] ** 2
        if elliptic and on_ring.mean() > 0.55 and len(np.unique(sectors)) > 0.6 * RING_SECTORS:
            within = _conic_terms((places - centre) / scale) @ conic < 1.05
            # A ring around most of the ink is a frame for it.
            if pieces.run_count[within].sum() < 0.7 * pieces.run_count.sum():
                inside |= within
    return inside


def _conic_terms(points: Values) -> Values:
    x, y = points
    return np.column_stack([x * x, x * y, y * y, x, y])
