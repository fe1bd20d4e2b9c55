"""The gallery's own metric, and its shortlist, on descriptors with a known structure."""

import numpy as np
import pytest
from hand_rows import hand_rows

import fwpy
from fwpy.encode.quantized import stacked, vectors_of
from fwpy.results import EnrolledSample
from fwpy.store.contents import Change, Contents, Entry
from fwpy.writers import matcher
from fwpy.writers.cohort import CROWDING, crowding
from fwpy.writers.mixtures import DOUBTFUL

HEAD = fwpy.WriterIdentifier().steps.head
LENGTH = 600


def pages(writers, each, pen=0.0, text=0.7):
    """Descriptors by writer and page: a hand, what the text adds, and a pen from a small space."""
    rng = np.random.default_rng(0)
    decay = np.arange(1, LENGTH + 1) ** -0.3
    hands = rng.normal(size=(writers, 1, LENGTH)) * decay
    texts, halves = text * rng.normal(size=(2, writers, each, LENGTH)) * decay
    pens = pen * rng.normal(size=(writers, each, 3)) @ rng.normal(size=(3, LENGTH))
    vectors = (hands + texts + pens).reshape(-1, LENGTH) / 10
    halves = halves.reshape(-1, LENGTH) / 10
    rows = hand_rows(vectors, halves)
    return [list(own) for own in rows.reshape(writers, each, 1)]


def enrolled(by_writer):
    labelled = [(writer, page) for writer, own in enumerate(by_writer) for page in own]
    entries = [
        Entry(EnrolledSample(number, writer, None, 0, str(number)), page, b"")
        for number, (writer, page) in enumerate(labelled)
    ]
    return Contents({}).after(Change(entries)), [page for _, page in labelled]


def fitted(by_writer):
    samples = enrolled(by_writer)
    return HEAD.classifier(*samples, HEAD.fit(*samples, {}))


def test_the_gallery_learns_to_ignore_what_varies_within_its_writers():
    by_writer = pages(40, 4, pen=0.5)
    known = vectors_of(stacked([page for own in by_writer for page in own[1:]]))
    known /= np.linalg.norm(known, axis=1, keepdims=True)
    by_cosine = (vectors_of(stacked([own[0] for own in by_writer])) @ known.T).argmax(1) // 3

    gallery = fitted([own[1:] for own in by_writer])
    learned = [gallery.nearest(own[0], 1)[0][0] // 3 for own in by_writer]

    assert np.mean(by_cosine == np.arange(40)) < 0.5
    assert np.mean(np.array(learned) == np.arange(40)) > 0.95


def test_the_shortlist_finds_what_the_full_search_does(monkeypatch):
    by_writer = pages(1600, 3, text=1.3)
    queries = [own[0] for own in by_writer[::16]]
    calibration = HEAD.calibration

    def answers():
        gallery = fitted([own[1:] for own in by_writer])
        nearest = np.array([gallery.nearest(query, 1)[0][0] for query in queries])
        return nearest, np.array([gallery.rank(q, 1, calibration).writers[0] for q in queries])

    assert 2 * len(by_writer) > matcher.COMPARED_IN_FULL
    shortlisted = answers()
    monkeypatch.setattr(matcher, "COMPARED_IN_FULL", 10**6)
    full = answers()

    assert np.mean(full[1] == np.arange(0, 1600, 16)) > 0.9
    assert np.mean(shortlisted[0] == full[0]) == pytest.approx(1, abs=0.02)
    assert np.mean(shortlisted[1] == full[1]) == pytest.approx(1, abs=0.02)


def test_a_question_reads_few_samples_of_writers_who_have_many(monkeypatch):
    by_writer = pages(200, 13)
    gallery, read = fitted([own[1:] for own in by_writer]), []
    reading = matcher.descriptors_at
    monkeypatch.setattr(matcher, "MOST_READ", 60)
    monkeypatch.setattr(matcher, "descriptors_at", lambda *a: read.extend(a[1]) or reading(*a))

    found = [gallery.rank(own[0], 1, HEAD.calibration).writers[0] for own in by_writer[:20]]

    assert found == list(range(20))
    assert 0 < len(read) <= 20 * 60


def test_a_gallery_that_grew_is_fitted_as_one_that_was_enrolled_at_once(monkeypatch):
    by_writer = pages(260, 2)
    earlier = HEAD.fit(*enrolled(by_writer[:245]), {})
    at_once = HEAD.fit(*enrolled(by_writer), {})
    monkeypatch.delattr(matcher, "_fit_metric")  # growth by under a tenth keeps the metric

    grown = HEAD.fit(*enrolled(by_writer), earlier)

    assert all(np.array_equal(grown[name], at_once[name]) for name in at_once)


def test_the_only_writer_of_a_script_is_not_named_for_that_alone(rng):
    """Persian writers share what an English gallery has not seen."""
    hands, texts, halves = (rng.normal(size=(n, LENGTH)) / 85 for n in (61, 121, 121))
    writer = np.arange(121) // 2
    persian = writer >= 40
    vectors = hands[writer] + texts + persian[:, None] * rng.normal(size=LENGTH) / 95
    rows = hand_rows(vectors, halves, arabic=persian, familiarity=0.3)[:, None]
    gallery = fitted(rows[:82].reshape(41, 2, 1))

    strangers = [gallery.rank(row, 1, HEAD.calibration) for row in rows[82:]]

    assert np.mean([ranking.writers[0] == 40 for ranking in strangers]) > 0.9
    assert np.mean([ranking.unknown < DOUBTFUL for ranking in strangers]) < 0.1


def test_a_common_hand_is_marked_down_alike_inside_the_cohort_and_outside_it():
    templates = np.eye(9, dtype=np.float32)[:8]
    templates[:4, 8] = 1  # four hands with a cosine of a half, and four that are like no other
    inside = crowding(templates, templates, True)
    assert inside == pytest.approx([CROWDING / 2] * 4 + [0] * 4, abs=1e-6)
    assert crowding(templates[:1], templates[1:], False) == pytest.approx(inside[0])
    assert crowding(templates[:1], templates[:1], True) == 0
