"""Scoring font recognition."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.preprocessing import StandardScaler

from fwpy.arrays import Indices, Rows, Values
from fwpy.errors import InputError
from fwpy.evaluate.scores import Scores
from fwpy.evaluate.splits import (
    Dataset,
    Fold,
    Split,
    Table,
    check_names,
    checked_vectors,
    dataset_samples,
    is_papers,
    reusable,
    without_conflicts,
)
from fwpy.fonts.model import FontModel
from fwpy.fonts.pooling import EncodedRuns, as_one, image_font
from fwpy.fonts.runs import Runs
from fwpy.labels import label_codes
from fwpy.learn.svm import GaussianSVM
from fwpy.parallel.batch import page_name, try_pages
from fwpy.read.folders import name_unused
from fwpy.read.samples import Sample
from fwpy.segment.selection import as_one_line
from fwpy.store.contents import Entry

_log = logging.getLogger(__name__)

Methods = Sequence[str] | Mapping[str, FontModel]


@dataclass(frozen=True, eq=False)
class Trainer:
    """A method and a dataset, described once and then fitted on any of its parts."""

    model: FontModel
    table: Table
    entries: Sequence[Entry | None]  # None for an image that was refused
    queries: Mapping[int, EncodedRuns]

    @classmethod
    def of(cls, model: FontModel, samples: Sequence[Sample], n_jobs: int | None) -> "Trainer":
        method = model.steps

        def describe(sample: Sample) -> tuple[Entry, EncodedRuns]:
            page = method.segmenter(sample).require_ink()
            entry = Entry.of(sample, page, method.encoder.encode_sample(page))
            return entry, EncodedRuns.of(method, page, Runs.whole(as_one_line(page).lines))

        found = try_pages(describe, samples, n_jobs)
        entries = without_conflicts([pair[0] if pair else None for pair in found])
        queries = {index: pair[1] for index, pair in enumerate(found) if pair}
        return cls(model, Table.of(samples, entries), entries, queries)

    def scores(self, labelled: Indices, test: Indices, unlabelled: Iterable[int] = ()) -> Values:
        scores = self.table.unanswered(len(test))
        answered = self._usable(test)
        taught = [entry for index in labelled if (entry := self.entries[index])]
        if not (answered.any() and any(entry.sample.label is not None for entry in taught)):
            return scores
        others = (self.entries[index] for index in unlabelled)
        model = self.model.emptied()
        hidden = [entry.with_details(label=None) for entry in others if entry]
        model.add(taught + hidden, as_named=True)
        classifier = model.fitted()[1]
        asked = (self.queries[index] for index in test[answered])
        found = (as_one(own.fonts(classifier, classifier.families), own.foreign) for own in asked)
        logs = [fonts.log_probabilities for fonts in found]
        codes = label_codes(classifier.families, self.table.labels)
        scores[answered] = self.table.widened(np.vstack(logs), codes)
        return scores

    def accuracies(self, fold: Fold, count: int, seed: int) -> list[float]:
        """With ``count`` labels a class: without the other training rows, then with them."""
        train, test = fold
        codes = self.table.codes
        train = train[self._usable(train)]
        order = np.random.default_rng(seed).permutation(train)
        labelled = np.hstack(
            [order[codes[order] == code][:count] for code in range(codes.max() + 1)]
        )
        runs = (self.scores(labelled, test, rest) for rest in ((), np.setdiff1d(train, labelled)))
        return [_scored(self.table, test, scores).cmc(1)[0] for scores in runs]

    def _usable(self, rows: Indices) -> NDArray[np.bool_]:
        return np.array([self.entries[row] is not None for row in rows], bool)


def evaluate_fonts(
    dataset: Dataset,
    methods: Methods = ("auto",),
    *,
    vectors: Mapping[str, ArrayLike] | None = None,
    split: Split = None,
    n_jobs: int | None = 1,
) -> dict[str, Scores]:
    """Score methods on the same images.

    An image that a method refuses is logged as an error. It is not learned from, and as a query it
    counts as wrong.

    Parameters
    ----------
    dataset : path or sequence of Sample
        A folder, a manifest, or samples. Unlabelled ones join the training.
    methods : sequence of str, or mapping of str to FontRecognizer, default ("auto",)
        Names of methods, or recognisers by name. "pretrained", like a recogniser that is already
        fitted, is scored as it is, on each test image in a font that it knows.
    vectors : mapping of str to array, optional
        Your own features by name, a row for each sample, classified by a Gaussian SVM.
    split : str, splitter or list of index pairs, optional
        By default six folds by document; otherwise as for ``evaluate_writers``. "paper" deals
        out images with no regard to their documents, as Imani et al. do.
    n_jobs : int or None, default 1
        Threads that describe the images.

    Returns
    -------
    dict of str to Scores
        The scores of each method and of each set of vectors.

    Raises
    ------
    InputError
        If the dataset cannot be split, or two methods have one name.

    Examples
    --------
    >>> import fwpy.evaluate
    >>> scores = fwpy.evaluate.evaluate_fonts(fwpy.examples.path("fonts"), ["pretrained"])
    >>> scores["pretrained"].top(1).value
    1.0
    """
    samples = dataset_samples(dataset)
    results = {}
    table = None
    models = named_models(methods)
    split = reusable(split)
    check_names(models, vectors)
    if is_papers(split) and not (vectors or trainable(models)):
        raise InputError("the paper's split needs a method to train, and not only fitted models")
    for name, model in models.items():
        if model.__sklearn_is_fitted__():
            results[name] = _score_fitted(model, samples, split, n_jobs)
            continue
        trainer = Trainer.of(model, samples, n_jobs)
        table = trainer.table
        results[name] = _cross_validated(table, split, trainer.scores)
    for name, given in (vectors or {}).items():
        table = table or Table.of(samples)
        rows = checked_vectors(given, len(samples))
        results[name] = _cross_validated(table, split, partial(_svm_scores, table, rows))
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
    """Top-1 accuracy as the labels grow, with and without the other images as unlabelled ones.

    Parameters
    ----------
    dataset : path or sequence of Sample
        A folder, a manifest, or samples.
    counts : sequence of int
        The numbers of labelled images for each font to try.
    methods : sequence of str, or mapping of str to FontRecognizer, default ("auto",)
        Names of methods, or unfitted recognisers by name.
    split : str, splitter or list of index pairs, optional
        As for ``evaluate_fonts``. The seeds take its folds in turn.
    seeds : int, default 5
        How many times the labelled images are drawn.
    n_jobs : int or None, default 1
        Threads that describe the images.

    Returns
    -------
    dict of str to ndarray of shape (seeds, counts)
        Shares from 0 to 1, under "NAME, supervised" and "NAME, semi-supervised".

    Examples
    --------
    >>> import fwpy.evaluate
    >>> curves = fwpy.evaluate.font_learning_curves(fwpy.examples.path("fonts"), [1, 2], seeds=2)
    >>> list(curves), curves["auto, supervised"].shape
    (['auto, supervised', 'auto, semi-supervised'], (2, 2))
    """
    samples = dataset_samples(dataset)
    curves = {}
    models = named_models(methods)
    split = reusable(split)
    check_curve(counts, models, seeds)
    for name in sorted(models.keys() - trainable(models).keys()):
        _log.warning("%s: is fitted already, so it has no learning curve", name)
    for name, model in trainable(models).items():
        trainer = Trainer.of(model, samples, n_jobs)
        shares = np.empty((2, seeds, len(counts)))
        folds = _folds(trainer.table, split)
        most = max(np.bincount(trainer.table.codes[train] + 1)[1:].max() for train, _ in folds)
        if max(counts) > most:
            _log.warning(
                "no font has over %d samples to train on, so the curve is flat from there", most
            )
        for seed, column in np.ndindex(shares.shape[1:]):
            fold = folds[seed % len(folds)]
            shares[:, seed, column] = trainer.accuracies(fold, counts[column], seed)
        curves[f"{name}, supervised"], curves[f"{name}, semi-supervised"] = shares
    return curves


def check_curve(counts: Sequence[int], models: Mapping[str, FontModel], seeds: int = 1) -> None:
    if seeds < 1 or min(counts, default=0) < 1:
        raise InputError("the counts of labels and the number of seeds must be at least 1")
    if not trainable(models):
        raise InputError("a learning curve needs a method to train, and not only fitted models")


def trainable(models: Mapping[str, FontModel]) -> dict[str, FontModel]:
    return {name: model for name, model in models.items() if not model.__sklearn_is_fitted__()}


def named_models(methods: Methods) -> Mapping[str, FontModel]:
    if isinstance(methods, Mapping):
        return methods
    return {n: FontModel.pretrained() if n == "pretrained" else FontModel(n) for n in methods}


def _folds(table: Table, split: Split) -> list[Fold]:
    return table.folds(None, by_document=False) if is_papers(split) else table.folds(split)


def _cross_validated(
    table: Table, split: Split, scores: Callable[[Indices, Indices], Values]
) -> Scores:
    folds = _folds(table, split)
    asked = np.concatenate([test for _, test in folds])
    return _scored(table, asked, np.vstack([scores(*fold) for fold in folds]))


def _svm_scores(table: Table, rows: Rows, train: Indices, test: Indices) -> Values:
    known = train[table.codes[train] >= 0]
    scaler = StandardScaler().fit(rows[known])
    svm = GaussianSVM().fit(scaler.transform(rows[known]), table.codes[known])
    return table.widened(svm.decision_function(scaler.transform(rows[test])), svm.classes_)


def _score_fitted(
    model: FontModel, samples: Sequence[Sample], split: Split, n_jobs: int | None
) -> Scores:
    contents, classifier = model.fitted()
    method = model.steps
    names = model.names()
    known = []
    for row in Table.of(samples).tested(split):
        sample = samples[row]
        if sample.label is None:
            name_unused([page_name(sample)], "it has no label, and the model is fitted already")
        elif (family := names.find(sample.label)) is None:
            name_unused([page_name(sample)], f"the model does not know the font {sample.label!r}")
        else:
            known.append(replace(sample, label=family))
    if not known:
        raise InputError("the model knows none of the dataset's labels")

    def scores(sample: Sample) -> Values:
        page = method.segmenter(sample).require_ink()
        return image_font(method, contents, page, classifier, classifier.families).log_probabilities

    table = Table.of(known, labels=classifier.families)
    rows = [table.unanswered(1) if row is None else row for row in try_pages(scores, known, n_jobs)]
    return _scored(table, np.arange(len(known)), np.vstack(rows))


def _scored(table: Table, asked: Indices, scores: Values) -> Scores:
    truth = table.codes[asked]
    precisions = np.empty(len(asked))
    # A font's average precision is the mean, over its images, of the precision down to each.
    for code in np.unique(truth):
        column = -scores[:, code]
        own = truth == code
        hits = np.searchsorted(np.sort(column[own]), column[own], "right")
        precisions[own] = hits / np.searchsorted(np.sort(column), column[own], "right")
    precisions[np.isneginf(scores[np.arange(len(asked)), truth])] = 0
    return table.scored(asked, scores, precisions, table.documents)
