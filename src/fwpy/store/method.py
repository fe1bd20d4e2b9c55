"""A method: how a page is prepared, how it is described, and what is learned from descriptors."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from fwpy.labels import Label
from fwpy.read.samples import Sample
from fwpy.segment.page import PreparedPage
from fwpy.store.contents import Contents, Entry

Fitted = TypeVar("Fitted")


class Method(ABC, Generic[Fitted]):
    name: str  # as the user gives it
    version: str  # changes whenever stored descriptors would

    @abstractmethod
    def prepare(self, sample: Sample) -> PreparedPage:
        """The ink that is judged, or an error if there is none."""

    @abstractmethod
    def describe(self, page: PreparedPage) -> bytes: ...

    @abstractmethod
    def learn(self, contents: Contents, descriptors: list[bytes], earlier: Fitted | None) -> Fitted:
        """``earlier`` was learned before the last change, and some of it may still hold."""

    def labels(self, contents: Contents) -> list[Label]:
        """Those that can be predicted, sorted."""
        return contents.labels

    def descriptor(self, sample: Sample) -> bytes:
        return self.describe(self.prepare(sample))

    def entry(self, sample: Sample) -> Entry:
        page = self.prepare(sample)
        return Entry.of(sample, page, self.describe(page))
