"""The inputs of the page context's fitted models. Each is scaled to vary by about 1."""

from functools import partial

import numpy as np

from fwpy.arrays import Indices, Rows, Values
from fwpy.fonts.calibration import PRIOR, coarseness
from fwpy.fonts.prototypes import ITALIC, NO_STYLE
from fwpy.fonts.scores import LineScores
from fwpy.fonts.seen import Seen
from fwpy.fonts.space import FULL_AMOUNT, Embedded
from fwpy.probabilities import expit
from fwpy.vectors import unit_rows, weighted_quantile

HALF_STEADY = 600  # the outline points at which half of a run's place is its font's
LEAST_LOG = -25.0
USUAL_STROKE = -2.5  # the log of a stroke's width over the em
USUAL_THICKNESS = -4.0
BLUR_AS_COARSE = 0.6
PLENTY, SMALL = 5, 8  # columns of the doubt terms
LIKENESS, DISCORD = 1, 2  # columns of the pair terms
BLUR, BULK, POORNESS, WEIGHT = 0, 1, 2, 4  # columns of the style terms, like the next
BODY, CONTRAST, THICKER = 8, 9, 19


def pair_terms(scores: LineScores, seen: Seen) -> Rows:
    """(runs, runs, terms), the same either way round."""
    lines = scores.lines
    chances = np.exp(scores.log_probabilities.clip(LEAST_LOG))
    boxes, line = seen.boxes, seen.line
    directions = unit_rows(lines.points)
    cosines = directions @ directions.T
    steady = np.sqrt((lines.amount + 1) / (lines.amount + HALF_STEADY))
    likeness = cosines / steady / steady[:, None]
    best = (likeness - 9 * np.eye(len(lines), dtype=np.float32)).max(1).clip(0)
    amounts = np.log(lines.weights) / 2
    ems = np.exp(lines.log_size)
    gaps = np.maximum(boxes[:, None, :2], boxes[:, :2]) - np.minimum(
        boxes[:, None, 2:], boxes[:, 2:]
    )
    terms = [
        cosines,
        likeness.clip(-1, 2),
        np.log(chances @ chances.T).clip(-15, -2) / 5,  # how surely they name two fonts
        line == line[:, None],
        np.full(cosines.shape, 1 / len(line)),
    ]
    terms.append(np.log1p(gaps.max(2).clip(0) / np.sqrt(np.outer(ems, ems) + 1)) / 2)
    for values in (amounts, best.clip(0, 2), coarseness(lines)):
        terms += [np.minimum.outer(values, values), np.maximum.outer(values, values)]
    sizes = 4 * lines.log_height, 4 * lines.log_size
    for values in (*sizes, lines.boldness, lines.slant, _thickness(lines, seen)):
        terms.append(np.abs(values - values[:, None]).clip(0, 2))
    return np.stack(terms, -1, dtype=np.float32)


def doubt_terms(own: LineScores, pooled: LineScores, shares: Rows, seen: Seen) -> Values:
    """What tells of an untaught font. A run with no like on its page is its own pool."""
    fonts = pooled.log_probabilities.argmax(1)
    together = pooled.unknown_odds.clip(-15, 15)
    support = 1 - shares.diagonal()
    # A font's bold or italic is often known less well than the regular that stands beside it.
    kin = _in_font(fonts, own.lines.weights, together, 0.25)
    behind_kin = (together - kin).clip(0, 6)
    plenty = np.log(pooled.lines.amount.clip(FULL_AMOUNT / 10, 20 * FULL_AMOUNT) / FULL_AMOUNT)
    small = coarseness(pooled.lines)
    # An enlarged scan is as poor as it was, though its type is no longer small but blurred.
    coarse = np.maximum(small, (BLUR_AS_COARSE * seen.blur).clip(0, 1.2))
    capture = np.column_stack([plenty, coarse, shares @ seen.pristine])
    measures = np.column_stack([together, pooled.misfits[:, :PRIOR]])
    calligraphic = np.minimum(pooled.misfits[:, PRIOR], 0)
    terms = [
        measures,
        capture,
        small,
        (capture[:, :, None] * measures[:, None]).reshape(len(fonts), -1),
        seen.blur.clip(0, 0.5),
        support,
        own.unknown_odds.clip(-15, 15) - together,
        np.log(own.lines.weights),
        behind_kin,
        np.minimum(behind_kin, 3) * expit(-kin - 3),
        # A user's own scans may be in old type that passes for handwriting.
        (shares @ seen.by_hand) * (pooled.styles != NO_STYLE),
        calligraphic,
        calligraphic * (1 - support),
    ]
    return np.column_stack(terms)


