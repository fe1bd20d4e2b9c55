"""The inputs of the page context's fitted models. Each is scaled to vary by about 1."""

import numpy as np

from fwpy.arrays import Rows, Values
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
BLUR_AS_COARSE = 0.6
LIKENESS, DISCORD = 1, 2  # columns of the pair terms
BLUR, BULK, POORNESS, WEIGHT, CONTRAST = 0, 1, 2, 4, 9  # columns of the style terms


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
    for values in (4 * lines.log_height, 4 * lines.log_size, lines.boldness, lines.slant):
        terms.append(np.abs(values - values[:, None]).clip(0, 2))
    return np.stack(terms, -1, dtype=np.float32)


def doubt_terms(own: LineScores, pooled: LineScores, shares: Rows, seen: Seen) -> Values:
    """What tells of an untaught font. A run with no like on its page has only the first few."""
    alone = own.unknown_odds.clip(-15, 15)
    together = pooled.unknown_odds.clip(-15, 15)
    support = 1 - shares.diagonal()
    length = np.log(own.lines.weights)
    plenty = np.log(pooled.lines.amount.clip(FULL_AMOUNT, 20 * FULL_AMOUNT) / FULL_AMOUNT)
    agreement = own.log_probabilities[np.arange(len(alone)), pooled.log_probabilities.argmax(1)]
    ones = np.ones(len(alone))
    # An enlarged scan is as poor as it was, though its type is no longer small but blurred.
    coarse = np.maximum(coarseness(pooled.lines), (BLUR_AS_COARSE * seen.blur).clip(0, 1.2))
    pristine = shares @ seen.pristine
    lone = np.column_stack([ones, alone, length, coarse, pristine])
    measures = np.column_stack([ones, together, pooled.misfits[:, :PRIOR]])
    factors = ones, plenty, coarse, pristine
    in_pool = np.column_stack(
        [alone, length, np.maximum(agreement, -10), *(measures * f[:, None] for f in factors)]
    )
    # A user's own scans may be in old type that passes for handwriting.
    by_hand = (shares @ seen.by_hand) * (pooled.styles != NO_STYLE)
    calligraphic = np.minimum(pooled.misfits[:, PRIOR], 0)
    kinds = np.column_stack([by_hand, calligraphic, calligraphic * (1 - support)])
    return np.hstack([(1 - support)[:, None] * lone, support[:, None] * in_pool, kinds])


def style_terms(own: Embedded, pooled: LineScores, nearby: Values, seen: Seen) -> Values:
    """Ink and scanner shift every weight, so a run is also held against its page's other text."""
    fonts = pooled.log_probabilities.argmax(1)
    styles = pooled.styles
    by_font = [fonts == font for font in np.unique(fonts)]
    weights = own.weights

    def in_font(values: Values, share: float) -> Values:
        quantiles = np.zeros(len(values))
        for same in by_font:
            quantiles[same] = weighted_quantile(values[same], weights[same], share)
        return quantiles

    bulk = 1 - 1 / np.bincount(fonts, weights)[fonts].clip(1)
    terms = [seen.blur.clip(0, 1.4), bulk, _poorness(pooled.lines, seen), coarseness(pooled.lines)]
    terms += [weights, pooled.lines.weights, np.full(len(own), 1 / len(own))]
    for values in (own.boldness, own.slant):
        together = nearby @ values / nearby.sum(1)
        body, lightest = in_font(together, 0.25), weighted_quantile(together, weights, 0.25)
        terms += [together, body, 2 * (together - body), together - lightest]
        terms.append(2 * (in_font(together, 0.98) - together))
    # Only for slant does the nearest prototype help: heavy old type is nearest to a bold one.
    terms.append(in_font(np.where(styles == NO_STYLE, 0, (styles & ITALIC) - 0.5), 0.25))
    # The usual weight of an unknown font is unknown too.
    terms.append(in_font(2 * expit(pooled.unknown_odds + 4), 0.25))
    return np.column_stack([*terms, _stroke_terms(own, pooled, nearby, seen)])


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
