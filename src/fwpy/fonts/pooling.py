"""One answer for a whole image: that of the font which most of its text is in."""

from dataclasses import replace

import numpy as np
from scipy.special import log_softmax, softmax

from fwpy.fonts.boxes import main_runs
from fwpy.fonts.judge import Verdicts
from fwpy.fonts.space import Embedded
from fwpy.page.normalize import LineShape, standard_line, standard_lines
from fwpy.page.prepare import PreparedPage


def image_shapes(page: PreparedPage) -> list[LineShape]:
    """The lines of a page, or the one line of a crop with all its parts."""
    boxes = np.array([line.box for line in page.lines])
    if abs(page.angle) < 0.1 and boxes[:, 1].max() < boxes[:, 3].min():
        return [standard_line(page.outlines(main_runs(page)), page.angle)]
    return standard_lines(page)


def pooled(verdicts: Verdicts) -> Verdicts:
    lines = verdicts.lines
    if len(lines) == 1:
        return verdicts
    amounts = lines.amount + 1
    chances = amounts @ softmax(verdicts.log_probabilities, 1) / amounts.sum()
    # The lines that agree with the winner give its strangeness, style and size.
    shares = amounts * (softmax(verdicts.log_probabilities, 1)[:, chances.argmax()] + 1e-9)
    shares = (shares / shares.sum()).astype(np.float32)
    order = np.argsort(lines.traits[:, 2])
    typical = order[np.searchsorted(shares[order].cumsum(), 0.5)]
    styles = verdicts.styles[:, chances.argmax()]
    commonest = max(range(len(lines)), key=lambda line: shares[styles == styles[line]].sum())
    traits = np.append(shares @ lines.traits[:, :2], lines.traits[typical, 2]).astype(np.float32)
    return replace(
        verdicts,
        lines=Embedded(
            (shares @ lines.points)[None], traits[None], lines.amount.sum(keepdims=True)
        ),
        log_probabilities=log_softmax(np.log(chances + 1e-30))[None],
        strangeness=(shares @ verdicts.strangeness)[None],
        styles=verdicts.styles[[commonest]],
        size_offsets=verdicts.size_offsets[[typical]],
    )
