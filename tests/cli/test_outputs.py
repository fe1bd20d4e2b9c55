"""Who can read what the commands write, what it gives away, and what it tells."""

import csv
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import fwpy
from fwpy.cli import font_pages, running
from fwpy.report import open_report, writer_section

pytestmark = pytest.mark.usefixtures("work")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


@pytest.fixture
def open_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def records(printed):
    return [json.loads(line) for line in printed.splitlines() if line.startswith("{")]


@posix
@pytest.mark.usefixtures("open_umask")
@pytest.mark.parametrize(
    "command",
    [
        "writer identify g.db questioned.png --overlay out/o.png --report out/r.html",
        "writer identify g.db questioned.png --output-dir out",
        "writer evaluate writers --scores out/s.csv --plots out",
        "writer cluster writers -o out/hands.csv",
        "stages questioned.png -o out/stages.png",
    ],
)
def test_what_shows_or_names_handwriting_is_private(call, writers, command):
    writers.save("g.db")
    Path("out").mkdir()
    call(command)
    assert {path.stat().st_mode & 0o777 for path in Path("out").iterdir()} == {0o600}


@posix
@pytest.mark.usefixtures("open_umask")
def test_a_writers_section_makes_an_open_report_private(writers):
    with open_report("r.html", "Notes"):
        pass
    assert Path("r.html").stat().st_mode & 0o777 == 0o644
    with open_report("r.html", "Notes") as report:
        image = "questioned.png"
        report.add(writer_section(writers, writers.prepare(image), writers.identify(image)))
    assert Path("r.html").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("command", ["font identify", "writer identify g.db"])
def test_a_report_holds_no_absolute_path(call, work, examples, writers, command):
    writers.save("g.db")
    pages = (work / f"writers/{hand}/1.png" for hand in ("hand-a", "hand-b"))
    call(f"{command} --report r.html", *pages)
    report = Path("r.html").read_text("utf-8")
    assert ">hand-a/1.png<" in report
    assert str(work) not in report
    assert str(examples) not in report


def test_a_manifest_on_another_drive_has_absolute_paths(call, work, monkeypatch):
    def no_way(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", no_way)
        call("writer cluster writers -o ../hands.csv")
    assert fwpy.read_dataset("../hands.csv")[0].image == work / "writers/hand-a/1.png"


def test_a_manifest_keeps_the_resolution_that_its_regions_are_in(call):
    call("font cluster page.png --dpi 200 -o lines.csv")
    assert {sample.dpi for sample in fwpy.read_dataset("lines.csv")} == {200}


@pytest.mark.parametrize("job", ["font", "writer"])
def test_clustering_goes_on_past_pages_that_cannot_be_used(call, job):
    Path(f"{job}s/broken.png").write_bytes(b"")
    Image.new("L", (300, 300), 255).save(f"{job}s/blank.png")
    Path(f"{job}s/book.djvu").write_bytes(b"AT&TFORM")
    printed = call(f"{job} cluster {job}s -o groups.csv", status=1)
    assert [printed.count(name) for name in ("broken.png", "blank.png", "book.djvu")] == [1, 1, 1]
    assert len({sample.label for sample in fwpy.read_dataset("groups.csv")}) == 3


def test_evaluation_reports_a_refused_page_and_goes_on(call):
    Path("writers/hand-a/3.png").write_bytes(b"")
    printed = call("writer evaluate writers --json", status=1)
    (record,) = records(printed)
    assert "hand-a/3.png" in printed
    assert (record["queries"], record["refused"]) == (7, 1)


def test_vectors_of_one_name_are_all_scored_and_drawn(call):
    for path in ("a/الف.npy", "b/الف.npy", "a/ب.npy", "a/پ.npy"):
        Path(path).parent.mkdir(exist_ok=True)
        np.save(path, np.eye(6))
    vectors = [f"--vectors={path}" for path in Path().glob("?/*.npy")]
    assert len(records(call("writer evaluate writers --json --plots p", *vectors))) == 4
    assert len(list(Path("p").glob("confusion*"))) == 4


def test_learning_curves_share_the_csv_table(call):
    rows = list(csv.DictReader(call("font evaluate fonts --curve 1 --csv").splitlines()))
    assert [row["labels"] for row in rows] == ["", "1", "1"]


def test_an_image_beside_the_label_folders_is_named(call):
    shutil.copy("questioned.png", "writers")
    assert "questioned.png: is not used" in call("writer enroll g.db writers")


@pytest.fixture
def overtake(call, monkeypatch):
    """Have another command run from start to end while the next one works on its pages."""

    def arrange(command):
        enroll_all = running.enroll_all

        def overtaken(*arguments):
            monkeypatch.setattr(running, "enroll_all", enroll_all)
            call(command)
            return enroll_all(*arguments)

        monkeypatch.setattr(running, "enroll_all", overtaken)

    return arrange


def taught(path):
    return {sample.label for sample in font_pages.load_model(path).list()}


def test_two_additions_to_one_model_at_once_are_both_kept(call, fonts, overtake):
    fonts.save("m.db")
    overtake("font add fonts/Homa --name Second --model m.db -o m.db")
    call("font add fonts/Zar --name First --model m.db -o m.db")
    assert taught("m.db") == {"First", "Second"}


def test_the_slower_of_two_commands_that_create_one_model_says_so(call, overtake):
    overtake("font add fonts/Homa --name Second -o m.db")
    assert "created meanwhile" in call("font add fonts/Zar --name First -o m.db", status=2)
    assert taught("m.db") == {"Second"}


@pytest.mark.parametrize("command", ["font cluster fonts -o", "font evaluate fonts --scores"])
def test_an_output_without_a_folder_fails_before_the_work(call, command):
    Path("fonts/Zar/broken.png").write_bytes(b"")
    assert call(command, "nowhere/out.csv", status=1) == "fwpy: nowhere: no such file or folder\n"


def test_search_takes_a_distance(call):
    call("writer enroll g.db writers --method gabor-moments")
    best = [
        records(call("writer search g.db questioned.png --json --distance", name))[0]["candidates"]
        for name in ("chi2", "weighted-euclidean")
    ]
    assert best[0][0]["distance"] != best[1][0]["distance"]
