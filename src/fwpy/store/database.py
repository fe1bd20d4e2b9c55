"""The tables of a gallery's file, in plain values. docs/format.md describes them."""

import io
import json
import sqlite3
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from fwpy.errors import StoreError
from fwpy.results import EnrolledSample
from fwpy.store.connection import WAIT_SECONDS, connected
from fwpy.store.contents import Contents, sample_text
from fwpy.store.fitted import Cached, pack_arrays, unpack_arrays
from fwpy.store.formats import CHECKSUM_INDEX, FORMAT_VERSION, migration, schema
from fwpy.store.records import (
    SampleRow,
    SampleRows,
    Unparsed,
    checked,
    damaged,
    decoded,
    parsed_sample,
    row_mark,
)

APPLICATION_ID = 0x66777079  # "fwpy"
READ_WHOLE = 2000  # samples; of more, a question reads only those that it needs
_SUMMARY = "samples"  # in place of a method's name
_PUT_FITTED = "INSERT INTO fitted VALUES (?, ?, ?)"
_CONTENT = {"samples": "details", "descriptors": "data", "ink": "data"}


class Database:
    """One transaction on a file. ``version`` is its format, or 0 if nothing has been written."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._sql = connection
        self.path = path
        self.version = self._checked_version()

    def header(self) -> dict[str, Any] | None:
        if not self.version:
            return None
        rows = self._sql.execute("SELECT settings, checksum FROM header").fetchall()
        if len(rows) != 1:
            raise self.damaged("it has no header")
        return decoded(self.path, *rows[0])

    def contents(self, header: dict[str, Any], known: Contents) -> Contents:
        """All that the header heads. Samples that are ``known`` already are not parsed again.

        At the first look at a large gallery, its stored summary spares parsing any.
        """
        match header:
            case {"revision": int(), "last_id": int(last), "count": int(count), "settings": dict()}:
                pass
            case _:
                raise self.damaged("its header is incomplete")
        headed = partial(Contents, header["settings"], revision=header["revision"], last_id=last)
        parse = partial(parsed_sample, self.path)
        summary = None if known.samples else self.fitted(_SUMMARY)
        if summary and summary.digest == header.get("digest"):
            details = self._sql.execute("SELECT details FROM samples ORDER BY id")
            unparsed = SampleRows([text for (text,) in details], summary.arrays["numbers"])
            self._check_count(unparsed, count, last)
            contents = headed(Unparsed(unparsed, parse), Unparsed(unparsed, row_mark))
            contents.adopt(summary.digest, summary.arrays)
            return contents
        rows = self._sample_rows()
        self._check_count(rows, count, last)
        parsed = dict(zip(known.marks, known.samples, strict=True))
        marks = tuple(map(row_mark, rows))
        samples = (parsed.get(mark) or parse(row) for mark, row in zip(marks, rows, strict=True))
        return headed(tuple(samples), marks)

    def descriptor(self, row: SampleRow, version: str) -> bytes | None:
        """The descriptor that the sample had when its row was read, or None if that is gone."""
        number, _, _, checksum = row
        query = "SELECT data FROM descriptors WHERE id = ? AND version = ? AND checksum = ?"
        found = self._sql.execute(query, (number, version, checksum)).fetchone()
        return None if found is None else checked(self.path, found[0], checksum)

    def descriptors(self, first: int, version: str) -> dict[int, bytes]:
        """Those of the given version, from sample ``first`` on."""
        rows = self._sql.execute(
            "SELECT id, data, checksum FROM descriptors WHERE id >= ? AND version = ?",
            (first, version),
        )
        return {number: checked(self.path, data, checksum) for number, data, checksum in rows}

    def ink(self, number: int) -> bytes:
        row = self._sql.execute("SELECT data, checksum FROM ink WHERE id = ?", (number,)).fetchone()
        if row is None:
            raise self.damaged(f"sample {number} has no ink")
        return checked(self.path, *row)

    def fitted(self, method: str) -> Cached | None:
        """What this method last fitted, with the digest of the samples that it was fitted on."""
        if self.version < 2:
            return None
        query = "SELECT digest, rowid FROM fitted WHERE method = ? AND typeof(data) = 'blob'"
        if (row := self._sql.execute(query, (method,)).fetchone()) is None:
            return None
        with self._fitted_data(row[1]) as file:
            arrays = unpack_arrays(file)
        return Cached(method, row[0], arrays) if arrays else None

    def migrate(self) -> None:
        """Every write begins here, so a file changes its format along with it or not at all."""
        if self.version < FORMAT_VERSION:
            self._sql.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            for statement in migration(self.version):
                self._sql.execute(statement)
            self.version = FORMAT_VERSION

    def put_header(self, kind: str, contents: Contents) -> None:
        counts = {"revision": contents.revision, "last_id": contents.last_id}
        header = {"kind": kind, **counts, "count": len(contents.samples), "digest": contents.digest}
        text = json.dumps({**header, "settings": dict(contents.settings)})
        self._sql.execute("DELETE FROM header")
        self._sql.execute("INSERT INTO header VALUES (?, ?)", (text, zlib.crc32(text.encode())))

    def put_samples(self, samples: Iterable[EnrolledSample]) -> None:
        texts = ((sample.id, sample_text(sample)) for sample in samples)
        rows = ((number, text, zlib.crc32(text.encode())) for number, text in texts)
        self._sql.executemany("INSERT OR REPLACE INTO samples VALUES (?, ?, ?)", rows)

    def put_descriptors(self, descriptors: Mapping[int, bytes], version: str) -> None:
        rows = ((number, version, data, zlib.crc32(data)) for number, data in descriptors.items())
        self._sql.executemany("INSERT OR REPLACE INTO descriptors VALUES (?, ?, ?, ?)", rows)

    def put_ink(self, inks: Iterable[tuple[int, bytes]]) -> None:
        rows = ((number, data, zlib.crc32(data)) for number, data in inks)
        self._sql.executemany("INSERT INTO ink VALUES (?, ?, ?)", rows)

    def put_fitted(self, method: str, contents: Contents, data: bytes) -> None:
        self.drop_fitted()
        if len(contents.samples) > READ_WHOLE:
            self._put_summary(contents)
        self._sql.execute(_PUT_FITTED, (method, contents.digest, data))

    def drop_fitted(self) -> None:
        self._sql.execute("DELETE FROM fitted")

    def erase(self, numbers: Iterable[int]) -> None:
        """Leave no copy of these samples in a file that has just been rebuilt.

        SQLite zeroes a row that it deletes, but may first have moved it to make room, which leaves
        a copy behind. So all the rows are overwritten where they lie before any is deleted.
        """
        rows = [(number,) for number in numbers]
        self._sql.execute("DROP INDEX descriptor_checksums")
        for table, column in _CONTENT.items():
            blank = f"{column} = zeroblob(length({column})), checksum = 0"
            self._sql.executemany(f"UPDATE {table} SET {blank} WHERE id = ?", rows)
        for table in _CONTENT:
            self._sql.executemany(f"DELETE FROM {table} WHERE id = ?", rows)
        self._sql.execute(CHECKSUM_INDEX)

    def damaged(self, how: str) -> StoreError:
        return damaged(self.path, how)

    @contextmanager
    def _fitted_data(self, row: int) -> Iterator[Any]:
        """The row's bytes as a file. Where Python can stream them, that spares two large copies."""
        if sys.version_info >= (3, 11):
            with self._sql.blobopen("fitted", "data", row, readonly=True) as blob:
                yield SimpleNamespace(
                    read=blob.read, seek=blob.seek, tell=blob.tell, seekable=lambda: True
                )
        else:
            query = "SELECT data FROM fitted WHERE rowid = ?"
            yield io.BytesIO(self._sql.execute(query, (row,)).fetchone()[0])

    def _check_count(self, rows: SampleRows | list[SampleRow], count: int, last_id: int) -> None:
        if len(rows) != count or not max(rows[-1][0] if count else 0, 0) <= last_id < 2**62:
            raise self.damaged(f"it has {len(rows)} of its {count} samples")

    def _put_summary(self, contents: Contents) -> None:
        numbers = [(number, *checksums) for number, _, *checksums in self._sample_rows()]
        if (table := np.array(numbers)).dtype.kind == "i":  # or else a descriptor is missing
            data = pack_arrays({**contents.summary(), "numbers": table})
            self._sql.execute(_PUT_FITTED, (_SUMMARY, contents.digest, data))

    def _sample_rows(self) -> list[SampleRow]:
        # The index spares reading to the end of each descriptor, where its checksum lies.
        index = "INDEXED BY descriptor_checksums" if self.version > 1 else ""
        return self._sql.execute(
            "SELECT id, details, samples.checksum, descriptors.checksum "
            f"FROM samples LEFT JOIN descriptors {index} USING (id) ORDER BY id"
        ).fetchall()

    def _checked_version(self) -> int:
        # ANALYZE, which any SQLite tool may run, adds tables of statistics.
        query = (
            "SELECT sql FROM sqlite_master WHERE type != 'table' OR name NOT LIKE 'sqlite_stat_'"
        )
        tables = {sql for (sql,) in self._sql.execute(query)}
        (owner,) = self._sql.execute("PRAGMA application_id").fetchone()
        (version,) = self._sql.execute("PRAGMA user_version").fetchone()
        if not tables and not owner:
            return 0
        if owner != APPLICATION_ID:
            raise StoreError(f"{self.path}: is not a gallery or a font model")
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{self.path}: has format {version}, from a newer fwpy; upgrade to open it"
            )
        # Triggers and views would be code from the file.
        if version < 1 or tables != schema(version):
            raise self.damaged("its tables are not ours")
        return int(version)


@contextmanager
def transaction(path: Path, write: bool = False, wait: float = WAIT_SECONDS) -> Iterator[Database]:
    """All of the block's changes reach the disk, or none."""
    with connected(path, write, wait) as connection:
        connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield Database(connection, path)
        connection.execute("COMMIT")


def rebuild(path: Path) -> None:
    """Write the file anew, so that it holds each row once and nothing else."""
    with connected(path, write=True) as connection:
        connection.execute("VACUUM")
