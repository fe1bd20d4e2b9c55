"""Size, direction and kind belong to a line, not to its page."""

import numpy as np
import pytest
from matplotlib.path import Path as Polygon
from PIL import Image
from scipy import ndimage

import fwpy
from fwpy import synth
from fwpy.segment.components import run_area
from fwpy.segment.page import join_runs
from fwpy.segment.pens import with_neat_hands
from fwpy.segment.twins import handwriting_odds
from fwpy.synth.degrade import skew


def paragraph(font, size, lines, width=1200, seed=0):
    shape = int(size * (1.7 * lines + 0.6)) + 60, width
    text = synth.random_text(600, seed)
    return synth.render_page([(text, font, size)], shape, leading=1.7, margin=30)


def test_a_title_and_footnotes_have_their_own_heights(sans):
    sizes = 150, 44, 16
    parts = [paragraph(sans, size, count) for size, count in zip(sizes, (1, 8, 3), strict=True)]
    lines = fwpy.prepare_page(np.vstack([part.pixels for part in parts])).lines
    expected = np.repeat(sizes, [part.lines.max() for part in parts])
    assert [line.height for line in lines] == pytest.approx(expected, rel=0.25)


def test_facing_pages_have_their_own_angles(sans):
    page = paragraph(sans, 36, 6, 900)
    count = page.lines.max()
    spread = np.hstack([skew(page.pixels, -5), skew(page.pixels, 5)])
    angles = [np.degrees(line.angle) for line in fwpy.prepare_page(spread).lines]
    assert sorted(angles) == pytest.approx([-5] * count + [5] * count, abs=0.6)


@pytest.mark.parametrize("turns", [1, 3])
def test_a_sideways_caption_stands_beside_level_text(sans, turns):
    body = paragraph(sans, 36, 10)
    caption = np.rot90(paragraph(sans, 36, 1, len(body.pixels), seed=1).pixels, turns)
    lines = fwpy.prepare_page(np.hstack([caption, body.pixels])).lines
    quarters = sorted(round(-line.angle / (np.pi / 2)) % 4 for line in lines)
    assert quarters == [0] * body.lines.max() + [turns]


def test_a_polygon_holds_its_own_line_and_no_other(sans):
    page = paragraph(sans, 36, 6)
    truth = np.asarray(Image.fromarray(page.lines.astype(np.uint8)).rotate(8, expand=True))
    y, x = np.nonzero(truth)
    lines = fwpy.prepare_page(skew(page.pixels, 8)).lines
    assert len(lines) == truth.max()
    for number, line in enumerate(lines, 1):
        inside = Polygon(line.polygon).contains_points(np.column_stack([x, y]) + 0.5)
        assert inside[truth[y, x] == number].mean() > 0.99
        assert inside[truth[y, x] != number].mean() < 0.01


def test_print_and_handwriting_on_one_page_are_told_apart(sans, examples):
    written = fwpy.read_page(examples / "questioned.png").pixels
    printed = paragraph(sans, 44, 8, written.shape[1])
    kinds = [line.kind for line in fwpy.prepare_page(np.vstack([printed.pixels, written])).lines]
    assert kinds == ["print"] * printed.lines.max() + ["handwriting"] * 4


def test_repeated_glyphs_speak_for_print(sans):
    printed = fwpy.prepare_page(paragraph(sans, 44, 10).pixels).lines
    written = fwpy.prepare_page(synth.scrawl(sans, hand=2, lines=8, seed=0)).lines
    assert handwriting_odds(printed)[1] < -2 < 2 < handwriting_odds(written)[1]


@pytest.mark.parametrize("zoom", [0.3, 4])
def test_a_screenshot_and_a_large_photo_have_the_same_lines(sans, zoom):
    pixels = paragraph(sans, 44, 10).pixels
    size = round(zoom * pixels.shape[1]), round(zoom * len(pixels))
    expected = np.array([line.box for line in fwpy.prepare_page(pixels).lines])
    lines = fwpy.prepare_page(Image.fromarray(pixels).resize(size, Image.Resampling.LANCZOS)).lines
    assert np.array([line.box for line in lines]) / zoom == pytest.approx(expected, abs=8)
    for line in lines:
        ends = np.append(line.outlines.points.min(0), line.outlines.points.max(0))
        assert ends == pytest.approx(line.box, abs=2 + zoom)


def test_the_tips_of_a_neighbour_are_not_part_of_a_cropped_line(sans):
    page = paragraph(sans, 44, 3)
    above, own = (np.flatnonzero((page.lines == number).any(1)) for number in (1, 2))
    crop = np.s_[above[-1] - 7 : own[-1] + 6]
    found = fwpy.prepare_page(page.pixels[crop])
    assert len(found.lines) == 1
    assert set(page.lines[crop][found.ink()]) == {0, 2}


