"""Splits that keep each page and each document on one side."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from fwpy.arrays import Indices, Values
from fwpy.errors import InputError
from fwpy.evaluate.scores import Scores
from fwpy.labels import (
    Label,
    checked_labels,
    distinct_labels,
    label_codes,
    label_key,
    spelled_alike,
    tidy_text,
)
from fwpy.parallel.batch import page_name
from fwpy.read.dataset import cell_of, named_document, read_dataset
from fwpy.read.folders import name_unused
from fwpy.read.manifest import column_key
from fwpy.read.samples import Sample
from fwpy.store.contents import Entry

_log = logging.getLogger(__name__)

Fold = tuple[Indices, Indices]  # training and test rows
Dataset = str | os.PathLike[str] | Sequence[Sample]
Split = str | Iterable[tuple[ArrayLike, ArrayLike]] | None

FOLDS = 6
_TEST_NAMES = "test,query"


@dataclass(frozen=True, eq=False)
class Table:
    """A dataset's samples, each with its label's number (−1 for none) and its document's."""

    samples: Sequence[Sample]
    labels: list[Label]
    codes: Indices
    documents: Indices

    @classmethod
    def of(
        cls,
        samples: Sequence[Sample],
        entries: Sequence[Entry | None] = (),
        labels: Sequence[Label] = (),
        copies: Sequence[tuple[int, int]] = (),
    ) -> "Table":
        """The samples' ``entries`` show which have equal pixels. ``labels`` may hold more.

        ``copies`` are pairs of samples that show the same ink in other pixels.
        """
        own = [sample.label for sample in samples]
        known = distinct_labels([*own, *labels])
        return cls(samples, known, label_codes(own, known), _documents(samples, entries, copies))

    def folds(self, split: Split, by_document: bool = True) -> list[Fold]:
        """Unlabelled samples are never tested, nor labels that the training rows lack."""
        folds = []
        for sides in self._sides(split, by_document):
            train, test = (np.arange(len(self.codes))[np.asarray(side)] for side in sides)
            shared = test[np.isin(self.documents[test], self.documents[train])]
            if by_document and len(shared):
                name = self.samples[shared[0]].path or f"sample {shared[0]}"
                raise InputError(f"the split puts the page or document of {name} on both sides")
            taught = (self.codes[test] >= 0) & np.isin(self.codes[test], self.codes[train])
            if split is not None:
                names = (page_name(self.samples[index]) for index in test[~taught])
                name_unused(names, "it is to be tested, but no training sample has its label")
            test = test[taught]
            folds += [(train, test)] if len(test) else []
        if not folds:
            raise InputError(
                "nothing can be tested: a label needs samples from two pages or documents, one on "
                "each side"
            )
        return folds

    def tested(self, split: Split) -> Indices:
        """The rows on which a model is tested that needs no training."""
        rows = np.arange(len(self.codes))
        if split is None or is_papers(split):
            return rows
        tests = [rows[np.asarray(test)] for _, test in self._sides(split, True)]
        if not any(map(len, tests)):
            raise InputError("the split leaves no sample to test")
        return np.concatenate(tests)

    def unanswered(self, count: int) -> Values:
        """The scores of so many queries that were refused."""
        return np.full((count, len(self.labels)), -np.inf)

    def widened(self, scores: Values, codes: Indices) -> Values:
        """Scores of some labels as scores of all, where the others get minus infinity."""
        whole = np.full((*scores.shape[:-1], len(self.labels)), -np.inf)
        whole[..., codes] = scores
        return whole

    def scored(self, asked: Indices, scores: Values, precisions: Values, units: Indices) -> Scores:
        queries = [self.samples[index] for index in asked]
        return Scores(self.labels, queries, scores, self.codes[asked], precisions, units[asked])

    def _sides(self, split: Split, by_document: bool) -> Iterable[tuple[ArrayLike, ArrayLike]]:
        if split is None:
            tests = self._own_folds(self.documents if by_document else np.arange(len(self.codes)))
        elif isinstance(split, str):
            tests = [self._matching(split)]
        else:
            return split
        return [(~test, test) for test in tests]

    def _own_folds(self, documents: Indices) -> list[NDArray[np.bool_]]:
        """Each label's documents are dealt out in turn."""
        fold_of: dict[int, int] = {}
        dealt: Counter[int] = Counter()
        for document, code in zip(documents.tolist(), self.codes.tolist(), strict=True):
            if code >= 0 and document not in fold_of:
                fold_of[document] = dealt[code] % FOLDS
                dealt[code] += 1
        folds = np.array([fold_of.get(document, -1) for document in documents.tolist()])
        # A label's only document is always in training, as a distractor.
        pairs = np.unique(np.column_stack([self.codes + 1, documents]), axis=0)
        spread = np.bincount(pairs[:, 0])[self.codes + 1]
        testable = np.bincount(documents, (spread > 1) & (self.codes >= 0))[documents] > 0
        return [(folds == fold) & testable for fold in range(FOLDS)]

    def _matching(self, split: str) -> NDArray[np.bool_]:
        name, _, values = split.partition("=")
        cells = [cell_of(sample, (column_key(name),)) for sample in self.samples]
        if not any(cells):
            raise InputError(f"the dataset has no column {name!r} to split by")
        wanted = [tidy_text(value).casefold() for value in (values or _TEST_NAMES).split(",")]
        return np.array([cell.casefold() in wanted for cell in cells])


