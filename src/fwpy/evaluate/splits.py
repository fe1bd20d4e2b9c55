"""Splits that keep each page and each document on one side."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from fwpy.errors import InputError
from fwpy.io.dataset import read_dataset
from fwpy.io.labels import Label, label_order, tidy_text
from fwpy.io.manifest import column_key
from fwpy.io.samples import Sample

Indices = NDArray[np.intp]
Dataset = str | os.PathLike[str] | Sequence[Sample]
Split = str | Iterable[tuple[ArrayLike, ArrayLike]] | None

FOLDS = 6
_DOCUMENT_COLUMNS = ("doc", "document")
_TEST_NAMES = ("test", "query")


@dataclass(frozen=True, eq=False)
class Table:
    """A dataset's samples, each with its label's number (−1 for none) and its document's."""

    samples: Sequence[Sample]
    labels: list[Label]
    codes: Indices
    documents: Indices

    @classmethod
    def of(cls, samples: Sequence[Sample], digests: Sequence[str] | None = None) -> "Table":
        labels = sorted({s.label for s in samples if s.label is not None}, key=label_order)
        numbers: dict[Label | None, int] = {label: number for number, label in enumerate(labels)}
        return cls(
            samples,
            labels,
            np.array([numbers.get(s.label, -1) for s in samples]),
            _documents(samples, digests),
        )

    def folds(self, split: Split, by_document: bool = True) -> list[tuple[Indices, Indices]]:
        """Training and test rows. Unlabelled samples are never tested, nor labels that training lacks."""
        if split is None:
            tests = self._own_folds(self.documents if by_document else np.arange(len(self.codes)))
        elif isinstance(split, str):
            tests = [self._matching(split)]
        pairs = (
            [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
            if split is None or isinstance(split, str)
            else list(split)
        )
        folds = []
        for sides in pairs:
            train, test = (np.arange(len(self.codes))[np.asarray(side)] for side in sides)
            shared = test[np.isin(self.documents[test], self.documents[train])]
            if by_document and len(shared):
                raise InputError(
                    f"the split puts the page or document of {self.samples[shared[0]].path or f'sample {shared[0]}'} on both sides"
                )
            test = test[(self.codes[test] >= 0) & np.isin(self.codes[test], self.codes[train])]
            folds += [(train, test)] if len(test) else []
        if not folds:
            raise InputError(
                "nothing can be tested: a label needs samples from two pages or documents, one on each side"
            )
        return folds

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
        spread = np.bincount(np.unique(np.column_stack([self.codes + 1, documents]), axis=0)[:, 0])[
            self.codes + 1
        ]
        testable = np.bincount(documents, (spread > 1) & (self.codes >= 0))[documents] > 0
        return [(folds == fold) & testable for fold in range(FOLDS)]

    def _matching(self, split: str) -> NDArray[np.bool_]:
        name, _, values = split.partition("=")
        cells = [_column(sample, (column_key(name),)) for sample in self.samples]
        if not any(cells):
            raise InputError(f"the dataset has no column {name!r} to split by")
        wanted = (
            [tidy_text(value).casefold() for value in values.split(",")] if values else _TEST_NAMES
        )
        return np.array([cell.casefold() in wanted for cell in cells])


def dataset_samples(dataset: Dataset) -> Sequence[Sample]:
    return read_dataset(dataset) if isinstance(dataset, str | os.PathLike) else dataset


def checked_vectors(vectors: ArrayLike, count: int) -> NDArray[np.float32]:
    rows = np.asarray(vectors)
    if (
        rows.ndim != 2
        or len(rows) != count
        or rows.dtype.kind not in "biuf"
        or not np.isfinite(rows).all()
    ):
        raise InputError(
            f"expected a row of finite numbers for each of the {count} samples, not {rows.dtype} of shape {rows.shape}"
        )
    return rows.astype(np.float32)


def _column(sample: Sample, keys: Sequence[str]) -> str:
    return next(
        (
            tidy_text(value)
            for name, value in sample.columns.items()
            if column_key(name) in keys and value
        ),
        "",
    )


def _documents(samples: Sequence[Sample], digests: Sequence[str] | None) -> Indices:
    """Samples are joined by a named document or else page, by their file, and by equal pixels."""
    nodes: dict[tuple[str, str], int] = {}
    edges = []
    for index, sample in enumerate(samples):
        document = _column(sample, _DOCUMENT_COLUMNS)
        keys = {
            "doc": document,
            "page": "" if document else _column(sample, ("page",)),
            "file": sample.path,
            "pixels": digests and digests[index],
        }
        edges += [
            (index, nodes.setdefault((kind, str(key)), len(samples) + len(nodes)))
            for kind, key in keys.items()
            if key
        ]
    first, second = np.array(edges, int).reshape(-1, 2).T
    graph = sparse.coo_matrix(
        (np.ones(len(first)), (first, second)), (len(samples) + len(nodes),) * 2
    )
    return np.asarray(
        sparse.csgraph.connected_components(graph, directed=False)[1][: len(samples)], np.intp
    )
