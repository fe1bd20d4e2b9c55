"""Slips on the command line that must cost nothing, and options that must not be ignored."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from fwpy.cli import program
from fwpy.write.overwriting import save_picture


@pytest.fixture
def folder(tmp_path, examples, writers, fonts, sans, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "work"))
    writers.save("g.db")
    fonts.save("m.db")
    fonts.save("other.db")
    shutil.copy(sans, "font.ttf")
    (tmp_path / "work/named.csv").write_text("path,page,label,region\npage.png,1,My book,\n")
    Path("hands.csv").write_text("path,page,label,region\nquestioned.png,1,hand-1,0 0 900 900\n")
    Path("note.txt").write_text("One line of mine")
    Path("zones.xml").write_text("<alto/>")
    for name in ("listed", "plots"):
        Path(name).mkdir()
    Path("listed/manifest.csv").write_text("path,label\n../page.png,Zar\n")
    shutil.copy("page.png", "plots/cmc.png")
    save_picture(Image.new("L", (9, 9), 255), "drawn.png")
    return tmp_path / "work"


def run(command):
    return CliRunner().invoke(program, command.split(), catch_exceptions=False)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("writer cluster writers -o g.db", "is a gallery"),
        ("font identify page.png --report g.db", "is a gallery"),
        ("font evaluate fonts --scores m.db", "is a gallery"),
        ("font annotate page.hocr --image page.png -o g.db", "is a gallery"),
        ("font annotate page.hocr --image page.png -o questioned.png", "is an image"),
        ("font identify --overlay questioned.png page.png", "is an image"),
        ("font cluster page.png -o questioned.png", "is an image"),
        ("stages page.png -o questioned.png", "is an image"),
        ("font cluster page.png -o named.csv", "other labels"),
        ("font add font.ttf --model m.db -o other.db", "exists"),
        ("font add font.ttf --name Mine -o new.db", "--name is for images"),
        ("font identify page.png --region 1,2,3", "neither"),
        ("font identify page.png --region 5,5,1,1", "not [5.0, 5.0, 1.0, 1.0]"),
        ("writer identify g.db page.png --distance chi2", "does not apply"),
        ("writer verify page.png page.png --reference g.db", "never calibrated"),
        ("font evaluate fonts --scores named.csv", "not an export"),
        ("font evaluate listed --scores listed/manifest.csv", "also an input"),
        ("font evaluate fonts --plots plots", "is an image"),
        ("font identify page.png --region zones.xml#Main --report zones.xml", "also an input"),
        ("font identify page.png --report note.txt", "not a report"),
        ("font identify page.png --report o.png --overlay o.png", "different names"),
        ("font identify page.png --region drawn.png --overlay drawn.png", "also an input"),
        ("stages page.png --region drawn.png -o drawn.png", "also an input"),
        ("writer cluster writers --reference hands.csv -o hands.csv", "also an input"),
        ("font cluster page.png -o hands.csv", "other labels"),
        ("font cluster page.png -o note.txt", "other labels"),
        ("font annotate page.hocr --image page.png -o note.txt", "not an annotation"),
        ("font list --json --csv", "either --json or --csv"),
        ("info --csv --json", "either --csv or --json"),
        ("font identify page.png --among Zar --among Homa", "only once"),
        ("stages page.png -o a.png --output b.png", "only once"),
        ("font identify page.png --among=", "empty"),
        ("font train fonts -o new.db --final rbf", "does not apply"),
        ("font add font.ttf --dpi 300 -o new.db", "--dpi is for images"),
        ("font add font.ttf --label book -o new.db", "--label is for images"),
        ("writer enroll new.db named.csv --name Sara --label label", "either --name or --label"),
        ("writer enroll new.db hands.csv --region 0,0,99,99", "would replace"),
        ("writer enroll g.db page.png --name Sara --keep-print", "keep_print=False"),
        ("writer search g.db page.png --distance chi2", "does not apply"),
        ("writer evaluate writers --distance chi2", "does not apply"),
        ("writer evaluate writers --vectors v.npy --keep-print", "does not apply"),
        ("font evaluate fonts --vectors v.npy --dpi 300", "does not apply"),
        ("font evaluate fonts --model m.db --split nonsense", "no column"),
        ("font evaluate fonts --model m.db --split paper", "needs a method to train"),
        ("font evaluate fonts --model m.db --curve 2 --scores s.csv", "needs a method to train"),
    ],
)
def test_a_slip_is_refused_and_changes_nothing(folder, command, cause):
    before = contents(folder)
    result = run(command)
    assert (result.exit_code, result.output.count(cause)) == (2, 1), result.output
    assert contents(folder) == before


@pytest.mark.parametrize(
    "command",
    [
        *(f"font identify page.png --overlay o.{kind}" for kind in ("png", "jpg", "webp")),
        "font identify page.png --report r.html",
        "font cluster page.png -o lines.csv",
        "stages page.png -o stages.png",
        "font evaluate fonts --method pretrained --scores s.csv --plots p",
        "font annotate page.hocr --image page.png -o fonts.hocr",
    ],
)
def test_a_command_replaces_its_own_output(folder, command):
    assert [run(command).exit_code for _ in range(2)] == [0, 0]


def test_resuming_keeps_the_report(folder):
    options = "--output-dir out --skip-existing --report r.html"
    run(f"font identify page.png {options}")
    before = contents(folder)
    assert run(f"font identify page.png {options}").exit_code == 0
    assert run(f"font identify page.png questioned.png {options}").exit_code == 2
    assert contents(folder) == before
