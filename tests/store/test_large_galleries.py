"""A large gallery is asked without being read whole. Here every gallery counts as large."""

import pickle
import shutil
import sqlite3
from contextlib import closing

import pytest

import fwpy
from fwpy.store import database
from fwpy.writers import matcher


@pytest.fixture
def path(writers, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "READ_WHOLE", 0)
    writers.save(tmp_path / "gallery.db")
    return tmp_path / "gallery.db"


@pytest.fixture
def query(examples):
    return fwpy.read_page(examples / "questioned.png")


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def test_it_answers_alike_without_reading_every_descriptor(writers, path, query, monkeypatch):
    monkeypatch.delattr(database.Database, "descriptors")
    opened = fwpy.WriterIdentifier.open(path)
    assert opened.identify(query) == writers.identify(query)
    assert opened.search(query) == writers.search(query)
    assert pickle.loads(pickle.dumps(opened)).list() == writers.list()


def test_a_sketched_gallery_reads_only_its_shortlist(writers, path, query, monkeypatch):
    for name, limit in {"COMPARED_IN_FULL": 0, "COHORT": 1, "SHORTLIST": 1}.items():
        monkeypatch.setattr(matcher, name, limit)
    writers.rename("hand-a", "Ali").save(path)
    read, descriptor = set(), database.Database.descriptor

    def noted(file, row, version):
        read.add(row[0])
        return descriptor(file, row, version)

    monkeypatch.setattr(database.Database, "descriptor", noted)
    result = fwpy.WriterIdentifier.open(path).identify(query, top=1)

    assert result == writers.identify(query, top=1)
    assert read == {sample.id for sample in writers.list("hand-b")}


def test_opening_parses_no_sample(writers, path, monkeypatch):
    monkeypatch.setattr(database, "parsed_sample", lambda *_: pytest.fail("it was parsed"))
    assert fwpy.WriterIdentifier.open(path).classes_.tolist() == writers.classes_.tolist()


def test_it_changes_as_a_small_one_does(writers, path, query):
    for model in (writers, fwpy.WriterIdentifier.open(path)):
        model.rename("hand-a", "Ali").remove("hand-c").enroll(query, "Sara")
    assert fwpy.WriterIdentifier.open(path).search(query) == writers.search(query)
    assert b"hand-c" not in path.read_bytes()


@pytest.mark.parametrize("change", ["removal", "another page under the same number"])
def test_a_change_during_a_question_gives_the_new_states_answer(path, query, monkeypatch, change):
    other = shutil.copy(path, path.with_name("other.db"))
    if change == "removal":
        fwpy.WriterIdentifier.open(other).remove("hand-b")
    else:
        fwpy.WriterIdentifier.open(path).enroll(query, "X").train()
        fwpy.WriterIdentifier.open(other).enroll(query.pixels[:, 200:], "Y")
    expected = fwpy.WriterIdentifier.load(other).search(query)
    opened = fwpy.WriterIdentifier.open(path)
    encoder = type(opened.steps.encoder)
    encode = encoder.encode

    def change_and_encode(*arguments):
        shutil.copy(other, path)
        return encode(*arguments)

    monkeypatch.setattr(encoder, "encode", change_and_encode)
    assert opened.search(query) == expected


def test_a_lost_sample_is_noticed_at_once(path):
    execute(path, "DELETE FROM samples WHERE id = 2")
    with pytest.raises(fwpy.StoreError, match="5 of its 6 samples"):
        fwpy.WriterIdentifier.open(path)


def test_a_lost_descriptor_is_made_again_from_the_ink(path, query):
    execute(path, "DELETE FROM descriptors WHERE id = 3")
    assert fwpy.WriterIdentifier.open(path).identify(query).label == "hand-b"


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE descriptors SET data = zeroblob(length(data))",
        "UPDATE samples SET details = replace(details, 'hand-b', 'hand-c')",
    ],
)
def test_what_is_read_is_checked(path, query, statement):
    execute(path, statement)
    with pytest.raises(fwpy.StoreError, match="checksum"):
        fwpy.WriterIdentifier.open(path).search(query)
