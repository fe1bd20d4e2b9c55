"""``writer distances`` and ``writer export``, and the leave-one-out table."""

import csv
import json
import os
from pathlib import Path

import numpy as np
import pytest

import fwpy

pytestmark = pytest.mark.usefixtures("work")


def read_csv(path):
    rows = list(csv.reader(Path(path).read_text("utf-8-sig").splitlines()))
    return np.array([row[3:] for row in rows[1:]], np.float32)


@pytest.mark.parametrize(
    ("name", "read"),
    [("d.npy", np.load), ("d.npz", lambda path: np.load(path)["distances"]), ("d.csv", read_csv)],
)
def test_the_matrix_is_pythons_in_each_format_and_replaces_an_earlier_one(call, name, read):
    call("writer distances questioned.png -o", name)
    call("writer distances writers/hand-a writers/hand-b -j 1 -o", name)

    expected = fwpy.WriterIdentifier().distances(fwpy.read_dataset("writers")[:4])
    assert read(name) == pytest.approx(expected, abs=1e-5)
    assert os.name != "posix" or Path(name).stat().st_mode & 0o777 == 0o600


def test_a_page_that_fails_keeps_its_row(call):
    printed = call("writer distances writers/hand-a no.png questioned.png --json", status=1)
    records = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]

    assert [record["file"] for record in records[2:]] == ["no.png", "questioned.png"]
    assert records[2]["distances"] == [None] * 4
    assert records[3]["distances"][2:] == [None, 0]


def test_reranking_can_be_left_out(call):
    call("writer distances writers --no-rerank -o plain.npy")
    model, pages = fwpy.WriterIdentifier(), fwpy.read_dataset("writers")
    assert np.load("plain.npy") == pytest.approx(model.distances(pages, rerank=False), abs=1e-5)
    assert np.load("plain.npy") != pytest.approx(model.distances(pages), abs=1e-2)


def test_an_export_follows_a_manifests_order_and_regions(call):
    Path("m.csv").write_text('path,region\nwriters/hand-c/1.png,\nquestioned.png,"0,0,900,400"\n')
    call("writer export m.csv -o v.npz")

    saved, pages = np.load("v.npz"), fwpy.read_dataset("m.csv", labelled=False)
    assert [Path(file).name for file in saved["files"]] == ["1.png", "questioned.png"]
    assert np.array_equal(saved["descriptors"], fwpy.WriterIdentifier().transform(pages))


@pytest.mark.parametrize("name", ["v.npy", "v.npz", "v.csv"])
def test_descriptors_are_replaced_by_descriptors_and_not_by_distances(call, name):
    for _ in range(2):
        call("writer export questioned.png -o", name)
    assert "not an earlier file" in call("writer distances questioned.png -o", name, status=2)


def test_an_export_can_be_evaluated_even_with_a_page_that_failed(call):
    Path("writers/hand-a/3.png").write_bytes(b"")
    call("writer export writers -o v.npy", status=1)

    record = json.loads(call("writer evaluate writers --vectors v.npy --json"))
    (row,) = csv.DictReader(call("writer evaluate writers --vectors v.npy --csv").splitlines())

    assert record["refused"] == 1
    assert record["retrieval"]["reranked"]["top1"] == pytest.approx(6 / 7)
    assert record["retrieval"]["plain"]["hard3"] is None
    assert row["reranked_top1"].startswith("85.7 (")
    assert "reranked  7        85.7" in call("writer evaluate writers --vectors v.npy")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("export writers -o mine.npy", "not an earlier file"),
        ("distances writers -o mine.npz", "not an earlier file"),
        ("distances writers -o m.csv", "not an earlier file"),
        ("distances m.csv -o m.csv", "also an input"),
        ("distances writers -o d.txt", "must end in"),
    ],
)
def test_other_files_are_not_replaced(call, command, cause):
    np.save("mine.npy", np.eye(2))
    np.savez("mine.npz", distances=np.eye(2))
    Path("m.csv").write_text("path\nquestioned.png\n")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}

    assert cause in call(f"writer {command}", status=2)
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before
