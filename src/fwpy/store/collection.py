"""The samples of a model, in memory or bound to a file."""

import os
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakSet

from fwpy.errors import StoreError, naming_file
from fwpy.store.contents import Change, Contents
from fwpy.store.database import PRIVATE, Database, transaction
from fwpy.store.ink import Ink, unpack_ink
from fwpy.store.method import Method
from fwpy.write.files import replacing


class Collection:
    """A bound collection writes each change as one transaction and sees other processes' changes.

    It reads descriptors only when a query needs them, and ink only for a report or a migration.
    """

    def __init__(self, kind: str, settings: Mapping[str, Any], path: Path | None = None) -> None:
        self.kind, self.path = kind, path
        self._contents = Contents(settings)
        self._descriptors: dict[int, bytes] = {}
        self._inks: dict[int, bytes] = {}
        self._renew_lock()

    def contents(self) -> Contents:
        with self._current():
            return self._contents

    def change(
        self, plan: Callable[[Contents], Change], version: str, scrub: bool = False
    ) -> Change:
        """Make the change that ``plan`` derives from the latest contents."""
        with self.lock:
            with self._current(write=True, scrub=scrub) as database:
                change = plan(self._contents)
                if not change and self._contents.revision:
                    return change
                after = self._contents.after(change, secrets.token_hex(8))
                if database is not None:
                    self._write(database, change, after, version)
            self._contents = after
            self._descriptors.update((entry.sample.id, entry.descriptor) for entry in change.added)
            if self.path is None:
                self._inks.update((entry.sample.id, entry.ink) for entry in change.added)
            for number in change.removed:
                self._descriptors.pop(number, None)
                self._inks.pop(number, None)
        return change

    def described(self, method: Method[Any]) -> tuple[Contents, list[bytes]]:
        """The contents and their descriptors. One of another version is made anew from its ink."""
        with self.lock:
            with self._current() as database:
                renewed = self._fill(database, method)
                contents = self._contents
                descriptors = [self._descriptors[sample.id] for sample in contents.samples]
            if renewed:
                # A file that cannot be written is still whole; the work is only done again.
                with suppress(StoreError), self._current(write=True) as database:
                    if database is not None and self._contents.lineage == contents.lineage:
                        database.put_descriptors(renewed.items(), method.version)
        return contents, descriptors

    def ink(self, number: int) -> Ink:
        with self._current() as database:
            return unpack_ink(self._packed_ink(database, number))

    def detach(self, method: Method[Any]) -> None:
        """Copy everything into memory and let go of the file."""
        with self._current() as database:
            if database is not None:
                self._fill(database, method)
                self._inks = {number: database.ink(number) for number in self._numbers()}
            self.path = None

    def save(
        self, path: str | os.PathLike[str], method: Method[Any], settings: Mapping[str, Any]
    ) -> None:
        """Write a snapshot, which replaces the file only once it is whole."""
        target = Path(path)
        with self.lock:
            with suppress(OSError):
                if self.path is not None and target.samefile(self.path):
                    return
            self.check_target(target)
            with (
                replacing(target, PRIVATE) as draft,
                self._current() as source,
                transaction(draft, write=True) as copy,
            ):
                self._fill(source, method)
                numbers = self._numbers()
                copy.create()
                saved = replace(self._contents, settings={**self._contents.settings, **settings})
                copy.put_header({**self._header(saved), "lineage": secrets.token_hex(8)})
                copy.put_samples(self._contents.samples)
                copy.put_descriptors(((n, self._descriptors[n]) for n in numbers), method.version)
                copy.put_ink((n, self._packed_ink(source, n)) for n in numbers)

    def check_target(self, path: Path) -> None:
        """Refuse to replace what is not a file of this kind, or to write where no folder is."""
        with naming_file(path.parent):
            path.parent.stat()
        if path.is_file():
            # This also rolls back a dead writer's journal, which would corrupt the new file.
            with transaction(path) as old:
                self._check_kind(old, old.header())

    def __getstate__(self) -> dict[str, Any]:
        with self.lock:
            state = vars(self) | {"_descriptors": {**self._descriptors}, "_inks": {**self._inks}}
        del state["lock"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._renew_lock()

    def _renew_lock(self) -> None:
        self.lock = threading.RLock()
        _collections.add(self)

    @contextmanager
    def _current(self, write: bool = False, scrub: bool = False) -> Iterator[Database | None]:
        """Hold the lock and, if bound, a transaction in which the contents are up to date."""
        with self.lock:
            if self.path is None or not (write or self._contents.lineage or self.path.exists()):
                yield None
                return
            with transaction(self.path, write, scrub) as database:
                self._catch_up(database)
                yield database

    def _catch_up(self, database: Database) -> None:
        header, known = database.header(), self._contents
        self._check_kind(database, header)
        match header:
            case None:
                self._contents = Contents(known.settings) if known.lineage else known
                self._descriptors = {}
            case {
                "revision": int(revision),
                "lineage": str(lineage),
                "last_id": int(last),
                "count": int(count),
                "settings": dict(settings),
            }:
                if (lineage, revision) == (known.lineage, known.revision):
                    return
                if lineage != known.lineage or revision < known.revision:
                    known, self._descriptors = Contents({}), {}
                samples = known.samples + tuple(database.samples(known.last_id))
                highest = samples[-1].id if samples else 0
                if len(samples) != count or not max(highest, 0) <= last < 2**62:
                    raise database.damaged(f"it has {len(samples)} of its {count} samples")
                self._contents = Contents(settings, samples, revision, last, lineage)
            case _:
                raise database.damaged("its header is incomplete")

    def _check_kind(self, database: Database, header: dict[str, Any] | None) -> None:
        if header is not None and header.get("kind") != self.kind:
            raise StoreError(f"{database.path}: is a {header.get('kind')}, not a {self.kind}")

    def _fill(self, database: Database | None, method: Method[Any]) -> dict[int, bytes]:
        missing = [number for number in self._numbers() if number not in self._descriptors]
        if not missing or database is None:
            return {}
        self._descriptors.update(database.descriptors(missing[0], method.version))
        stale = (number for number in missing if number not in self._descriptors)
        renewed = {
            number: method.describe(unpack_ink(database.ink(number)).prepared()) for number in stale
        }
        self._descriptors.update(renewed)
        return renewed

    def _numbers(self) -> list[int]:
        return [sample.id for sample in self._contents.samples]

    def _packed_ink(self, database: Database | None, number: int) -> bytes:
        return self._inks[number] if database is None else database.ink(number)

    def _write(self, database: Database, change: Change, after: Contents, version: str) -> None:
        if database.header() is None:
            database.create()
        database.delete(change.removed)
        database.put_samples([*change.relabelled, *(entry.sample for entry in change.added)])
        database.put_descriptors(((e.sample.id, e.descriptor) for e in change.added), version)
        database.put_ink((entry.sample.id, entry.ink) for entry in change.added)
        database.put_header(self._header(after))

    def _header(self, contents: Contents) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "revision": contents.revision,
            "lineage": contents.lineage,
            "last_id": contents.last_id,
            "count": len(contents.samples),
            "settings": dict(contents.settings),
        }


_collections: WeakSet[Collection] = WeakSet()


def _renew_locks() -> None:
    """A child of ``fork`` has none of the threads that held the locks."""
    for collection in list(_collections):
        collection._renew_lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_locks)