def test_runs_that_meet_are_merged():
    first = np.int32([[0, 0, 4], [0, 9, 12], [1, 3, 5]])
    second = np.int32([[0, 1, 2], [0, 4, 6], [2, 0, 1]])
    assert join_runs([first, second]).tolist() == [[0, 0, 6], [0, 9, 12], [1, 3, 5], [2, 0, 1]]


def test_scribes_write_by_hand(data):
    for path in sorted((data / "handwriting/arabic_manuscripts").glob("*.jpg"))[::4]:
        kinds = [line.kind for line in fwpy.prepare_page(path).lines]
        assert kinds.count("handwriting") > 0.8 * len(kinds)


def test_page_numbers_take_the_style_of_their_page(fonts, data):
    lines = fonts.analyze(data / "cases/contents-nazanin.png").lines
    assert len(lines) > 10
    assert not any(line.bold or line.italic for line in lines)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_page_gives_the_upright_pages_lines(examples, turns):
    pixels = fwpy.read_page(examples / "questioned.png").pixels
    upright = fwpy.prepare_page(pixels)
    turned = fwpy.prepare_page(np.rot90(pixels, turns))
    assert np.array_equal(turned.ink(), np.rot90(upright.ink(), turns))
    assert [line.kind for line in turned.lines] == ["handwriting"] * 4
    assert (turned.outlines.fill(turned.ink().shape) == turned.ink()).mean() > 0.999


def test_a_note_across_the_margin_is_not_part_of_the_hand(examples):
    pixels = fwpy.read_page(examples / "questioned.png").pixels
    note = np.rot90(pixels[40:220, -len(pixels) :])
    page = np.hstack([note, pixels])
    assert len(fwpy.prepare_page(page).lines) == 5
    assert not fwpy.WriterIdentifier().prepare(page).ink()[:, : note.shape[1]].any()


@pytest.mark.parametrize("number", [46, 63, 135, 192, 217, 351])
def test_a_page_that_the_network_doubts_is_tried_upside_down(data, number):
    pixels = fwpy.read_dataset(data / "handwriting/pohdb")[number].read().pixels
    assert np.cos(fwpy.prepare_page(pixels).angle) > 0.9
    assert np.cos(fwpy.prepare_page(np.rot90(pixels, 2)).angle) < -0.9


@pytest.mark.parametrize("name", ["062_2", "067_1", "087_1"])
def test_an_upright_latin_page_that_the_network_doubts_stays_upright(data, name):
    assert abs(fwpy.prepare_page(data / f"handwriting/icdar2013/{name}.tif").angle) < 0.1


def test_no_ink_is_in_two_lines(data):
    page = fwpy.prepare_page(fwpy.read_dataset(data / "handwriting/pohdb")[166])
    assert sum(run_area(line.runs) for line in page.lines) == page.ink().sum()


def test_a_calligrapher_writes_by_hand(data):
    page = fwpy.find_handwriting(data / "handwriting/arabic_manuscripts/michigan_isl_ms_353_1.jpg")
    assert sum(line.box[2] - line.box[0] > 500 for line in page.lines) == 10


def persian_sentence(data, number):
    return fwpy.read_dataset(data / "handwriting/pohdb")[number].read().pixels


@pytest.mark.parametrize(("number", "lines"), [(74, 5), (240, 3), (277, 3), (357, 4)])
def test_a_neat_hand_in_a_broad_pen_is_handwriting(data, number, lines):
    pixels = ndimage.minimum_filter(persian_sentence(data, number), 3)
    assert len(fwpy.find_handwriting(pixels).lines) >= lines - 1


def test_a_line_is_not_given_up_for_half_of_it_at_another_size(data):
    pixels = ndimage.minimum_filter(persian_sentence(data, 351), 3)
    assert fwpy.prepare_page(pixels).ink()[pixels < 100].mean() > 0.9


@pytest.mark.parametrize(("number", "lines"), [(58, 4), (135, 5)])
def test_large_handwriting_among_small_print_keeps_its_short_lines(data, sans, number, lines):
    written = persian_sentence(data, number)
    text = [(synth.random_text(90, 0), sans, 46)]
    printed = synth.render_page(text, (500, 2000), margin=30).pixels
    answer = np.pad(written, ((100, 100), (100, 1900 - written.shape[1])), constant_values=255)
    page = fwpy.find_handwriting(np.vstack([printed, answer, printed]))
    assert len(page.lines) == lines
    assert page.ink()[500:-500].sum() == page.ink().sum()


def test_worn_type_is_not_taken_for_a_neat_hand(data):
    for path in sorted((data / "pages").glob("*.jpg")):
        lines = fwpy.prepare_page(path).lines
        assert [line.kind for line in with_neat_hands(lines)] == [line.kind for line in lines]
