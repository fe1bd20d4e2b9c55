"""What is fitted is kept beside the samples, as a cache only, and is fitted outside the lock."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import fwpy

JOBS = {
    "writers": (fwpy.WriterIdentifier, {}, "writers", "questioned.png"),
    "fonts": (fwpy.FontRecognizer, {}, "fonts", "page.png"),
    "svm": (fwpy.FontRecognizer, {"method": "wavelet"}, "fonts", "page.png"),
    "rbf": (
        fwpy.FontRecognizer,
        {"method": "wavelet", "final_estimator": "rbf"},
        "fonts",
        "page.png",
    ),
}


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def forbid_fitting(model, monkeypatch):
    monkeypatch.setattr(type(model.steps.head), "fit", None)


@pytest.fixture(params=JOBS)
def job(request, examples, tmp_path):
    """A fitted model, its file, and a page to ask."""
    kind, parameters, dataset, query = JOBS[request.param]
    model = kind(**parameters).fit(fwpy.read_dataset(examples / dataset))
    model.save(tmp_path / "m.db")
    return model, tmp_path / "m.db", examples / query


def test_fit_trains_once_for_every_process(job, monkeypatch):
    model, path, query = job
    forbid_fitting(model, monkeypatch)
    expected = model.identify(query)
    assert model.open(path).identify(query) == expected
    assert model.load(path).identify(query) == expected


def test_fit_does_not_leave_the_training_to_the_first_question(examples, monkeypatch):
    model = fwpy.WriterIdentifier().fit(fwpy.read_dataset(examples / "writers"))
    forbid_fitting(model, monkeypatch)
    assert model.identify(examples / "questioned.png").label == "hand-b"


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM fitted",
        "UPDATE fitted SET data = substr(data, 1, 900) || x'55' || substr(data, 902)",
        "UPDATE fitted SET data = 7",
    ],
)
def test_a_lost_or_damaged_cache_is_fitted_again(job, statement, monkeypatch):
    model, path, query = job
    execute(path, statement)

    assert model.open(path).identify(query) == model.identify(query)

    forbid_fitting(model, monkeypatch)
    assert model.open(path).identify(query) == model.identify(query)


def test_the_cache_never_answers_for_other_samples(writers, examples, tmp_path):
    query = examples / "questioned.png"
    writers.save(tmp_path / "g")
    fwpy.WriterIdentifier.open(tmp_path / "g").rename("hand-c", "hand-b")
    expected = writers.rename("hand-c", "hand-b").identify(query)
    assert fwpy.WriterIdentifier.open(tmp_path / "g").identify(query) == expected


def test_remove_leaves_nothing_of_the_cache(job):
    model, path, _ = job
    ((cache,),) = execute(path, "SELECT data FROM fitted")
    traces = [cache[start : start + 64] for start in range(2000, len(cache), len(cache) // 9)]
    traces = [trace for trace in traces if len(set(trace)) > 20 and trace in path.read_bytes()]

    model.open(path).remove(sample=1)

    assert traces
    assert [trace for trace in traces if trace in path.read_bytes()] == []


@pytest.mark.parametrize("bound", [False, True])
def test_other_threads_are_answered_while_a_change_is_fitted(
    writers, examples, tmp_path, monkeypatch, bound
):
    query = examples / "questioned.png"
    if bound:
        writers.save(tmp_path / "g")
        writers = fwpy.WriterIdentifier.open(tmp_path / "g")
    head, during = type(writers.steps.head), []
    fit = head.fit
    with ThreadPoolExecutor(1) as other:
        before = other.submit(writers.identify, query).result()

        def fit_while_asked(*arguments):
            during.append(other.submit(writers.identify, query).result(timeout=20))
            return fit(*arguments)

        monkeypatch.setattr(head, "fit", fit_while_asked)
        writers.rename("hand-b", "Sara")
        after = other.submit(writers.identify, query).result()

    assert during == [before]
    assert after.label == "Sara"


def test_threads_that_ask_after_a_change_all_see_it_from_one_fit(writers, examples, monkeypatch):
    head, fits = type(writers.steps.head), []
    fit = head.fit

    def counted(*arguments):
        fits.append(threading.get_ident())
        return fit(*arguments)

    monkeypatch.setattr(head, "fit", counted)
    writers.rename("hand-b", "Sara").rename("hand-a", "Ali")
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(writers.identify, [examples / "questioned.png"] * 4))

    assert [result.label for result in results] == ["Sara"] * 4
    assert len(fits) == 1
