"""The protocol of the writer retrieval contests: each page in turn is asked of all the others."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fwpy.arrays import Indices, Values
from fwpy.evaluate.estimates import Estimate, estimate
from fwpy.writers.collection import Distances, blocks_of


@dataclass(frozen=True, eq=False)
class Retrieval:
    """Leave-one-out retrieval, with an entry for each query. Every query counts the same.

    A query is a page whose writer has a page in another document. The pages of its own document
    are left out of its ranking, and all others are in it, unlabelled ones included. The writer's
    pages lose ties. A page that was refused finds nothing and is never found.

    Attributes
    ----------
    queries : numpy.ndarray of int
        Each query's place in the dataset.
    writers : numpy.ndarray of int
        The number of its writer. The intervals resample writers.
    relevant : numpy.ndarray of int
        How many pages of its writer there are to find.
    ranks : numpy.ndarray of float
        Where the first of them stands, from 1, or infinity if none is found.
    leading : numpy.ndarray of int
        How many of them come before any other page.
    precisions : numpy.ndarray of float
        Its average precision, from 0 to 1.

    Examples
    --------
    >>> import fwpy
    >>> scores = fwpy.evaluate.evaluate_writers(fwpy.examples.path("writers"))["auto"]
    >>> scores.retrieval["reranked"].ranks.tolist()
    [1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
    """

    queries: Indices
    writers: Indices
    relevant: Indices
    ranks: Values
    leading: Indices
    precisions: Values

    def top(self, k: int) -> Estimate:
        """The share of queries with a page of their writer among the first ``k`` (soft top-k).

        Parameters
        ----------
        k : int
            How many pages count.

        Returns
        -------
        Estimate
            The share, from 0 to 1, with its 95% interval.

        Examples
        --------
        >>> import fwpy
        >>> scores = fwpy.evaluate.evaluate_writers(fwpy.examples.path("writers"))["auto"]
        >>> scores.retrieval["plain"].top(1).value
        1.0
        """
        return estimate(self.ranks <= k, self.writers)

    def hard_top(self, k: int) -> Estimate | None:
        """The share of queries whose first ``k`` pages are all their writer's.

        Parameters
        ----------
        k : int
            How many pages count. A query with fewer than ``k`` pages to find is left out.

        Returns
        -------
        Estimate or None
            The share, from 0 to 1, with its 95% interval, or None if no query is left.

        Examples
        --------
        >>> import fwpy
        >>> scores = fwpy.evaluate.evaluate_writers(fwpy.examples.path("writers"))["auto"]
        >>> scores.retrieval["plain"].hard_top(1).value, scores.retrieval["plain"].hard_top(2)
        (1.0, None)
        """
        able = self.relevant >= k
        return estimate(self.leading[able] >= k, self.writers[able]) if able.any() else None

    def mean_average_precision(self) -> Estimate:
        """The mean over the queries of the average precision of their rankings.

        Returns
        -------
        Estimate
            The mean, from 0 to 1, with its 95% interval.

        Examples
        --------
        >>> import fwpy
        >>> scores = fwpy.evaluate.evaluate_writers(fwpy.examples.path("writers"))["auto"]
        >>> scores.retrieval["reranked"].mean_average_precision().value
        1.0
        """
        return estimate(self.precisions, self.writers)


def leave_one_out(
    distances: Distances, usable: Indices, writers: Indices, documents: Indices
) -> Retrieval:
    """``distances`` are among the ``usable`` pages. Writer −1 is for an unlabelled page."""
    pairs = np.unique(np.column_stack([writers, documents]), axis=0, return_inverse=True)[1].ravel()
    relevant = np.bincount(writers + 1)[writers + 1] - np.bincount(pairs)[pairs]
    asked = (writers >= 0) & (relevant > 0)
    ranks = np.full(len(writers), np.inf)
    leading = np.zeros(len(writers), np.intp)
    precisions = np.zeros(len(writers))
    answered = np.flatnonzero(asked[usable])
    found = _places(distances, answered, writers[usable], documents[usable])
    for page, places in zip(usable[answered], found, strict=True):
        hits = np.arange(1, len(places) + 1)
        ranks[page] = places[0] if len(places) else np.inf
        leading[page] = (places == hits).sum()
        precisions[page] = (hits / places).sum() / relevant[page]
    queries = np.flatnonzero(asked)
    return Retrieval(
        queries, writers[asked], relevant[asked], ranks[asked], leading[asked], precisions[asked]
    )


def _places(
    distances: Distances, queries: Indices, writers: Indices, documents: Indices
) -> Iterator[Indices]:
    """For each query, where its writer's pages stand, from 1."""
    for block in blocks_of(queries):
        for query, row in zip(block, distances(block), strict=True):
            apart = documents != documents[query]
            own = writers == writers[query]
            wanted = np.sort(row[apart & own])
            others = np.sort(row[apart & ~own])
            yield others.searchsorted(wanted, "right") + np.arange(1, len(wanted) + 1)
