"""Pages that cannot be scored, and the rows that a split chooses."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import fwpy
from fwpy.evaluate import evaluate_fonts, evaluate_writers, export_scores, font_learning_curves

BLANK = np.full((200, 200), 255, np.uint8)


@pytest.fixture
def lines(examples):
    return fwpy.read_dataset(examples / "fonts")


@pytest.fixture
def pages(examples):
    return fwpy.read_dataset(examples / "writers")


@pytest.mark.parametrize("method", ["auto", "pretrained"])
def test_a_refused_line_counts_as_wrong_at_every_depth(lines, method, caplog):
    samples = [*lines, fwpy.Sample("missing.png", "Homa")]
    scores = evaluate_fonts(samples, [method])[method]

    expected = pytest.approx((6 / 7 + 1 + 1) / 3)
    assert (scores.top(1).value, scores.top(99).value, scores.cmc(99)[-1]) == (expected,) * 3
    assert scores.mean_average_precision().value == expected
    assert scores.confusion().sum() == 18
    assert "missing.png" in caplog.text


def test_a_refused_page_counts_as_wrong_and_is_exported_without_an_answer(pages, tmp_path):
    results = evaluate_writers([*pages, fwpy.Sample(BLANK, "hand-a")])
    export_scores(results, tmp_path / "scores.csv")

    rows = csv.DictReader((tmp_path / "scores.csv").read_text("utf-8-sig").splitlines())
    assert results["auto"].top(5).value == pytest.approx((2 / 3 + 1 + 1) / 3)
    assert [(row["answer"], row["rank"]) for row in rows if not row["file"]] == [("", "")]


def test_a_writer_whose_only_enrolled_page_is_refused_is_missed(pages):
    scores = evaluate_writers([fwpy.Sample(BLANK, "hand-a"), *pages[1:]])["auto"]
    assert scores.top(5).value == pytest.approx(2 / 3)


def test_the_papers_protocol_counts_a_refused_page_as_wrong(pages):
    samples = [*pages, fwpy.Sample(BLANK, "hand-d")]
    scores = evaluate_writers(samples, ["gabor-moments"], split="paper")["gabor-moments"]
    assert scores.top(5).value == pytest.approx(3 / 4)


def test_one_page_under_two_labels_is_refused_once(pages, caplog):
    scores = evaluate_writers([*pages, replace(pages[0], label="hand-b")])["auto"]
    assert scores.refused.sum() == 1
    assert "the same page" in caplog.text


def test_a_learning_curve_counts_a_refused_line_as_wrong(lines):
    samples = [*lines, fwpy.Sample(BLANK, "Homa")]
    split = [([1, 2, 7, 8, 13, 14], [0, 6, 12, 18])]
    curves = font_learning_curves(samples, [2], split=split, seeds=1)
    assert curves["auto, supervised"].item() == pytest.approx((1 / 2 + 1 + 1) / 3)


def test_a_dataset_without_a_usable_page_is_an_error():
    with pytest.raises(fwpy.NoInkError):
        evaluate_writers([fwpy.Sample(BLANK, "a")] * 2)


@pytest.mark.parametrize("as_column", [True, False])
def test_a_fitted_model_is_tested_on_the_splits_rows(lines, as_column):
    test = np.arange(18) % 6 == 0
    sides = np.where(test, "test", "train")
    samples = [replace(s, columns={"side": side}) for s, side in zip(lines, sides, strict=True)]
    split = "side" if as_column else iter([(~test, test)])

    results = evaluate_fonts(samples, ["pretrained", "auto"], split=split)

    for scores in results.values():
        assert [query.path for query in scores.queries] == [line.path for line in lines[::6]]


def test_a_line_in_a_font_that_the_model_lacks_is_named(lines, caplog):
    evaluate_fonts([lines[0], replace(lines[1], label="Rare")], ["pretrained"])
    assert lines[1].path in caplog.text
