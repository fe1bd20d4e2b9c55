"""What every segmenter gives: a page's lines, as plain data."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from fwcore.outlines import Outlines
from fwcore.runs import Runs, paint_runs
from fwpy.arrays import Flags, Indices, Values
from fwpy.errors import NoInkError
from fwpy.read.pages import Page
from fwpy.results import Box
from fwpy.segment.components import Components
from fwpy.segment.curves import join_curves
from fwpy.segment.frames import level_frame

NO_RUNS: Runs = np.empty((0, 3), np.int32)


@dataclass(frozen=True, eq=False)
class Line:
    """A line of text. All positions are in the page's pixels.

    Attributes
    ----------
    box : (x0, y0, x1, y1).
    polygon : the corners of the area that it covers, as rows of (x, y).
    angle : how far it is turned clockwise, in radians.
    height : its extent across its direction.
    runs : its ink, as rows of (row, start, stop).
    outlines : the edges of that ink, placed between pixels by the grey.

    >>> x0, y0, x1, y1 = fwpy.prepare_page("examples/page.png").lines[1].box
    >>> x1 - x0 > 10 * (y1 - y0)
    True
    """

    box: Box
    polygon: Values = field(repr=False)
    angle: float
    height: float
    runs: Runs = field(repr=False)
    outlines: Outlines = field(repr=False)

    def with_ink(self, runs: Runs, outlines: Outlines) -> "Line":
        """A line in the same direction that is made of other ink, of which there must be some."""
        (box,), (polygon,), (height,) = measure_lines(runs, np.zeros(len(runs), int), 1, self.angle)
        return replace(self, box=box, polygon=polygon, height=height, runs=runs, outlines=outlines)


@dataclass(frozen=True, eq=False)
class PreparedPage:
    """A page and its text.

    Attributes
    ----------
    page : the page as read.
    lines : in reading order.
    angle : how far the text is turned clockwise, in radians: its skew plus any quarter turns.
    text_height : a typical letter's height in pixels, or 0 on a blank page.
    mean_height : the geometric mean of its letters' heights, which is steadier for handwriting.
    marks : all that stood out from the paper, text or not, as rows of (row, start, stop).
    inside : the mask of the caller's region, if there is one.
    problem : what to tell the user if there are no lines.

    >>> prepared = fwpy.prepare_page("examples/page.png")
    >>> bool(prepared.ink().any()), abs(prepared.angle) < 0.1
    (True, True)
    """

    page: Page
    lines: list[Line]
    angle: float
    text_height: float
    mean_height: float = field(repr=False)
    marks: Runs = field(repr=False)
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
    def digest(self) -> str:
        """Identifies the input: the page's hash, joined with the region's if there is one."""
        if self.inside is None:
            return self.page.digest
        region = np.packbits(self.inside).tobytes()
        return hashlib.sha256(self.page.digest.encode() + region).hexdigest()

    def require_ink(self) -> "PreparedPage":
        """The page itself, unless it is blank, which raises ``NoInkError``."""
        if not self.lines:
            raise NoInkError(f"{self.page.name}: {self.problem}")
        return self

    def ink(self) -> Flags:
        """A mask of the lines' ink, in the page's pixels."""
        height, width = self.page.pixels.shape
        return paint_runs(self.runs, (height, width))

    def with_lines(self, lines: Sequence[Line]) -> "PreparedPage":
        """The same page with only these lines, and with their letters' size."""
        pieces = Components.find(join_runs([line.runs for line in lines]), self.angle)
        return replace(
            self, lines=list(lines), text_height=pieces.text_height, mean_height=pieces.mean_height
        )


def join_runs(parts: Sequence[Runs]) -> Runs:
    """The runs of parts that do not overlap, in order."""
    if len(parts) == 1:
        return parts[0]
    runs = np.vstack([NO_RUNS, *parts])
    return runs.take(np.argsort(runs[:, 0].astype(np.int64) << 16 | runs[:, 1], kind="stable"), 0)


def measure_lines(
    runs: Runs, line_of_run: Indices, count: int, angle: float
) -> tuple[list[Box], Values, list[float]]:
    """Each line's box, the corners of its rectangle at ``angle``, and that rectangle's height."""
    labels = line_of_run.astype(np.int32)
    upright = Components.measure(runs, labels, count, 0.0)
    level = upright.turned(angle)
    boxes = np.array([upright.left, upright.top, upright.right, upright.bottom], int).T.tolist()
    x = np.column_stack([level.left, level.right, level.right, level.left])
    y = np.column_stack([level.top, level.top, level.bottom, level.bottom])
    polygons = np.dstack([x, y]) @ level_frame(angle)
    return [tuple(box) for box in boxes], polygons, level.height.tolist()
