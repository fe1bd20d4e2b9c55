"""What unlabelled lines add to a few labels, and what they must not cost."""

from dataclasses import replace

import numpy as np
import pytest

import fwpy
from fwpy.learn.adaptive import self_train


def test_the_vote_labels_better_than_the_nearest_label_does(rng):
    truth = np.repeat(np.arange(4), 80)
    points = (rng.normal(size=(4, 30))[truth] + rng.normal(0, 1.8, (320, 30))).astype(np.float32)
    given = np.where(np.arange(320) % 80 == 0, truth, -1)
    by_nearest_label = (points @ points[::80].T).argmax(1)

    classes = self_train(points, given, np.ones(320, np.float32), np.ones(320, bool))

    assert np.mean(classes == truth) > np.mean(by_nearest_label == truth) + 0.1


@pytest.fixture(scope="module")
def books(data):
    """Three labelled lines of each of seven books, 100 unlabelled ones, and 30 to test."""
    lines = fwpy.read_dataset(data / "printed/book_lines/manifest.csv")
    lines.sort(key=lambda line: line.path)
    names = sorted({line.label for line in lines})
    by_book = [[line for line in lines if line.label == name] for name in names]
    labelled = [line for own in by_book for line in own[:3]]
    unlabelled = [replace(line, label=None) for own in by_book for line in own[3:103]]
    return labelled, unlabelled, [line for own in by_book for line in own[-30:]]


def test_unlabelled_lines_of_the_same_books_are_a_large_gain(books):
    labelled, unlabelled, test = books
    alone = fwpy.FontRecognizer().fit(labelled).score(test)
    helped = fwpy.FontRecognizer().fit(labelled + unlabelled).score(test)
    assert helped > alone + 0.15
