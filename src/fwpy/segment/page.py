"""What every segmenter gives: a page's lines, as plain data."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from fwcore._caching import cached_property
from fwcore.outlines import Outlines
from fwcore.runs import Runs, paint_runs
from fwpy.arrays import Flags, Values
from fwpy.errors import NoInkError
from fwpy.read.pages import Page
from fwpy.results import Box
from fwpy.segment.components import Components
from fwpy.segment.curves import join_curves
from fwpy.segment.frames import level_frame
from fwpy.segment.thresholds import find_marks
from fwpy.vectors import weighted_quantile

NO_RUNS: Runs = np.empty((0, 3), np.int32)


@dataclass(frozen=True, eq=False)
class Line:
    """A line of text. All positions are in the page's pixels.

    Attributes
    ----------
    box : tuple of int
        The bounds of its ink, as (x0, y0, x1, y1).
    polygon : array of shape (corners, 2)
        The area that it covers, as rows of (x, y).
    angle : float
        How far it is turned clockwise, in radians.
    height : float
        The size of its writing in pixels, which in print is about the em.
    runs : int32 array of shape (N, 3)
        Its ink, as rows of (row, start, stop).
    outlines : Outlines
        The edges of that ink, placed between pixels by the grey.
    kind : str
        "print" or "handwriting".

    Examples
    --------
    >>> import fwpy
    >>> page = fwpy.prepare_page(fwpy.examples.path("page.png"))
    >>> x0, y0, x1, y1 = page.lines[1].box
    >>> x1 - x0 > 10 * (y1 - y0), page.lines[1].kind
    (True, 'print')
    """

    box: Box
    polygon: Values = field(repr=False)
    angle: float
    height: float
    runs: Runs = field(repr=False)
    outlines: Outlines = field(repr=False)
    kind: Literal["print", "handwriting"] = "print"

    def with_ink(self, runs: Runs, outlines: Outlines) -> "Line":
        """A line in the same direction that is made of other ink, of which there must be some.

        :meta private:
        """
        level = Components.measure(runs, np.zeros(len(runs), np.int32), 1, self.angle)
        x = np.concatenate([level.left, level.right, level.right, level.left])
        y = np.concatenate([level.top, level.top, level.bottom, level.bottom])
        polygon = np.column_stack([x, y]) @ level_frame(self.angle)
        return replace(self, box=box_of(runs), polygon=polygon, runs=runs, outlines=outlines)


@dataclass(frozen=True, eq=False)
class PreparedPage:
    """A page and its text.

    Attributes
    ----------
    page : Page
        The page as it was read.
    lines : list of Line
        The lines, in reading order.
    angle : float
        How far the text is turned clockwise, in radians: its skew plus any quarter turns.
    inside : bool array or None
        The mask of the caller's region, if there is one.
    problem : str
        What to tell the user if there are no lines.

    Examples
    --------
    >>> import fwpy
    >>> page = fwpy.prepare_page(fwpy.examples.path("page.png"))
    >>> bool(page.ink().any()), abs(page.angle) < 0.1
    (True, True)
    """

    page: Page
    lines: list[Line]
    angle: float
    inside: Flags | None = field(default=None, repr=False)
    problem: str = field(default="no text was found", repr=False)

    @cached_property
    def runs(self) -> Runs:
        """The ink of the lines, as rows of (row, start, stop)."""
        return join_runs([line.runs for line in self.lines])

    @cached_property
    def outlines(self) -> Outlines:
        """The edges of the lines' ink."""
        return join_curves([line.outlines for line in self.lines])

    @cached_property
    def _pieces(self) -> Components:
        return Components.find(self.runs, self.angle)

    @property
    def text_height(self) -> float:
        """A typical letter's height in pixels, or 0 on a blank page."""
        return self._pieces.text_height

    @property
    def mean_height(self) -> float:
        """The geometric mean of the letters' heights, which is steadier for handwriting."""
        return self._pieces.mean_height

    @cached_property
    def marks(self) -> Runs:
        """All that stands out from the paper, text or not, as rows of (row, start, stop)."""
        return find_marks(self.page.pixels, max((line.height for line in self.lines), default=0))

    @cached_property
    def digest(self) -> str:
        """Identifies the input: the page's hash, joined with the region's if there is one."""
        if self.inside is None:
            return self.page.digest
        region = np.packbits(self.inside).tobytes()
        return hashlib.sha256(self.page.digest.encode() + region).hexdigest()

    def require_ink(self) -> "PreparedPage":
        """The page itself, unless it is blank, which raises ``NoInkError``.

        :meta private:
        """
        if not self.lines:
            raise NoInkError(f"{self.page.name}: {self.problem}")
        return self

    def ink(self) -> Flags:
        """Paint the lines' ink.

        Returns
        -------
        bool array
            A mask of the page's shape that is true on ink.

        Examples
        --------
        >>> import fwpy
        >>> page = fwpy.prepare_page(fwpy.examples.path("page.png"))
        >>> page.ink().shape == page.page.pixels.shape
        True
        """
        height, width = self.page.pixels.shape
        return paint_runs(self.runs, (height, width))

    def with_lines(self, lines: Sequence[Line]) -> "PreparedPage":
        """Choose among the page's lines.

        Parameters
        ----------
        lines : sequence of Line
            The lines to keep.

        Returns
        -------
        PreparedPage
            The same page with only these lines.

        Examples
        --------
        >>> import fwpy
        >>> page = fwpy.prepare_page(fwpy.examples.path("page.png"))
        >>> len(page.with_lines(page.lines[:2]).lines)
        2
        """
        return replace(self, lines=list(lines))


def join_runs(parts: Sequence[Runs]) -> Runs:
    """The runs of all the parts in order, merged where they meet."""
    if len(parts) == 1:
        return parts[0]
    runs = np.vstack([NO_RUNS, *parts])
    places = runs[:, 0].astype(np.int64) << 32 | runs[:, 1]
    return merged_runs(runs.take(np.argsort(places, kind="stable"), 0))


def merged_runs(runs: Runs) -> Runs:
    """Runs that are in order, merged where they meet."""
    rows = runs[:, 0].astype(np.int64) << 32
    reached = np.maximum.accumulate(rows | runs[:, 2])
    borders = np.ones(len(runs) + 1, bool)
    borders[1:-1] = (rows | runs[:, 1])[1:] > reached[:-1]
    runs = runs.compress(borders[:-1], 0)
    runs[:, 2] = reached[borders[1:]] & 0xFFFFFFFF
    return runs


def box_of(runs: Runs) -> Box:
    return int(runs[:, 1].min()), int(runs[0, 0]), int(runs[:, 2].max()), int(runs[-1, 0]) + 1


def usual_angle(lines: Sequence[Line]) -> float:
    """The angle of most of the ink, or 0 if there is none."""
    angles = np.array([line.angle for line in lines])
    return weighted_quantile(angles, np.array([len(line.runs) for line in lines], float), 0.5)
