"""Upright bars of a known width, whose ink must be found whatever their blur."""

import numpy as np
import pytest
from scipy import ndimage

from fwcore.outlines import trace_runs
from fwcore.runs import mask_runs
from fwpy.encode.lines import log_thickness
from fwpy.encode.standard import LineShape
from fwpy.encode.strokes import stroke_ink
from fwpy.fonts.default import shipped_method
from fwpy.segment.page import Line, box_of


def bars(widths, blur, paper=230):
    columns = np.concatenate([np.repeat([0.0, 1.0], [14, width]) for width in (*widths, 0)])
    ink = np.pad(np.tile(columns, (30, 1)), ((10, 10), (0, 0)))
    return np.rint(paper * (1 - ndimage.gaussian_filter(ink, blur))).astype(np.uint8)


def line_of(mask, angle=0.0):
    runs = mask_runs(mask)
    return Line(box_of(runs), np.zeros((4, 2)), angle, 30.0, runs, None)


def widths(pixels, line, *boxes):
    return np.exp(stroke_ink(pixels, [line] * len(boxes), np.array(boxes))[:, 0])


@pytest.mark.parametrize("blur", [0, 0.8, 1.5])
@pytest.mark.parametrize("width", [2, 4])
def test_blur_keeps_a_strokes_ink(width, blur):
    pixels = bars([width] * 6, blur)
    line = line_of(pixels < 190)
    assert widths(pixels, line, line.box) == pytest.approx(width, rel=0.15)


def test_thickness_follows_the_strokes_width():
    outlines = [trace_runs(mask_runs(bars([width] * 6, 0) < 100))[0] for width in (2, 3, 4)]
    rows = shipped_method().encoder.encode_shapes([LineShape(own, 1.0) for own in outlines])
    found = np.exp(log_thickness(rows["vector"], rows["unit"]))
    assert found / found[0] == pytest.approx([1, 1.5, 2], rel=0.1)


def test_each_part_of_a_line_is_measured_by_itself():
    pixels = bars([2, 2, 2, 5, 5, 5], 0.8)
    found = widths(pixels, line_of(pixels < 190), (0, 0, 55, 50), (55, 0, 110, 50))
    assert found == pytest.approx([2, 5], rel=0.15)


def test_light_text_and_turned_text_are_not_measured():
    pixels = bars([3] * 6, 0.8)
    level, turned = (line_of(pixels < 190, angle) for angle in (0, np.pi / 2))
    assert np.isnan(widths(~pixels, level, level.box))
    assert np.isnan(widths(pixels, turned, turned.box))
