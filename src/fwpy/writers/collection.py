"""Pages of handwriting as a collection that is re-ranked by its own neighbour graph."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fwpy.arrays import Descriptor, Indices, Rows
from fwpy.encode.quantized import differences_of, stacked, vectors_of
from fwpy.errors import InputError
from fwpy.learn.reduction import reduced
from fwpy.learn.reranking import Reranking
from fwpy.method import Encoder
from fwpy.vectors import unit_rows

MOST_IN_A_MATRIX = 30_000  # pages, whose matrix takes 3.6 GB
QUERIES_AT_A_TIME = 512

Distances = Callable[[Indices], Rows]  # from some pages to all


def check_matrix_size(count: int) -> None:
    if count > MOST_IN_A_MATRIX:
        raise InputError(
            f"a matrix of distances holds at most {MOST_IN_A_MATRIX} pages, not {count}; "
            "cluster or search a larger collection"
        )


def hand_rows(descriptors: Sequence[Descriptor]) -> Rows:
    """Short unit rows, in which what differs between the halves of a page is damped."""

    def some(pages: Indices) -> Descriptor:
        return stacked([descriptors[page] for page in pages])

    return reduced(
        len(descriptors),
        lambda pages: vectors_of(some(pages)),
        lambda pages: differences_of(some(pages)),
    )


def rerank_pages(encoder: Encoder, descriptors: Sequence[Descriptor]) -> Reranking:
    """Any encoder's pages. Only the default one's descriptors hold their halves' difference."""
    if "difference" in (encoder.dtype.names or ()):
        return Reranking(hand_rows(descriptors))
    return rerank_vectors(vector_table(encoder, descriptors))


def rerank_vectors(vectors: Rows) -> Reranking:
    return Reranking(reduced(len(vectors), lambda pages: unit_rows(vectors[pages])))


def vector_table(encoder: Encoder, described: Sequence[Descriptor | None]) -> Rows:
    """A row for each page, of NaN for one that was refused. At least one must be usable."""
    length = len(encoder.vector(next(rows for rows in described if rows is not None)))
    table = np.full((len(described), length), np.nan, np.float32)
    for row, descriptor in zip(table, described, strict=True):
        if descriptor is not None:
            row[:] = encoder.vector(descriptor)
    return table


def distance_matrix(encoder: Encoder, described: Sequence[Descriptor | None], rerank: bool) -> Rows:
    """A page that was refused has NaN in its row and its column."""
    matrix = np.full((len(described),) * 2, np.nan, np.float32)
    usable = usable_pages(described)
    if len(usable):
        collection = rerank_pages(encoder, [rows for rows in described if rows is not None])
        distances = collection.distances if rerank else collection.plain
        for block in blocks_of(np.arange(len(usable))):
            matrix[np.ix_(usable[block], usable)] = distances(block)
    _mirror(matrix)
    return matrix


def usable_pages(described: Sequence[Any]) -> Indices:
    return np.flatnonzero([one is not None for one in described])


def blocks_of(queries: Indices) -> list[Indices]:
    return np.split(queries, range(QUERIES_AT_A_TIME, len(queries), QUERIES_AT_A_TIME))


def reranked_matches(
    query: Descriptor, nearest: Sequence[Descriptor], plain: Rows
) -> tuple[Indices, Rows]:
    """The order and the distances of a query's matches, which ``plain`` gives nearest first.

    The query and its ``nearest`` are re-ranked as a collection. The other matches follow in turn.
    """
    first = Reranking(hand_rows([query, *nearest])).distances(np.array([0]))[0, 1:]
    rest = first.max() + plain[len(first) :] - plain[len(first) - 1]
    distances = np.append(first, np.maximum(rest, first.max()))
    order = np.argsort(distances, kind="stable")
    return order, distances[order]


def _mirror(matrix: Rows) -> None:
    """Rounding differs on the two sides of the diagonal, and SciPy wants them equal to the bit."""
    for start in range(0, len(matrix), QUERIES_AT_A_TIME):
        rows = slice(start, start + QUERIES_AT_A_TIME)
        matrix[rows, :start] = matrix[:start, rows].T
        matrix[rows, rows] = np.minimum(matrix[rows, rows], matrix[rows, rows].T)
