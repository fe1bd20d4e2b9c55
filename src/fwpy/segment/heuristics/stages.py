"""The steps from a page's grey to its lines. No image is rotated or resampled on the way."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fwcore.outlines import Outlines, trace_runs
from fwcore.runs import Grey, Runs, mask_runs, paint_runs, threshold_runs
from fwpy.arrays import Flags, Indices, Values
from fwpy.read.pages import Page
from fwpy.segment.components import MIN_TEXT_HEIGHT, Components
from fwpy.segment.curves import select_curves
from fwpy.segment.frames import level_frame
from fwpy.segment.heuristics.binarize import EDGE, HAIRLINE_EDGE, Shades, find_thresholds
from fwpy.segment.heuristics.clean import invert_panels, text_pieces
from fwpy.segment.heuristics.lines import find_lines
from fwpy.segment.heuristics.order import reading_order
from fwpy.segment.heuristics.rules import remove_rules
from fwpy.segment.heuristics.skew import line_direction
from fwpy.segment.heuristics.upright import is_upside_down
from fwpy.segment.page import Line, PreparedPage, measure_lines

NOISE_RUNS = 0.15  # runs a pixel; the smallest legible print has about 0.08
SMALL_TEXT = 13.0  # pixels


@dataclass(frozen=True, eq=False)
class Stages:
    """What the steps hand to one another. None of it outlives the segmenter."""

    page: Page
    inside: Flags | None  # the user's region
    grey: tuple[Grey, Grey]  # dark ink on light, and its thresholds
    shades: Shades
    found: Components  # all that was darker than the threshold
    rules: Values
    unruled: Components  # the same without its rules
    pieces: Components  # what cleaning left
    line_of_run: Indices  # for the pieces' runs; −1 is in no line

    @property
    def angle(self) -> float:
        return self.pieces.angle

    @cached_property
    def runs(self) -> Runs:
        """The ink of the lines, as rows of (row, start, stop)."""
        return self.pieces.runs.compress(self.line_of_run >= 0, 0)

    @cached_property
    def traced(self) -> tuple[Outlines, Indices]:
        """The outlines of the lines' ink, and for each a run of the pieces that lies on it."""
        outlines, owners = trace_runs(self.runs, self.grey)
        return outlines, np.flatnonzero(self.line_of_run >= 0)[owners]

    def prepared(self, cut: bool = True) -> PreparedPage:
        """The result. A piece that joins two lines is ``cut`` between them, or outlined whole."""
        count = int(self.line_of_run.max(initial=-1)) + 1
        runs = [self.pieces.runs.take(own, 0) for own in _members(self.line_of_run, count)]
        if cut:
            outlines = [trace_runs(own, self.grey)[0] for own in runs]
        else:
            whole, owners = self.traced
            curves = _members(self.line_of_run[owners], count)
            outlines = [select_curves(whole, own) for own in curves]
        boxes, polygons, heights = measure_lines(
            self.pieces.runs, self.line_of_run, count, self.angle
        )
        lines = [
            Line(box, polygon, self.angle, height, own, edges)
            for box, polygon, height, own, edges in zip(
                boxes, polygons, heights, runs, outlines, strict=True
            )
        ]
        sizes = self.pieces.text_height, self.pieces.mean_height
        return PreparedPage(self.page, lines, self.angle, *sizes, self.found.runs, self.inside)

    def without(self, runs: Runs) -> "Stages":
        """The page cleaned anew, at the scale of what is left when some of its ink is gone."""
        rest = self._mask(self.found.runs) & ~self._mask(runs)
        return _cleaned(self, Components.find(mask_runs(rest)), self.angle)

    def keeping(self, kept: Flags) -> "Stages":
        """The page with only some of its pieces, levelled and parted into lines again."""
        return self if kept.all() else _arranged(self, self.pieces.only(kept), self.angle)

    def _mask(self, runs: Runs) -> Flags:
        height, width = self.page.pixels.shape
        return paint_runs(runs, (height, width))


def find_text(page: Page, inside: Flags | None = None, angle: float | None = None) -> Stages:
    """Binarise a page, clean it, and find its direction and its lines."""
    grey, shades, pieces = _binarized(page.pixels, inside)
    if pieces.size >= MIN_TEXT_HEIGHT and min(pieces.size, pieces.text_height) < SMALL_TEXT:
        grey, shades, pieces = _binarized(page.pixels, inside, HAIRLINE_EDGE)
    if (inverted := invert_panels(grey[0], pieces)) is not None:
        grey, shades, pieces = _binarized(inverted, inside)
    binarized = Stages(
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


def _members(groups: Indices, count: int) -> list[Indices]:
    """The places that hold each number from 0 to ``count`` − 1."""
    # NumPy sorts 16-bit numbers by radix, which is faster.
    order = np.argsort(groups.astype(np.int16 if count < 2**15 else np.int32), kind="stable")
    return [*np.split(order, np.searchsorted(groups[order], np.arange(count)))[1:]]


def _cleaned(page: Stages, pieces: Components, way_up: float | None) -> Stages:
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


def _arranged(page: Stages, pieces: Components, way_up: float | None) -> Stages:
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
