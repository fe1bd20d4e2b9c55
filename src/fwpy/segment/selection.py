"""A caller's own boxes, as a choice among the ink of a page that was segmented once."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fwcore.outlines import Outlines
from fwcore.runs import Runs
from fwpy.arrays import Flags, Values
from fwpy.errors import InputError
from fwpy.read.regions import Polygon, polygon_of
from fwpy.results import Box
from fwpy.segment.components import run_area, run_centres
from fwpy.segment.curves import curve_centres, join_curves, select_curves
from fwpy.segment.frames import level_frame
from fwpy.segment.page import NO_RUNS, Line, PreparedPage, join_runs
from fwpy.segment.prepare import prepare_page

MINOR_LINE = 0.3  # of the main line's ink: less than this, above or below it, is a neighbour's
SMALLEST_BOX = 4  # pixels
LEAST_EXPLAINED = 0.5  # of a box's marks must be in the page's lines, or the box is read alone
NO_OUTLINES = Outlines(np.empty((0, 2)), [0])


def select_lines(page: PreparedPage, shapes: Iterable[Any]) -> PreparedPage:
    """The page with a line for each box or polygon, in their order. A line may have no ink."""
    boxes = np.array([line.box for line in page.lines]).reshape(-1, 4)
    lines = []
    for shape in shapes:
        polygon = polygon_of(shape)
        box = _clipped_box(polygon, page)
        touched = (boxes[:, :2] < box[2:]).all(1) & (boxes[:, 2:] > box[:2]).all(1)
        near = [page.lines[index] for index in np.flatnonzero(touched)]
        line = next((line for line in near if line.box == box), None)
        line = line or _from_page(page, near, polygon, box) or _read_alone(page, shape, box)
        lines.append(replace(line, box=box))
    return replace(page, lines=lines)


def part_within(line: Line, polygon: Polygon) -> Line | None:
    """The part of a line that lies in a polygon, if any. A letter goes by its centre."""
    curves = np.flatnonzero(_contains(polygon, curve_centres(line.outlines)))
    if len(curves) == len(line.outlines):
        return line
    runs = line.runs[_contains(polygon, run_centres(line.runs).T)]
    if not (len(curves) and len(runs)):
        return None
    return line.with_ink(runs, select_curves(line.outlines, curves))


def as_one_line(page: PreparedPage) -> PreparedPage:
    """A crop whose parts stand side by side, as one line. Any other page stays as it is."""
    boxes = np.array([line.box for line in page.lines])
    if len(boxes) > 1 and abs(page.angle) < 0.1 and boxes[:, 1].max() < boxes[:, 3].min():
        return replace(page, lines=[_main_line(page.lines)])
    return page


def _clipped_box(polygon: Polygon, page: PreparedPage) -> Box:
    height, width = page.page.pixels.shape
    x0, y0, x1, y1 = map(int, np.append(np.floor(polygon.min(0)), np.ceil(polygon.max(0))))
    if x1 < 0 or y1 < 0 or x0 > width or y0 > height:
        raise InputError(
            f"{page.page.name}: the box {(x0, y0, x1, y1)} lies outside the page of "
            f"{width} × {height} pixels"
        )
    return max(x0, 0), max(y0, 0), min(x1, width), min(y1, height)


def _from_page(page: PreparedPage, near: list[Line], polygon: Polygon, box: Box) -> Line | None:
    """The line that fills the box best, with the parts that stand beside it."""
    parts = [part for line in near if (part := part_within(line, polygon))]
    explained = sum(run_area(part.runs) for part in parts)
    if not parts or explained < LEAST_EXPLAINED * _area_within(page.marks, polygon, box):
        return None
    main = max(parts, key=lambda part: _fit(part, box))
    length, breadth = np.ptp(polygon @ level_frame(main.angle).T, axis=0)
    if breadth > 2 * length and len(parts) > 2:  # the caller's line runs across ours
        return None
    return _joined([part for part in parts if part is main or _stands_beside(part, main)])


def _fit(part: Line, box: Box) -> float:
    """The share of the box that the part's own covers, weighted by its ink."""
    low = np.maximum(part.box[:2], box[:2])
    high = np.minimum(part.box[2:], box[2:])
    return float(np.prod((high - low).clip(0))) * math.sqrt(len(part.runs))


def _stands_beside(part: Line, main: Line) -> bool:
    across = level_frame(main.angle)[1]
    return bool(abs((part.polygon.mean(0) - main.polygon.mean(0)) @ across) < main.height / 2)


def _read_alone(page: PreparedPage, shape: Any, box: Box) -> Line:
    """Text that the page as a whole did not show, as when it is lighter or runs another way."""
    x0, y0, x1, y1 = box
    polygon = polygon_of(shape)
    width, height = x1 - x0, y1 - y0
    blank = Line(box, polygon, page.angle, 0.0, NO_RUNS, NO_OUTLINES)
    if min(height, width) < SMALLEST_BOX:
        return blank
    shaped = np.ndim(shape) > 1 and np.ptp(polygon, axis=0).min() >= SMALLEST_BOX
    # A short box says too little for the way up to be sought.
    short = height <= 2 * width and width <= 8 * height
    region = polygon - (x0, y0) if shaped else None
    crop = prepare_page(page.page.pixels[y0:y1, x0:x1], region, angle=0 if short else None)
    if not crop.lines:
        return blank
    line = _main_line(crop.lines)
    outlines = Outlines(line.outlines.points + np.array([x0, y0]), line.outlines.starts)
    return line.with_ink(line.runs + np.array([y0, x0, x0], np.int32), outlines)


def _main_line(lines: Sequence[Line]) -> Line:
    """A crop's main line, with the parts that stand beside it or are nearly as large."""
    main = max(lines, key=lambda line: len(line.runs))

    def belongs(line: Line) -> bool:
        beside = main.box[1] < (line.box[1] + line.box[3]) / 2 < main.box[3]
        return beside or len(line.runs) > (1 - MINOR_LINE) * len(main.runs)

    return _joined([line for line in lines if belongs(line)])


def _joined(parts: Sequence[Line]) -> Line:
    main = max(parts, key=lambda line: len(line.runs))
    runs = join_runs([part.runs for part in parts])
    return main.with_ink(runs, join_curves([part.outlines for part in parts]))


def _area_within(runs: Runs, polygon: Polygon, box: Box) -> int:
    first, last = np.searchsorted(runs[:, 0], np.array(box[1::2], runs.dtype))
    band = runs[first:last]
    return run_area(band[_contains(polygon, run_centres(band).T)])


def _contains(polygon: Polygon, points: Values) -> Flags:
    """Whether a ray from each point crosses the polygon's sides an odd number of times."""
    x, y = points.T
    inside = np.zeros(len(points), bool)
    for (x0, y0), (x1, y1) in zip(polygon.tolist(), np.roll(polygon, 1, 0).tolist(), strict=True):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * ((x1 - x0) / (y1 - y0)))
    return inside
