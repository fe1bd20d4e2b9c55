"""The samples of a model, in memory or bound to a file."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakSet

from fwpy.errors import StoreError, naming_file
from fwpy.store.contents import Change, Contents
from fwpy.store.database import Database, rebuild, transaction
from fwpy.store.fitted import Cached, pack_arrays
from fwpy.store.formats import FORMAT_VERSION
from fwpy.store.ink import Ink, unpack_ink
from fwpy.write.files import file_mode, replacing

BRIEF_WAIT = 0.5  # seconds that a query waits for a busy file, to store what it has worked out
Encoded = tuple[str, bytes]  # an encoder's version, and the descriptor that it gave


class Gallery:
    """A bound gallery writes each change as one transaction, and sees other processes' changes.

    It reads descriptors only when a head needs them, and ink only to show it or to encode it anew.
    """

    def __init__(self, kind: str, settings: Mapping[str, Any], path: Path | None = None) -> None:
        self.kind = kind
        self.path = path
        self.seen = Contents(settings)  # as of the last look at the file
        self._stamp: object = None  # of the file at that look
        self._descriptors: dict[int, Encoded] = {}
        self._inks: dict[int, bytes] = {}
        self._cached: Cached | None = None
        self._renew_lock()

    def contents(self) -> Contents:
        with self._current():
            return self.seen

    def change(self, plan: Callable[[Contents], Change], version: str) -> Change:
        """Make the change that ``plan`` derives from the latest contents."""
        with self._lock:
            with self._current(write=True) as database:
                change = plan(self.seen)
                if not change and self.seen.revision:
                    return change
                after = self.seen.after(change)
                added = {entry.sample.id: entry.descriptor.tobytes() for entry in change.added}
                if database is not None:
                    stamp = self._write(database, change, after, added, version)
            # In this order, a child that is forked meanwhile lacks nothing of what it has seen.
            self._descriptors.update((number, (version, data)) for number, data in added.items())
            if self.path is None:
                self._inks.update((entry.sample.id, entry.ink) for entry in change.added)
            self.seen = after
            if self.path is not None:
                self._stamp = stamp
            for number in change.removed:
                self._descriptors.pop(number, None)
                self._inks.pop(number, None)
            if change.removed:
                self._cached = None
        return change

    def rebuild(self) -> None:
        """Rid the file of stale copies of its rows, so that a removal then leaves none."""
        if self.path is not None:
            rebuild(self.path)

    def descriptors(
        self, version: str, encode: Callable[[Ink], bytes]
    ) -> tuple[Contents, list[bytes]]:
        """The contents and their descriptors. One of another version is made anew from its ink."""
        while True:
            with self._current() as database:
                contents = self.seen
                stale = self._load(database, version)
                if not stale:
                    return contents, [self._descriptors[s.id][1] for s in contents.samples]
            renewed = {}
            for number in stale:
                with self._current() as database:
                    if self.seen is not contents:
                        break
                    ink = self._packed_ink(database, number)
                renewed[number] = encode(unpack_ink(ink))
            self._renew(contents, renewed, version)

    def ink(self, number: int) -> Ink:
        with self._current() as database:
            packed = self._packed_ink(database, number)
        return unpack_ink(packed)

    def cached(self, method: str) -> Cached | None:
        """What this method last fitted, perhaps before the latest samples came."""
        with self._current() as database:
            own = self._cached if self._cached and self._cached.method == method else None
            if database is None or (own and own.digest == self.seen.digest):
                return own
            if stored := database.fitted(method):
                self._cached = own = stored
        return own

    def cache(self, fitted: Cached) -> None:
        """Keep what was fitted, unless the samples have changed meanwhile."""
        with self._lock:
            if fitted.digest != self.seen.digest:
                return
            self._cached = fitted
        if self.path is not None and fitted.arrays:
            data = pack_arrays(fitted.arrays)
            self._try_to_write(
                fitted.digest, lambda file: file.put_fitted(fitted.method, self.seen, data)
            )

    def snapshot(self, version: str) -> "Gallery":
        """A copy in memory, with the descriptors of this version."""
        copy = Gallery(self.kind, {})
        with self._current() as database:
            self._load(database, version)
            copy.seen = self.seen
            copy._cached = self._cached
            copy._descriptors = dict(self._descriptors)
            copy._inks = {s.id: self._packed_ink(database, s.id) for s in self.seen.samples}
        return copy

    def save(self, target: Path, version: str, settings: Mapping[str, Any]) -> None:
        """Write a snapshot, which replaces the file only once it is whole."""
        self.check_target(target)
        with (
            replacing(target, file_mode(private=True)) as draft,
            self._current() as source,
            transaction(draft, write=True) as copy,
        ):
            stale = set(self._load(source, version))
            numbers = [sample.id for sample in self.seen.samples]
            copy.migrate()
            copy.put_header(self.kind, replace(self.seen, settings=settings))
            copy.put_samples(self.seen.samples)
            copy.put_descriptors(
                {n: self._descriptors[n][1] for n in numbers if n not in stale}, version
            )
            copy.put_ink((number, self._packed_ink(source, number)) for number in numbers)
            if self._cached and self._cached.arrays and self._cached.digest == self.seen.digest:
                copy.put_fitted(self._cached.method, self.seen, pack_arrays(self._cached.arrays))

    def is_bound_to(self, path: Path) -> bool:
        with suppress(OSError):
            return self.path is not None and path.samefile(self.path)
        return False

    def check_target(self, path: Path) -> None:
        """Refuse to replace what is not a file of this kind, or to write where no folder is."""
        with naming_file(path.parent):
            path.parent.stat()
        if path.is_file():
            # This also rolls back a dead writer's journal, which would corrupt the new file.
            with transaction(path) as old:
                self._checked_header(old)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            state = vars(self) | {"_descriptors": {**self._descriptors}, "_inks": {**self._inks}}
        del state["_lock"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._renew_lock()

    def _renew_lock(self) -> None:
        self._lock = threading.RLock()
        _galleries.add(self)

    @contextmanager
    def _current(self, write: bool = False, **options: float) -> Iterator[Database | None]:
        """Hold the lock and, if bound, a transaction in which the contents are up to date."""
        with self._lock:
            if self.path is None or not (write or self._stamp or self.path.exists()):
                yield None
                return
            with transaction(self.path, write, **options) as database:
                self._catch_up(database)
                yield database

    def _catch_up(self, database: Database) -> None:
        """The file may be any other state of the gallery, such as a backup copied over it."""
        header = self._checked_header(database)
        known = self.seen
        if (stamp := _stamp_of(database, header)) == self._stamp:
            return
        self.seen = Contents(known.settings) if header is None else database.contents(header, known)
        self._stamp = stamp
        marks = set(self.seen.marks if known.samples else ())
        for sample, mark in zip(known.samples, known.marks, strict=True):
            if mark not in marks:
                self._descriptors.pop(sample.id, None)
                self._cached = None

    def _checked_header(self, database: Database) -> dict[str, Any] | None:
        header = database.header()
        if header is not None and header.get("kind") != self.kind:
            raise StoreError(f"{database.path}: is a {header.get('kind')}, not a {self.kind}")
        return header

    def _load(self, database: Database | None, version: str) -> list[int]:
        """Read the descriptors of this version, and give the samples that have none."""

        def missing() -> list[int]:
            held = self._descriptors
            return [s.id for s in self.seen.samples if held.get(s.id, ("",))[0] != version]

        if database is not None and (numbers := missing()):
            found = database.descriptors(numbers[0], version)
            self._descriptors.update((n, (version, found[n])) for n in numbers if n in found)
        return missing()

    def _renew(self, contents: Contents, descriptors: dict[int, bytes], version: str) -> None:
        with self._lock:
            if self.seen is not contents:
                return
            self.seen = contents.encoded_anew(descriptors)
            self._descriptors.update((n, (version, data)) for n, data in descriptors.items())
            self._try_to_write(
                self.seen.digest, lambda file: file.put_descriptors(descriptors, version)
            )

    def _try_to_write(self, digest: str, write: Callable[[Database], None]) -> None:
        """A file that cannot be written is still whole; the work is only done again."""
        with suppress(OSError), self._lock:
            if self.path is None or not self.path.stat().st_mode & 0o222:
                return
            with self._current(write=True, wait=BRIEF_WAIT) as database:
                if database is None or self.seen.digest != digest:
                    return
                database.migrate()
                write(database)
                stamp = self._put_header(database, self.seen)
            self._stamp = stamp

    def _packed_ink(self, database: Database | None, number: int) -> bytes:
        return self._inks[number] if database is None else database.ink(number)

    def _write(
        self, file: Database, change: Change, after: Contents, added: dict[int, bytes], version: str
    ) -> object:
        file.migrate()
        if change.removed:
            file.drop_fitted()
            file.erase(change.removed)
        file.put_samples([*change.relabelled, *(entry.sample for entry in change.added)])
        file.put_descriptors(added, version)
        file.put_ink((entry.sample.id, entry.ink) for entry in change.added)
        return self._put_header(file, after)

    def _put_header(self, database: Database, contents: Contents) -> object:
        database.put_header(self.kind, contents)
        return _stamp_of(database, database.header())


def _stamp_of(database: Database, header: dict[str, Any] | None) -> object:
    """What differs between any two states of a file. An old format's header has no digest."""
    if header is None or database.version == FORMAT_VERSION:
        return header
    with naming_file(database.path):
        return header, database.path.stat().st_ctime_ns


_galleries: WeakSet[Gallery] = WeakSet()


def _renew_locks() -> None:
    """A child of ``fork`` has none of the threads that held the locks."""
    for gallery in list(_galleries):
        gallery._renew_lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_locks)
