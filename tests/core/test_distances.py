import pickle

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal

import fwcore
from fwcore import _knn

METRICS = ["euclidean", "chi2", "cosine"]


def check_search(queries, gallery, k, metric):
    exact = reference.distances(queries, gallery, metric)
    expected = np.sort(exact, axis=1)[:, :k]
    floor = 1e-11 if metric == "cosine" else 0

    direct = fwcore.knn(queries, gallery, k, metric)
    indexed = fwcore.KNNIndex(gallery, metric).query(queries, k)

    for distances, indices in (direct, indexed):
        of_chosen_rows = np.take_along_axis(exact, indices, 1)
        assert_allclose(distances, expected, rtol=1e-6, atol=floor)
        assert_allclose(of_chosen_rows, expected, rtol=1e-11, atol=floor)
        assert all(len(set(row)) == k for row in indices)


def with_zeros(rng, shape):
    return rng.random(shape) * (rng.random(shape) > 0.3)


@pytest.mark.parametrize("rows", [1, 3, 7, 8, 9, 15, 16, 17, 63, 64, 65, 700])
@pytest.mark.parametrize("features", [1, 17, 120, 600])
def test_chi2_sizes(rng, rows, features):
    x = with_zeros(rng, (6, features))
    y = with_zeros(rng, (rows, features))
    assert_allclose(fwcore.chi2_distances(x, y), reference.distances(x, y, "chi2"), rtol=1e-4)


@pytest.mark.parametrize("scale", [1e-30, 1e-12, 1e12, 1e30])
def test_chi2_holds_over_sixty_decades(rng, scale):
    x, y = (1 + rng.random((2, 9, 40))) * scale
    assert_allclose(fwcore.chi2_distances(x, y), reference.distances(x, y, "chi2"), rtol=1e-4)


def test_chi2_threads_and_batches_change_no_bit(rng):
    x, y = rng.random((101, 120)), rng.random((1500, 120))
    alone = np.vstack([fwcore.chi2_distances(row[None], y) for row in x])
    assert_array_equal(fwcore.chi2_distances(x, y, n_jobs=3), alone)
    assert_array_equal(fwcore.chi2_distances(y, x, n_jobs=3), fwcore.chi2_distances(y, x))


@pytest.mark.parametrize("features", [1, 7, 24, 33, 129, 531, 1100])
def test_chi2_of_a_lone_row_has_the_bits_of_a_batch(rng, features):
    x, y = with_zeros(rng, (5, features)), with_zeros(rng, (37, features))
    y[3, 0] = -0.0
    alone = np.vstack([fwcore.chi2_distances(row[None], y) for row in x])
    assert_array_equal(fwcore.chi2_distances(x, y), alone)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("queries", "rows", "features", "k"),
    [
        (1, 1, 1, 1),
        (2, 15, 2, 15),
        (3, 17, 3, 4),
        (7, 63, 15, 10),
        (6, 65, 17, 1),
        (13, 1100, 33, 10),
        (5, 2100, 8, 300),
        (4, 600, 401, 7),
    ],
)
def test_knn_sizes(rng, metric, queries, rows, features, k):
    check_search(rng.random((queries, features)), rng.random((rows, features)), k, metric)


@pytest.mark.parametrize("metric", METRICS)
def test_clusters_far_from_the_origin_and_each_other(rng, metric):
    centres = rng.random((4, 24)) * 1e5
    points = centres[rng.integers(4, size=1520)] + rng.random((1520, 24))
    check_search(points[:20], points[20:], 8, metric)


@pytest.mark.parametrize("metric", METRICS)
def test_rows_of_every_magnitude(rng, metric):
    points = rng.random((420, 9)) * 10.0 ** rng.integers(-30, 30, (420, 1))
    points[::50] = 0
    check_search(points[:20], points[20:], 5, metric)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", ["even", "tight clusters", "one large feature", "every magnitude"])
