"""The page preparation that both jobs share. No image is rotated or resampled on the way."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fwcore.outlines import Outlines, trace_runs
from fwcore.runs import Grey, Runs, mask_runs, paint_runs, threshold_runs
from fwpy.errors import NoInkError
from fwpy.io.pages import Page
from fwpy.io.regions import region_mask
from fwpy.io.samples import ImageLike, as_sample
from fwpy.page.binarize import EDGE, HAIRLINE_EDGE, Shades, find_thresholds
from fwpy.page.clean import invert_panels, text_pieces
from fwpy.page.components import MIN_TEXT_HEIGHT, Components, Flags, Indices, Values
from fwpy.page.lines import find_lines, level_frame
from fwpy.page.order import reading_order
from fwpy.page.rules import remove_rules
from fwpy.page.skew import line_direction
from fwpy.page.upright import is_upside_down
from fwpy.results import Box

NOISE_RUNS = 0.15  # runs a pixel; the smallest legible print has about 0.08
SMALL_TEXT = 13.0  # pixels


@dataclass(frozen=True, eq=False)
class Line:
    """A line of text: its ``box`` (x0, y0, x1, y1) in the page's pixels, and its ink as ``runs``.

    >>> x0, y0, x1, y1 = prepare_page("examples/page.png").lines[1].box
    >>> x1 - x0 > 10 * (y1 - y0)
    True
    """

    box: Box
    runs: Runs = field(repr=False)


@dataclass(frozen=True, eq=False)
class PreparedPage:
    """A page's text, and the stages that led to it.

    Attributes
    ----------
    page : the page as read.
    lines : in reading order.
    angle : how far the text is turned clockwise, in radians: its skew plus any quarter turns.
    text_height : a typical letter's height in pixels, or 0 on a blank page.

    >>> prepared = prepare_page("examples/page.png")
    >>> bool(prepared.ink().any()), abs(prepared.angle) < 0.1
    (True, True)
    """

    page: Page
    inside: Flags | None = field(repr=False)  # the user's region
    grey: tuple[Grey, Grey] = field(repr=False)  # dark ink on light, and its thresholds
    shades: Shades = field(repr=False)
    found: Components = field(repr=False)  # all that was darker than the threshold
    rules: Values = field(repr=False)
    unruled: Components = field(repr=False)  # the same without its rules
    pieces: Components = field(repr=False)  # what cleaning left
    line_of_run: Indices = field(repr=False)  # for the pieces' runs; −1 is in no line

    @property
    def angle(self) -> float:
        return self.pieces.angle

    @property
    def text_height(self) -> float:
        return self.pieces.text_height

    @cached_property
    def runs(self) -> Runs:
        """The ink of the lines, as rows of (row, start, stop)."""
        return self.pieces.runs.compress(self.line_of_run >= 0, 0)

    @cached_property
    def lines(self) -> list[Line]:
        count = int(self.line_of_run.max(initial=-1)) + 1
        boxes = Components.measure(self.pieces.runs, self.line_of_run, count, 0.0)
        corners = np.array([boxes.left, boxes.top, boxes.right, boxes.bottom], int).T.tolist()
        # NumPy sorts 16-bit numbers by radix, which is faster.
        numbers = self.line_of_run.astype(np.int16 if count < 2**15 else np.int32)
        order = np.argsort(numbers, kind="stable")
        in_no_line = len(order) - int(boxes.run_count.sum())
        runs = self.pieces.runs.take(order[in_no_line:], 0)
        parts = np.split(runs, np.cumsum(boxes.run_count.astype(int))[:-1])
        return [Line(tuple(box), part) for box, part in zip(corners, parts, strict=False)]

    @property
    def digest(self) -> str:
        """Identifies the input: the page's hash, joined with the region's if there is one."""
        if self.inside is None:
            return self.page.digest
        region = np.packbits(self.inside).tobytes()
        return hashlib.sha256(self.page.digest.encode() + region).hexdigest()

    def require_ink(self) -> "PreparedPage":
        """The page itself, unless it is blank, which raises ``NoInkError``."""
        if not len(self.runs):
            raise NoInkError(f"{self.page.name}: no text was found")
        return self

    def ink(self) -> Flags:
        """A mask of the lines' ink, in the page's pixels."""
        return self._mask(self.runs)

    def outlines(self, runs: Runs | None = None) -> Outlines:
        """The outlines of the lines' ink, or of some runs, placed between pixels by the grey."""
        return self.traced[0] if runs is None else trace_runs(runs, self.grey)[0]

    @cached_property
    def traced(self) -> tuple[Outlines, Indices]:
        """The outlines of the lines' ink, and the piece that each belongs to."""
        outlines, owners = trace_runs(self.runs, self.grey)
        return outlines, self.pieces.labels[self.line_of_run >= 0][owners]

    def only_lines(self, lines: slice) -> "PreparedPage":
        """The page as if it had been cut down to some of its lines."""
        kept = np.isin(self.line_of_run, np.arange(len(self.lines))[lines])
        return _arranged(self, Components.find(self.pieces.runs[kept]), self.angle)

    def without(self, runs: Runs) -> "PreparedPage":
        """The page cleaned anew, at the scale of what is left when some of its ink is gone."""
        rest = self._mask(self.found.runs) & ~self._mask(runs)
        return _cleaned(self, Components.find(mask_runs(rest)), self.angle)

    def keeping(self, kept: Flags) -> "PreparedPage":
        """The page with only some of its pieces, levelled and parted into lines again."""
        return self if kept.all() else _arranged(self, self.pieces.only(kept), self.angle)

    def _mask(self, runs: Runs) -> Flags:
        height, width = self.page.pixels.shape
        return paint_runs(runs, (height, width))


