"""The SQLite file, in plain values. docs/format.md describes it.

A connection lasts for one transaction, so that threads, forks and other processes need no care.
The rollback journal, unlike a write-ahead log, leaves no second file holding old pages and lets a
file be read from a read-only folder.
"""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from fwpy.errors import StoreError, naming_file
from fwpy.results import EnrolledSample

FORMAT_VERSION = 1
APPLICATION_ID = 0x66777079  # "fwpy"
PRIVATE = 0o600
WAIT_SECONDS = 120
_SCHEMA = (
    "CREATE TABLE header (settings TEXT NOT NULL, checksum INTEGER NOT NULL)",
    "CREATE TABLE samples (id INTEGER PRIMARY KEY, details TEXT NOT NULL, "
    "checksum INTEGER NOT NULL)",
    "CREATE TABLE descriptors (id INTEGER PRIMARY KEY, version TEXT NOT NULL, data BLOB NOT NULL, "
    "checksum INTEGER NOT NULL)",
    "CREATE TABLE ink (id INTEGER PRIMARY KEY, data BLOB NOT NULL, checksum INTEGER NOT NULL)",
)


class Database:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._sql, self.path = connection, path

    def header(self) -> dict[str, Any] | None:
        """The file's settings, or None if nothing has been written yet."""
        schema = {row[0] for row in self._sql.execute("SELECT sql FROM sqlite_master")}
        (owner,) = self._sql.execute("PRAGMA application_id").fetchone()
        (version,) = self._sql.execute("PRAGMA user_version").fetchone()
        if not schema and not owner:
            return None
        if owner != APPLICATION_ID:
            raise StoreError(f"{self.path}: is not a gallery or a font model")
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{self.path}: has format {version}, from a newer fwpy; upgrade to open it"
            )
        # Triggers and views would be code from the file.
        if schema != set(_SCHEMA) or version != FORMAT_VERSION:
            raise self.damaged("its tables are not ours")
        rows = self._sql.execute("SELECT settings, checksum FROM header").fetchall()
        if len(rows) != 1:
            raise self.damaged("it has no header")
        return self._decoded(*rows[0])

    def samples(self, after: int) -> list[EnrolledSample]:
        rows = self._sql.execute(
            "SELECT id, details, checksum FROM samples WHERE id > ? ORDER BY id", (after,)
        )
        return [
            self._sample(number, self._decoded(text, checksum)) for number, text, checksum in rows
        ]

    def descriptors(self, first: int, version: str) -> dict[int, bytes]:
        """Those of the given version, from sample ``first`` on."""
        rows = self._sql.execute(
            "SELECT id, data, checksum FROM descriptors WHERE id >= ? AND version = ?",
            (first, version),
        )
        return {number: self._checked(data, checksum) for number, data, checksum in rows}

    def ink(self, number: int) -> bytes:
        row = self._sql.execute("SELECT data, checksum FROM ink WHERE id = ?", (number,)).fetchone()
        if row is None:
            raise self.damaged(f"sample {number} has no ink")
        return self._checked(*row)

    def create(self) -> None:
        self._sql.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        self._sql.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        for statement in _SCHEMA:
            self._sql.execute(statement)

    def put_header(self, settings: dict[str, Any]) -> None:
        self._sql.execute("DELETE FROM header")
        self._sql.execute("INSERT INTO header VALUES (?, ?)", _encoded(settings))

    def put_samples(self, samples: Iterable[EnrolledSample]) -> None:
        rows = ((sample.id, *_encoded(_details(sample))) for sample in samples)
        self._sql.executemany("INSERT OR REPLACE INTO samples VALUES (?, ?, ?)", rows)

    def put_descriptors(self, descriptors: Iterable[tuple[int, bytes]], version: str) -> None:
        rows = ((number, version, data, zlib.crc32(data)) for number, data in descriptors)
        self._sql.executemany("INSERT OR REPLACE INTO descriptors VALUES (?, ?, ?, ?)", rows)

    def put_ink(self, inks: Iterable[tuple[int, bytes]]) -> None:
        rows = ((number, data, zlib.crc32(data)) for number, data in inks)
        self._sql.executemany("INSERT INTO ink VALUES (?, ?, ?)", rows)

    def delete(self, numbers: Iterable[int]) -> None:
        rows = [(number,) for number in numbers]
        for table in ("samples", "descriptors", "ink"):
            self._sql.executemany(f"DELETE FROM {table} WHERE id = ?", rows)

    def damaged(self, how: str) -> StoreError:
        return StoreError(f"{self.path}: the file is damaged ({how})")

    def _checked(self, data: object, checksum: object) -> bytes:
        if not isinstance(data, bytes) or zlib.crc32(data) != checksum:
            raise self.damaged("a checksum is wrong")
        return data

    def _decoded(self, text: object, checksum: object) -> dict[str, Any]:
        data = self._checked(text.encode() if isinstance(text, str) else None, checksum)
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(data), dict):
                return value
        raise self.damaged("a record is not a JSON object")

    def _sample(self, number: int, details: dict[str, Any]) -> EnrolledSample:
        match details:
            case {
                "label": str() | int() | None,
                "source": str() | None,
                "page": int(),
                "digest": str(),
                "columns": dict(),
            } if len(details) == 5:
                return EnrolledSample(number, **details)
        raise self.damaged(f"sample {number} is incomplete")


@contextmanager
def transaction(path: Path, write: bool = False, scrub: bool = False) -> Iterator[Database]:
    """All of the block's changes reach the disk, or none. ``scrub`` then rebuilds the file."""
    with naming_file(path):
        if write and not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_RDONLY, PRIVATE))
        path.stat()
    if path.is_dir():
        raise StoreError(f"{path}: is a folder, where a gallery or model file is expected")
    try:
        address = f"{path.absolute().as_uri()}?mode=rw"
        connection = sqlite3.connect(address, timeout=WAIT_SECONDS, isolation_level=None, uri=True)
        with closing(connection):
            connection.execute("PRAGMA trusted_schema = OFF")
            if write:
                connection.execute("PRAGMA secure_delete = ON")
                connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield Database(connection, path)
            connection.execute("COMMIT")
            # Deleted rows are zeroed, but pages that were split earlier can hold stale copies.
            if scrub:
                connection.execute("VACUUM")
    except (sqlite3.Error, UnicodeError) as error:
        raise StoreError(f"{path}: {_explained(error)}") from error


def _details(sample: EnrolledSample) -> dict[str, Any]:
    details = {**vars(sample), "columns": dict(sample.columns)}
    del details["id"]
    return details


def _encoded(value: dict[str, Any]) -> tuple[str, int]:
    text = json.dumps(value)
    return text, zlib.crc32(text.encode())


def _explained(error: Exception) -> str:
    causes = {
        "not a database": "is not a gallery or a font model",
        "readonly": "is read-only, or its folder is",
        "is full": "the disk is full",
        "I/O error": "the disk is full or failing",
        "locked": f"another process has held it for {WAIT_SECONDS} seconds",
        "unable to open": "cannot be opened; is it someone else's?",
    }
    return next(
        (cause for words, cause in causes.items() if words in str(error)),
        f"the file is damaged ({error})",
    )
