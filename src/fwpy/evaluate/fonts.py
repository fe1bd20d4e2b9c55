"""Scoring font recognition."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.preprocessing import StandardScaler

from fwpy.errors import InputError
from fwpy.evaluate.scores import Scores, Values
from fwpy.evaluate.splits import Dataset, Indices, Split, Table, checked_vectors, dataset_samples
from fwpy.fonts.pooling import image_shapes, pooled
from fwpy.fonts.recognizer import FontRecognizer
from fwpy.io.batch import map_pages
from fwpy.io.samples import Sample
from fwpy.learn.svm import GaussianSVM
from fwpy.page.normalize import LineShape
from fwpy.store.contents import Entry

Methods = Sequence[str] | Mapping[str, FontRecognizer]


@dataclass(frozen=True, eq=False)
class Trainer:
    """A method and a dataset, described once and then fitted on any of its parts."""

    model: FontRecognizer
    table: Table
    entries: Sequence[Entry]
    shapes: Sequence[list[LineShape]]

    @classmethod
    def of(cls, model: FontRecognizer, samples: Sequence[Sample], n_jobs: int | None) -> "Trainer":
        def describe(sample: Sample) -> tuple[Entry, list[LineShape]]:
            page = model._prepare(sample)
            return Entry.of(sample, page, model._describer().describe(page)), image_shapes(page)

        entries, shapes = zip(*map_pages(describe, list(samples), n_jobs), strict=True)
        return cls(
            model, Table.of(samples, [entry.sample.digest for entry in entries]), entries, shapes
        )

    def scores(self, labelled: Indices, unlabelled: Indices, test: Indices) -> Values:
        fitted = copy(self.model)
        fitted._start(fitted._settings())
        hidden = (
            replace(self.entries[i], sample=replace(self.entries[i].sample, label=None))
            for i in unlabelled
        )
        fitted._add([*(self.entries[i] for i in labelled), *hidden])
        judge = fitted._fitted()[1]
        scores = np.full((len(test), len(self.table.labels)), -np.inf)
        columns = [self.table.labels.index(family) for family in judge.prototypes.families]
        scores[:, columns] = np.vstack(
            [pooled(judge(self.shapes[i])).log_probabilities for i in test]
        )
        return scores


def evaluate_fonts(
    dataset: Dataset,
    methods: Methods = ("auto",),
    *,
    vectors: Mapping[str, ArrayLike] | None = None,
    split: Split = None,
    n_jobs: int | None = 1,
) -> dict[str, Scores]:
    """Score methods on the same images.

    Parameters
    ----------
    dataset : a folder, a manifest, or samples. Unlabelled ones join the training.
    methods : names of methods, or recognisers by name. "pretrained", like a recogniser that is
        already fitted, is scored as it is on every image in a font that it knows.
    vectors : your own features by name, a row for each sample, classified by a Gaussian SVM.
    split : by default six folds by document; otherwise as for ``evaluate_writers``. "paper" deals
        out images with no regard to their documents, as Imani et al. do.

    >>> evaluate_fonts("examples/fonts", ["pretrained"])["pretrained"].top(1).value
    1.0
    """
    samples, results, table = dataset_samples(dataset), {}, None
    for name, model in _models(methods).items():
        if model.__sklearn_is_fitted__():
            results[name] = _score_fitted(model, samples, n_jobs)
            continue
        trainer = Trainer.of(model, samples, n_jobs)
        table = trainer.table
        folds = _folds(table, split)
        results[name] = _scored(
            table,
            [test for _, test in folds],
            [trainer.scores(train, train[:0], test) for train, test in folds],
        )
    for name, given in (vectors or {}).items():
        table, rows, parts = table or Table.of(samples), checked_vectors(given, len(samples)), []
        folds = _folds(table, split)
        for train, test in folds:
            known = train[table.codes[train] >= 0]
            scaler = StandardScaler().fit(rows[known])
            svm = GaussianSVM().fit(scaler.transform(rows[known]), table.codes[known])
            parts.append(np.full((len(test), len(table.labels)), -np.inf))
            parts[-1][:, svm.classes_] = svm.decision_function(scaler.transform(rows[test]))
        results[name] = _scored(table, [test for _, test in folds], parts)
    return results


def font_learning_curves(
    dataset: Dataset,
    counts: Sequence[int],
    methods: Methods = ("auto",),
    *,
    split: Split = None,
    seeds: int = 5,
    n_jobs: int | None = 1,
) -> dict[str, Values]:
    """Top-1 by seed (rows) and labels a class (columns), with and without the rest as unlabelled.

    >>> curves = font_learning_curves("examples/fonts", [1, 2], seeds=2)
    >>> list(curves), curves["auto, supervised"].shape
    (['auto, supervised', 'auto, semi-supervised'], (2, 2))
    """
    samples, curves = dataset_samples(dataset), {}
    if seeds < 1 or min(counts, default=0) < 1:
        raise InputError("the counts of labels and the number of seeds must be at least 1")
    for name, model in _models(methods).items():
        if model.__sklearn_is_fitted__():
            continue
        trainer, shares = Trainer.of(model, samples, n_jobs), np.empty((2, seeds, len(counts)))
        folds, codes = _folds(trainer.table, split), trainer.table.codes
        for seed, column in np.ndindex(shares.shape[1:]):
            train, test = folds[seed % len(folds)]
            order = np.random.default_rng(seed).permutation(train)
            labelled = np.concatenate(
                [order[codes[order] == code][: counts[column]] for code in range(codes.max() + 1)]
            )
            for kind, unlabelled in enumerate((train[:0], np.setdiff1d(train, labelled))):
                shares[kind, seed, column] = _scored(
                    trainer.table, [test], [trainer.scores(labelled, unlabelled, test)]
                ).cmc(1)[0]
        curves[f"{name}, supervised"], curves[f"{name}, semi-supervised"] = shares
    return curves


def _models(methods: Methods) -> Mapping[str, FontRecognizer]:
    if isinstance(methods, Mapping):
        return methods
    return {
        name: FontRecognizer.pretrained() if name == "pretrained" else FontRecognizer(name)
        for name in methods
    }


def _folds(table: Table, split: Split) -> list[tuple[Indices, Indices]]:
    return (
        table.folds(None, by_document=False)
        if isinstance(split, str) and split == "paper"
        else table.folds(split)
    )


def _score_fitted(model: FontRecognizer, samples: Sequence[Sample], n_jobs: int | None) -> Scores:
    judge = model._fitted()[1]
    known = [
        replace(s, label=label)
        for s in samples
        if s.label is not None and (label := judge.resolve(s.label)) is not None
    ]
    if not known:
        raise InputError("the model knows none of the dataset's labels")
    rows = map_pages(
        lambda sample: model._verdict(judge, model._prepare(sample), None).log_probabilities,
        known,
        n_jobs,
    )
    families = judge.prototypes.families
    table = replace(
        Table.of(known),
        labels=families,
        codes=np.array([families.index(s.label) for s in known if s.label is not None]),
    )
    return _scored(table, [np.arange(len(known))], rows)


def _scored(table: Table, tests: Sequence[Indices], parts: Sequence[Values]) -> Scores:
    asked, scores = np.concatenate(tests), np.vstack(parts)
    truth, precisions = table.codes[asked], np.empty(len(asked))
    # A font's average precision is the mean, over its images, of the precision down to each.
    for code in np.unique(truth):
        column, own = -scores[:, code], truth == code
        precisions[own] = np.searchsorted(
            np.sort(column[own]), column[own], "right"
        ) / np.searchsorted(np.sort(column), column[own], "right")
    return Scores(
        table.labels,
        [table.samples[i] for i in asked],
        scores,
        truth,
        precisions,
        table.documents[asked],
    )