def is_papers(split: Split) -> bool:
    return isinstance(split, str) and split == "paper"


def reusable(split: Split) -> Split:
    """A splitter's generator would serve only the first method."""
    return split if split is None or isinstance(split, str) else list(split)


def check_names(methods: Iterable[str], vectors: Iterable[str] | None) -> None:
    for name in set(methods).intersection(vectors or ()):
        raise InputError(f"{name!r} names both a method and vectors; rename the vectors")


def without_conflicts(entries: Sequence[Entry | None]) -> list[Entry | None]:
    """A page that came before under another label is refused, as a gallery would refuse it."""
    firsts: dict[str, Entry] = {}
    kept = list(entries)
    for index, entry in enumerate(entries):
        if entry is None or entry.sample.label is None:
            continue
        own = entry.sample
        first = firsts.setdefault(own.digest, entry).sample
        if first.label != own.label:
            name = own.source or f"image {index}"
            _log.error("%s: cannot be %r, since the same page is %r", name, own.label, first.label)
            kept[index] = None
    return kept


def dataset_samples(dataset: Dataset) -> Sequence[Sample]:
    """The samples, with their labels as a model would take them."""
    samples = read_dataset(dataset) if isinstance(dataset, str | os.PathLike) else dataset
    labels = spelled_alike(checked_labels([sample.label for sample in samples], len(samples)))
    return [
        sample if sample.label is label else replace(sample, label=label)
        for sample, label in zip(samples, labels, strict=True)
    ]


def checked_vectors(vectors: ArrayLike, count: int, may_lack: bool = False) -> NDArray[np.float32]:
    """With ``may_lack``, some rows may be all NaN, for samples that have no vector."""
    rows = np.asarray(vectors)
    fitting = rows.dtype.kind in "biuf" and rows.ndim == 2 and len(rows) == count and rows.size > 0
    if fitting:
        finite = np.isfinite(rows).all(1)
        fitting = finite.any() and (finite | (may_lack & np.isnan(rows).all(1))).all()
    if not fitting:
        raise InputError(
            f"expected a row of finite numbers for each of the {count} samples, "
            f"not {rows.dtype} of shape {rows.shape}"
        )
    return rows.astype(np.float32)


def _noted_pages(samples: Sequence[Sample]) -> list[str]:
    """Each sample's page in its book, such as the page that a line was cut from, or "".

    A column that only repeats each page's place in its own file says nothing about other files.
    """
    cells = [cell_of(sample, ("page",)) for sample in samples]
    pairs = zip(cells, samples, strict=True)
    noted = any(cell and label_key(cell) != str(sample.page + 1) for cell, sample in pairs)
    return cells if noted else [""] * len(cells)


def _documents(
    samples: Sequence[Sample], entries: Sequence[Entry | None], copies: Sequence[tuple[int, int]]
) -> Indices:
    """Samples are joined by a named document or else page, by their file, and by equal pixels."""
    firsts: dict[tuple[str, str], int] = {}
    edges = list(copies)
    pages = _noted_pages(samples)
    for index, sample in enumerate(samples):
        document = named_document(sample)
        entry = entries[index] if entries else None
        keys = {
            "doc": document,
            "page": "" if document else pages[index],
            "file": sample.path,
            "pixels": entry.sample.digest if entry else "",
        }
        edges += [
            (index, firsts.setdefault((kind, key), index)) for kind, key in keys.items() if key
        ]
    ends = np.array(edges, int).reshape(-1, 2).T
    graph = sparse.coo_matrix((np.ones(len(edges)), tuple(ends)), (len(samples),) * 2)
    return np.asarray(sparse.csgraph.connected_components(graph, directed=False)[1], np.intp)
