"""One method's answers, and the figures drawn from them."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fwcore._caching import cached_property
from fwpy.arrays import Indices, Values
from fwpy.evaluate.estimates import Estimate, estimate
from fwpy.evaluate.retrieval import Retrieval
from fwpy.labels import Label
from fwpy.read.samples import Sample
from fwpy.write.overwriting import begins_with, check_ours, check_output
from fwpy.write.tables import write_csv

_FIELDS = ["method", "file", "page", "truth", "answer", "rank"]


@dataclass(frozen=True, eq=False)
class Scores:
    """A row for each query. Figures are averaged by label, so that none outweighs the rest.

    Attributes
    ----------
    labels : list
        Every label of the dataset.
    queries : sequence of Sample
        The samples that were asked about.
    scores : numpy.ndarray of shape (queries, labels)
        Higher is likelier. A label that could not be given has minus infinity, as all have for a
        query that was refused. Such a query counts as wrong.
    truth : numpy.ndarray of int
        Each query's place in ``labels``.
    precisions : numpy.ndarray of float
        Each query's average precision, from 0 to 1.
    units : numpy.ndarray of int
        What the intervals resample: writers, or documents of print.
    private : bool
        Whether the labels are writers, so that an export is for its owner alone.
    retrieval : mapping of str to Retrieval
        For writers under the default split, the leave-one-out figures without re-ranking, as
        "plain", and with it, as "reranked". Otherwise it is empty.

    Examples
    --------
    >>> import fwpy
    >>> scores = fwpy.evaluate.evaluate_writers(fwpy.examples.path("writers"))["auto"]
    >>> scores.top(1).value, scores.confusion().shape
    (1.0, (3, 3))
    """

    labels: list[Label]
    queries: Sequence[Sample]
    scores: Values
    truth: Indices
    precisions: Values
    units: Indices
    private: bool = False
    retrieval: Mapping[str, Retrieval] = field(default_factory=dict)

    @cached_property
    def refused(self) -> NDArray[np.bool_]:
        """Which queries got no answer."""
        return np.asarray(np.isneginf(self.scores).all(1))

    @cached_property
    def ranks(self) -> Indices:
        """Where the truth stands, from 1. It loses ties."""
        return ranks_of(self.scores, self.truth)

    def top(self, k: int) -> Estimate:
        """The share of queries whose label is among the first ``k``.

        Parameters
        ----------
        k : int
            How many labels count.

        Returns
        -------
        Estimate
            The share, from 0 to 1, with its 95% interval.

        Examples
        --------
        >>> import fwpy
        >>> scores = fwpy.evaluate.evaluate_writers(fwpy.examples.path("writers"))["auto"]
        >>> scores.top(2).value
        1.0
        """
        return self._estimate((self.ranks <= k) & self._listed)

    def mean_average_precision(self) -> Estimate:
        """Of a gallery's ranked pages or, for fonts, of the queries ranked by each font's score.

        Returns
        -------
        Estimate
            The mean, from 0 to 1, with its 95% interval.

        Examples
        --------
        >>> import fwpy
        >>> scores = fwpy.evaluate.evaluate_writers(fwpy.examples.path("writers"))["auto"]
        >>> scores.mean_average_precision().value
        1.0
        """
        return self._estimate(self.precisions)

    def cmc(self, depth: int = 20) -> Values:
        """The top-k shares for k from 1.

        Parameters
        ----------
        depth : int, default 20
            The largest k, if there are so many labels.

        Returns
        -------
        numpy.ndarray
            The cumulative match characteristic: a share from 0 to 1 for each k.

        Examples
        --------
        >>> import fwpy
        >>> scores = fwpy.evaluate.evaluate_writers(fwpy.examples.path("writers"))["auto"]
        >>> scores.cmc().tolist()
        [1.0, 1.0, 1.0]
        """
        within = self.ranks[:, None] <= np.arange(min(depth, len(self.labels))) + 1
        return np.asarray(np.average(within & self._listed[:, None], 0, self._weights))

    def confusion(self) -> Indices:
        """Counts by true label (rows) and answer (columns). Refused queries are in no cell.

        Returns
        -------
        numpy.ndarray of shape (labels, labels)
            The numbers of queries.

        Examples
        --------
        >>> import fwpy
        >>> scores = fwpy.evaluate.evaluate_writers(fwpy.examples.path("writers"))["auto"]
        >>> scores.confusion().diagonal().tolist()
        [2, 2, 2]
        """
        count = len(self.labels)
        cells = self.truth * count + self.scores.argmax(1)
        return np.bincount(cells[~self.refused], minlength=count**2).reshape(count, count)

    @property
    def _listed(self) -> NDArray[np.bool_]:
        """Whether the truth is among a query's candidates at all."""
        return np.asarray(self.scores[np.arange(len(self.truth)), self.truth] > -np.inf)

    @property
    def _weights(self) -> Values:
        return 1 / np.bincount(self.truth)[self.truth]

    def _estimate(self, values: Values | NDArray[np.bool_]) -> Estimate:
        return estimate(values, self.units, self._weights)


def ranks_of(scores: Values, truth: Indices) -> Indices:
    return np.asarray((scores >= scores[np.arange(len(truth)), truth, None]).sum(1))


def average_precision(relevant: NDArray[np.bool_]) -> float:
    """Of a ranked list."""
    places = np.flatnonzero(relevant) + 1
    return float(np.mean(np.arange(1, len(places) + 1) / places)) if len(places) else 0.0


def export_scores(results: Mapping[str, Scores], path: str | os.PathLike[str]) -> None:
    """Write a CSV file with a row for each method and query, and a column of scores for each label.

    A refused query has no answer and no rank. No file is replaced but an earlier export.

    Parameters
    ----------
    results : mapping of str to Scores
        The methods' scores by name.
    path : path
        The file to write.

    Raises
    ------
    InputError
        If the file exists and is not an export of scores.

    Examples
    --------
    >>> import fwpy
    >>> results = fwpy.evaluate.evaluate_writers(fwpy.examples.path("writers"))
    >>> fwpy.evaluate.export_scores(results, fwpy.examples.scratch("scores.csv"))
    """
    labels = dict.fromkeys(label for scores in results.values() for label in scores.labels)
    records = (record for item in results.items() for record in _records(*item))
    check_export(path)
    private = any(scores.private for scores in results.values())
    write_csv(path, _FIELDS + [f"score:{label}" for label in labels], records, private)


def check_export(
    path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str] | None] = ()
) -> None:
    check_output(path, inputs)
    check_ours(path, "an export of scores", begins_with(",".join(_FIELDS)))


def _records(method: str, result: Scores) -> Iterator[dict[str, object]]:
    for index, query in enumerate(result.queries):
        row = result.scores[index]
        scored = np.flatnonzero(np.isfinite(row))
        yield {
            "method": method,
            "file": query.path,
            "page": query.page + 1,
            "truth": result.labels[result.truth[index]],
            "answer": None if result.refused[index] else result.labels[row.argmax()],
            "rank": int(result.ranks[index]) if result.truth[index] in scored else None,
            **{f"score:{result.labels[i]}": float(row[i]) for i in scored},
        }
