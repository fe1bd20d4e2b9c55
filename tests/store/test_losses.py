"""Ways in which a gallery could lose the wrong thing, keep what was removed, or stand still."""

import copy
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np
import pytest

import fwpy
from fwpy.store.connection import address
from fwpy.store.database import transaction

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and fork")
REMOVE_WITHOUT_ROOM = """
import resource, signal, sys, fwpy
gallery = fwpy.WriterIdentifier.open(sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
gallery.remove("hand-a")
"""


@pytest.fixture
def path(writers, tmp_path):
    writers.save(tmp_path / "gallery.db")
    return tmp_path / "gallery.db"


@pytest.fixture
def restored(path, examples):
    """An open gallery whose sample 7 was X's, until a backup came back and Y's took its place."""
    backup = shutil.copy(path, path.with_name("backup.db"))
    pixels = fwpy.read_page(examples / "questioned.png").pixels
    model = fwpy.WriterIdentifier.open(path).enroll(pixels, "X")
    shutil.copy(backup, path)
    fwpy.WriterIdentifier.open(path).enroll(pixels[:, 5:], "Y")
    return model


def test_an_open_model_sees_a_backup_copied_over_its_file(restored):
    with pytest.raises(fwpy.InputError, match="nothing is enrolled as 'X'"):
        restored.remove("X")
    assert restored.classes_.tolist() == ["Y", "hand-a", "hand-b", "hand-c"]


def test_an_id_that_has_changed_hands_is_not_removed(restored):
    with pytest.raises(fwpy.InputError, match="another page now"):
        restored.remove(sample=7)
    assert len(restored.list("Y")) == 1


def test_a_deep_copy_lets_go_of_the_file(path, examples):
    before, bound = path.read_bytes(), fwpy.WriterIdentifier.open(path)

    twin = copy.deepcopy(bound).remove("hand-a").enroll(examples / "questioned.png", "new")

    assert path.read_bytes() == before
    assert twin.classes_.tolist() == ["hand-b", "hand-c", "new"]


@posix
def test_a_removal_without_room_removes_nothing(path):
    command = [sys.executable, "-c", REMOVE_WITHOUT_ROOM, path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "so nothing was removed" in done.stderr
    assert len(fwpy.WriterIdentifier.load(path).list("hand-a")) == 2


def test_removals_leave_no_copy_where_rows_have_moved(writers, examples, tmp_path, rng):
    """Small rows share their pages, which SQLite shuffles as rows come and go."""
    template, path = writers.steps.entry(fwpy.Sample(examples / "questioned.png")), tmp_path / "g"
    entries = [
        replace(template, ink=f"<ink {label}>".encode() * rng.integers(5, 150)).with_details(
            label=f"<name {label}>", digest=str(number), source="x" * rng.integers(300)
        )
        for number, label in enumerate(rng.integers(8, size=240))
    ]
    model = fwpy.WriterIdentifier.open(path)
    model.add(entries)
    for label in range(7):
        model.remove(f"<name {label}>")
        content = path.read_bytes()
        assert f"<name {label}>".encode() not in content
        assert f"<ink {label}>".encode() not in content
        assert b"<ink 7>" in content


def test_sqlites_own_statistics_are_no_damage(path, examples):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("ANALYZE")
    model = fwpy.WriterIdentifier.open(path).remove("hand-a")
    assert model.identify(examples / "questioned.png").label == "hand-b"


@posix
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_during_another_threads_read_can_write(path):
    reading = threading.Event()

    def read_slowly():
        with transaction(path) as database:
            database.header()
            reading.set()
            time.sleep(0.3)

    reader = threading.Thread(target=read_slowly)
    reader.start()
    reading.wait()
    if not (child := os.fork()):
        try:
            with transaction(path, write=True, wait=3) as database:
                database.drop_fitted()
            os._exit(0)
        finally:
            os._exit(1)
    reader.join()
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (r"\\nas\cases\g 1.db", "file:////nas/cases/g%201.db?mode=rw"),
        (r"C:\cases\g#.db", "file:///C:/cases/g%23.db?mode=rw"),
    ],
)
def test_sqlite_is_given_no_authority_for_a_windows_path(given, expected):
    assert address(PureWindowsPath(given)) == expected


@pytest.mark.parametrize("made_with", [False, True])
def test_a_gallery_keeps_one_choice_of_ink(examples, tmp_path, made_with):
    pages = fwpy.read_dataset(examples / "writers")
    model = fwpy.WriterIdentifier(keep_print=made_with).fit(pages[:2])
    model.set_params(keep_print=not made_with).save(tmp_path / "g")

    for other in (model, fwpy.WriterIdentifier.open(tmp_path / "g")):
        with pytest.raises(fwpy.InputError, match=f"keep_print={made_with}"):
            other.enroll(pages[2])
    assert len(model.set_params(keep_print=made_with).enroll(pages[2]).list()) == 3


@pytest.mark.parametrize("kind", [fwpy.WriterIdentifier, fwpy.FontRecognizer])
def test_clustering_goes_on_past_a_blank_page(kind, examples, caplog):
    name = "writers" if kind is fwpy.WriterIdentifier else "fonts"
    pages = fwpy.read_dataset(examples / name)
    groups = kind().cluster([np.ones((50, 50)), *pages])
    assert groups.tolist() == [-1, *kind().cluster(pages)]
    assert "image 0: no text" in caplog.text
