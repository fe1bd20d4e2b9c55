import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import fwpy
from fwpy.learn.svm import GaussianSVM

LEARNERS = [fwpy.KNNClassifier, fwpy.RBFNetworkClassifier, fwpy.MajorityVoteSelfTraining]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", LEARNERS)
def test_scikit_learns_contract(kind):
    exempt = {"check_classifiers_classes": "-1 means unlabelled"}
    check_estimator(kind(), expected_failed_checks=exempt)


@pytest.mark.parametrize(("count", "classes"), [(200, 2), (300, 5), (1800, 4)])
def test_the_svm_agrees_with_libsvm(count, classes):
    x, y = make_blobs(count + 400, 6, centers=classes, cluster_std=6, random_state=0)
    x -= x[:count].mean(0)
    train, labels, test = x[:count], y[:count], x[count:]
    expected = SVC(C=10, break_ties=True).fit(train, labels).predict(test)

    found = GaussianSVM().fit(train, labels).predict(test)

    assert np.mean(found == expected) > 0.99


@pytest.mark.parametrize("at_once", [11_000, 150], ids=["whole", "in rounds"])
@pytest.mark.parametrize("features", [2, 60])
def test_the_svms_margins_are_libsvms(monkeypatch, features, at_once):
    monkeypatch.setattr("fwpy.learn.svm.PAIR_ROWS", at_once)
    x, y = make_blobs([333, 170], features, cluster_std=2 * features**0.75, random_state=0)
    x = np.vstack([x, x[:20]])
    y = np.append(y, 1 - y[:20])  # the same rows under both labels
    x -= x.mean(0)
    expected = SVC(C=10).fit(x, y).decision_function(x)

    svm = GaussianSVM().fit(x, y)

    margins = svm._margins(svm._centred(x))
    assert_allclose(margins[:, 1, 0], expected, atol=0.01)


def test_knn_agrees_with_scikit_learn():
    x, y = make_blobs(300, centers=2, cluster_std=4, random_state=0)
    expected = KNeighborsClassifier(7).fit(x[:200], y[:200]).predict(x)
    found = fwpy.KNNClassifier(7).fit(x[:200], y[:200]).predict(x)
    assert_array_equal(found, expected)


@pytest.mark.parametrize("kind", LEARNERS)
def test_one_sample_a_class(kind):
    model = kind().fit([[0, 0], [5, 5], [0, 9]], ["a", "b", "c"])
    assert model.predict([[4, 5], [1, 8]]).tolist() == ["b", "c"]


@pytest.mark.parametrize("marker", [None, np.nan, -1])
def test_the_vote_in_a_grid_search(marker):
    x, codes = make_blobs(150, centers=3, cluster_std=0.5, random_state=0)
    truth = ["abc"[code] for code in codes]
    y = truth[:24] + [marker] * 126
    pipeline = make_pipeline(StandardScaler(), fwpy.MajorityVoteSelfTraining())
    grid = {"majorityvoteselftraining__final_estimator": ["svm", "rbf"]}

    search = GridSearchCV(pipeline, grid, cv=fwpy.LabelledKFold(3)).fit(x, y)

    vote = search.best_estimator_[-1]
    assert search.best_score_ == 1
    assert search.score(x, y) == 1
    assert vote.transduction_.tolist() == truth


@pytest.mark.parametrize(
    ("answers", "label", "iteration", "reason"),
    [
        ([0, 1, 2], None, -1, "no_change"),
        ([0, 0, 1, 1], None, -1, "no_change"),
        ([1, 2, 1], "b", 1, "all_labeled"),
    ],
)
def test_only_a_majority_labels(answers, label, iteration, reason):
    voters = [DummyClassifier(strategy="constant", constant=answer) for answer in answers]

    vote = fwpy.MajorityVoteSelfTraining(voters).fit(np.eye(4), ["a", "b", "c", None])

    assert vote.transduction_[3] == label
    assert vote.labeled_iter_[3] == iteration
    assert vote.termination_condition_ == reason


@pytest.mark.parametrize("scale", [1e-25, 1e25])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", [*LEARNERS, GaussianSVM])
def test_the_units_of_the_features_do_not_matter(kind, dtype, scale):
    x, y = make_blobs(150, centers=3, random_state=1)
    scaled = (x * scale).astype(dtype)
    assert_array_equal(kind().fit(scaled, y).predict(scaled), kind().fit(x, y).predict(x))
