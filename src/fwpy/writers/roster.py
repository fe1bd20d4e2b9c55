"""Which sample is whose, and the form in which a matcher answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fwpy.io.labels import Label

Indices = NDArray[np.intp]


class Ranking(NamedTuple):
    """Writers by their numbers, best first."""

    writers: Indices
    distances: NDArray[np.float64]
    probabilities: NDArray[np.float64]
    unknown: float  # the probability of someone else


class Roster:
    """``writer_of`` gives each sample's place in ``names``, or −1 for an unlabelled one."""

    def __init__(self, labels: Sequence[Label | None], names: Sequence[Label]) -> None:
        numbers: dict[Label | None, int] = {name: number for number, name in enumerate(names)}
        self.writer_of = np.array([numbers.get(label, -1) for label in labels], np.intp)
        self._order = np.argsort(self.writer_of, kind="stable")
        self._starts = np.searchsorted(self.writer_of[self._order], np.arange(len(names) + 1))

    def __len__(self) -> int:
        return len(self._starts) - 1

    def samples(self, writer: int) -> Indices:
        return self._order[self._starts[writer] : self._starts[writer + 1]]
