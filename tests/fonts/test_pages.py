"""What a page's lines tell about one another, on rendered and on real scans."""

import shutil

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, adjusted_rand_score

import fwpy


def test_a_scanned_page_with_latin_words_and_a_bold_paragraph(fonts, data):
    lines = fonts.analyze(data / "pages/multipage_g4.tif").lines
    assert {line.candidates[0].label for line in lines} == {"Lotus"}
    assert np.mean([line.family == "Lotus" for line in lines]) > 0.85
    assert [line.bold for line in lines[-9:]] == [False] * 3 + [True] * 6
    assert [line.family for line in lines[-6:]] == ["Lotus"] * 6


def test_heavy_old_type_is_not_bold(fonts, data):
    lines = fonts.analyze(data / "pages/arabic_book_grey300.tif").lines
    assert sum(bool(line.bold) for line in lines) <= 2


def test_scanned_books_are_grouped_by_typeface(fonts, data):
    samples = fwpy.read_dataset(data / "printed/book_lines/manifest.csv")
    chosen = [s for s in samples if s.label in ("IbnAthir.Kamil", "Yacqubi.Tarikh")]
    # Two lines move the index of one draw by 0.15, so several are averaged.
    draws = [chosen[first::10] for first in range(6)]
    indices = [adjusted_rand_score([s.label for s in own], fonts.cluster(own)) for own in draws]
    assert np.mean(indices) > 0.9


def test_enrolled_books_in_one_typeface_are_told_apart_by_whole_lines(data):
    samples = fwpy.read_dataset(data / "printed/book_lines/manifest.csv")
    model = fwpy.FontRecognizer.pretrained().enroll(samples[::50])
    asked = samples[3::7]
    whole = model.predict(asked)
    parted = [model.analyze(sample).lines[0].candidates[0].label for sample in asked]
    truth = [sample.label for sample in asked]
    assert accuracy_score(truth, whole) > accuracy_score(truth, parted) + 0.02


def test_a_folders_fonts_without_persian_are_passed_over(sans, tmp_path, caplog):
    latin = shutil.copy(sans.with_name("STIXGeneral.ttf"), tmp_path)
    for alone in (latin, tmp_path):
        with pytest.raises(fwpy.InputError, match="lacks the letters"):
            fwpy.FontRecognizer().add_fonts(alone)
    shutil.copy(sans, tmp_path)
    assert fwpy.FontRecognizer().add_fonts(tmp_path).classes_.tolist() == ["DejaVu Sans"]
    assert "STIXGeneral" in caplog.text
