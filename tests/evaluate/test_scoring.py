import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import fwpy
from fwpy.evaluate import evaluate_fonts, evaluate_writers
from fwpy.evaluate.splits import Table

SAMPLES = [
    fwpy.Sample(
        f"{i}.png", "abc"[i % 3], columns={"doc": str(i // 4), "side": "test" if i % 2 else ""}
    )
    for i in range(36)
]


def test_documents_stay_on_one_side():
    folds = Table.of(SAMPLES).folds(None)
    assert all(not set(train // 4) & set(test // 4) for train, test in folds)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(36))
    with pytest.raises(fwpy.InputError, match="both sides"):
        Table.of(SAMPLES).folds("side")


def test_figures_agree_with_scikit_learn(rng):
    codes, train, test = np.arange(36) % 3, np.arange(24), np.arange(24, 36)
    rows = np.eye(3)[codes] + rng.normal(0, 0.7, (36, 3))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    scores = evaluate_writers(SAMPLES, [], vectors={"mine": rows}, split=[(train, test)])["mine"]
    cosines = rows[test] @ rows[train].T
    assert scores.top(1).value == pytest.approx(np.mean(codes[cosines.argmax(1)] == codes[test]))
    expected = np.mean(
        [
            average_precision_score(codes[train] == code, row)
            for code, row in zip(codes[test], cosines, strict=True)
        ]
    )
    assert scores.mean_average_precision().value == pytest.approx(expected)
    scores = evaluate_fonts(SAMPLES, [], vectors={"mine": rows})["mine"]
    assert scores.mean_average_precision().value == pytest.approx(
        average_precision_score(np.eye(3)[scores.truth], scores.scores)
    )
