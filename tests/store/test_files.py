import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import fwpy

STORED = Path(__file__).parent.parent / "data"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and limits")
ENROL = """
import sys, fwpy
gallery, pixels = fwpy.WriterIdentifier.open(sys.argv[1]), fwpy.read_page(sys.argv[2]).pixels
for index in range(int(sys.argv[3]), int(sys.argv[4])):
    gallery.enroll(pixels[:, index:], f"writer {index}")
    print(index, flush=True)
"""


def enrolling(path, examples, start, stop, before=""):
    command = [
        sys.executable,
        "-c",
        before + ENROL,
        path,
        examples / "questioned.png",
        str(start),
        str(stop),
    ]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def path(writers, tmp_path):
    writers.save(tmp_path / "gallery.db")
    return tmp_path / "gallery.db"


def test_a_saved_gallery_gives_the_same_answers(writers, path, examples):
    query = examples / "questioned.png"
    assert (
        fwpy.WriterIdentifier.load(path).identify(query)
        == fwpy.WriterIdentifier.open(path).identify(query)
        == writers.identify(query)
    )


def test_open_is_bound_and_load_is_not(path):
    loaded, first, second = (
        fwpy.WriterIdentifier.load(path),
        *(fwpy.WriterIdentifier.open(path) for _ in "ab"),
    )
    loaded.remove("hand-a")
    first.remove("hand-b")
    assert (loaded.classes_.tolist(), second.classes_.tolist()) == (
        ["hand-b", "hand-c"],
        ["hand-a", "hand-c"],
    )
    with pytest.raises(fwpy.InputError, match="use enroll"):
        first.fit([], [])


def test_remove_leaves_nothing(path):
    blobs = [
        row[0]
        for table in ("ink", "descriptors")
        for row in execute(path, f"SELECT data FROM {table} WHERE id <= 2")
    ]
    traces = [b"hand-a", *(blob[200:240] for blob in blobs)]
    assert all(trace in path.read_bytes() for trace in traces)
    fwpy.WriterIdentifier.open(path).remove("hand-a")
    assert [trace for trace in traces if trace in path.read_bytes()] == []
    assert list(path.parent.iterdir()) == [path]


@posix
def test_two_processes_enrol_into_a_private_file(tmp_path, examples):
    for process in [enrolling(tmp_path / "g", examples, start, start + 8) for start in (0, 8)]:
        assert process.communicate()[1] == ""
    assert len(fwpy.WriterIdentifier.load(tmp_path / "g").classes_) == 16
    assert (tmp_path / "g").stat().st_mode & 0o077 == 0


@posix
@pytest.mark.parametrize("action", ["SIG_IGN", "SIG_DFL"], ids=["full disk", "killed in mid-write"])
def test_what_was_acknowledged_survives(tmp_path, examples, action):
    limit = f"import resource as r, signal as s; s.signal(s.SIGXFSZ, s.{action}); r.setrlimit(r.RLIMIT_FSIZE, (150000,) * 2); r.setrlimit(r.RLIMIT_CORE, (0, 0))"
    process = enrolling(tmp_path / "g", examples, 0, 40, limit)
    done, errors = process.communicate()
    assert ("disk is full" in errors) if action == "SIG_IGN" else process.returncode < 0
    assert len(fwpy.WriterIdentifier.load(tmp_path / "g").list()) == len(done.split()) > 0


def test_queries_write_nothing_and_enrolment_little(path, examples):
    before, gallery = path.read_bytes(), fwpy.WriterIdentifier.open(path)
    path.chmod(0o400)
    assert gallery.identify(examples / "questioned.png").label == "hand-b"
    assert path.read_bytes() == before
    path.chmod(0o600)
    after = gallery.enroll(examples / "questioned.png", "new") and path.read_bytes()
    assert sum(a != b for a, b in zip(before, after, strict=False)) < len(before) / 10


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 2", "newer"),
        ("PRAGMA application_id = 5", "not a gallery"),
        ("DELETE FROM samples WHERE id = 2", "damaged"),
        ("UPDATE descriptors SET data = zeroblob(length(data))", "checksum"),
        ("CREATE TRIGGER t AFTER INSERT ON ink BEGIN DELETE FROM samples; END", "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(path, statement, cause):
    execute(path, statement)
    with pytest.raises(fwpy.StoreError, match=cause):
        fwpy.WriterIdentifier.load(path)


def test_the_kinds_are_kept_apart(path, fonts):
    for call in (fwpy.FontRecognizer.load, fonts.save):
        with pytest.raises(fwpy.StoreError, match="is a writer gallery, not a font model"):
            call(path)


@pytest.mark.parametrize("outdated", [False, True])
def test_files_of_format_1_open(tmp_path, examples, outdated):
    gallery, model = (
        shutil.copy(STORED / f"{name}-format-1.db", tmp_path) for name in ("gallery", "fonts")
    )
    for file in (gallery, model) if outdated else ():
        execute(file, "UPDATE descriptors SET version = 'older', data = x'00'")
    assert (
        fwpy.WriterIdentifier.open(gallery).identify(examples / "questioned.png").label == "hand-b"
    )
    assert fwpy.FontRecognizer.load(model).predict([examples / "fonts/Homa/6.png"]).tolist() == [
        "Homa"
    ]
