"""What both estimators promise of any method: probabilities, provenance, and a user's own steps."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_predict

import fwpy

GUIDE = Path(__file__).parent.parent / "docs/architecture.md"


@pytest.fixture(scope="module")
def lines(examples):
    return fwpy.read_dataset(examples / "fonts")


@pytest.fixture
def rings(tmp_path, examples, monkeypatch):
    """The names in the one file with which the architecture's guide adds an encoder."""
    (tmp_path / "rings.py").write_text(
        re.search(r"```python\n(.*?)```", GUIDE.read_text("utf-8"), re.S)[1]
    )
    monkeypatch.chdir(examples.parent)
    return runpy.run_path(tmp_path / "rings.py")


def test_a_new_encoder_is_stored_asked_and_evaluated(rings, pages, query, tmp_path):
    method = rings["RINGS"]
    fwpy.WriterIdentifier.open(tmp_path / "g", method=method).enroll(pages)

    model = fwpy.WriterIdentifier.load(tmp_path / "g", method=method)
    result = model.identify(query)
    scores = fwpy.evaluate.evaluate_writers(pages, {"rings": clone(model)})

    assert result.label == "hand-b"
    assert "rings-1" in result.provenance.model
    assert scores["rings"].top(1).value == 1
    with pytest.raises(fwpy.InputError, match="rings"):
        fwpy.WriterIdentifier.load(tmp_path / "g")


def test_a_new_version_of_an_encoder_starts_from_the_stored_lines(rings, pages, query, tmp_path):
    class Wider(rings["RingEncoder"]):
        version, dtype = "rings-2", np.dtype((np.float32, 2 * rings["RingEncoder"].dtype.shape[0]))

        def encode(self, page):
            return np.tile(super().encode(page), 2)

    old = rings["RINGS"]
    fwpy.WriterIdentifier(old).fit(pages).save(tmp_path / "g")
    new = fwpy.Method(old.name, old.segmenter, Wider(), old.head)

    assert fwpy.WriterIdentifier.open(tmp_path / "g", method=new).identify(query).label == "hand-b"


def test_a_new_encoder_names_fonts_with_their_styles(rings, lines, examples):
    method = fwpy.Method("rings", fwpy.prepare_page, rings["RingEncoder"](), fwpy.FontVoteHead())
    model = fwpy.FontRecognizer(method).fit(lines[1:])

    (line,) = model.analyze(lines[0]).lines
    (shipped,) = fwpy.FontRecognizer.pretrained().analyze(lines[0]).lines

    assert line.family == lines[0].label
    assert line.size_px == pytest.approx(shipped.size_px, rel=0.15)


@pytest.mark.parametrize(
    ("kind", "method"),
    [
        (fwpy.WriterIdentifier, "auto"),
        (fwpy.WriterIdentifier, "said"),
        (fwpy.FontRecognizer, "auto"),
        (fwpy.FontRecognizer, "wavelet"),
    ],
)
def test_probabilities_are_those_of_identify_given_a_known_label(kind, method, pages, lines):
    samples = pages if kind is fwpy.WriterIdentifier else lines[::3]
    model = kind(method).fit(samples[::2])

    table = model.predict_proba(samples[1::2])

    assert model.classes_[table.argmax(1)].tolist() == model.predict(samples[1::2]).tolist()
    for row, sample in zip(table, samples[1::2], strict=True):
        chances = {one.label: one.probability for one in model.identify(sample).candidates}
        expected = np.array([chances[label] for label in model.classes_])
        assert row == pytest.approx(expected / expected.sum(), rel=1e-4)


def test_probabilities_in_cross_validation(pages):
    labels = [page.label for page in pages]
    table = cross_val_predict(fwpy.WriterIdentifier(), pages, labels, cv=2, method="predict_proba")
    assert table.argmax(1).tolist() == [0, 0, 1, 1, 2, 2]


def test_fonts_that_are_not_expected_have_no_probability(fonts, lines):
    (row,) = fonts.predict_proba(lines[-1:], among=["B Zar", "Lotus"])
    assert fonts.classes_[row > 0].tolist() == ["Lotus", "Zar"]


def test_whatever_changes_a_writers_answer_changes_its_provenance(pages, query):
    def fitted(samples=pages, labels=None, **parameters):
        return fwpy.WriterIdentifier(**parameters).fit(samples, labels)

    models = [
        fitted(),
        fitted(pages[:4]),
        fitted(labels=list("aabbcc")),
        fitted(labels=list("abbbcc")),
        fitted(keep_print=True),
        fitted(method="said"),
        fitted(method="said", distance="weighted-euclidean"),
    ]
    records = [model.identify(query).provenance for model in models]

    assert [records.count(record) for record in records] == [1] * len(models)
    assert fitted().identify(query).provenance == records[0]


def test_whatever_changes_a_fonts_answer_changes_its_provenance(fonts, lines):
    results = [
        fonts.identify(lines[0]),
        fonts.identify(lines[0], among=["Zar", "Homa"]),
        fonts.identify(fwpy.Sample(lines[0].image, dpi=150)),
        fwpy.FontRecognizer.pretrained().enroll(lines[1:]).identify(lines[0]),
        fwpy.FontRecognizer().fit(lines[1:]).identify(lines[0]),
        fwpy.FontRecognizer("wavelet").fit(lines[1:]).identify(lines[0]),
        fwpy.FontRecognizer("wavelet", final_estimator="rbf").fit(lines[1:]).identify(lines[0]),
    ]
    records = [result.provenance for result in results]
    assert [records.count(record) for record in records] == [1] * len(records)


def test_search_measures_by_the_chosen_distance(pages, query):
    model = fwpy.WriterIdentifier("said", distance="weighted-euclidean")
    model.fit(pages, range(len(pages)))  # so each page is also a writer

    by_page = {match.sample.label: match.distance for match in model.search(query, 6)}
    by_writer = {one.label: one.distance for one in model.identify(query, 6).candidates}

    assert by_page == pytest.approx(by_writer, rel=1e-5)


def test_a_parameter_that_does_not_apply_is_named(pages, lines):
    with pytest.warns(UserWarning, match="distance does not apply"):
        fwpy.WriterIdentifier(distance="weighted-euclidean").fit(pages[:2])
    with pytest.warns(UserWarning, match="final_estimator does not apply"):
        fwpy.FontRecognizer(final_estimator="rbf").fit(lines[:2])


def test_fit_forgets_the_fonts_that_were_added(lines):
    model = fwpy.FontRecognizer.pretrained()
    model.added_fonts_ = [fwpy.results.AddedFont("Mine", "Mine", None)]
    assert not hasattr(model.fit(lines), "added_fonts_")
