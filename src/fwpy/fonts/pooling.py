"""One answer for a whole image: that of the font which most of its text is in."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, log_softmax, softmax

from fwpy.encode.standard import LineShape, standard_line
from fwpy.fonts.judge import Judge, Verdicts
from fwpy.fonts.prototypes import NO_STYLE
from fwpy.results import Candidate
from fwpy.segment.page import PreparedPage
from fwpy.segment.selection import as_one_line


def image_shapes(page: PreparedPage) -> list[LineShape]:
    """The lines of a page, or the one line of a crop with all its parts."""
    return [standard_line(line) for line in as_one_line(page).lines]


def image_verdict(judge: Judge, shapes: list[LineShape]) -> Verdicts:
    verdicts = judge(shapes)
    if len(shapes) == 1:
        return verdicts
    amounts, own = verdicts.lines.amount + 1, softmax(verdicts.log_probabilities, 1)
    chances = amounts @ own / amounts.sum()
    # The lines that agree with the winner give its strangeness, style and size.
    shares = amounts * (own[:, chances.argmax()] + 1e-9)
    shares /= shares.sum()
    styles = verdicts.styles[:, chances.argmax()]
    commonest = np.bincount(styles - NO_STYLE, shares).argmax() + NO_STYLE
    typical = [np.argmax(shares * (styles == commonest))]
    return replace(
        verdicts,
        lines=verdicts.lines.pooled(shares),
        log_probabilities=log_softmax(np.log(chances + 1e-30))[None],
        strangeness=(shares @ verdicts.strangeness)[None],
        styles=verdicts.styles[typical],
        size_offsets=verdicts.size_offsets[typical],
    )


def ranked_candidates(verdict: Verdicts, top: int) -> tuple[Candidate, ...]:
    logs = verdict.log_probabilities[0]
    chances = softmax(logs) * expit(-verdict.strangeness[0])
    return tuple(
        Candidate(verdict.families[index], float(-logs[index]), float(chances[index]))
        for index in np.argsort(-logs, kind="stable")[:top]
    )
