"""The leave-one-out figures, against their definitions."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import cosine_similarity

import fwpy
from fwpy.evaluate import evaluate_writers

WRITERS = np.repeat(np.arange(12), [1, 2, 3, 6] * 3)


def samples(labels, documents=None):
    return [
        fwpy.Sample(f"{page}.png", label, columns={"doc": documents[page]} if documents else {})
        for page, label in enumerate(labels)
    ]


def retrieval(dataset, rows, ranking="plain"):
    return evaluate_writers(dataset, [], vectors={"mine": rows})["mine"].retrieval[ranking]


def test_the_figures_follow_their_definitions(rng):
    rows = rng.normal(size=(12, 20))[WRITERS] + rng.normal(size=(36, 20))
    cosines, hits, precisions = cosine_similarity(rows), [], []
    for page in np.flatnonzero(np.bincount(WRITERS)[WRITERS] > 1):
        own, row = np.delete(WRITERS[page] == WRITERS, page), np.delete(cosines[page], page)
        hits.append(own[np.argsort(-row)])
        precisions.append(average_precision_score(own, row))

    found = retrieval(samples(WRITERS.tolist()), rows)

    assert len(found.queries) == 33
    assert found.mean_average_precision().value == pytest.approx(np.mean(precisions))
    for k in (1, 2, 3, 5):
        soft, hard = (
            [own[:k].any() for own in hits],
            [own[:k].all() for own in hits if own.sum() >= k],
        )
        assert found.top(k).value == pytest.approx(np.mean(soft))
        assert found.hard_top(k).value == pytest.approx(np.mean(hard))
    assert found.hard_top(6) is None


def test_a_query_gets_no_credit_for_its_own_document():
    rows = [[1, 0, 0], [1, 0.1, 0], [0, 0, 1], [1, 1, 0.1]]
    found = retrieval(samples(["a", "a", "a", None], ["x", "x", "y", "z"]), rows)
    assert found.relevant.tolist() == [1, 1, 2]
    assert found.ranks.tolist() == [2, 2, 2]


def test_equal_vectors_earn_nothing():
    assert retrieval(samples("aabb"), np.ones((4, 3))).ranks.tolist() == [3] * 4


@pytest.mark.parametrize("ranking", ["plain", "reranked"])
def test_a_page_without_a_vector_finds_nothing_and_is_not_found(ranking):
    rows = np.eye(3)[[0, 0, 0, 1, 1, 2, 2]]
    rows[0] = np.nan
    found = retrieval(samples("aaabbcc"), rows, ranking)
    assert found.precisions.tolist() == [0, 0.5, 0.5, 1, 1, 1, 1]


def test_your_own_vectors_are_reranked_without_their_labels(rng):
    writers, scripts = np.arange(80) // 4, np.arange(80) % 2
    rows = rng.normal(size=(20, 200))[writers] + 3 * rng.normal(size=(2, 200))[scripts]
    rows += rng.normal(size=(80, 200))

    def precision(labels, ranking):
        return retrieval(samples(labels.tolist()), rows, ranking).mean_average_precision().value

    assert precision(writers, "plain") < 0.5
    assert precision(writers, "reranked") > 0.95
    assert precision(rng.permutation(writers), "reranked") < 0.2


def test_a_split_of_your_own_replaces_the_protocol():
    scores = evaluate_writers(samples("abab"), [], vectors={"x": np.eye(4)}, split=[([0, 1], [2])])
    assert not scores["x"].retrieval
