"""Connections to the SQLite file, and its errors in plain words.

A connection lasts for one transaction, so that threads and other processes need no care. The
rollback journal, unlike a write-ahead log, leaves no second file holding old pages and lets a file
be read from a read-only folder.
"""

import os
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath

from fwpy.errors import StoreError, naming_file
from fwpy.write.files import file_mode

WAIT_SECONDS = 120
_CAUSES = {
    "not a database": "is not a gallery or a font model",
    "readonly": "is read-only, or its folder is",
    "is full": "the disk is full",
    "I/O error": "the disk is full or failing",
    "locked": f"another process has held it for {WAIT_SECONDS} seconds",
    "unable to open": "cannot be opened; is it someone else's?",
}


@contextmanager
def connected(path: Path, write: bool, wait: float = WAIT_SECONDS) -> Iterator[sqlite3.Connection]:
    with naming_file(path):
        if write and not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_RDONLY, file_mode(private=True)))
        path.stat()
    if path.is_dir():
        raise StoreError(f"{path}: is a folder, where a gallery or model file is expected")
    try:
        with _gate.passed():
            opened = sqlite3.connect(
                address(path.absolute()), timeout=wait, isolation_level=None, uri=True
            )
            with closing(opened) as connection:
                connection.execute("PRAGMA trusted_schema = OFF")
                if write:
                    connection.execute("PRAGMA secure_delete = ON")
                    connection.execute("PRAGMA synchronous = EXTRA")
                yield connection
    except (sqlite3.Error, UnicodeError) as error:
        causes = (cause for words, cause in _CAUSES.items() if words in str(error))
        raise StoreError(f"{path}: {next(causes, f'the file is damaged ({error})')}") from error


def address(path: PurePath) -> str:
    """The URI of an existing file. SQLite wants a Windows share's server as part of the path."""
    place = path.as_uri().removeprefix("file://")
    return f"file://{'' if place.startswith('/') else '//'}{place}?mode=rw"


class _ForkGate:
    """Makes ``fork`` wait until no connection is open.

    A child would inherit SQLite's record of the connection's lock, but not the thread that ends it.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._inside: Counter[int] = Counter()
        self._forks = 0

    @contextmanager
    def passed(self) -> Iterator[None]:
        thread = Counter([threading.get_ident()])
        with self._changed:
            self._changed.wait_for(lambda: not self._forks or thread & self._inside)
            self._inside += thread
        try:
            yield
        finally:
            with self._changed:
                self._inside -= thread
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._forks += 1
            self._changed.wait_for(lambda: self._inside.keys() <= {threading.get_ident()})

    def open(self) -> None:
        with self._changed:
            self._forks -= 1
            self._changed.notify_all()

    def renew(self) -> None:
        vars(self).update(vars(_ForkGate()))


_gate = _ForkGate()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_gate.close, after_in_parent=_gate.open, after_in_child=_gate.renew)
