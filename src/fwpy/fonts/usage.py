"""What the rest of a page says of a line: a page uses few fonts, mostly in regular weight."""

import numpy as np

from fwpy.arrays import Flags, Indices, Values
from fwpy.fonts.scores import LineScores
from fwpy.fonts.space import Embedded
from fwpy.vectors import weighted_quantile

FAMILIAR = 15.0  # how much likelier a font is if all the page's other text is in it
TRUST, MOST_TRUST = 5.0, 2.2  # log odds, for each share of the page, and at most
SPREAD = 3.5  # how far one line's log odds may be above the page's usual ones
DOUBT = 2.5  # log odds
STUB = 500  # outline points: about eight letters
NUMERAL = 240  # outline points: a page number has fewer
BODY_SIZE = 0.2  # the log of a size, from the page's usual one
BODY_LINES = 6
PLAINLY_BOLD, BOLDER = 0.75, 0.28


def other_lines_shares(lines: Embedded, parts: Values) -> Values:
    """For each line, the mean of the other lines' ``parts``, shrunk to 0 if they are few."""
    weighted = lines.weights[:, None] * parts
    others = lines.weights.sum() - lines.weights[:, None]
    return np.asarray((weighted.sum(0) - weighted) / (others + 0.5))


def odds_shift(scores: LineScores, named: Values, winners: Indices) -> Values:
    """``named`` holds the shares of the other lines that were named as each font."""
    lines, refused = scores.lines, scores.unknown_odds >= scores.refusal
    own_share = named[np.arange(len(lines)), winners]
    refused_share = other_lines_shares(lines, refused[:, None].astype(float))[:, 0]
    # A short line among refused text, such as handwriting, is likely more of it. A stub in a font
    # of its own is likely a page number or a scrap.
    doubt = refused_share * (1 - lines.weights)
    doubt += (named.sum(1) - own_share) * np.maximum(1 - lines.amount / STUB, 0)
    return np.asarray(DOUBT * doubt - _trust(scores, own_share))


def _trust(scores: LineScores, own_share: Values) -> Values:
    """On a poor scan, a body line that resembles the page's font needs less evidence."""
    lines, named = scores.lines, scores.unknown_odds < scores.refusal
    usual = weighted_quantile(scores.unknown_odds[named], lines.weights[named], 0.5)
    most = np.clip(usual + SPREAD - scores.refusal, 0, MOST_TRUST)
    usual_size = weighted_quantile(lines.log_size, lines.weights, 0.5)
    in_body = np.abs(lines.log_size - usual_size) < BODY_SIZE
    return np.asarray(in_body * np.minimum(TRUST * own_share, most))


def bold_beside_body(lines: Embedded, boldness: Values, fonts: Indices, bold: Flags) -> Flags:
    """Ink and scanner shift every weight, so a much used font is held against its lightest."""
    bold, long = bold.copy(), lines.weights > 0.5
    for font in np.unique(fonts):
        own = fonts == font
        if (own & long).sum() >= BODY_LINES:
            body = np.quantile(lines.boldness[own & long], 0.25)
            if body < PLAINLY_BOLD:
                bold[own & long] = boldness[own & long] > body + BOLDER
                bold[own & ~long] &= boldness[own & ~long] > body + BOLDER
    return bold


def stubs_like_body(lines: Embedded, styled: Flags) -> Flags:
    """A few digits look bold or italic in any face, so they take the style of most of the page."""
    stubs = lines.amount < NUMERAL
    if stubs.all():
        return styled
    return np.where(stubs, np.average(styled[~stubs], weights=lines.amount[~stubs]) > 0.5, styled)
