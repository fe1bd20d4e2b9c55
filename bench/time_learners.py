from functools import partial

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import fwpy
from fwpy import features


def clusters(count, rng):
    """Ten overlapping classes in 400 dimensions, with a tenth of the labels."""
    y = np.arange(count) % 10
    x = rng.normal(0, 0.17, (10, 400))[y] + rng.standard_normal((count, 400))
    return x.astype(np.float32), np.where(np.arange(count) < count // 10, y, -1)


def stock_centres(rows):
    means = KMeans(round(2 * len(rows) ** 0.5), init="random", n_init=1, max_iter=8, random_state=0)
    return means.fit(rows).cluster_centers_


def stock_network(x, y):
    centres = np.vstack([stock_centres(x[y == label]) for label in np.unique(y)])
    units = partial(rbf_kernel, Y=centres, gamma=1 / x.var(0).sum())
    ridge = RidgeClassifier(1e-3).fit(units(x).astype(float), y)
    return lambda rows: ridge.predict(units(rows))


def stock_vote(x, given):
    y = given.copy()
    for _ in range(10):
        known, waiting = y >= 0, np.flatnonzero(y < 0)
        if not len(waiting):
            break
        svm = SVC(C=10).fit(x[known], y[known])
        voters = (
            svm.predict,
            stock_network(x[known], y[known]),
            KNeighborsClassifier(10).fit(x[known], y[known]).predict,
        )
        a, b, c = (voter(x[waiting]) for voter in voters)
        y[waiting] = np.where((a == b) | (a == c), a, np.where(b == c, b, -1))
        if (y[waiting] < 0).all():
            return svm
    return SVC(C=10).fit(x[y >= 0], y[y >= 0])


def test_vote(race, rng):
    x, y = clusters(5000, rng)
    race(
        partial(fwpy.MajorityVoteSelfTraining().fit, x, y),
        title="Self-training by vote",
        sklearn=partial(stock_vote, x, y),
    )


def test_knn_classifier(race, rng):
    x, y = clusters(5000, rng)[0], np.arange(5000) % 10
    race(
        lambda: fwpy.KNNClassifier().fit(x, y).predict(x),
        title="Nearest-neighbour classifier",
        sklearn=lambda: KNeighborsClassifier(10).fit(x, y).predict(x),
    )


def test_rbf_network(race, rng):
    x, y = clusters(5000, rng)[0], np.arange(5000) % 10
    race(
        lambda: fwpy.RBFNetworkClassifier().fit(x, y).predict(x),
        title="RBF network",
        sklearn=lambda: stock_network(x, y)(x),
    )


@pytest.mark.parametrize("name", [name for name in features.__all__ if name != "TextureBlocks"])
def test_100_textures(race, rng, name):
    textures = (rng.random((100, 128, 128)) > 0.8).astype(np.uint8)
    race(partial(getattr(features, name)().transform, textures), title=f"`{name}` of 100 textures")
