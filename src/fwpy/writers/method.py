"""What every method of identifying writers shares: which ink it judges, and how it answers."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from fwpy.describe.hands import Hand
from fwpy.errors import NoInkError
from fwpy.io.samples import Sample
from fwpy.learn.whitening import Rows
from fwpy.page.handwriting import only_handwriting
from fwpy.page.prepare import PreparedPage, prepare_page
from fwpy.store.method import Method
from fwpy.writers.calibration import Calibration
from fwpy.writers.roster import Indices, Ranking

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
        whole = prepare_page(sample)
        page = whole if self.keep_print else only_handwriting(whole)
        if not len(whole.runs):
            return Handwriting(page, "no text was found")
        if not len(page.runs):
            return Handwriting(
                page, "it holds only print (keep_print, or --keep-print, judges that too)"
            )
        if Hand.of(page).amount < LEAST_AMOUNT:
            return Handwriting(page, "there is too little handwriting")
        return Handwriting(page, None)

    def prepare(self, sample: Sample) -> PreparedPage:
        page, problem = self.handwriting(sample)
        if not len(page.runs):
            raise NoInkError(f"{page.page.name}: {problem}")
        return page
