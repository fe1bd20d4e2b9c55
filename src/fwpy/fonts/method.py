"""What the methods of recognising fonts share, and the default one."""

from dataclasses import dataclass

from fwpy.fonts.judge import Judge
from fwpy.fonts.teaching import extended, learned
from fwpy.labels import Label, distinct_labels
from fwpy.read.samples import Sample
from fwpy.segment.page import PreparedPage
from fwpy.segment.prepare import prepare_page
from fwpy.store.contents import Contents
from fwpy.store.gallery import EXTENDS
from fwpy.store.method import Method


@dataclass(eq=False)
class FontMethod(Method[Judge]):
    """Whatever names the family, the ``base`` gives the style and the size."""

    name: str
    version: str
    base: Judge

    def prepare(self, sample: Sample) -> PreparedPage:
        return prepare_page(sample).require_ink()


class ShapeMethod(FontMethod):
    def __init__(self, base: Judge) -> None:
        super().__init__("auto", base.space.version, base)

    def describe(self, page: PreparedPage) -> bytes:
        return self.base.space.describe(page)

    def labels(self, contents: Contents) -> list[Label]:
        shipped = self.base.prototypes.families if contents.settings.get(EXTENDS) else []
        return distinct_labels([*shipped, *contents.labels])

    def learn(self, contents: Contents, descriptors: list[bytes], earlier: object) -> Judge:
        teach = extended if contents.settings.get(EXTENDS) else learned
        return teach(self.base, contents.samples, descriptors)
