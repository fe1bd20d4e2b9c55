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
    """A drawn page, with the truth about its lines.

    Attributes
    ----------
    pixels : ndarray of uint8
        Black text on white.
    lines : ndarray of uint16
        Each ink pixel's line, from 1 in reading order, and 0 for paper.
    baselines : list of (int, int, int)
        Each line's left end, right end and row, in pixels.

    Examples
    --------
    >>> import fwpy
    >>> font = fwpy.examples.font_file()
    >>> page = fwpy.synth.render_page([("سلام دنیا", font, 40)], (200, 900), margin=40)
    >>> page.pixels.shape, page.baselines[0][1]
    ((200, 900), 860)
    """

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
    """Set paragraphs flush right, in columns from the right. Text that does not fit is left out.

    Parameters
    ----------
    paragraphs : sequence of (str, path or Face, float)
        Each paragraph's text, its font, and its em in pixels.
    shape : (int, int), default (3508, 2480)
        The page's height and width in pixels. The default is A4 at 300 dpi.
    columns : int, default 1
        The number of columns.
    leading : float, default 1.7
        The distance from one baseline to the next, in ems.
    margin : int, default 150
        The paper around the text, in pixels.
    gutter : int, default 110
        The paper between two columns, in pixels.

    Returns
    -------
    RenderedPage
        The picture, and where its lines are.

    Raises
    ------
    InputError
        If a font lacks a letter of its text.

    Examples
    --------
    >>> import fwpy
    >>> font = fwpy.examples.font_file()
    >>> page = fwpy.synth.render_page([("سلام دنیا " * 9, font, 40)], (400, 900), margin=40)
    >>> int(page.lines.max())
    2
    """
    ink = np.zeros(shape, np.uint8)
    lines = np.zeros(shape, np.uint16)
    width = (shape[1] - 2 * margin - (columns - 1) * gutter) // columns
    baselines: list[tuple[int, int, int]] = []
    column, top = 0, float(margin)
    for text, font, size in paragraphs:
        face = as_face(font)
        for line in _wrapped(text, face, size, width):
            if top + leading * size > shape[0] - margin:
                column = column + 1
                top = float(margin)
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
