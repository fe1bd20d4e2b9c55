"""One method's answers, and the figures drawn from them."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fwcore._caching import cached_property
from fwpy.arrays import Indices, Values
from fwpy.labels import Label
from fwpy.read.samples import Sample
from fwpy.write.files import write_csv
from fwpy.write.overwriting import begins_with, check_ours, check_output

RESAMPLES = 1000
_FIELDS = ["method", "file", "page", "truth", "answer", "rank"]


class Estimate(NamedTuple):
    """A share from 0 to 1, with its 95% bootstrap interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Scores:
    """A row for each query. Figures are averaged by label, so that none outweighs the rest.

    Attributes
    ----------
    scores : by query and label; higher is likelier. A label that could not be given has minus
        infinity, as all have for a query that was refused. Such a query counts as wrong.
    truth : each query's place in ``labels``.
    precisions : each query's average precision.
    units : what the intervals resample: writers, or documents of print.
    private : whether the labels are writers, so that an export is for its owner alone.

    >>> scores = fwpy.evaluate.evaluate_writers("examples/writers")["auto"]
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

    @cached_property
    def refused(self) -> NDArray[np.bool_]:
        """Which queries got no answer."""
        return np.asarray(np.isneginf(self.scores).all(1))

    @cached_property
    def ranks(self) -> Indices:
        """Where the truth stands, from 1. It loses ties."""
        return ranks_of(self.scores, self.truth)

    def top(self, k: int) -> Estimate:
        """The share of queries whose label is among the first ``k``."""
        return self._estimate((self.ranks <= k) & self._listed)

    def mean_average_precision(self) -> Estimate:
        """Of a gallery's ranked pages or, for fonts, of the queries ranked by each font's score."""
        return self._estimate(self.precisions)

    def cmc(self, depth: int = 20) -> Values:
        """The top-k shares for k from 1."""
        within = self.ranks[:, None] <= np.arange(min(depth, len(self.labels))) + 1
        return np.asarray(np.average(within & self._listed[:, None], 0, self._weights))

    def confusion(self) -> Indices:
        """Counts by true label (rows) and answer (columns). Refused queries are in no cell."""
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

    def _estimate(self, values: NDArray[np.floating] | NDArray[np.bool_]) -> Estimate:
        units = np.unique(self.units, return_inverse=True)[1]
        sums, totals = np.bincount(units, self._weights * values), np.bincount(units, self._weights)
        rng = np.random.default_rng(0)
        draws = (rng.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
        shares = [sums[draw].sum() / totals[draw].sum() for draw in draws]
        low, high = np.percentile(shares, (2.5, 97.5))
        return Estimate(float(sums.sum() / totals.sum()), float(low), float(high))


def ranks_of(scores: Values, truth: Indices) -> Indices:
    return np.asarray((scores >= scores[np.arange(len(truth)), truth, None]).sum(1))


def average_precision(relevant: NDArray[np.bool_]) -> float:
    """Of a ranked list."""
    places = np.flatnonzero(relevant) + 1
    return float(np.mean(np.arange(1, len(places) + 1) / places)) if len(places) else 0.0


def export_scores(results: Mapping[str, Scores], path: str | os.PathLike[str]) -> None:
    """Write a CSV file with a row for each method and query, and a column of scores for each label.

    A refused query has no answer and no rank. No file is replaced but an earlier export.

    >>> export_scores(fwpy.evaluate.evaluate_writers("examples/writers"), tmp_path / "scores.csv")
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
