"""The gallery's own metric, and its shortlist, on descriptors with a known structure."""

from dataclasses import replace

import numpy as np
import pytest

from fwpy.results import EnrolledSample
from fwpy.store.contents import Contents
from fwpy.store.vectors import pack_vectors
from fwpy.writers import matcher
from fwpy.writers.prior import shipped_prior
from fwpy.writers.roster import Roster

LENGTH = 600


def pages(writers, each, pen=0.0, text=0.7):
    """Descriptors by writer and page: a hand, what the text adds, and a pen from a small space."""
    rng = np.random.default_rng(0)
    decay = np.arange(1, LENGTH + 1) ** -0.3
    hands = rng.normal(size=(writers, 1, LENGTH)) * decay
    texts, halves = text * rng.normal(size=(2, writers, each, LENGTH)) * decay
    pens = pen * rng.normal(size=(writers, each, 3)) @ rng.normal(size=(3, LENGTH))
    vectors = (hands + texts + pens).reshape(-1, 1, LENGTH) / 10
    halves = halves.reshape(-1, 1, LENGTH) / 10
    packed = [
        pack_vectors(v, h, [((h**2).sum(), 9000)]) for v, h in zip(vectors, halves, strict=True)
    ]
    return [packed[writer * each :][:each] for writer in range(writers)]


def fitted(by_writer):
    descriptors = [page for own in by_writer for page in own]
    labels = [writer for writer, own in enumerate(by_writer) for _ in own]
    samples = tuple(EnrolledSample(n, label, None, 0, str(n)) for n, label in enumerate(labels))
    prior = replace(shipped_prior(), mean=np.zeros(LENGTH))
    return matcher.HandMatcher(prior, descriptors, Roster(Contents({}, samples)))


def test_the_gallery_learns_to_ignore_what_varies_within_its_writers():
    by_writer = pages(40, 4, pen=0.5)
    vectors = replace(shipped_prior(), mean=np.zeros(LENGTH)).vectors
    enrolled = vectors([page for own in by_writer for page in own[1:]])
    enrolled /= np.linalg.norm(enrolled, axis=1, keepdims=True)
    by_cosine = (vectors([own[0] for own in by_writer]) @ enrolled.T).argmax(1) // 3

    gallery = fitted([own[1:] for own in by_writer])
    learned = [gallery.search(own[0], 1)[0][0] // 3 for own in by_writer]

    assert np.mean(by_cosine == np.arange(40)) < 0.5
    assert np.mean(np.array(learned) == np.arange(40)) > 0.95


def test_the_shortlist_finds_what_the_full_search_does(monkeypatch):
    by_writer = pages(1600, 3, text=1.3)
    queries = [own[0] for own in by_writer[::16]]
    calibration = shipped_prior().calibration

    def answers():
        gallery = fitted([own[1:] for own in by_writer])
        nearest = np.array([gallery.search(query, 1)[0][0] for query in queries])
        return nearest, np.array([gallery.rank(q, 1, calibration).writers[0] for q in queries])

    assert 2 * len(by_writer) > matcher.COMPARED_IN_FULL
    shortlisted = answers()
    monkeypatch.setattr(matcher, "COMPARED_IN_FULL", 10**6)
    full = answers()

    assert np.mean(full[1] == np.arange(0, 1600, 16)) > 0.9
    assert np.mean(shortlisted[0] == full[0]) == pytest.approx(1, abs=0.02)
    assert np.mean(shortlisted[1] == full[1]) == pytest.approx(1, abs=0.02)
