import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import fwpy
from fwpy.evaluate import evaluate_fonts, evaluate_writers
from fwpy.evaluate.splits import Table

CODES = np.arange(36) % 3
DOCUMENTS = np.arange(36) // 4
TRAIN, TEST = np.arange(24), np.arange(24, 36)


def sample(index):
    columns = {"doc": str(DOCUMENTS[index]), "side": "test" if index % 2 else ""}
    return fwpy.Sample(f"{index}.png", "abc"[CODES[index]], columns=columns)


SAMPLES = [sample(index) for index in range(36)]


@pytest.fixture
def rows(rng):
    """Unit vectors whose classes overlap."""
    noisy = np.eye(3)[CODES] + rng.normal(0, 0.7, (36, 3))
    return noisy / np.linalg.norm(noisy, axis=1, keepdims=True)


def test_documents_stay_on_one_side():
    for train, test in Table.of(SAMPLES).folds(None):
        assert set(DOCUMENTS[train]).isdisjoint(DOCUMENTS[test])


def test_every_sample_is_tested_once():
    folds = Table.of(SAMPLES).folds(None)
    tested = np.concatenate([test for _, test in folds])
    assert sorted(tested) == list(range(36))


def test_a_split_through_a_document_is_refused():
    with pytest.raises(fwpy.InputError, match="both sides"):
        Table.of(SAMPLES).folds("side")


def test_writer_figures_agree_with_scikit_learn(rows):
    cosines = rows[TEST] @ rows[TRAIN].T
    top1 = np.mean(CODES[cosines.argmax(1)] == CODES[TEST])
    precisions = [
        average_precision_score(CODES[TRAIN] == code, row)
        for code, row in zip(CODES[TEST], cosines, strict=True)
    ]

    scores = evaluate_writers(SAMPLES, [], vectors={"mine": rows}, split=[(TRAIN, TEST)])["mine"]

    assert scores.top(1).value == pytest.approx(top1)
    assert scores.mean_average_precision().value == pytest.approx(np.mean(precisions))


def test_font_figures_agree_with_scikit_learn(rows):
    scores = evaluate_fonts(SAMPLES, [], vectors={"mine": rows})["mine"]

    expected = average_precision_score(np.eye(3)[scores.truth], scores.scores)
    assert scores.mean_average_precision().value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("places", "cells", "documents"),
    [
        ([0, 0, 0, 0], "1111", [0, 1, 2, 3]),  # as `writer cluster` writes them
        ([0, 1, 0, 1], "1۲12", [0, 1, 2, 3]),
        ([0, 0, 0, 0], "1122", [0, 0, 1, 1]),  # lines that were cut from two pages
    ],
)
def test_a_page_number_joins_files_unless_it_is_their_own(places, cells, documents):
    samples = [
        fwpy.Sample(f"{index}.tif", "a", place, columns={"page": cell})
        for index, (place, cell) in enumerate(zip(places, cells, strict=True))
    ]
    assert Table.of(samples).documents.tolist() == documents
