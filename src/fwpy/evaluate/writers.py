"""Scoring writer identification."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from fwpy.arrays import Indices, Rows, Values
from fwpy.errors import InputError
from fwpy.evaluate.retrieval import Retrieval, leave_one_out
from fwpy.evaluate.scores import Scores, average_precision, ranks_of
from fwpy.evaluate.splits import (
    Dataset,
    Split,
    Table,
    check_names,
    checked_vectors,
    dataset_samples,
    is_papers,
    reusable,
    without_conflicts,
)
from fwpy.labels import label_codes
from fwpy.parallel.batch import try_pages
from fwpy.store.contents import Entry
from fwpy.store.ink import unpack_ink
from fwpy.vectors import unit_rows
from fwpy.writers.collection import Distances, blocks_of, rerank_pages, rerank_vectors, usable_pages
from fwpy.writers.copies import Strokes, share_ink
from fwpy.writers.evidence import HandVectors, distance_ratios
from fwpy.writers.matcher import MetricHead, MetricMatcher
from fwpy.writers.means import GroupMeans
from fwpy.writers.model import WriterModel
from fwpy.writers.paper import BlockEncoder

PAPER_WRITERS, PAPER_TRAINING_BLOCKS, PAPER_DRAWS = 40, 4, 20
SUSPECT = 0.6  # a distance between two pages, over that between their halves
# For a fold's training and test rows: each query's scores by label, and its ranked pages' labels.
Answers = Callable[[Indices, Indices], Iterator[tuple[Values, Indices]]]


def evaluate_writers(
    dataset: Dataset,
    methods: Sequence[str] | Mapping[str, WriterModel] = ("auto",),
    *,
    vectors: Mapping[str, ArrayLike] | None = None,
    split: Split = None,
    n_jobs: int | None = 1,
) -> dict[str, Scores]:
    """Score methods on the same queries. Each page is described once for each method.

    A page that a method refuses is logged as an error. It is not enrolled, and as a query it counts
    as wrong.

    Parameters
    ----------
    dataset : path or sequence of Sample
        A folder, a manifest, or samples.
    methods : sequence of str, or mapping of str to WriterIdentifier, default ("auto",)
        Names of methods, or identifiers by name.
    vectors : mapping of str to array of shape (samples, features), optional
        Your own features by name, compared by cosine. A row of NaN stands for a refused page.
    split : str, or pairs of indices, optional
        By default each writer's pages take turns as the query, and the leave-one-out figures are
        given too. "COLUMN=VALUE" makes queries of the manifest's matching rows, and "COLUMN" of
        those marked test or query. Pairs of training and test indices also serve. "paper" is
        Shahabi and Rahmati's protocol: 40 writers, with four blocks of one page to train and two
        to test, over 20 draws.
    n_jobs : int, default 1
        How many pages are described at once; -1 is one for each core.

    Returns
    -------
    dict of str to Scores
        By the name of each method, and of each set of vectors.

    Raises
    ------
    InputError
        If nothing can be tested, the split divides a document, or vectors do not fit the dataset.

    Examples
    --------
    >>> import fwpy
    >>> results = fwpy.evaluate.evaluate_writers(fwpy.examples.path("writers"))
    >>> results["auto"].top(1).value, results["auto"].retrieval["reranked"].top(1).value
    (1.0, 1.0)
    """
    samples = dataset_samples(dataset)
    results = {}
    table = None
    if not isinstance(methods, Mapping):
        methods = {name: WriterModel(name) for name in methods}
    check_names(methods, vectors)
    split = reusable(split)
    if vectors and is_papers(split):
        raise InputError("the paper's protocol tests blocks of texture, so it cannot score vectors")
    copies: list[tuple[int, int]] = []
    # The default method goes first, since its descriptors show the copies for all.
    for name, model in sorted(methods.items(), key=lambda item: not _is_default(item[1])):
        entries = without_conflicts(try_pages(model.steps.entry, samples, n_jobs))
        copies = copies or (_copied_pairs(entries) if _is_default(model) else [])
        table = Table.of(samples, entries, copies=copies)
        results[name] = score_entries(model, entries, table, split)
        if split is None:
            pages = rerank_pages(model.steps.encoder, [one.descriptor for one in entries if one])
            found = _retrieval(table, usable_pages(entries), pages.plain, pages.distances)
            results[name] = replace(results[name], retrieval=found)
    for name, given in (vectors or {}).items():
        table = table or Table.of(samples)
        results[name] = _score_vectors(given, table, split)
    return {name: replace(results[name], private=True) for name in [*methods, *(vectors or ())]}


def score_entries(
    model: WriterModel,
    entries: Sequence[Entry | None],
    table: Table,
    split: Split,
    queries: Mapping[int, Entry] | None = None,
) -> Scores:
    """``queries`` are other images of the tested rows, to be asked in their place."""
    if is_papers(split):
        return _paper_protocol(model, entries, table)

    def answers(train: Indices, test: Indices) -> Iterator[tuple[Values, Indices]]:
        taught = model.emptied()
        taught.add([entry for index in train if (entry := entries[index])])
        refusal = table.unanswered(1)[0], np.zeros(0, np.intp)
        if not taught.gallery.contents().labels:
            yield from [refusal] * len(test)
            return
        contents, matcher = taught.fitted()
        writers = label_codes(contents.labels, table.labels)
        pages = label_codes((sample.label for sample in contents.samples), table.labels)
        calibration = model.calibration_
        # Re-ranking is for the leave-one-out figures, where it is done once for all queries.
        nearest = matcher.nearest if isinstance(matcher, MetricMatcher) else matcher.search
        for index in test:
            query = queries[index] if queries else entries[index]
            if query is None:
                yield refusal
                continue
            descriptor = query.descriptor
            ranking = matcher.rank(descriptor, None, calibration)
            scores = table.widened(-ranking.distances, writers[ranking.writers])
            yield scores, pages[nearest(descriptor, len(pages))[0]]

    return score_answers(table, split, answers)


def score_answers(table: Table, split: Split, answers: Answers) -> Scores:
    folds = table.folds(split)
    asked = np.concatenate([test for _, test in folds])
    scores = table.unanswered(len(asked))
    precisions = np.zeros(len(asked))
    given = (answer for fold in folds for answer in answers(*fold))
    for row, (query, (own, pages)) in enumerate(zip(asked, given, strict=True)):
        scores[row] = own
        precisions[row] = average_precision(pages == table.codes[query])
    return table.scored(asked, scores, precisions, table.codes)


def _retrieval(
    table: Table, usable: Indices, plain: Distances, reranked: Distances
) -> dict[str, Retrieval]:
    return {
        name: leave_one_out(distances, usable, table.codes, table.documents)
        for name, distances in (("plain", plain), ("reranked", reranked))
    }


def _score_vectors(given: ArrayLike, table: Table, split: Split) -> Scores:
    rows = checked_vectors(given, len(table.samples), may_lack=True)
    usable = np.flatnonzero(~np.isnan(rows[:, 0]))
    rows = unit_rows(rows)
    scores = score_answers(table, split, _by_cosine(table, rows, usable))
    if split is not None:
        return scores
    rows = rows[usable]
    reranked = rerank_vectors(rows).distances
    found = _retrieval(table, usable, lambda queries: -rows[queries] @ rows.T, reranked)
    return replace(scores, retrieval=found)


def _is_default(model: WriterModel) -> bool:
    return isinstance(model.steps.head, MetricHead)


def _copied_pairs(entries: Sequence[Entry | None]) -> list[tuple[int, int]]:
    """One writer's pages that are closer than two pages can be, and prove to be the same ink."""
    by_label = defaultdict(list)
    for index, entry in enumerate(entries):
        if entry and entry.sample.label is not None:
            by_label[entry.sample.label].append((index, entry))
    pairs = []
    for own in by_label.values():
        hands = HandVectors.of([entry.descriptor for _, entry in own])
        for first, second in np.argwhere(np.tril(distance_ratios(hands, hands) < SUSPECT, -1)):
            pages = [unpack_ink(own[place][1].ink).prepared() for place in (first, second)]
            if all(page.lines for page in pages) and share_ink(*map(Strokes.of, pages)):
                pairs.append((own[first][0], own[second][0]))
    return pairs


