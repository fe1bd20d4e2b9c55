"""A label means the same however it is typed, and in every estimator."""

import numpy as np
import pytest

import fwpy

LEARNERS = [fwpy.KNNClassifier, fwpy.RBFNetworkClassifier, fwpy.MajorityVoteSelfTraining]
ESTIMATORS = [*LEARNERS, fwpy.WriterIdentifier, fwpy.FontRecognizer]


@pytest.fixture(scope="module")
def zar(examples):
    return sorted((examples / "fonts/Zar").iterdir())


@pytest.fixture(params=ESTIMATORS)
def estimator(request, examples):
    """An estimator, and five inputs: two of one class, two of another, and one of a third."""
    kind = request.param
    if kind in LEARNERS:
        return kind(), np.array([[0, 0], [0, 1], [9, 0], [9, 1], [4, 30]])
    if kind is fwpy.WriterIdentifier:
        return kind(), sorted(examples.glob("writers/*/*.png"))[:5]
    return kind(), sorted(examples.glob("fonts/*/[12].png"))[:5]


@pytest.mark.parametrize(
    "y",
    [
        [3, 3, 5, 5, -1],
        np.array([3, 3, 5, 5, np.nan]),
        ["a", "a", "b", "b", -1],
        np.array(["a", "a", "b", "b", -1]),
        np.array(["a", "a", "b", "b", np.nan]),
        ["a", "a", "b", "b", None],
    ],
)
def test_an_unlabelled_sample_makes_no_class(estimator, y):
    model, inputs = estimator
    model.fit(X=inputs, y=y)
    assert model.classes_.tolist() == [y[0], y[2]]
    assert model.score(X=inputs, y=y) == 1


def test_boolean_labels(estimator):
    model, inputs = estimator
    y = np.array([True, True, False, False])
    predicted = model.fit(inputs[:4], y).predict(X=inputs[:4])
    assert predicted.dtype == bool
    assert predicted.tolist() == y.tolist()


def test_digits_of_any_script_are_one_label(estimator):
    model, inputs = estimator
    model.fit(inputs[:4], ["12", "۱۲", "٠٧", "07"])
    assert sorted(model.classes_.tolist()) == ["12", "٠٧"]
    assert model.score(inputs[:4], ["۱۲", "۱۲", "07", "07"]) == 1


@pytest.mark.parametrize("kind", LEARNERS)
def test_classes_of_plus_and_minus_one_are_not_taken_for_one_class(kind):
    with pytest.raises(fwpy.InputError, match="0 and 1"):
        kind().fit([[0], [1], [8], [9]], [-1, -1, 1, 1])


def test_a_number_is_found_by_its_text(writers):
    writers.rename("hand-a", 12).rename("hand-b", "۱۲")
    assert len(writers.list("12")) == 4
    assert writers.remove("١٢").classes_.tolist() == ["hand-c"]


def test_another_name_of_a_shipped_font_makes_no_rival(fonts, zar):
    model = fwpy.FontRecognizer.pretrained().enroll(zar[:2], "B Zar").enroll(zar[2], "irzar")
    model.enroll(zar[3], "Mine").rename("Mine", "XB Zar").rename("Zar", "B Zar")

    assert model.classes_.tolist() == fonts.classes_.tolist()
    assert len(model.list("B Zar")) == 4
    assert model.remove("b zar").list() == []


def test_any_name_of_a_font_scores(fonts, zar, examples):
    trained = fwpy.FontRecognizer().fit(fwpy.read_dataset(examples / "fonts"))
    for model in (fonts, trained):
        assert model.score(zar, ["B Zar"] * 6) == 1
        assert model.score(zar, ["B Lotus"] * 6) == 0


def test_fit_keeps_apart_the_clones_that_a_user_names(zar):
    model = fwpy.FontRecognizer().fit(zar, ["B Zar", "IRZar"] * 3)
    assert model.classes_.tolist() == ["B Zar", "IRZar"]


def test_a_shipped_font_cannot_be_removed():
    with pytest.raises(fwpy.InputError, match="shipped font"):
        fwpy.FontRecognizer.pretrained().remove("B Zar")


def test_two_numbers_in_a_fonts_name_do_not_run_together(zar):
    model = fwpy.FontRecognizer().enroll(zar[0], "Book 1 12").enroll(zar[1], "Book 11 2")
    model.enroll(zar[2], "book_1_۱۲").enroll(zar[3], "Book-11  2")
    assert [sample.label for sample in model.list()] == ["Book 1 12", "Book 11 2"] * 2


@pytest.mark.parametrize("name", ["B-Nazanin", "B_Nazanin", "BNazanin", "b  nazanin"])
def test_a_fonts_name_may_have_any_separator(fonts, name):
    assert fonts.names().find(name) == "Nazanin"


@pytest.mark.parametrize("name", ["Twin Sans", "twin sans", "TwinSans"])
def test_a_files_name_in_any_spelling_removes_only_its_own_lines(zar, name):
    drawn = fwpy.Sample(zar[0], columns={"fwpy:family": "Twin Sans"})
    model = fwpy.FontRecognizer().enroll([drawn, zar[1]], "Mine")
    assert [sample.source for sample in model.remove(name).list()] == [str(zar[1])]
