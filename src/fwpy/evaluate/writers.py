"""Scoring writer identification."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from fwpy.errors import InputError
from fwpy.evaluate.scores import Scores, Values, average_precision
from fwpy.evaluate.splits import Dataset, Indices, Split, Table, checked_vectors, dataset_samples
from fwpy.io.batch import map_pages
from fwpy.learn.whitening import Rows, unit_rows
from fwpy.store.contents import Entry
from fwpy.writers.identifier import WriterIdentifier
from fwpy.writers.paper import BlockMethod, WriterMeans

PAPER_WRITERS, PAPER_TRAINING_BLOCKS, PAPER_DRAWS = 40, 4, 20
# For a fold's training and test rows: each query's scores by label, and its ranked pages' labels.
Answers = Callable[[Indices, Indices], Iterator[tuple[Values, Indices]]]


def evaluate_writers(
    dataset: Dataset,
    methods: Sequence[str] | Mapping[str, WriterIdentifier] = ("auto",),
    *,
    vectors: Mapping[str, ArrayLike] | None = None,
    split: Split = None,
    n_jobs: int | None = 1,
) -> dict[str, Scores]:
    """Score methods on the same queries. Each page is described once for each method.

    Parameters
    ----------
    dataset : a folder, a manifest, or samples.
    methods : names of methods, or identifiers by name.
    vectors : your own features by name, a row for each sample, compared by cosine.
    split : by default each writer's pages take turns as the query. "COLUMN=VALUE" makes queries of
        the manifest's matching rows, and "COLUMN" of those marked test or query. Pairs of training
        and test indices also serve. "paper" is Shahabi and Rahmati's protocol: 40 writers, with
        four blocks of one page to train and two to test, over 20 draws.

    >>> results = evaluate_writers("examples/writers", ["auto", "gabor-moments"])
    >>> results["auto"].top(1).value
    1.0
    """
    samples, results, table = dataset_samples(dataset), {}, None
    models = (
        methods
        if isinstance(methods, Mapping)
        else {name: WriterIdentifier(name) for name in methods}
    )
    for name, model in models.items():
        entries = map_pages(model._entry, list(samples), n_jobs)
        table = Table.of(samples, [entry.sample.digest for entry in entries])
        results[name] = score_entries(model, entries, table, split)
    for name, rows in (vectors or {}).items():
        table = table or Table.of(samples)
        results[name] = _scored(
            table, split, _by_cosine(table, checked_vectors(rows, len(samples)))
        )
    return results


def score_entries(
    model: WriterIdentifier,
    entries: Sequence[Entry],
    table: Table,
    split: Split,
    queries: Sequence[Entry] | None = None,
) -> Scores:
    """``queries`` are other images of the same samples, if those are to be asked instead."""
    if isinstance(split, str) and split == "paper":
        return _paper_protocol(model, entries, table)
    numbers = {label: number for number, label in enumerate(table.labels)}

    def answers(train: Indices, test: Indices) -> Iterator[tuple[Values, Indices]]:
        gallery = copy(model)
        gallery._start(model._fresh_settings())
        gallery._add([entries[index] for index in train])
        contents, matcher = gallery._fitted()
        writers = np.array([numbers[label] for label in contents.labels])
        pages = np.array([-1 if s.label is None else numbers[s.label] for s in contents.samples])
        for index in test:
            descriptor, scores = (
                (queries or entries)[index].descriptor,
                np.full(len(numbers), -np.inf),
            )
            ranking = gallery._rank(contents, matcher, descriptor, len(writers))
            scores[writers[ranking.writers]] = -ranking.distances
            yield scores, pages[matcher.search(descriptor, len(pages))[0]]

    return _scored(table, split, answers)


def _by_cosine(table: Table, rows: Rows) -> Answers:
    def answers(train: Indices, test: Indices) -> Iterator[tuple[Values, Indices]]:
        gallery, codes = unit_rows(rows[train]), table.codes[train]
        for query in unit_rows(rows[test]):
            cosines, scores = gallery @ query, np.full(len(table.labels) + 1, -np.inf)
            np.maximum.at(scores, codes, cosines)
            yield scores[:-1], codes[np.argsort(-cosines, kind="stable")]

    return answers


def _scored(table: Table, split: Split, answers: Answers) -> Scores:
    folds = table.folds(split)
    asked = np.concatenate([test for _, test in folds])
    truth, found = table.codes[asked], (answer for fold in folds for answer in answers(*fold))
    rows, precisions = zip(
        *((s, average_precision(pages == t)) for (s, pages), t in zip(found, truth, strict=True)),
        strict=True,
    )
    return Scores(
        table.labels,
        [table.samples[i] for i in asked],
        np.array(rows),
        truth,
        np.array(precisions),
        truth,
    )


def _paper_protocol(model: WriterIdentifier, entries: Sequence[Entry], table: Table) -> Scores:
    method = model._describer()
    if not isinstance(method, BlockMethod):
        raise InputError(
            "the paper's protocol tests blocks of texture, so it needs one of the paper's methods"
        )
    blocks, rng = method.blocks([entry.descriptor for entry in entries]), np.random.default_rng(0)
    rows, asked = [], []
    for _ in range(PAPER_DRAWS):
        writers = rng.permutation(len(table.labels))[:PAPER_WRITERS]
        pages = np.array([rng.choice(np.flatnonzero(table.codes == writer)) for writer in writers])
        train, test = np.split(blocks[pages], [PAPER_TRAINING_BLOCKS], axis=1)
        means = WriterMeans(np.concatenate(train), np.arange(len(pages)).repeat(train.shape[1]))
        scores = np.full((len(pages) * test.shape[1], len(table.labels)), -np.inf)
        scores[:, writers] = -means.distances(np.concatenate(test), model.distance)
        rows.append(scores)
        asked += pages.repeat(test.shape[1]).tolist()
    truth = table.codes[asked]
    result = Scores(
        table.labels,
        [table.samples[i] for i in asked],
        np.vstack(rows),
        truth,
        np.zeros(len(truth)),
        truth,
    )
    return replace(result, precisions=1 / result.ranks)
