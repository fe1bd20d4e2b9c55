"""What the estimators keep and forget through fit, set_params, clone and pickle."""

import copy
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

import fwpy
from fwpy import synth

HANDS = ["hand-a", "hand-b", "hand-c"]
both_kinds = pytest.mark.parametrize("kind", [fwpy.WriterIdentifier, fwpy.FontRecognizer])


@pytest.fixture(scope="module")
def calibrated(sans):
    scrawls = [synth.scrawl(sans, index // 2, 3, index) for index in range(10)]
    return fwpy.WriterIdentifier().calibrate(scrawls, list("aabbccddee"))


def through_pickle(model):
    return pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize(
    ("kind", "question"),
    [
        (fwpy.WriterIdentifier, "predict"),
        (fwpy.WriterIdentifier, "identify"),
        (fwpy.WriterIdentifier, "search"),
        (fwpy.FontRecognizer, "predict"),
        (fwpy.FontRecognizer, "identify"),
        (fwpy.FontRecognizer, "analyze"),
    ],
)
def test_a_question_before_fit_is_refused(kind, question, query):
    ask = getattr(kind(), question)
    with pytest.raises(NotFittedError, match="fit or enroll") as caught:
        ask(query)
    assert isinstance(caught.value, fwpy.FwpyError)


@both_kinds
def test_a_new_model_has_no_classes(kind):
    with pytest.raises(NotFittedError):
        _ = kind().classes_


@both_kinds
def test_listing_does_not_make_a_model_fitted(kind):
    model = kind()
    assert model.list() == []
    with pytest.raises(NotFittedError):
        check_is_fitted(model)


def test_a_fit_that_fails_changes_nothing(writers, query):
    before = writers.identify(query)
    with pytest.raises(fwpy.NoInkError):
        writers.fit([query, np.ones((50, 50))], ["new", "blank"])
    assert writers.identify(query) == before


def test_fit_forgets_the_shipped_fonts(fonts, examples):
    model = fwpy.FontRecognizer.pretrained()

    model.fit(fwpy.read_dataset(examples / "fonts"))

    assert model.classes_.tolist() == ["Homa", "Nazanin", "Zar"]
    assert "Titr" in fonts.classes_


def test_fit_keeps_the_calibration(calibrated, pages):
    model = copy.deepcopy(calibrated).fit(pages)
    assert model.calibration_.population == calibrated.calibration_.population


def test_the_method_can_be_set_before_the_first_enrolment(pages, query):
    model = fwpy.WriterIdentifier()
    model.list()

    model.set_params(method="gabor-moments").enroll(pages)

    assert "gabor-moments" in model.identify(query).provenance.model


def test_another_method_is_refused_on_the_old_samples(writers, query):
    writers.set_params(method="gabor-moments")
    with pytest.raises(fwpy.InputError, match="call fit"):
        writers.predict([query])
    with pytest.raises(fwpy.InputError, match="call fit"):
        writers.enroll(query, "new")


def test_fit_takes_up_another_method(writers, pages, query):
    expected = fwpy.WriterIdentifier("gabor-moments").fit(pages).identify(query)
    writers.identify(query)

    writers.set_params(method="gabor-moments").fit(pages)

    assert writers.identify(query) == expected


def test_another_distance_applies_at_once(pages, query):
    weighted = fwpy.WriterIdentifier("gabor-moments", distance="weighted-euclidean").fit(pages)
    model = fwpy.WriterIdentifier("gabor-moments").fit(pages)
    before = model.identify(query)

    after = model.set_params(distance="weighted-euclidean").identify(query)

    assert after != before
    assert after == weighted.identify(query)


def test_a_clone_has_the_parameters_and_no_samples(pages):
    parameters = {"method": "said", "distance": "weighted-euclidean", "keep_print": True}
    model = fwpy.WriterIdentifier(**parameters, n_jobs=2).fit(pages)

    twin = clone(model)

    assert twin.get_params() == {**parameters, "n_jobs": 2}
    assert twin.list() == []


def test_a_clone_of_the_shipped_model_is_not_fitted(fonts):
    check_is_fitted(fonts)
    with pytest.raises(NotFittedError):
        check_is_fitted(clone(fonts))


@pytest.mark.parametrize("duplicate", [through_pickle, copy.deepcopy])
def test_a_duplicate_answers_alike(writers, query, duplicate):
    expected = writers.identify(query)
    assert duplicate(writers).identify(query) == expected


@pytest.mark.parametrize("duplicate", [through_pickle, copy.deepcopy])
def test_a_duplicate_changes_alone(writers, duplicate):
    duplicate(writers).remove("hand-a")
    assert writers.classes_.tolist() == HANDS


def test_a_file_keeps_the_parameters_of_its_fit(pages, tmp_path):
    model = fwpy.WriterIdentifier("said", distance="weighted-euclidean", keep_print=True)
    model.fit(pages).save(tmp_path / "g")

    loaded = fwpy.WriterIdentifier.load(tmp_path / "g")

    assert loaded.get_params() == model.get_params()


def test_a_file_is_not_opened_under_another_method(writers, tmp_path):
    writers.save(tmp_path / "g")
    with pytest.raises(fwpy.InputError, match="was made with method 'auto'"):
        fwpy.WriterIdentifier.open(tmp_path / "g", method="said")


def test_a_view_borrows_a_calibration(writers, calibrated, query):
    own = writers.identify(query)

    borrowed = writers.calibrated_like(calibrated).identify(query)

    assert borrowed.provenance.calibration == calibrated.calibration_.population
    assert borrowed.provenance.calibration != own.provenance.calibration
    assert writers.identify(query) == own


def test_a_view_shares_the_samples(writers, calibrated):
    view = writers.calibrated_like(calibrated)
    writers.remove("hand-a")
    assert view.classes_.tolist() == ["hand-b", "hand-c"]


def test_a_borrowed_calibration_is_not_saved(writers, calibrated, tmp_path):
    writers.calibrated_like(calibrated).save(tmp_path / "g")
    loaded = fwpy.WriterIdentifier.load(tmp_path / "g")
    assert loaded.calibration_.population == writers.calibration_.population
