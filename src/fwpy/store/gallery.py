"""A collection of samples under a method, and what has been learned from them."""

import os
from collections.abc import Callable, Iterable
from typing import Generic

from fwpy.errors import InputError
from fwpy.store.collection import Collection
from fwpy.store.contents import Change, Contents, Entry
from fwpy.store.method import Fitted, Method

EXTENDS = "extends"  # the setting of a model that adds to the shipped one


class Gallery(Generic[Fitted]):
    """Everything fitted is derived from the samples when first needed, and never stored.

    So a change costs only itself, and a removed sample leaves no trace.
    """

    def __init__(
        self, collection: Collection, method: Method[Fitted], untaught: type[InputError]
    ) -> None:
        """``untaught`` is the error for a question that comes before any sample."""
        self.collection, self.method, self._untaught = collection, method, untaught
        self._learned: tuple[Contents, Fitted] | None = None

    def add(self, entries: Iterable[Entry]) -> Change:
        return self.change(lambda contents: self._checked(contents).adding(entries))

    def change(self, plan: Callable[[Contents], Change], scrub: bool = False) -> Change:
        change = self.collection.change(plan, self.method.version, scrub)
        if change.removed:
            self._learned = None
        return change

    def save(self, path: str | os.PathLike[str]) -> None:
        self.collection.save(path, self.method)

    def fitted(self, labelled: bool = True) -> tuple[Contents, Fitted]:
        """The latest samples and what they teach. Unless ``labelled``, none needs a label."""
        with self.collection.lock:
            if self._learned is None or self._learned[0] is not self.collection.contents():
                contents, descriptors = self.collection.described(self.method)
                self._check_taught(self._checked(contents), labelled)
                earlier = self._learned and self._learned[1]
                self._learned = contents, self.method.learn(contents, descriptors, earlier)
            self._check_taught(self._learned[0], labelled)
            return self._learned

    def emptied(self, **settings: object) -> "Gallery[Fitted]":
        """A new one in memory. It keeps settings such as a calibration, but knows no label."""
        kept = {**self.collection.contents().settings, **settings}
        kept.pop(EXTENDS, None)
        return Gallery(Collection(self.collection.kind, kept), self.method, self._untaught)

    def _check_taught(self, contents: Contents, labelled: bool) -> None:
        if not (contents.labels or contents.settings.get(EXTENDS)) and (
            labelled or not contents.samples
        ):
            lacking = "no sample with a label" if contents.samples else "no samples"
            raise self._untaught(f"the {self.collection.kind} has {lacking}; fit or enroll some")

    def _checked(self, contents: Contents) -> Contents:
        if (used := contents.settings["method"]) != self.method.name:
            raise InputError(
                f"the samples were described by method {used!r}; call fit to change it"
            )
        return contents
