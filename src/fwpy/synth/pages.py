"""Pages of rendered text whose lines are known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fwcore.runs import Grey
from fwpy.synth.faces import Face
from fwpy.synth.render import FontLike, as_face, rasterize, shape

BASELINE = 0.65  # of the way down a line's own height


@dataclass(frozen=True, eq=False)
class RenderedPage:
    """``pixels``, and in ``lines`` each ink pixel's line, from 1 in reading order, or 0."""

    pixels: Grey = field(repr=False)
    lines: NDArray[np.uint16] = field(repr=False)
    baselines: list[tuple[int, int, int]]  # each line's left end, right end and row


def render_page(
    paragraphs: Sequence[tuple[str, FontLike, float]],
    shape: tuple[int, int] = (3508, 2480),
    *,
    columns: int = 1,
    leading: float = 1.7,
    margin: int = 150,
    gutter: int = 110,
) -> RenderedPage:
    """Set paragraphs of (text, font, size in pixels) flush right, in columns from the right.

    ``shape`` (height, width), ``margin`` and ``gutter`` are in pixels, and ``leading`` in ems. Text
    that does not fit is left out.

    >>> page = render_page([("سلام دنیا " * 9, font_file, 40)], (400, 900), margin=40)
    >>> int(page.lines.max())
    2
    """
    ink, lines = np.zeros(shape, np.uint8), np.zeros(shape, np.uint16)
    width = (shape[1] - 2 * margin - (columns - 1) * gutter) // columns
    baselines: list[tuple[int, int, int]] = []
    column, top = 0, float(margin)
    for text, font, size in paragraphs:
        face = as_face(font)
        for line in _wrapped(text, face, size, width):
            if top + leading * size > shape[0] - margin:
                column, top = column + 1, float(margin)
            if column == columns:
                return RenderedPage(~ink, lines, baselines)
            coverage, rise = rasterize(line, face, size)
            right = shape[1] - margin - column * (width + gutter)
            baseline = round(top + BASELINE * leading * size)
            y = max(0, baseline - rise)
            cut_above = y - (baseline - rise)
            coverage = coverage[cut_above:, -right:][: shape[0] - y]
            left = right - coverage.shape[1]
            area = np.s_[y : y + len(coverage), left:right]
            baselines.append((left, right, baseline))
            ink[area] = np.maximum(ink[area], coverage)
            lines[area][coverage > 127] = len(baselines)
            top += leading * size
    return RenderedPage(~ink, lines, baselines)


def _wrapped(text: str, face: Face, size: float, width: int) -> Iterator[str]:
    font = face.font()
    words: list[str] = []
    used = 0.0
    for word in text.split():
        advance = shape(word + " ", face, font)[1] * size / font.face.upem
        if words and used + advance > width:
            yield " ".join(words)
            words, used = [], 0.0
        words.append(word)
        used += advance
    if words:
        yield " ".join(words)
