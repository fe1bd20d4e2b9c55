"""Writing among things that are not writing. The clutter is drawn here, not by the composites."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from sklearn.datasets import load_sample_images

import fwpy
from fwcore.outlines import trace_runs
from fwcore.runs import mask_runs
from fwpy import synth
from fwpy.segment.bindings import is_binding


@pytest.fixture(scope="module")
def written(examples):
    return fwpy.read_page(examples / "questioned.png").pixels


@pytest.fixture(scope="module")
def printed(sans):
    return synth.render_page([(synth.random_text(200, 3), sans, 40)], (520, 1100), margin=70)


def grid(shape, bow=0):
    y, x = np.indices(shape)
    bent = y + bow * (2 * x / shape[1] - 1) ** 2
    return np.where((bent % 59 < 2) | (x % 59 < 2), 120, 255).astype(np.uint8)


def on_a_desk(pixels, margin):
    noise = np.random.default_rng(0).normal(size=np.add(pixels.shape, 2 * margin))
    fibres = ndimage.gaussian_filter(noise, (1.5, 25))
    photo = (80 + 30 * fibres / fibres.std()).clip(0, 255).astype(np.uint8)
    photo[margin:-margin, margin:-margin] = 30 + pixels * 0.7
    return photo


def assert_finds(page, truth):
    """Most of the true ink is found, and little that is not next to it."""
    ink = page.ink()
    assert ink[truth].mean() > 0.88
    assert ndimage.binary_dilation(truth, iterations=2)[ink].mean() > 0.95


@pytest.mark.parametrize("bow", [0, 40])
def test_squared_paper_and_a_desk_are_left_out(written, bow):
    photo = on_a_desk(np.minimum(written, grid(written.shape, bow)), 200)
    page = fwpy.prepare_page(photo)
    assert [line.kind for line in page.lines] == ["handwriting"] * 4
    assert_finds(page, np.pad(written < 100, 200))


def test_text_on_a_halftone_keeps_its_own_shape(printed):
    screen = np.asarray(Image.new("L", printed.pixels.shape[::-1], 220).convert("1"))
    page = fwpy.prepare_page(printed.pixels * screen)
    assert len(page.lines) == printed.lines.max()
    assert_finds(page, printed.pixels < 100)


def test_a_watermark_is_left_out(printed, sans):
    mark = Image.fromarray(synth.render_line("پیش نویس", sans, 200))
    mark = mark.rotate(30, expand=True, fillcolor=255).resize((760, 520))
    pixels = printed.pixels.copy()
    pixels[:, 150:910] = np.minimum(pixels[:, 150:910], np.maximum(mark, 170))
    page = fwpy.prepare_page(pixels)
    assert len(page.lines) == printed.lines.max()
    assert_finds(page, printed.pixels < 100)


def test_dot_matrix_print_has_its_lines(printed):
    y, x = np.indices(printed.pixels.shape)
    struck = (printed.pixels[y // 4 * 4, x // 4 * 4] < 128) & (y % 4 < 3) & (x % 4 < 3)
    assert len(fwpy.prepare_page(~struck).lines) == printed.lines.max()


def test_blank_squared_paper_on_a_desk_has_no_line():
    assert fwpy.prepare_page(on_a_desk(grid((1400, 1100)), 200)).lines == []


@pytest.mark.parametrize("zoom", [1, 3])
def test_photographs_have_no_line(zoom):
    for photo in map(Image.fromarray, load_sample_images().images):
        assert fwpy.prepare_page(photo.resize((640 * zoom, 427 * zoom))).lines == []


def test_a_spiral_binding_is_no_line(data):
    for name in ("w20-c_25", "w28-b_40", "w28-c_43", "w33-a_49"):
        page = fwpy.prepare_page(data / f"handwriting/coursework/{name}.jpg")
        assert all(np.cos(line.angle - page.angle) > 0.5 for line in page.lines)


def test_only_what_repeats_across_the_page_is_a_binding(written):
    y, x = np.indices((900, 60))
    holes = mask_runs(np.hypot(y % 75 - 37, x - 30) < 18)
    words = fwpy.prepare_page(written).lines[0]
    row = replace(words, angle=np.pi / 2, height=40.0, outlines=trace_runs(holes)[0])
    assert is_binding(row, 0)
    assert not is_binding(row, np.pi / 2)
    assert not is_binding(words, np.pi / 2)


def test_a_scanner_apps_mark_is_not_handwriting(data):
    page = fwpy.prepare_page(data / "handwriting/coursework/w35-b_56.jpg")
    assert max(page.lines, key=lambda line: line.box[3]).kind == "print"
    assert sum(line.kind == "print" for line in page.lines) < 4
