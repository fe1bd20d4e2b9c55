"""A caller's boxes and regions choose among the lines of a page that is segmented once."""

import numpy as np
import pytest

import fwpy
from fwpy import synth
from fwpy.segment import line_regions
from fwpy.synth.degrade import skew


@pytest.fixture(scope="module")
def page(examples):
    return fwpy.read_page(examples / "page.png")


def families(analysis):
    return [line.family for line in analysis.lines]


@pytest.mark.parametrize("degrees", [0, 6])
def test_a_pages_own_boxes_give_its_own_answers(fonts, page, degrees):
    pixels = skew(page.pixels, degrees)
    own = fonts.analyze(pixels)
    assert fonts.analyze(pixels, [line.box for line in own.lines]) == own


def test_the_same_on_real_scans_and_photographs(fonts, data):
    files = [path for name in ("pages", "photos") for path in (data / name).iterdir()]
    for page in (fwpy.read_page(path) for path in files if path.suffix not in (".xml", ".hocr")):
        own = fonts.analyze(page)
        assert fonts.analyze(page, [line.box for line in own.lines]) == own, page.name


@pytest.mark.parametrize("degrees", [0, 3])
@pytest.mark.parametrize("margin", [-3, 25])
def test_another_engines_boxes_find_the_same_lines(fonts, page, degrees, margin):
    pixels = skew(page.pixels, degrees)
    own = fonts.analyze(pixels)
    boxes = np.array([line.box for line in own.lines]) + margin * np.array([-1, -1, 1, 1])

    found = fonts.analyze(pixels, boxes)

    assert families(found) == families(own)
    amounts = [line.amount for line in own.lines]
    assert [line.amount for line in found.lines] == pytest.approx(amounts, rel=0.05)


def test_a_box_around_half_a_line_takes_that_half(fonts, page):
    whole = fonts.analyze(page).lines[1]
    x0, y0, x1, y1 = whole.box
    halves = fonts.analyze(page, [(x0, y0, (x0 + x1) // 2, y1), ((x0 + x1) // 2, y0, x1, y1)])
    assert families(halves) == [whole.family] * 2
    assert [line.amount for line in halves.lines] == pytest.approx([whole.amount / 2] * 2, rel=0.25)


def test_a_box_around_text_that_runs_another_way_is_read(fonts, page, sans):
    caption = np.rot90(synth.render_line(synth.random_text(8, 0), sans, 44))
    strip = np.full((len(page.pixels), caption.shape[1] + 40), 255, np.uint8)
    strip[50 : 50 + len(caption), 20:-20] = caption[: len(strip) - 50]
    box = (20, 50, 20 + caption.shape[1], 50 + len(caption))
    assert families(fonts.analyze(np.hstack([strip, page.pixels]), [box])) == ["DejaVu Sans"]


def test_the_lines_of_one_page_share_its_segmentation(fonts, page, monkeypatch):
    own, calls = fonts.analyze(page), []
    prepare = line_regions.prepare_page
    monkeypatch.setattr(
        line_regions, "prepare_page", lambda *given: calls.append(1) or prepare(*given)
    )
    fresh = fwpy.Page(page.pixels)

    named = fonts.predict([fwpy.Sample(fresh, region=line.box) for line in own.lines])

    assert named.tolist() == families(own)
    assert len(calls) == 1


def test_a_ragged_polygon_is_bad_input(fonts, page):
    with pytest.raises(fwpy.InputError):
        fonts.identify(fwpy.Sample(page, region=[(0, 0), (50, 0), (50, 50), (1,)]))
