"""The default method: the shape descriptor under the shipped prior, in the gallery's own metric."""

from collections.abc import Sequence

from fwpy.arrays import Rows
from fwpy.segment.page import PreparedPage
from fwpy.store.contents import Contents
from fwpy.writers.matcher import HandMatcher
from fwpy.writers.method import Matcher, WriterMethod
from fwpy.writers.prior import HandPrior
from fwpy.writers.roster import Roster


class HandMethod(WriterMethod):
    def __init__(self, prior: HandPrior, keep_print: bool) -> None:
        super().__init__("auto", prior.version, keep_print)
        self.prior = prior

    def describe(self, page: PreparedPage) -> bytes:
        return self.prior.describe(page)

    def vectors(self, descriptors: Sequence[bytes]) -> Rows:
        return self.prior.vectors(descriptors)

    def learn(self, contents: Contents, descriptors: list[bytes], earlier: object) -> Matcher:
        return HandMatcher(self.prior, descriptors, Roster(contents), earlier)
