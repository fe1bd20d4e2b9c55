"""Which sample is whose, and the form in which a matcher answers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fwpy.arrays import Indices
from fwpy.store.contents import Contents


class Ranking(NamedTuple):
    """Writers by their numbers, best first."""

    writers: Indices
    distances: NDArray[np.float64]
    probabilities: NDArray[np.float64]
    unknown: float  # the probability of someone else


class Roster:
    """``writer_of`` gives each sample's place among the labels, or −1 for an unlabelled one."""

    def __init__(self, contents: Contents) -> None:
        self.writer_of = contents.codes
        self._order = np.argsort(self.writer_of, kind="stable")
        self._starts = np.searchsorted(
            self.writer_of[self._order], np.arange(len(contents.labels) + 1)
        )

    def __len__(self) -> int:
        return len(self._starts) - 1

    def samples(self, writer: int) -> Indices:
        return self._order[self._starts[writer] : self._starts[writer + 1]]

    def best_samples(
        self, writers: Indices, likeness: Callable[[Indices], NDArray[np.floating]]
    ) -> list[int]:
        return [int(own[likeness(own).argmax()]) for own in map(self.samples, writers.tolist())]
