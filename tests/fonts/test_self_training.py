"""What unlabelled lines add to a few labels, and what they must not cost."""

from dataclasses import replace

import numpy as np
import pytest

import fwpy
from fwpy import synth
from fwpy.learn.adaptive import self_train


def test_the_vote_labels_better_than_the_nearest_label_does(rng):
    truth = np.repeat(np.arange(4), 80)
    points = (rng.normal(size=(4, 30))[truth] + rng.normal(0, 1.8, (320, 30))).astype(np.float32)
    given = np.where(np.arange(320) % 80 == 0, truth, -1)
    by_nearest_label = (points @ points[::80].T).argmax(1)

    classes = self_train(points, given, np.ones(320, np.float32), np.ones((320, 4), bool))

    assert np.mean(classes == truth) > np.mean(by_nearest_label == truth) + 0.1


@pytest.fixture(scope="module")
def books(data):
    """Of each of seven books: two draws of three labelled lines, 100 unlabelled, and 30 to test."""
    lines = fwpy.read_dataset(data / "printed/book_lines/manifest.csv")
    lines.sort(key=lambda line: line.path)
    names = sorted({line.label for line in lines})
    by_book = [[line for line in lines if line.label == name] for name in names]
    draws = [[line for own in by_book for line in own[first:][:3]] for first in (0, 110)]
    unlabelled = [replace(line, label=None) for own in by_book for line in own[3:103]]
    return draws, unlabelled, [line for own in by_book for line in own[-30:]]


def test_unlabelled_lines_of_the_same_books_are_a_large_gain(books):
    draws, unlabelled, test = books
    alone = [fwpy.FontRecognizer().fit(labelled).score(test) for labelled in draws]
    helped = [fwpy.FontRecognizer().fit(labelled + unlabelled).score(test) for labelled in draws]
    assert np.mean(helped) > np.mean(alone) + 0.15


def test_a_book_in_another_font_costs_the_labelled_lines_nothing(data, examples):
    labelled = fwpy.read_dataset(examples / "fonts")
    book = list(fwpy.find_pages(data / "pages/scanned_book_100pages_ccitt.pdf"))[
        20:45
    ]  # one is blank
    model = fwpy.FontRecognizer().fit(labelled + book)
    assert [model.identify(line).label for line in labelled] == [line.label for line in labelled]
    assert (
        model.analyze(book[3]).summary
        == fwpy.FontRecognizer().fit(labelled).analyze(book[3]).summary
    )


def test_many_lines_in_a_font_that_resembles_a_labelled_one_are_not_learned(sans, mono, rng):
    def lines(font, count, **style):
        texts = (synth.random_text(9, rng) for _ in range(count))
        return [synth.render_line(text, font, 44, **style) for text in texts]

    labelled, labels = lines(sans, 2) + lines(mono, 2), list("aabb")
    others = lines(sans, 120, embolden=0.035)
    asked = lines(sans, 3) + lines(mono, 3)
    alone = fwpy.FontRecognizer().fit(labelled, labels)

    beside = fwpy.FontRecognizer().fit(labelled + others, labels + [None] * len(others))

    assert beside.predict_proba(asked) == pytest.approx(alone.predict_proba(asked), abs=1e-4)
