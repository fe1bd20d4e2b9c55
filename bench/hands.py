"""The handwriting sets as folds in which no writer is scored by a prior that saw them.

Each half of ahawp's and csafe's writers gets a space fitted on the other half, and a calibration
fitted on the other set alone. pohdb gets the shipped prior.
"""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

import fwpy
from bench.tables import each
from fwcore.outlines import trace_runs
from fwcore.runs import mask_runs
from fwpy.evaluate.splits import Table
from fwpy.evaluate.writers import score_entries
from fwpy.segment.page import Line
from fwpy.store.contents import Entry
from fwpy.writers.default import hand_method
from scripts import corpus, train_writers

SETS = {"ahawp": "sample=p3", "pohdb": None, "csafe": None}  # with the split of each


@dataclass(frozen=True)
class Fold:
    """A whole set as the gallery, of which only ``asked`` are queries."""

    model: fwpy.WriterIdentifier
    table: Table
    entries: list
    asked: np.ndarray

    def splits(self, split):
        folds = ((train, test[self.asked[test]]) for train, test in self.table.folds(split))
        return [fold for fold in folds if len(fold[1])]

    def queries(self, rows, change):
        """``change`` alters the pixels, or is a number of lines to keep, or is None."""
        if change is None:
            return [self.entries[row] for row in rows]
        samples = [self.table.samples[row] for row in rows]
        return each(partial(changed_entry, self.model, change), samples)

    def scores(self, split, change=None):
        splits = self.splits(split)
        rows = np.concatenate([test for _, test in splits]).tolist()
        queries = dict(zip(rows, self.queries(rows, change), strict=True))
        return score_entries(self.model, self.entries, self.table, splits, queries)


@cache
def held_out_methods(data):
    sets = {name: corpus.hands(data / "handwriting", name) for name in corpus.TRAINING_HANDS}
    methods = {name: [] for name in sets}
    for half in (0, 1):
        taught = [
            (name, samples[row])
            for name, samples in sets.items()
            for row in np.flatnonzero(Table.of(samples).codes % 2 != half)
        ]
        patches = train_writers.fit_patches([sample for _, sample in taught])
        pages = train_writers.describe_sets(sets, patches)
        writers = {f"{name}/{sample.label}" for name, sample in taught}
        fitting = [page for page in pages if page.writer in writers]
        for name, own in methods.items():
            others = [page for page in pages if page.source != name]
            own.append(hand_method(train_writers.fit_prior(fitting, patches, others)))
    return methods


@cache
def folds(data, name):
    samples = corpus.hands(data / "handwriting", name)
    known, found = Table.of(samples), []
    methods = held_out_methods(data)[name] if name in corpus.TRAINING_HANDS else ["auto"]
    for half, method in enumerate(methods):
        model = fwpy.WriterIdentifier(method)
        entries = each(model.steps.entry, samples)
        found.append(Fold(model, known, entries, known.codes % len(methods) == half))
    return found


def changed_entry(model, change, sample):
    if isinstance(change, int):
        page = model.prepare(sample)
        longest = int(np.argmax([len(line.runs) for line in page.lines] or [0]))
        first = max(0, min(longest, len(page.lines) - change))
        page = page.with_lines(page.lines[first : first + change])
    else:
        page = model.prepare(change(sample.read().pixels))
    if not len(page.runs):  # a query that lost all its ink still counts, as a wrong answer
        runs = mask_runs(np.eye(64))
        stroke = Line((0, 0, 64, 64), np.zeros((4, 2)), 0.0, 64.0, runs, trace_runs(runs)[0])
        page = page.with_lines([stroke])
    return Entry(None, model.steps.encoder.encode(page), b"")


def figures(parts):
    """Errors, top-1 and mAP, the last two averaged by writer."""
    truth = np.concatenate([part.truth for part in parts])
    wrong = np.concatenate([part.ranks > 1 for part in parts])
    precisions = np.concatenate([part.precisions for part in parts])
    return int(wrong.sum()), *np.average([~wrong, precisions], 1, 1 / np.bincount(truth)[truth])
