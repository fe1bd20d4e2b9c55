"""Files of every format open whole, and a sample keeps enough of its lines to be encoded again."""

import json
import os
import shutil
import sqlite3
import struct
import subprocess
import sys
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import fwpy
from fwpy.store.formats import FORMAT_VERSION
from fwpy.store.ink import pack_ink, unpack_ink

STORED = Path(__file__).parent.parent / "data"
KINDS = {"gallery": fwpy.WriterIdentifier, "fonts": fwpy.FontRecognizer}
KILLED_IN_MIGRATION = """
import os, sys, fwpy
from fwpy.store.database import Database

def die(self, *arguments):
    self._sql.execute("PRAGMA cache_size = 1")  # so that the changes reach the file
    self.put_ink([(999, bytes(500_000))])
    os._exit(9)

Database.put_header = die
fwpy.WriterIdentifier.open(sys.argv[1]).rename("hand-a", "new")
"""


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def all_that_users_stored(path):
    tables = [execute(path, f"SELECT * FROM {name}") for name in ("samples", "ink")]
    return tables, json.loads(execute(path, "SELECT settings FROM header")[0][0])["settings"]


@pytest.fixture(params=[f"{kind}-format-{n}.db" for kind in KINDS for n in (1, 2)])
def stored(request, tmp_path, examples):
    """A copy of a stored file, its kind of model, a page, and the label that the page must get."""
    kind = request.param.partition("-")[0]
    page, label = (
        ("questioned.png", "hand-b") if kind == "gallery" else ("fonts/Homa/6.png", "Homa")
    )
    return Path(shutil.copy(STORED / request.param, tmp_path)), KINDS[kind], examples / page, label


def test_a_read_only_file_is_asked_as_it_is(stored):
    path, kind, page, label = stored
    path.chmod(0o444)
    before = path.read_bytes()
    assert kind.open(path).identify(page).label == label
    assert path.read_bytes() == before


def test_a_migration_keeps_all_that_users_stored(stored):
    path, kind, page, _ = stored
    before, answer = all_that_users_stored(path), kind.load(path).identify(page)

    assert kind.open(path).identify(page) == answer

    assert execute(path, "PRAGMA user_version") == [(FORMAT_VERSION,)]
    assert all_that_users_stored(path) == before
    assert kind.open(path).identify(page) == answer


def test_old_and_new_samples_stand_side_by_side(stored):
    path, kind, page, _ = stored
    count = len(kind.open(path).list())
    model = kind.open(path).enroll(fwpy.read_page(page).pixels[:, 3:], "new")
    assert len(np.unique(model.ink(1))) == 2
    assert len(np.unique(model.ink(count + 1, grey=True))) > 5


@pytest.mark.parametrize(("rows", "length"), [(1, 1), (3, 150), (60, 60)])
def test_ink_in_which_no_line_is_found_today_does_not_stop_the_others(stored, rows, length):
    path, kind, page, label = stored
    steps = np.zeros((3, rows), "<u2")
    steps[0], steps[2] = 1, length
    steps[:2, 0] = 20
    blot = struct.pack("<IIId", 200, 200, rows, 0) + zlib.compress(steps.tobytes())
    assert not fwpy.prepare_page(unpack_ink(blot).pixels, angle=0).lines
    last = kind.open(path).list()[-1].id
    execute(
        path,
        f"UPDATE ink SET data = x'{blot.hex()}', checksum = {zlib.crc32(blot)} WHERE id = {last}",
    )
    execute(path, "UPDATE descriptors SET version = 'earlier'")
    if "format-2" in path.name:
        execute(path, "DELETE FROM fitted")

    assert kind.open(path).identify(page).label == label


@pytest.mark.skipif(os.name != "posix", reason="needs a hot journal")
def test_a_kill_in_mid_migration_loses_nothing(tmp_path, examples):
    path = Path(shutil.copy(STORED / "gallery-format-1.db", tmp_path))
    before, content = all_that_users_stored(path), path.read_bytes()

    assert subprocess.run([sys.executable, "-c", KILLED_IN_MIGRATION, path]).returncode == 9

    assert path.read_bytes() != content
    assert fwpy.WriterIdentifier.load(path).identify(examples / "questioned.png").label == "hand-b"
    assert all_that_users_stored(path) == before
    assert execute(path, "PRAGMA user_version") == [(1,)]


def test_the_released_files_of_real_pages_open_whole(data, tmp_path):
    for name, kind in (
        ("gallery-1.db", fwpy.WriterIdentifier),
        ("fonts-1.db", fwpy.FontRecognizer),
    ):
        path = Path(shutil.copyfile(data / "released" / name, tmp_path / name))
        before = all_that_users_stored(path)
        model = kind.open(path).train()
        first = model.list()[0]

        assert all_that_users_stored(path) == before
        assert model.predict([model.ink(first.id)]).tolist() == [first.label]


@pytest.mark.parametrize("light_on_dark", [False, True])
def test_the_stored_grey_gives_a_lines_own_descriptor_again(fonts, examples, light_on_dark):
    pixels = fwpy.read_page(examples / "fonts/Zar/1.png").pixels
    page = fwpy.prepare_page(~pixels if light_on_dark else pixels)
    stored = unpack_ink(pack_ink(page))
    black_and_white = fwpy.prepare_page(~page.ink())

    own, grey, plain = (
        fonts.steps.encoder.encode(version)["vector"][0]
        for version in (page, stored.prepared(), black_and_white)
    )

    assert np.linalg.norm(grey - own) < np.linalg.norm(plain - own)


def test_nothing_outside_a_region_is_stored(examples):
    page = fwpy.find_handwriting(fwpy.Sample(examples / "questioned.png", region=(0, 0, 1500, 300)))
    pixels = unpack_ink(pack_ink(page)).pixels
    assert pixels[:300].min() == 0
    assert pixels[310:].min() == 255


def test_grey_lines_take_under_three_times_the_bytes_of_format_1(data):
    path = f"file:{data / 'released/gallery-1.db'}?immutable=1"
    with closing(sqlite3.connect(path, uri=True)) as connection:
        query = "SELECT details, length(data) FROM samples JOIN ink USING (id) LIMIT 6"
        rows = connection.execute(query).fetchall()
    for details, size in rows:
        source = data.joinpath("handwriting/ahawp", *Path(json.loads(details)["source"]).parts[-2:])
        assert len(pack_ink(fwpy.find_handwriting(source))) < 3 * size
