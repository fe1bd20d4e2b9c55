"""A page's lines: survey the page, trace each line's ink, and put the lines in order."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fwcore.outlines import Outlines
from fwcore.runs import Grey, mask_runs, paint_runs
from fwpy.arrays import Flags, Values
from fwpy.segment import network
from fwpy.segment.bindings import is_binding
from fwpy.segment.ink import trace_ink
from fwpy.segment.order import reading_order
from fwpy.segment.owners import find_owners, loose_marks, polygons
from fwpy.segment.page import Line, box_of, usual_angle
from fwpy.segment.pooling import QUARTER, UPSIDE_DOWN, pooled_angles, pooled_kinds
from fwpy.segment.survey import Sight, survey

SLIVER = 0.22  # heights; a line whose middle is so near the image's edge is mostly beyond it
# A page is turned over if its mean log odds of reading forwards then rise from the first to the
# second. They are far apart, because the network doubts a few upright pages in Latin script too.
DOUBTFUL = 2.0
UPRIGHT = 4.4
# The network is less sure of handwriting. That is also turned from the first of these, if its log
# odds then rise by the second.
DOUBTFUL_HAND = 3.0
PLAIN_RISE = 3.0


class _Reading(NamedTuple):
    """A page's lines, their mean log odds of reading as their angles say, and their length."""

    lines: list[Line]
    forward: float = 0.0
    length: float = 0.0  # heights


def detect_lines(pixels: Grey, way_up: float | None = None) -> list[Line]:
    """The lines in reading order. ``way_up`` is the page's rough angle, if the caller knows it."""
    best = _read_as_lying(pixels, way_up)
    # The network finds lines in any direction, but judges them best when they are upright.
    if turns := round(usual_angle(best.lines) / QUARTER) % 4:
        turned = _read_turned(pixels, turns)
        best = turned if turned.lines else best
    # It has mostly seen upright text, so mere doubt is a sign that the page is upside down.
    by_hand = all(line.kind == "handwriting" for line in best.lines)
    if (
        way_up is None
        and best.forward < (DOUBTFUL_HAND if by_hand else DOUBTFUL)
        and (UPRIGHT - best.forward) * best.length > UPSIDE_DOWN
    ):
        turned = _read_turned(pixels, (turns + 2) % 4)
        if turned.forward > (UPRIGHT if best.forward < DOUBTFUL else best.forward + PLAIN_RISE):
            best = turned
    return best.lines


def _read_turned(pixels: Grey, turns: int) -> _Reading:
    upright = np.ascontiguousarray(np.rot90(pixels, turns))
    reading = _read_as_lying(upright, 0.0)
    lines = [_turned_back(line, turns, upright.shape) for line in reading.lines]
    return reading._replace(lines=lines)


def _turned_back(line: Line, turns: int, shape: tuple[int, ...]) -> Line:
    """The line as it lies once its page, of this ``shape``, has made clockwise quarter turns."""
    height, width = shape
    origin = (0, height, complex(width, height), complex(0, width))[turns]

    def moved(points: ArrayLike) -> Values:
        places = np.ascontiguousarray(points, float).view(complex) * 1j**turns + origin
        return np.asarray(places.view(float))

    x0, y0, x1, y1 = line.box
    left, top = np.rint(moved([[x0, y0], [x1, y1]]).min(0))
    ink = paint_runs(line.runs - np.array([y0, x0, x0], np.int32), (y1 - y0, x1 - x0))
    runs = mask_runs(np.rot90(ink, -turns)) + np.array([top, left, left], np.int32)
    angle = line.angle + QUARTER * (turns if turns < 3 else -1)
    outlines = Outlines(moved(line.outlines.points), line.outlines.starts)
    return Line(box_of(runs), moved(line.polygon), angle, line.height, runs, outlines, line.kind)


def traced_lines(pixels: Grey) -> tuple[list[Line], Values]:
    """The lines as yet without angle or kind, and what the network saw of them.

    That is four rows: their axes, the log odds that they read along those, the log odds that they
    are handwriting, and their lengths in heights.
    """
    lines = []
    measures = []
    for sight in survey(pixels):
        spines = sight.spines
        scraps = ~sight.kept & (spines.length < spines.height)
        owners = find_owners(sight.maps, spines, ~(loose_marks(spines) | scraps))
        shapes = polygons(spines, owners)
        whole = replace(sight, kept=sight.kept & ~_are_slivers(sight, pixels.shape))
        forward = (spines.traits[network.FORWARD].T * spines.direction).sum(1)
        by_hand = spines.traits[network.HANDWRITING]
        table = np.column_stack([spines.angle, forward, by_hand, spines.length / spines.height])
        for spine, ink in trace_ink(pixels, whole, owners).items():
            box = box_of(ink.runs)
            polygon = sight.maps.on_page(shapes[spine]).clip(0, pixels.shape[::-1])
            height = float(spines.height[spine] / sight.maps.zoom)
            lines.append(Line(box, polygon, 0.0, height, ink.runs, ink.outlines))
            measures.append(table[spine])
    return lines, np.reshape(measures, (-1, 4)).T


def _read_as_lying(pixels: Grey, way_up: float | None) -> _Reading:
    lines, (axes, forward, by_hand, lengths) = traced_lines(pixels)
    if not lines:
        return _Reading([])
    angles = pooled_angles(axes, forward, lengths, way_up)
    kinds = pooled_kinds(lines, by_hand, lengths)
    lines = [
        replace(line, angle=angle, kind="handwriting" if handwritten else "print")
        for line, angle, handwritten in zip(lines, angles.tolist(), kinds, strict=True)
    ]
    usual = usual_angle(lines)
    odds = forward * np.cos(angles - axes)
    weights = lengths * (np.cos(angles - usual) > 0.5)
    lines = [line for line in lines if not is_binding(line, usual)]
    lines = [lines[index] for index in reading_order(lines, usual, pixels)]
    return _Reading(lines, float(np.average(odds, weights=weights)), float(weights.sum()))


def blank_outside(pixels: Grey, inside: Flags | None) -> Grey:
    """The page with plain paper all around a region of it."""
    if inside is None:
        return pixels
    paper = np.median(pixels[inside][::7]) if inside.any() else 255
    return np.where(inside, pixels, np.uint8(paper))


def _are_slivers(sight: Sight, shape: tuple[int, ...]) -> Flags:
    """The spines of lines that a crop has cut along their length, unless all are."""
    spines = sight.spines
    centres = sight.maps.on_page(spines.centre)
    x, y = np.minimum(centres, shape[::-1] - centres).T * sight.maps.zoom
    slivers = np.where(np.abs(spines.angle) < np.pi / 4, y, x) < SLIVER * spines.height
    return np.asarray(slivers & (sight.kept & ~slivers).any())
