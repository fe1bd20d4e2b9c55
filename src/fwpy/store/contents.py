"""A gallery's state at one revision, and the changes that can be made to it."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fwcore._caching import cached_property
from fwpy.arrays import Arrays, Descriptor, Indices
from fwpy.errors import InputError
from fwpy.labels import Label, distinct_labels, label_codes, label_key
from fwpy.read.samples import Sample
from fwpy.results import EnrolledSample
from fwpy.segment.page import PreparedPage
from fwpy.store.ink import pack_ink

EXTENDS = "extends"  # the setting of a model that adds to the shipped one
_TEXT_HASH = 16  # the bytes at the start of a mark that stand for the sample's details


@dataclass(frozen=True, eq=False)
class Entry:
    """A described page, ready to be added."""

    sample: EnrolledSample
    descriptor: Descriptor
    ink: bytes

    @classmethod
    def of(cls, sample: Sample, page: PreparedPage, descriptor: Descriptor) -> "Entry":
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
    """Never altered, so that a query in one thread is safe from an enrolment in another.

    A sample's mark identifies its number, its details and its descriptor.
    """

    settings: Mapping[str, Any]
    samples: Sequence[EnrolledSample] = ()
    marks: Sequence[bytes] = ()
    revision: int = 0
    last_id: int = 0

    @property
    def extends(self) -> bool:
        """Whether the samples add to the shipped model."""
        return bool(self.settings.get(EXTENDS))

    @cached_property
    def digest(self) -> str:
        """Identifies all that a head learns from."""
        return hashlib.sha256(b"".join([bytes([self.extends]), *self.marks])).hexdigest()

    @cached_property
    def labels(self) -> list[Label]:
        return distinct_labels(sample.label for sample in self.samples)

    @cached_property
    def codes(self) -> Indices:
        """Each sample's place among the labels, or −1 for an unlabelled one."""
        return label_codes([sample.label for sample in self.samples], self.labels)

    def summary(self) -> Arrays:
        """What a question needs of all the samples, so that a new process need not parse them."""
        labels = np.frombuffer(json.dumps(self.labels).encode(), np.uint8)
        return {"labels": labels, "codes": self.codes.astype("<i4")}

    def adopt(self, digest: str, summary: Arrays) -> None:
        """Take these for the ``digest``, ``labels`` and ``codes``, in place of working them out."""
        labels = json.loads(summary["labels"].tobytes())
        vars(self).update(digest=digest, labels=labels, codes=summary["codes"].astype(np.intp))

    def find_label(self, name: Label) -> Label | None:
        """The enrolled label that is this one, or else looks the same."""
        exact, alike = self._spellings
        return exact.get(name, alike.get(label_key(name)))

    @cached_property
    def _spellings(self) -> tuple[dict[Label, Label], dict[str, Label]]:
        exact = {label: label for label in self.labels}
        return exact, {label_key(label): label for label in self.labels}

    def adding(self, entries: Iterable[Entry]) -> Change:
        """A page counts once. One that had no label may gain one; a second label is an error."""
        known = {sample.digest: sample for sample in self.samples}
        new_labels: dict[str, Label] = {}
        added: dict[str, Entry] = {}
        relabelled = []
        for entry in entries:
            if (label := entry.sample.label) is not None:
                found = self.find_label(label)
                label = new_labels.setdefault(label_key(label), label) if found is None else found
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

    def after(self, change: Change) -> "Contents":
        samples = list(self.samples)
        marks = list(self.marks)
        if change.relabelled or change.removed:
            places = {sample.id: place for place, sample in enumerate(samples)}
            for sample in change.relabelled:
                place = places[sample.id]
                samples[place] = sample
                marks[place] = (
                    _text_hash(sample.id, sample_text(sample)) + marks[place][_TEXT_HASH:]
                )
            kept = [place for number, place in places.items() if number not in change.removed]
            samples = [samples[place] for place in kept]
            marks = [marks[place] for place in kept]
        for entry in change.added:
            checksum = zlib.crc32(entry.descriptor.tobytes())
            samples.append(entry.sample)
            marks.append(sample_mark(entry.sample.id, sample_text(entry.sample), checksum))
        settings = {**self.settings, **change.settings}
        last_id = self.last_id + len(change.added)
        return Contents(settings, tuple(samples), tuple(marks), self.revision + 1, last_id)

    def encoded_anew(self, descriptors: Mapping[int, bytes]) -> "Contents":
        """The same samples, of which some have these descriptors now."""
        marks = [
            sample_mark(sample.id, sample_text(sample), zlib.crc32(descriptors[sample.id]))
            if sample.id in descriptors
            else mark
            for sample, mark in zip(self.samples, self.marks, strict=True)
        ]
        return replace(self, marks=tuple(marks))


def sample_text(sample: EnrolledSample) -> str:
    """A sample's details as JSON."""
    details = {**vars(sample), "columns": dict(sample.columns)}
    del details["id"]
    return json.dumps(details)


def sample_mark(number: int, text: str, descriptor_checksum: object) -> bytes:
    return _text_hash(number, text) + f"{descriptor_checksum};".encode()


def _text_hash(number: int, text: str) -> bytes:
    return hashlib.sha256(f"{number} {text}".encode()).digest()[:_TEXT_HASH]