def _by_cosine(table: Table, rows: Rows, usable: Indices) -> Answers:
    def answers(train: Indices, test: Indices) -> Iterator[tuple[Values, Indices]]:
        train = train[np.isin(train, usable)]
        gallery = rows[train]
        codes = table.codes[train]
        for cosines in (row for block in blocks_of(test) for row in rows[block] @ gallery.T):
            scores = np.full(len(table.labels) + 1, -np.inf)
            if np.isnan(cosines).any():
                yield scores[:-1], codes[:0]
                continue
            np.maximum.at(scores, codes, cosines)
            yield scores[:-1], codes[np.argsort(-cosines, kind="stable")]

    return answers


def _paper_protocol(model: WriterModel, entries: Sequence[Entry | None], table: Table) -> Scores:
    if not isinstance(model.steps.encoder, BlockEncoder):
        raise InputError(
            "the paper's protocol tests blocks of texture, so it needs a paper's method"
        )
    usable = np.array([entry is not None for entry in entries])
    described = np.array([entry.descriptor for entry in entries if entry])
    blocks = np.zeros((len(entries), *described.shape[1:]), described.dtype)
    blocks[usable] = described
    rng = np.random.default_rng(0)
    rows, queries = [], []
    for _ in range(PAPER_DRAWS):
        writers = rng.permutation(len(table.labels))[:PAPER_WRITERS]
        pages = np.array([rng.choice(np.flatnonzero(table.codes == writer)) for writer in writers])
        asked = pages.repeat(blocks.shape[1] - PAPER_TRAINING_BLOCKS)
        scores = table.unanswered(len(asked))
        if len(pages := pages[usable[pages]]):
            train, test = np.split(blocks[pages], [PAPER_TRAINING_BLOCKS], axis=1)
            means = GroupMeans(np.concatenate(train), np.arange(len(pages)).repeat(train.shape[1]))
            distances = means.distances(np.concatenate(test), model.distance)
            scores[usable[asked]] = table.widened(-distances, table.codes[pages])
        rows.append(scores)
        queries.append(asked)
    asked = np.concatenate(queries)
    scores = np.vstack(rows)
    precisions = usable[asked] / ranks_of(scores, table.codes[asked])
    return table.scored(asked, scores, precisions, table.codes)
