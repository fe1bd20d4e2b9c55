"""``--output-dir`` over several runs."""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

from fwpy.cli import font_pages


@pytest.fixture(autouse=True)
def boxes(work):
    for box, font in (("box1", "Zar"), ("box2", "Homa")):
        Path(box).mkdir()
        shutil.copy(f"fonts/{font}/1.png", f"{box}/0001.png")


def families(folder):
    """The family in each record of the folder."""
    found = []
    for path in filter(Path.is_file, folder.rglob("*")):
        lines = path.read_text("utf-8-sig").splitlines()
        records = csv.DictReader(lines) if path.suffix == ".csv" else map(json.loads, lines)
        found += [record.get("family") or "none" for record in records]
    return sorted(found)


def times(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.*")}


@pytest.mark.parametrize("options", ["", "--skip-existing", "--csv --skip-existing"])
def test_equal_names_from_two_runs_are_both_kept(call, work, options):
    for box in ("box1", "box2", "box2", "box1", "box1 box2"):
        call(f"font identify {box} --output-dir out {options}")
    assert families(work / "out") == ["Homa", "Zar"]


def test_equal_paths_from_two_working_folders_are_both_kept(call, work, monkeypatch):
    for box in ("box1", "box2"):
        monkeypatch.chdir(work / box)
        call("font identify 0001.png --output-dir ../out --skip-existing")
    assert families(work / "out") == ["Homa", "Zar"]


def test_a_run_at_the_same_time_keeps_its_file(call, work, monkeypatch):
    analyze = font_pages.Analyze.__call__

    def overtaken(self, sample):
        monkeypatch.setattr(font_pages.Analyze, "__call__", analyze)
        call("font identify box2 --output-dir out")
        return analyze(self, sample)

    monkeypatch.setattr(font_pages.Analyze, "__call__", overtaken)
    call("font identify box1 --output-dir out")
    assert "exists already" in call("font identify box1 box2 --output-dir out --skip-existing")
    assert families(work / "out") == ["Homa", "Zar"]


def test_one_job_does_not_replace_the_others_records(call, work, writers):
    writers.save("g.db")
    call("font identify box1 --output-dir out")
    call("writer identify g.db box1 --output-dir out")
    assert families(work / "out") == ["Zar", "none"]


def test_someone_elses_file_is_kept(call, work):
    Path("out").mkdir()
    Path("out/0001.png.csv").write_text("my notes")
    call("font identify box1 --output-dir out --csv")
    assert Path("out/0001.png.csv").read_text() == "my notes"
    assert families(work / "out/box1") == ["Zar"]


def test_a_resumed_run_reports_a_failed_page_again(call, work):
    line = Image.open("box1/0001.png")
    line.save("two.tif", save_all=True, append_images=[line.crop((0, 0, 20, 20))])
    command = f"font identify two.tif --region 30,0,{line.width},{line.height} --output-dir out"
    for _ in range(2):
        assert "two.tif, page 2" in call(command, "--skip-existing", status=1)
    assert families(work / "out") == ["Zar"]


def test_an_input_that_has_changed_is_read_again(call, work):
    call("font identify box1 --output-dir out")
    os.utime("out/0001.png.jsonl", (0, 0))
    shutil.copy("box2/0001.png", "box1")
    call("font identify box1 --output-dir out --skip-existing")
    assert families(work / "out") == ["Homa"]


def test_a_run_resumes_after_its_folders_have_moved(call, work, monkeypatch):
    call("font identify box1 --output-dir out")
    moved = work.rename(work.with_name("moved"))
    before = times(moved / "out")
    monkeypatch.chdir(moved.parent)
    call("font identify moved/box1 --output-dir moved/out --skip-existing")
    assert times(moved / "out") == before


def test_records_without_an_origin_are_resumed(call, work):
    Path("out").mkdir()
    Path("out/0001.png.jsonl").write_text(call("font identify box1 --json"))
    before = times(work / "out")
    call("font identify box1 --output-dir out --skip-existing")
    assert times(work / "out") == before


@pytest.mark.parametrize("options", ["", "--skip-existing"])
def test_an_annotation_of_another_page_is_neither_replaced_nor_taken_for_done(call, options):
    layout = Path("page.hocr").read_text("utf-8")
    for box, text in (("box1", layout), ("box2", layout.replace("</span>", "x</span>", 1))):
        shutil.copy("page.png", f"{box}/0001.png")
        Path(box, "0001.hocr").write_text(text, "utf-8")
    for _ in range(2):
        call(f"font annotate box1 --image box1 -o out {options}")
    first = Path("out/0001.hocr").read_bytes()

    printed = call(f"font annotate box2 --image box2 -o out {options}", status=1)

    assert "not an annotation of" in printed
    assert Path("out/0001.hocr").read_bytes() == first
