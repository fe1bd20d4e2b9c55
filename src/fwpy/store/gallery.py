"""A collection of samples under a method, and what has been learned from them."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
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
        self,
        collection: Collection,
        method: Method[Fitted],
        parameters: Mapping[str, object],
        untaught: type[InputError],
    ) -> None:
        """``parameters`` made the method. ``untaught`` is the error for asking too early."""
        self.collection, self.method, self.parameters = collection, method, parameters
        self._untaught = untaught
        self._learned: tuple[Contents, Fitted] | None = None

    def add(self, entries: Iterable[Entry]) -> Change:
        def plan(contents: Contents) -> Change:
            change = self._checked(contents).adding(entries)
            first = change.added and not contents.samples  # the first samples fix the method
            return replace(change, settings=self.parameters) if first else change

        return self.change(plan)

    def change(self, plan: Callable[[Contents], Change], scrub: bool = False) -> Change:
        change = self.collection.change(plan, self.method.version, scrub)
        if change.removed:
            self._learned = None
        return change

    def save(self, path: str | os.PathLike[str]) -> None:
        self._checked(self.collection.contents())
        self.collection.save(path, self.method, self.parameters)

    def fitted(self, labelled: bool = True) -> tuple[Contents, Fitted]:
        """The latest samples and what they teach. Unless ``labelled``, none needs a label."""
        with self.collection.lock:
            latest = self._checked(self.collection.contents())
            if self._learned is None or self._learned[0] is not latest:
                contents, descriptors = self.collection.described(self.method)
                self._check_taught(contents, labelled)
                earlier = self._learned and self._learned[1]
                self._learned = contents, self.method.learn(contents, descriptors, earlier)
            self._check_taught(self._learned[0], labelled)
            return self._learned

    def emptied(self) -> "Gallery[Fitted]":
        """A new one in memory. It keeps settings such as a calibration, but knows no label."""
        kept = {**self.collection.contents().settings, **self.parameters}
        kept.pop(EXTENDS, None)
        collection = Collection(self.collection.kind, kept)
        return Gallery(collection, self.method, self.parameters, self._untaught)

    def _check_taught(self, contents: Contents, labelled: bool) -> None:
        enough = contents.labels if labelled else contents.samples
        if not (enough or contents.settings.get(EXTENDS)):
            lacking = "no sample with a label" if contents.samples else "no samples"
            raise self._untaught(f"the {self.collection.kind} has {lacking}; fit or enroll some")

    def _checked(self, contents: Contents) -> Contents:
        used = contents.settings["method"]
        if used != self.method.name and (contents.samples or contents.settings.get(EXTENDS)):
            raise InputError(
                f"the samples were described by method {used!r}; call fit to change it"
            )
        return contents
