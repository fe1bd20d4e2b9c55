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
LIMIT_FILE_SIZE = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.{action})
resource.setrlimit(resource.RLIMIT_FSIZE, (150000, 150000))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
"""


def enrolling(path, examples, start, stop, before=""):
    arguments = [path, examples / "questioned.png", str(start), str(stop)]
    command = [sys.executable, "-c", before + ENROL, *arguments]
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
    expected = writers.identify(query)

    loaded = fwpy.WriterIdentifier.load(path)
    bound = fwpy.WriterIdentifier.open(path)

    assert loaded.identify(query) == expected
    assert bound.identify(query) == expected


def test_open_is_bound_and_load_is_not(path):
    loaded = fwpy.WriterIdentifier.load(path)
    first = fwpy.WriterIdentifier.open(path)
    second = fwpy.WriterIdentifier.open(path)

    loaded.remove("hand-a")
    first.remove("hand-b")

    assert loaded.classes_.tolist() == ["hand-b", "hand-c"]
    assert second.classes_.tolist() == ["hand-a", "hand-c"]


def test_fit_does_not_discard_a_bound_gallery(path):
    bound = fwpy.WriterIdentifier.open(path)
    with pytest.raises(fwpy.InputError, match="use enroll"):
        bound.fit([], [])


def test_remove_leaves_nothing(path):
    inks = execute(path, "SELECT data FROM ink WHERE id <= 2")
    descriptors = execute(path, "SELECT data FROM descriptors WHERE id <= 2")
    traces = [b"hand-a", *(blob[200:240] for (blob,) in inks + descriptors)]
    before = path.read_bytes()
    assert all(trace in before for trace in traces)

    fwpy.WriterIdentifier.open(path).remove("hand-a")

    after = path.read_bytes()
    assert [trace for trace in traces if trace in after] == []
    assert list(path.parent.iterdir()) == [path]


@posix
def test_two_processes_enrol_into_a_private_file(tmp_path, examples):
    path = tmp_path / "g"

    processes = [enrolling(path, examples, start, start + 8) for start in (0, 8)]
    errors = [process.communicate()[1] for process in processes]

    assert errors == ["", ""]
    assert len(fwpy.WriterIdentifier.load(path).classes_) == 16
    assert path.stat().st_mode & 0o077 == 0


@posix
@pytest.mark.parametrize("action", ["SIG_IGN", "SIG_DFL"], ids=["full disk", "killed in mid-write"])
def test_what_was_acknowledged_survives(tmp_path, examples, action):
    path = tmp_path / "g"

    process = enrolling(path, examples, 0, 40, LIMIT_FILE_SIZE.format(action=action))
    output, errors = process.communicate()

    if action == "SIG_IGN":
        assert "disk is full" in errors
    else:
        assert process.returncode < 0
    acknowledged = output.split()
    survivors = fwpy.WriterIdentifier.load(path).list()
    assert acknowledged
    assert len(survivors) == len(acknowledged)


def test_a_query_writes_nothing(path, examples):
    before = path.read_bytes()
    gallery = fwpy.WriterIdentifier.open(path)
    path.chmod(0o400)

    result = gallery.identify(examples / "questioned.png")

    assert result.label == "hand-b"
    assert path.read_bytes() == before


def test_an_enrolment_rewrites_little(path, examples):
    before = path.read_bytes()
    gallery = fwpy.WriterIdentifier.open(path)
    gallery.identify(examples / "questioned.png")

    gallery.enroll(examples / "questioned.png", "new")

    changed = sum(old != new for old, new in zip(before, path.read_bytes(), strict=False))
    assert changed < len(before) / 10


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 3", "newer"),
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


@pytest.fixture(params=["current descriptors", "outdated descriptors"])
def stored_copy(request, tmp_path):
    def copy(name):
        path = shutil.copy(STORED / name, tmp_path)
        if request.param == "outdated descriptors":
            execute(path, "UPDATE descriptors SET version = 'older', data = x'00'")
        return path

    return copy


def test_a_gallery_of_format_1_opens(stored_copy, examples):
    gallery = fwpy.WriterIdentifier.open(stored_copy("gallery-format-1.db"))
    assert gallery.identify(examples / "questioned.png").label == "hand-b"


def test_a_font_model_of_format_1_loads(stored_copy, examples):
    model = fwpy.FontRecognizer.load(stored_copy("fonts-format-1.db"))
    assert model.predict([examples / "fonts/Homa/6.png"]).tolist() == ["Homa"]
