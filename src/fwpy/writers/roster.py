"""Which sample is whose, and the form in which a matcher answers."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fwpy.arrays import Descriptor, Indices, Rows, Values
from fwpy.store.contents import Contents
from fwpy.writers.calibration import Calibration


class Ranking(NamedTuple):
    """Writers by their numbers, best first."""

    writers: Indices
    distances: Values
    probabilities: Values
    unknown: float  # the probability of someone else


class Matcher(Protocol):
    """What a head for writers gives."""

    def rank(self, descriptor: Descriptor, top: int | None, calibration: Calibration) -> Ranking:
        """The ``top`` best writers or, for None, all that were compared."""

    def best_samples(self, descriptor: Descriptor, writers: Indices) -> list[int]:
        """Each writer's closest sample."""

    def search(self, descriptor: Descriptor, top: int) -> tuple[Indices, Rows]:
        """The closest samples, and their distances."""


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