def test_many_long_queries_are_exact_too(rng, metric, kind):
    """These are shortlisted in bytes, whose rounding is largest beside one large value."""
    points = rng.standard_normal((2250, 99))
    if kind == "tight clusters":
        points = points[rng.integers(3, size=len(points))] + 0.02 * points
    if kind == "one large feature":
        points[:, 0] = rng.choice([-90, 90], len(points))
    if kind == "every magnitude":
        points *= 10.0 ** rng.integers(-25, 25, (len(points), 1))
    check_search(points[:131], points[131:], 4, metric)


@pytest.mark.parametrize("metric", METRICS)
def test_a_gallery_in_parts_gives_the_same_neighbours(rng, metric, monkeypatch):
    monkeypatch.setattr(_knn, "_VALUES_A_SHARD", 300)
    for k in (3, 45):  # fewer and more than a part holds
        check_search(rng.random((9, 10)), rng.random((400, 10)), k, metric)


def tied_search(rng, metric, k):
    """Queries, a gallery full of equal rows, and the right neighbours."""
    gallery = rng.integers(3, size=(3000, 4))
    queries = rng.integers(3, size=(9, 4))
    distances = reference.distances(queries, gallery, metric).round(9)
    return queries, gallery, distances.argsort(kind="stable")[:, :k]


@pytest.mark.parametrize("metric", METRICS)
def test_ties_go_to_the_lower_index(rng, metric):
    queries, gallery, expected = tied_search(rng, metric, 60)
    _, indices = fwcore.knn(queries, gallery, 60, metric)
    assert_array_equal(indices, expected)


@pytest.mark.parametrize("metric", METRICS)
def test_ties_go_to_the_lower_index_across_threads(rng, metric, monkeypatch):
    queries, gallery, expected = tied_search(rng, metric, 60)
    monkeypatch.setattr(_knn, "_VALUES_A_SHARD", 200)
    monkeypatch.setattr(_knn, "_TERMS_A_THREAD", 1)

    _, direct = fwcore.knn(queries, gallery, 60, metric, n_jobs=3)
    _, indexed = fwcore.KNNIndex(gallery, metric).query(queries, 60, n_jobs=2)

    assert_array_equal(direct, expected)
    assert_array_equal(indexed, expected)


def test_an_index_owns_its_rows_and_pickles(rng):
    gallery = rng.random((50, 6), np.float32)
    queries = gallery[:3].copy()
    index = fwcore.KNNIndex(gallery)

    gallery[:] = 0
    restored = pickle.loads(pickle.dumps(index))

    _, indices = restored.query(queries, 1)
    assert indices.ravel().tolist() == [0, 1, 2]


@pytest.mark.parametrize("k", [0, -1, 4, 1.5])
def test_an_impossible_k_is_refused(k):
    with pytest.raises(ValueError, match="k, in a gallery of 3 rows"):
        fwcore.knn(np.ones((1, 2)), np.ones((3, 2)), k)


@pytest.mark.parametrize("side", ["queries", "gallery"])
@pytest.mark.parametrize("count", [1, 9])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -1e-9])
def test_bad_values_are_refused_on_either_side(bad, count, side):
    queries = np.ones((count, 19))
    gallery = np.ones((1400, 19))
    spoilt = queries if side == "queries" else gallery
    spoilt[-1, -1] = bad
    metrics = ["chi2"] if bad < 0 else METRICS

    with pytest.raises(ValueError, match="NaN"):
        fwcore.chi2_distances(queries, gallery)
    for metric in metrics:
        with pytest.raises(ValueError, match="NaN"):
            fwcore.knn(queries, gallery, 1, metric)
        with pytest.raises(ValueError, match="NaN"):
            fwcore.KNNIndex(gallery, metric).query(queries, 1)


def test_empty_inputs_give_empty_results():
    empty, two = np.ones((0, 3)), np.ones((2, 3))
    assert fwcore.chi2_distances(empty, two).shape == (0, 2)
    assert fwcore.chi2_distances(two, empty).shape == (2, 0)
    assert fwcore.knn(empty, two, 2)[1].shape == (0, 2)


def test_an_empty_gallery_is_refused():
    with pytest.raises(ValueError, match="gallery of 0 rows"):
        fwcore.knn(np.ones((1, 3)), np.ones((0, 3)), 1)
