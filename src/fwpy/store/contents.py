"""A gallery's state at one revision, and the changes that can be made to it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fwpy.errors import InputError
from fwpy.labels import Label, distinct_labels, label_codes, label_key
from fwpy.read.samples import Sample
from fwpy.results import EnrolledSample
from fwpy.segment.page import PreparedPage
from fwpy.store.ink import pack_ink


@dataclass(frozen=True)
class Entry:
    """A described page, ready to be added."""

    sample: EnrolledSample
    descriptor: bytes
    ink: bytes

    @classmethod
    def of(cls, sample: Sample, page: PreparedPage, descriptor: bytes) -> "Entry":
        columns = {str(name): str(value) for name, value in sample.columns.items()}
        details = EnrolledSample(
            0, sample.label, page.page.source, int(page.page.index), page.digest, columns
        )
        return cls(details, descriptor, pack_ink(page))

    def with_details(self, **details: Any) -> "Entry":
        return replace(self, sample=replace(self.sample, **details))


@dataclass(frozen=True)
class Change:
    added: Sequence[Entry] = ()
    relabelled: Sequence[EnrolledSample] = ()
    removed: frozenset[int] = frozenset()
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.added or self.relabelled or self.removed or self.settings)


@dataclass(frozen=True, eq=False)
class Contents:
    """Never altered, so that a query in one thread is safe from an enrolment in another."""

    settings: Mapping[str, Any]
    samples: tuple[EnrolledSample, ...] = ()
    revision: int = 0
    last_id: int = 0
    lineage: str = ""  # stays the same for as long as samples are only added

    @cached_property
    def labels(self) -> list[Label]:
        return distinct_labels(sample.label for sample in self.samples)

    @cached_property
    def codes(self) -> NDArray[np.intp]:
        return label_codes([sample.label for sample in self.samples], self.labels)

    def spelling(self, label: Label) -> Label:
        """The enrolled label that looks the same, or else this one."""
        return self._spellings.get(label_key(label), label)

    @cached_property
    def _spellings(self) -> dict[Label, Label]:
        return {label_key(label): label for label in self.labels}

    def adding(self, entries: Iterable[Entry]) -> Change:
        """A page counts once. One that had no label may gain one; a second label is an error."""
        known, spellings = {sample.digest: sample for sample in self.samples}, dict(self._spellings)
        added: dict[str, Entry] = {}
        relabelled = []
        for entry in entries:
            label = entry.sample.label
            label = None if label is None else spellings.setdefault(label_key(label), label)
            before = known.get(entry.sample.digest)
            if before is not None and label in (None, before.label):
                continue
            if before is not None and before.label is not None:
                raise InputError(
                    f"{entry.sample.source or 'an image'}: cannot be {label!r}, since the same "
                    f"page ({before.source or f'sample {before.id}'}) is {before.label!r}"
                )
            number = before.id if before else self.last_id + len(added) + 1
            sample = replace(before or entry.sample, id=number, label=label)
            known[sample.digest] = sample
            if sample.id <= self.last_id:
                relabelled.append(sample)
            else:
                added[sample.digest] = replace(entry, sample=sample)
        return Change(list(added.values()), relabelled)

    def removing(self, label: Label | None, sample: int | None) -> Change:
        if sample is None:
            return Change(removed=frozenset(found.id for found in self.labelled(label)))
        chosen = self.samples if label is None else self.labelled(label)
        if all(found.id != sample for found in chosen):
            owner = "" if label is None else f" of {label!r}"
            raise InputError(f"there is no sample {sample}{owner}")
        return Change(removed=frozenset([sample]))

    def renaming(self, old: Label, new: Label) -> Change:
        name = new if label_key(new) == label_key(old) else self.spelling(new)
        return Change(relabelled=[replace(sample, label=name) for sample in self.labelled(old)])

    def labelled(self, label: Label | None) -> list[EnrolledSample]:
        name = None if label is None else self.spelling(label)
        if name not in self.labels:
            raise InputError(f"nothing is enrolled as {label!r}")
        return [sample for sample in self.samples if sample.label == name]

    def after(self, change: Change, lineage: str) -> "Contents":
        samples = self.samples
        if change.removed or change.relabelled:
            newer = {sample.id: sample for sample in change.relabelled}
            samples = tuple(newer.get(s.id, s) for s in samples if s.id not in change.removed)
        else:
            lineage = self.lineage or lineage
        samples += tuple(entry.sample for entry in change.added)
        return Contents(
            {**self.settings, **change.settings},
            samples,
            self.revision + 1,
            self.last_id + len(change.added),
            lineage,
        )
