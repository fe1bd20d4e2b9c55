"""What every method of identifying writers shares: which ink it judges, and how it answers."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from fwpy.arrays import Indices, Rows
from fwpy.encode.handwriting import Hand
from fwpy.errors import NoInkError
from fwpy.read.samples import Sample
from fwpy.segment.page import PreparedPage
from fwpy.segment.prepare import find_handwriting
from fwpy.store.method import Method
from fwpy.writers.calibration import Calibration
from fwpy.writers.roster import Ranking

Distance = Literal["chi2", "weighted-euclidean"]

LEAST_AMOUNT = 1300  # standard units of outline: two or three words


class Matcher(Protocol):
    def rank(self, descriptor: bytes, top: int, calibration: Calibration) -> Ranking: ...

    def best_samples(self, descriptor: bytes, writers: Indices) -> list[int]:
        """Each writer's closest sample."""

    def search(self, descriptor: bytes, top: int) -> tuple[Indices, Rows]:
        """The closest samples, and their distances."""


class Handwriting(NamedTuple):
    page: PreparedPage
    problem: str | None  # what stands in the way of judging it


@dataclass(eq=False)
class WriterMethod(Method[Matcher]):
    name: str
    version: str
    keep_print: bool

    @abstractmethod
    def vectors(self, descriptors: Sequence[bytes]) -> Rows: ...

    def handwriting(self, sample: Sample) -> Handwriting:
        page = find_handwriting(sample, self.keep_print)
        if not page.lines:
            return Handwriting(page, page.problem)
        if Hand.of(page).amount < LEAST_AMOUNT:
            return Handwriting(page, "there is too little handwriting")
        return Handwriting(page, None)

    def prepare(self, sample: Sample) -> PreparedPage:
        page, problem = self.handwriting(sample)
        if not page.lines:
            raise NoInkError(f"{page.page.name}: {problem}")
        return page