def style_terms(own: Embedded, pooled: LineScores, nearby: Values, seen: Seen) -> Values:
    """Ink and scanner shift every weight, so a run is also held against its page's other text."""
    fonts = pooled.log_probabilities.argmax(1)
    styles = pooled.styles
    weights = own.weights
    in_font = partial(_in_font, fonts, weights)
    bulk = 1 - 1 / np.bincount(fonts, weights)[fonts].clip(1)
    terms = [seen.blur.clip(0, 1.4), bulk, _poorness(pooled.lines, seen), coarseness(pooled.lines)]
    terms += [weights, pooled.lines.weights, np.full(len(own), 1 / len(own))]
    for values in (own.boldness, own.slant, _thickness(own, seen)):
        together = nearby @ values / nearby.sum(1)
        body, lightest = in_font(together, 0.25), weighted_quantile(together, weights, 0.25)
        terms += [together, body, 2 * (together - body), together - lightest]
        terms.append(2 * (in_font(together, 0.98) - together))
    terms.append(in_font(np.where(styles == NO_STYLE, 0, (styles & ITALIC) - 0.5), 0.25))
    # The usual weight of an unknown font is unknown too.
    terms.append(in_font(2 * expit(pooled.unknown_odds + 4), 0.25))
    # Heavy old type is nearest to a bold prototype too, so that counts only as far as the font
    # fits, and where the page has no other text to go by.
    regular, bold = pooled.weight_cosines.T
    terms.append((6 * (bold - regular)).clip(-1, 1) * expit(-pooled.unknown_odds - 3) * (1 - bulk))
    return np.column_stack([*terms, _stroke_terms(own, pooled, nearby, seen)])


def _in_font(fonts: Indices, weights: Rows, values: Values, share: float) -> Values:
    """For each run, a weighted quantile of the values of the runs in its font."""
    order = np.lexsort([values, fonts])
    reached = weights[order].cumsum(dtype=float)
    totals = np.bincount(fonts, weights)
    wanted = totals.cumsum() - (1 - share) * totals
    return np.asarray(values[order[np.searchsorted(reached, wanted[fonts])]])


def _thickness(lines: Embedded, seen: Seen) -> Rows:
    return np.asarray(2 * (seen.thickness - lines.log_height - USUAL_THICKNESS).clip(-1, 1.5))


def _stroke_terms(own: Embedded, pooled: LineScores, nearby: Values, seen: Seen) -> Values:
    """The strokes' ink against the em, and against that of the font's regular and bold."""
    told = ~np.isnan(seen.strokes[:, 0])
    totals = nearby @ told
    width = nearby @ np.nan_to_num(seen.strokes[:, 0] - own.log_height)
    width /= np.where(totals > 0, totals, np.nan)
    of_em = width + pooled.lines.log_height - pooled.lines.log_size - USUAL_STROKE
    ratios = np.column_stack([of_em, width[:, None] - pooled.strokes])
    terms = np.column_stack([2 * ratios, ~np.isnan(ratios) / 2])
    # A sharp outline tells the weight better, and a bilevel scan has rounded its strokes.
    return np.asarray(_poorness(pooled.lines, seen)[:, None] * np.nan_to_num(terms).clip(-1.5, 1.5))


def _poorness(lines: Embedded, seen: Seen) -> Rows:
    """From 0 for a sharp capture to 1 for a blurred or coarse one."""
    return np.asarray((3 * np.maximum(seen.blur, coarseness(lines) - 0.3) - 1.3).clip(0, 1))