def prepare_page(
    image: ImageLike, region: Any = None, *, angle: float | None = None
) -> PreparedPage:
    """Binarise a page, clean it, and find its direction and its lines.

    ``region`` limits the work to a box (x0, y0, x1, y1), a polygon, a mask or ``Zones``. ``angle``
    says which way up the text is, in radians clockwise; only the skew around it is then sought.

    >>> len(prepare_page("examples/page.png").lines)
    9
    """
    sample = as_sample(image, region)
    page = sample.read()
    inside = None if sample.region is None else region_mask(sample.region, page)
    grey, shades, pieces = _binarized(page.pixels, inside)
    if pieces.size >= MIN_TEXT_HEIGHT and min(pieces.size, pieces.text_height) < SMALL_TEXT:
        grey, shades, pieces = _binarized(page.pixels, inside, HAIRLINE_EDGE)
    if (inverted := invert_panels(grey[0], pieces)) is not None:
        grey, shades, pieces = _binarized(inverted, inside)
    binarized = PreparedPage(
        page,
        inside,
        grey,
        shades,
        found=pieces,
        rules=np.empty((0, 4)),
        unruled=pieces,
        pieces=pieces,
        line_of_run=np.empty(0, np.int32),
    )
    return _cleaned(binarized, pieces, angle)


def _cleaned(page: PreparedPage, pieces: Components, way_up: float | None) -> PreparedPage:
    shape = page.page.pixels.shape
    runs, rules = remove_rules(pieces, shape)
    if runs is not pieces.runs:
        pieces = Components.find(runs)
    text = pieces.only(text_pieces(pieces, page.shades, shape))
    return _arranged(replace(page, rules=rules, unruled=pieces), text, way_up)


def _binarized(
    pixels: Grey, inside: Flags | None, edge: float = EDGE
) -> tuple[tuple[Grey, Grey], Shades, Components]:
    if inside is not None and inside.any():
        # What lies outside must not decide which is paper or how dark the ink is.
        pixels = np.where(inside, pixels, np.uint8(np.median(pixels[inside][::7])))
    pixels, thresholds, shades = find_thresholds(pixels, edge)
    runs = threshold_runs(pixels, thresholds)
    if inside is not None:
        runs = mask_runs(paint_runs(runs, (inside.shape[0], inside.shape[1])) & inside)
    if len(runs) > NOISE_RUNS * pixels.size + 64:
        runs = runs[:0]
    return (pixels, thresholds), shades, Components.find(runs)


def _arranged(page: PreparedPage, pieces: Components, way_up: float | None) -> PreparedPage:
    if pieces.size < MIN_TEXT_HEIGHT:
        nothing = Components.find(pieces.runs[:0])
        return replace(page, pieces=nothing, line_of_run=np.empty(0, np.int32))
    pieces = _levelled(pieces, way_up)
    rules = (page.rules.reshape(-1, 2) @ level_frame(pieces.angle).T).reshape(-1, 4)
    line_of_run, count = find_lines(pieces, rules)
    lines = Components.measure(pieces.runs, line_of_run, count, pieces.angle)
    real = ~_are_scraps(lines, pieces, page.page.pixels.shape)
    order = reading_order(lines, rules)
    numbers = np.full(count + 1, -1, np.int32)
    numbers[order[real[order]]] = np.arange(real.sum())
    return replace(page, pieces=pieces, line_of_run=numbers.take(line_of_run))


def _levelled(pieces: Components, way_up: float | None) -> Components:
    if way_up is not None:
        quarters = round(way_up / (np.pi / 2))
        return pieces.turned(line_direction(pieces.runs, pieces.size, quarters))
    level = pieces.turned(line_direction(pieces.runs, pieces.size))
    if is_upside_down(level, came_turned=level.angle > 1):
        return level.turned(level.angle - np.pi)
    return level


def _are_scraps(lines: Components, pieces: Components, shape: tuple[int, ...]) -> Flags:
    """Lines that are a stray mark, or the sliver of a neighbour at the edge of a crop."""
    if not len(lines):
        return np.zeros(0, bool)
    main = lines.run_count.argmax()
    text_height = pieces.text_height
    stray = (lines.length < 0.8 * text_height) | (lines.height < 0.45 * text_height)
    stray |= (lines.thickness > 3 * pieces.stroke) & (lines.area > 0.4 * lines.width * lines.height)
    corners = np.array([[0, 0], [shape[1], shape[0]]]) @ level_frame(lines.angle)[1]
    cut = (lines.top < corners.min() + 1) | (lines.bottom > corners.max() - 1)
    sliver = cut & (lines.height < 0.65 * lines.height[main]) & (lines.height < 1.3 * text_height)
    scrap = stray | sliver
    scrap[main] = False
    return np.asarray(scrap | (lines.area == 0))
