"""Results as a notebook shows them, and as pandas takes them."""

import base64
import io
import pickle
import shutil
import weakref
from dataclasses import asdict, replace

import lxml.html
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import ndimage

import fwpy
from fwpy.read.subject import LATEST
from fwpy.report.legend import with_legend

NAME = '<img src="x"> & سارا'


def shown(result):
    return lxml.html.fromstring(result._repr_html_())


def pictures(result):
    sources = [image.get("src").partition(",")[2] for image in shown(result).iter("img")]
    return [Image.open(io.BytesIO(base64.b64decode(source))) for source in sources]


def cells(result):
    return [cell.text_content() for cell in shown(result).iter("td")]


@pytest.fixture
def questioned(examples, tmp_path):
    return shutil.copy(examples / "questioned.png", tmp_path)


def test_an_identification_shows_its_candidates_and_their_ink(writers, questioned):
    result = writers.rename("hand-b", NAME).identify(questioned, top=2)
    assert len(pictures(result)) >= 3
    assert NAME in cells(result)
    table = pd.DataFrame(result.records())
    assert table["label"].tolist() == [candidate.label for candidate in result.candidates]
    assert table["probability"].tolist() == [one.probability for one in result.candidates]
    assert table["rank"].tolist() == [1, 2]


def test_an_abstention_keeps_a_row(writers):
    result = writers.identify(np.full((99, 99), 255, np.uint8))
    (row,) = result.records()
    assert (row["label"], row["status"]) == (None, "too-little-text")
    assert result.reason in cells(result)


def test_a_verification_shows_both_sides(examples, questioned):
    known = (examples / "writers/hand-b/1.png").read_bytes()
    result = fwpy.WriterIdentifier().verify(questioned, io.BytesIO(known))
    assert len(pictures(result)) >= 2
    assert pd.DataFrame(result.records())["log10_lr"].tolist() == [result.log10_lr]
    assert f"{result.log10_lr:.3g}" in cells(result)


def test_an_analysis_gives_its_lines_and_words_as_records(fonts, examples):
    analysis = fonts.analyze(examples / "page.png")
    lines = pd.DataFrame(analysis.records())
    assert lines["family"].tolist()[:2] == ["Titr", "Nazanin"]
    assert tuple(lines.loc[0, ["x0", "y0", "x1", "y1"]]) == analysis.lines[0].box
    words = pd.DataFrame(analysis.records(words=True))
    assert words.groupby("line").size().tolist() == [len(line.words) for line in analysis.lines]


def test_fonts_show_their_page(fonts, examples):
    page = fwpy.read_page(examples / "page.png")
    analysis = fonts.analyze(page.pixels)
    assert len(pictures(analysis)) == 1 + len(analysis.lines)
    assert "Titr" in cells(analysis)
    result = fonts.identify(examples / "fonts/Zar/1.png")
    assert len(pictures(result)) == 1
    assert result.records()[0]["size_pt"] == result.size_pt

    plain = np.asarray(fwpy.report.font_overlay(page, analysis, legend=False))
    page_part, strip = np.split(np.asarray(fwpy.report.font_overlay(page, analysis)), [len(plain)])
    assert np.array_equal(page_part, plain)
    colours = np.unique(strip[np.ptp(strip, axis=2) > 0], axis=0)
    assert len(colours) == len(analysis.summary)


def test_a_file_that_has_changed_is_not_shown_under_the_old_answer(writers, questioned, examples):
    result = writers.identify(questioned)
    shutil.copy(examples / "writers/hand-a/1.png", questioned)
    assert pictures(result) == []
    assert "hand-b" in cells(result)


def test_an_erased_writers_ink_is_not_shown(writers, questioned):
    result = writers.identify(questioned)
    writers.remove("hand-b")
    assert len(pictures(result)) == 1


def test_a_result_stays_small(writers, questioned):
    page = fwpy.read_page(questioned)
    result = writers.identify(page)
    assert len(pickle.dumps(result)) < 5000
    assert pickle.loads(pickle.dumps(result)) == result == replace(result)
    assert "_subject" not in asdict(result)
    assert len(pictures(pickle.loads(pickle.dumps(writers.identify(questioned))))) == 1

    alive = weakref.ref(page)
    del page
    assert pictures(result)
    for _ in range(LATEST):
        writers.identify(np.full((9, 9), 255, np.uint8))
    assert alive() is None


@pytest.mark.parametrize("width", [40, 1500])
def test_a_legend_shows_every_colour_and_moves_no_pixel(rng, width):
    picture = Image.fromarray(rng.integers(0, 256, (30, width, 3), np.uint8))
    colours = [(250, 0, 10 * number) for number in range(12)]
    entries = [("#{:02x}{:02x}{:02x}".format(*colour), "Noto Naskh Arabic") for colour in colours]
    sheet = np.asarray(with_legend(picture, entries))
    assert np.array_equal(sheet[:30, :width], picture)
    assert set(colours) <= set(map(tuple, sheet[30:].reshape(-1, 3).tolist()))


def test_a_persian_name_in_a_legend_is_joined():
    strip = np.asarray(with_legend(Image.new("RGB", (2200, 1), "white"), [("white", "سلسله")]))
    assert ndimage.label(strip[2:, :, 0] < 128, np.ones((3, 3)))[1] == 1
