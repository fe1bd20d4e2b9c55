"""Re-ranking, on descriptors with a known structure and on real pages."""

import numpy as np
import pytest
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score, average_precision_score

import fwpy
from fwpy.encode.quantized import quantize
from fwpy.learn import reduction
from fwpy.writers import collection
from fwpy.writers.collection import distance_matrix, reranked_matches

ENCODER = fwpy.WriterIdentifier().steps.encoder
LENGTH = 900
BLANK = np.full((200, 200), 255, np.uint8)


def bilingual(counts):
    """Descriptors and their writers. Each writer's pages alternate between two scripts."""
    rng = np.random.default_rng(0)
    writers = np.repeat(np.arange(len(counts)), counts)
    scripts = np.concatenate([np.arange(count) % 2 for count in counts])
    decay = np.arange(1, LENGTH + 1) ** -0.3
    hands = rng.normal(size=(len(counts), LENGTH))[writers]
    habits = rng.normal(size=(len(counts), 2, LENGTH))[writers, scripts]
    alphabets = rng.normal(size=(2, LENGTH))[scripts]
    texts, halves = 1.2 * rng.normal(size=(2, len(writers), LENGTH))
    vectors = (hands + 1.2 * habits + 1.5 * alphabets + texts) * decay
    return list(quantize(vectors, halves * decay)[:, None]), writers


def mean_precision(distances, writers):
    return np.mean(
        [
            average_precision_score(np.delete(writers == writer, page), -np.delete(row, page))
            for page, (writer, row) in enumerate(zip(writers, distances, strict=True))
            if (writers == writer).sum() > 1
        ]
    )


@pytest.mark.parametrize(
    ("counts", "gain"),
    [([4] * 30, 0.05), ([1, 1, 2, 3, 5, 8] * 6, 0.05)],
    ids=["even", "uneven"],
)
def test_reranking_finds_more_of_a_writers_pages(counts, gain):
    descriptors, writers = bilingual(counts)
    plain, reranked = (
        mean_precision(distance_matrix(ENCODER, descriptors, rerank), writers)
        for rerank in (False, True)
    )
    assert reranked > plain + gain


def test_reranking_costs_little_where_one_writer_has_a_third_of_the_pages():
    descriptors, writers = bilingual([1] * 60 + [30, 4, 4])
    plain, reranked = (
        mean_precision(distance_matrix(ENCODER, descriptors, rerank), writers)
        for rerank in (False, True)
    )
    assert reranked > plain - 0.02


def test_the_order_of_the_pages_tells_nothing(rng):
    descriptors, _ = bilingual([3] * 20)
    order = rng.permutation(60)
    shuffled = distance_matrix(ENCODER, [descriptors[page] for page in order], True)
    expected = distance_matrix(ENCODER, descriptors, True)[np.ix_(order, order)]
    assert shuffled == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 9, 40])
def test_the_matrix_is_one_that_scipy_takes_and_a_copy_is_at_zero(count, monkeypatch):
    monkeypatch.setattr(collection, "QUERIES_AT_A_TIME", 7)
    descriptors, _ = bilingual([1] * count)
    matrix = distance_matrix(ENCODER, [*descriptors, descriptors[0]], True)

    assert (squareform(matrix) >= 0).all()  # it checks the symmetry and the diagonal
    assert matrix[0, -1] == pytest.approx(0, abs=1e-4)
    assert (matrix[0, 1:-1] > 0.1).all()


def test_a_collection_of_more_pages_than_axes_keeps_its_accuracy(monkeypatch):
    descriptors, writers = bilingual([4] * 30)
    whole = mean_precision(distance_matrix(ENCODER, descriptors, True), writers)
    monkeypatch.setattr(reduction, "MOST_AXES", 80)
    monkeypatch.setattr(reduction, "BLOCK", 50)

    assert collection.hand_rows(descriptors).shape == (120, 80)
    assert mean_precision(distance_matrix(ENCODER, descriptors, True), writers) > whole - 0.05


def test_a_search_gives_the_querys_row_of_the_distances_and_then_the_rest():
    descriptors, _ = bilingual([4] * 10)
    row = distance_matrix(ENCODER, descriptors, True)[0, 1:]

    order, distances = reranked_matches(descriptors[0], descriptors[1:], np.linspace(0, 1, 45))

    assert order.tolist() == [*np.argsort(row), *range(39, 45)]
    assert distances[:39] == pytest.approx(np.sort(row), abs=1e-4)


def test_search_and_distances_agree_on_pages(writers, examples):
    pages = [examples / "questioned.png", *fwpy.read_dataset(examples / "writers")]
    row = writers.distances(pages)[0, 1:]
    found = {match.sample.source: match.distance for match in writers.search(pages[0], 6)}
    assert [found[page.path] for page in pages[1:]] == pytest.approx(row, abs=1e-3)


@pytest.mark.parametrize("method", ["auto", "gabor-moments"])
def test_a_refused_page_keeps_its_row(examples, method, caplog):
    pages, model = fwpy.read_dataset(examples / "writers")[:4], fwpy.WriterIdentifier(method)
    matrix = model.distances([pages[0], BLANK, *pages[1:]])

    assert np.isnan(matrix[1]).all() and np.isnan(matrix[:, 1]).all()
    assert np.delete(np.delete(matrix, 1, 0), 1, 1) == pytest.approx(model.distances(pages))
    assert matrix[0, 2] < matrix[0, 3:].min()
    assert "image 1" in caplog.text


@pytest.mark.parametrize(("question", "count"), [("distances", 30_001), ("cluster", 200_001)])
def test_too_many_pages_are_refused_before_any_is_read(question, count):
    with pytest.raises(fwpy.InputError, match="at most"):
        getattr(fwpy.WriterIdentifier(), question)([fwpy.Sample("missing.png")] * count)


@pytest.mark.parametrize(
    ("pages", "expected"),
    [([0], [0]), ([0, 1], [0, 0]), ([0, 2], [0, 1]), ([2, 0, 2, 4, 1], [0, 1, 0, 2, 1])],
)
def test_a_few_pages_are_clustered(examples, pages, expected):
    samples = fwpy.read_dataset(examples / "writers")
    assert fwpy.WriterIdentifier().cluster([samples[page] for page in pages]).tolist() == expected


def test_real_writers_are_found_across_scripts(data):
    samples = sorted(fwpy.read_dataset(data / "handwriting/icdar2013"), key=lambda one: one.label)
    writers = np.array([sample.label for sample in samples[:80]])
    assert mean_precision(fwpy.WriterIdentifier().distances(samples[:80]), writers) > 0.97


def test_real_homework_is_clustered(data):
    samples = fwpy.read_dataset(data / "handwriting/coursework")
    groups = fwpy.WriterIdentifier().cluster(samples)
    assert adjusted_rand_score([sample.label for sample in samples], groups) > 0.8
