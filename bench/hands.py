"""The handwriting sets as folds in which no writer is scored by weights that saw them.

Each half of a set's writers gets a calibration fitted without them. Where the set also taught the
encoder, that is fitted without them too. pohdb taught nothing, and gets the shipped weights.
"""

import os
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

import fwpy
from bench.tables import each
from fwcore.outlines import trace_runs
from fwcore.runs import mask_runs
from fwpy.evaluate.splits import Table
from fwpy.evaluate.writers import score_entries
from fwpy.results import EnrolledSample
from fwpy.segment.page import Line
from fwpy.store.contents import Entry
from fwpy.writers.default import hand_method
from scripts import corpus, train_writers
from scripts.writers.texts import FITTED, halves

# Which pages are the queries. With None, each writer's pages take turns.
SETS = {
    "coursework": lambda sample: not sample.columns["doc"].endswith("-a"),
    "latin_manuscripts": None,
    "icdar2013": lambda sample: sample.columns["sample"] in "34",
    "pohdb": None,
    "ahawp": lambda sample: sample.columns["sample"] == "p3",
    "csafe": None,
}


@dataclass(frozen=True)
class Fold:
    """A whole set as the gallery, of which only ``asked`` are queries."""

    model: fwpy.WriterIdentifier
    table: Table
    pages: list
    entries: list
    asked: np.ndarray
    split: list | None

    def splits(self):
        folds = ((train, test[self.asked[test]]) for train, test in self.table.folds(self.split))
        return [fold for fold in folds if len(fold[1])]

    def changed(self, rows, change):
        """The pages. ``change`` alters the pixels, or is a number of lines to keep, or is None."""
        if change is None:
            return [self.pages[row] for row in rows]
        if isinstance(change, int):
            return [some_lines(self.pages[row], change) for row in rows]
        return each(partial(changed_page, change), [self.table.samples[row] for row in rows])

    def queries(self, rows, change):
        if change is None:
            return [self.entries[row] for row in rows]
        return [Entry(None, describe(self.model, page), b"") for page in self.changed(rows, change)]

    def scores(self, change=None):
        splits = self.splits()
        rows = np.concatenate([test for _, test in splits]).tolist()
        queries = dict(zip(rows, self.queries(rows, change), strict=True))
        return score_entries(self.model, self.entries, self.table, splits, queries)


@cache
def held_out_weights(data):
    """The encoders, and the calibration without each half of the writers."""
    encoders = train_writers.cached_encoders(data, os.environ.get("FWPY_CACHE"))
    return encoders, [train_writers.calibrate(encoders.seen, half).settings() for half in (0, 1)]


def held_out_methods(data, name):
    if name not in train_writers.WEIGHTS:
        return ["auto"]
    encoders, calibrations = held_out_weights(data)
    arrays = encoders.held_out if name in FITTED else [encoders.shipped] * 2
    return [hand_method({**own, **fit}) for own, fit in zip(arrays, calibrations, strict=True)]


@cache
def prepared(data, name):
    samples = corpus.hands(data / "handwriting", name)
    return samples, each(fwpy.find_handwriting, samples)


@cache
def folds(data, name):
    samples, pages = prepared(data, name)
    methods, split, found = held_out_methods(data, name), None, []
    if SETS[name]:
        tested = np.array(list(map(SETS[name], samples)))
        split = [(np.flatnonzero(~tested), np.flatnonzero(tested))]
    for half, method in enumerate(methods):
        model = fwpy.WriterIdentifier(method)
        entries = [
            Entry(EnrolledSample(0, sample.label, None, 0, sample.path), describe(model, page), b"")
            for sample, page in zip(samples, pages, strict=True)
        ]
        asked = np.array(halves(samples)) % len(methods) == half
        found.append(Fold(model, Table.of(samples), pages, entries, asked, split))
    return found


def some_lines(page, count):
    """So many lines, from the longest on."""
    longest = int(np.argmax([len(line.runs) for line in page.lines] or [0]))
    first = max(0, min(longest, len(page.lines) - count))
    return page.with_lines(page.lines[first : first + count])


def changed_page(change, sample):
    return fwpy.find_handwriting(change(sample.read().pixels))


def describe(model, page):
    if not page.lines:  # a query that lost all its ink still counts, as a wrong answer
        runs = mask_runs(np.eye(64))
        stroke = Line((0, 0, 64, 64), np.zeros((4, 2)), 0.0, 64.0, runs, trace_runs(runs)[0])
        page = page.with_lines([stroke])
    return model.steps.encoder.encode(page)


def figures(parts):
    """Errors, top-1 and mAP, the last two averaged by writer."""
    truth = np.concatenate([part.truth for part in parts])
    wrong = np.concatenate([part.ranks > 1 for part in parts])
    precisions = np.concatenate([part.precisions for part in parts])
    return int(wrong.sum()), *np.average([~wrong, precisions], 1, 1 / np.bincount(truth)[truth])
