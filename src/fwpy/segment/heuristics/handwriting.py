"""Handwriting apart from print and stamps.

Lines are cut into phrases, and a small network scores each phrase's hinge histogram. A phrase's
neighbours and the rest of the page then weigh in, so that a neat word in a letter stays and an odd
one in a book goes.
"""

import numpy as np
from scipy.special import expit

import fwcore
from fwpy.arrays import Flags, Indices, Values
from fwpy.segment.components import MIN_TEXT_HEIGHT, Components, sort_key
from fwpy.segment.frames import level_matrix
from fwpy.segment.heuristics.stages import Stages
from fwpy.segment.heuristics.stamps import in_stamps
from fwpy.weights import load_weights

GAP = 0.3  # between words, in the line's heights, like the next two
WIDE_GAP = 2.0  # ends a phrase however short
PHRASE = 5.0
HEIGHT = 18.0  # of the letters, in the outlines' units
LEGS = (1, 3, 7)
DIRECTIONS = 16
DOUBT = 1.0  # log odds in favour of handwriting: losing it costs more than keeping some print
PLAIN = 3.0  # log odds of print that the rest of the page does not overturn
FULL_PHRASE = 400  # outline points; a shorter phrase counts for less
LINE_WEIGHT = 0.8  # of a line's odds in each of its phrases'
LEAST_LEFT, MOST_LEFT = 0.02, 0.8  # shares of the ink, between which a page is a filled-in form


def only_handwriting(page: Stages) -> Stages:
    """The page without its printed text and its stamps."""
    kept, plainly_other = _judged(page)
    left = page.pieces.run_count[kept].sum() / max(page.pieces.run_count.sum(), 1)
    # Small print sets the page's scale, by which large handwriting passes for rules and drawings,
    # and much of it casts doubt on the rest. So a filled-in form is judged again without it.
    if LEAST_LEFT < left < MOST_LEFT:
        page = page.without(page.pieces.runs_of(plainly_other))
        kept = _judged(page)[0]
    return page.keeping(kept)


def _judged(page: Stages) -> tuple[Flags, Flags]:
    """Which pieces are handwriting, and which are not whatever the rest of the page is."""
    if not len(page.runs):
        return np.ones(len(page.pieces), bool), np.zeros(len(page.pieces), bool)
    phrase_of_piece, lines, features, amounts = describe_phrases(page)
    odds, page_odds = _weighed(_print_odds(features), lines, amounts)
    printed = odds + page_odds > DOUBT
    # What is in no line, phrase −1, goes only if every line does.
    dropped = np.append(printed, printed.all())[phrase_of_piece]
    plainly_printed = np.append(odds > PLAIN, False)[phrase_of_piece]
    stamped = in_stamps(page)
    return ~(dropped | stamped), plainly_printed | stamped


def describe_phrases(page: Stages) -> tuple[Indices, Indices, Values, Values]:
    """Each piece's phrase or −1, and each phrase's line, features and length of outline."""
    phrase_of_piece, lines, heights = _cut_phrases(page)
    count = len(lines)
    outlines, owners = page.traced
    phrase_of_curve = phrase_of_piece[page.pieces.labels[owners]]
    curves = np.argsort(phrase_of_curve, kind="stable")
    bounds = np.searchsorted(phrase_of_curve[curves], np.arange(count + 1))

    level = level_matrix(page.angle, 1)
    hinges = np.empty((count, len(LEGS), DIRECTIONS**2))
    amounts = np.empty(count)
    for index, scale in enumerate(HEIGHT / np.maximum(heights, MIN_TEXT_HEIGHT)):
        standard = outlines.resample(level * scale, curves[bounds[index] : bounds[index + 1]])
        hinges[index] = fwcore.hinge_histograms(standard, LEGS, DIRECTIONS).reshape(len(LEGS), -1)
        amounts[index] = len(standard.points)
    shares = np.sqrt(hinges / (hinges.sum(2, keepdims=True) + 1))
    shares = shares.reshape(count, len(LEGS) * DIRECTIONS**2)
    features = np.column_stack([shares * 4, np.log1p(amounts) / 6])
    return phrase_of_piece, lines, features, amounts


def _cut_phrases(page: Stages) -> tuple[Indices, Indices, Values]:
    """Each piece's phrase or −1, and each phrase's line and height in pixels."""
    pieces = page.pieces
    line_of_piece = np.full(len(pieces), -1)
    line_of_piece[pieces.labels] = page.line_of_run
    order = np.flatnonzero(line_of_piece >= 0)
    order = order[np.argsort(sort_key(line_of_piece[order], pieces.left[order]))]
    line = line_of_piece[order]
    heights = _mean_heights(pieces, order, line)[line]
    left = sort_key(line, pieces.left[order])
    reached = np.maximum.accumulate(sort_key(line, pieces.right[order]))
    gaps = left - np.append(-np.inf, reached[:-1])

    opens_phrase = np.zeros(len(order), bool)
    start = -np.inf
    for index in np.flatnonzero(gaps > GAP * heights).tolist():
        height = heights[index]
        if left[index] - start > PHRASE * height or gaps[index] > WIDE_GAP * height:
            opens_phrase[index] = True
            start = left[index]
    phrase = np.cumsum(opens_phrase) - 1
    phrase_of_piece = np.full(len(pieces), -1)
    phrase_of_piece[order] = phrase
    return phrase_of_piece, line[opens_phrase], _mean_heights(pieces, order, phrase)


def _print_odds(features: Values) -> Values:
    """The log odds that each phrase is print."""
    net = load_weights("print")
    hidden = np.maximum(features.astype(np.float32) @ net["hidden"] + net["hidden_offsets"], 0)
    return np.asarray(hidden @ net["output"] + net["output_offset"], float).clip(-9, 9)


def _weighed(odds: Values, lines: Indices, amounts: Values) -> tuple[Values, float]:
    """Each phrase's odds with its line's, and the page's."""
    weights = np.minimum(amounts / FULL_PHRASE, 1) + 1e-6
    odds = odds * np.sqrt(weights)
    line_odds = np.bincount(lines, odds * weights) / np.maximum(np.bincount(lines, weights), 1)
    share = np.average(expit(odds), weights=weights).clip(0.1, 0.93)
    # On a page of print, only what is plainly handwriting is taken for it.
    page_odds = np.log(share / (1 - share)) * (2.5 if share > 0.5 else 1)
    return odds + LINE_WEIGHT * line_odds[lines], float(page_odds)


def _mean_heights(pieces: Components, chosen: Indices, groups: Indices) -> Values:
    area = pieces.area[chosen]
    totals = np.bincount(groups, area * pieces.height[chosen])
    return totals / np.maximum(np.bincount(groups, area), 1)
