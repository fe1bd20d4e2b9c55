from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from sklearn.datasets import load_sample_images

import fwpy
from fwcore.runs import paint_runs
from fwpy import synth
from fwpy.encode.textures import _sharpest_angle
from fwpy.synth.degrade import rule, shade, skew


@pytest.fixture(scope="module")
def page(sans):
    paragraphs = [(synth.random_text(3, 0), sans, 64), (synth.random_text(400, 1), sans, 34)]
    return synth.render_page(paragraphs, (1100, 1500), columns=2, margin=90, gutter=80)


def check_lines(pixels, truth):
    """Each true line is found whole and alone, dots included, in order."""
    prepared = fwpy.prepare_page(pixels)
    assert len(prepared.lines) == truth.max()
    for number, line in enumerate(prepared.lines, 1):
        counts = np.bincount(truth[paint_runs(line.runs, truth.shape)], minlength=number + 1)
        assert counts[number] > 0.99 * counts[1:].sum()
        assert counts[number] > 0.85 * (truth == number).sum()
    return prepared


def framed(pixels):
    pixels = pixels.copy()
    pixels[:40] = pixels[:, -55:] = 5
    pixels[70:1040, 749:752] = 0
    return pixels


def shown_through(pixels):
    back = ndimage.gaussian_filter(np.roll(pixels[:, ::-1], 25, 0), 1.5)
    return np.minimum(pixels, 200 + back // 5)


def specked(pixels):
    return pixels * (np.random.default_rng(0).random(pixels.shape) >= 3e-4)


SPOILERS = {
    "clean": lambda p: p,
    "shadow": lambda p: shade(p, 0),
    "pale": lambda p: 170 + p // 4,
    "light on dark": lambda p: ~p,
    "show-through": shown_through,
    "ruled": lambda p: rule(p, 71),
    "border and column rule": framed,
    "specks": specked,
    "phone": lambda p: synth.degrade(p, "phone", 0),
}


@pytest.mark.parametrize("name", SPOILERS)
def test_lines_survive(page, name):
    check_lines(SPOILERS[name](page.pixels), page.lines)


@pytest.mark.parametrize("degrees", [-14, 3, 90, 180, 275])
def test_skew_and_turns(page, degrees):
    truth = np.asarray(Image.fromarray(page.lines.astype(np.uint8)).rotate(degrees, expand=True))
    angle = np.degrees(check_lines(skew(page.pixels, degrees), truth).angle)
    assert abs((angle + degrees + 180) % 360 - 180) < 0.3


def test_curved_lines(sans):
    page = synth.render_page([(synth.random_text(200, 2), sans, 34)], (900, 1200), margin=120)
    y, x = np.indices(page.pixels.shape)
    bent = [y - 70 * (x / 1200) ** 3, x]
    check_lines(
        ndimage.map_coordinates(page.pixels, bent, order=1, cval=255),
        ndimage.map_coordinates(page.lines, bent, order=0),
    )


def test_a_table_is_read_by_rows_from_the_right(sans):
    pixels = np.full((500, 1300), 255, np.uint8)
    truth = np.zeros(pixels.shape, int)
    for number, (row, column) in enumerate(np.ndindex(4, 3), 1):
        cell = synth.render_line("کتاب‌های مدرسه", sans, 36)
        top, right = 70 + 100 * row, 1230 - 400 * column
        area = np.s_[top : top + len(cell), right - cell.shape[1] : right]
        pixels[area] = cell
        truth[area] = number * (cell < 128)
    for offset in range(3):
        pixels[50 + offset : 453 : 100, 50:1253] = pixels[50:453, 50 + offset : 1253 : 400] = 0
    check_lines(pixels, truth)


def test_a_panel_of_light_text_is_read(page):
    pixels = page.pixels.copy()
    y, x = np.nonzero(page.lines == 1)
    panel = np.s_[y.min() - 14 : y.max() + 14, x.min() - 25 : x.max() + 25]
    pixels[panel] = ~pixels[panel]
    check_lines(pixels, page.lines)


@pytest.mark.parametrize("text", ["کتاب", "سلام بر همه دوستان"])
@pytest.mark.parametrize("size", [24, 300])
def test_a_word_is_a_page(sans, text, size):
    pixels = synth.render_line(text, sans, size, margin=2)
    prepared = fwpy.prepare_page(pixels)
    assert (len(prepared.lines), round(prepared.angle, 1)) == (1, 0)
    assert prepared.ink()[pixels < 100].mean() > 0.95


def test_a_page_number_in_a_wide_crop_is_one_line(data):
    (line,) = fwpy.prepare_page(data / "printed/book_lines/Dhahabi.Tarikh/000263.png").lines
    assert line.box == pytest.approx((148, 24, 224, 59), abs=2)


@pytest.mark.parametrize(("top", "left"), [(306, 305), (275, 184), (304, 252), (135, 148)])
def test_a_small_piece_of_a_photograph_is_not_taken_for_a_cropped_word(top, left):
    grey = np.asarray(Image.fromarray(load_sample_images().images[0]).convert("L"))
    assert fwpy.prepare_page(grey[top : top + 60, left : left + 150]).lines == []


def test_few_small_pieces_of_photographs_have_a_line(rng):
    found = []
    for photo in load_sample_images().images:
        grey = np.asarray(Image.fromarray(photo).convert("L"))
        for top, left in rng.integers(np.subtract(grey.shape, (60, 150)), size=(100, 2)):
            found.append(bool(fwpy.prepare_page(grey[top : top + 60, left : left + 150]).lines))
    assert np.mean(found) < 0.06


@pytest.mark.parametrize(
    "name",
    [
        "IbnFaqihHamadhani.Buldan/a_000160",
        "IbnFaqihHamadhani.Buldan/a_000248",
        "Dhahabi.Tarikh/000291",
    ],
)
def test_a_page_number_that_touches_its_crops_edges_is_a_line(data, name):
    assert len(fwpy.prepare_page(data / f"printed/book_lines/{name}.png").lines) == 1


def test_large_writing_in_a_thin_pen_keeps_its_ink(data):
    page = fwpy.find_handwriting(data / "handwriting/pohdb/w007/s0.png")
    pixels = page.page.pixels
    kept = np.any([paint_runs(line.runs, pixels.shape) for line in page.lines], 0)
    assert kept[pixels < 128].mean() > 0.85


def test_pages_without_text_have_no_lines(rng):
    for pixels in (
        np.ones((400, 300)),
        np.zeros((400, 300)),
        rng.normal(0.8, 0.02, (400, 300)),
        rng.random((900, 900)),
        np.indices((900, 900)).sum(0) % 2,
    ):
        assert fwpy.prepare_page(pixels).lines == []


def test_regions(page):
    y, x = np.nonzero(page.lines == 3)
    x0, y0, x1, y1 = box = x.min() - 3, y.min() - 3, x.max() + 3, y.max() + 3
    mask = np.zeros(page.pixels.shape, bool)
    mask[y0:y1, x0:x1] = True
    for region in (box, [(x0, y0), (x1, y0), (x1, y1), (x0, y1)], mask, ",".join(map(str, box))):
        assert set(page.lines[fwpy.prepare_page(page.pixels, region).ink()]) == {0, 3}
    with pytest.raises(fwpy.InputError, match="outside"):
        fwpy.prepare_page(page.pixels, (5000, 0, 6000, 9))


def test_real_pages_agree_across_resolutions(data):
    low = fwpy.prepare_page(data / "pages/arabic_book_grey300.tif")
    high = fwpy.prepare_page(data / "pages/arabic_book_bw600.tif")
    assert len(low.lines) == len(high.lines) == 27  # with the page number
    assert high.text_height == pytest.approx(2 * low.text_height, rel=0.05)
    assert len(fwpy.prepare_page(next((data / "formats/pagexml").glob("*.jpg"))).lines) > 30


def test_the_papers_texture_is_levelled_by_its_own_profile(examples):
    page = fwpy.find_handwriting(examples / "questioned.png")
    assert _sharpest_angle(replace(page, angle=0.03)) == pytest.approx(0, abs=0.008)
