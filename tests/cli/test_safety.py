"""Slips on the command line that must cost nothing, and options that must not be ignored."""

import shutil

import pytest
from click.testing import CliRunner

from fwpy.cli import program


@pytest.fixture
def folder(tmp_path, examples, writers, fonts, sans, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "work"))
    writers.save("g.db")
    fonts.save("m.db")
    fonts.save("other.db")
    shutil.copy(sans, "font.ttf")
    (tmp_path / "work/named.csv").write_text("path,page,label,region\npage.png,1,My book,\n")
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
        ("writer identify g.db page.png --distance chi2", "does not apply"),
        ("writer verify page.png page.png --reference g.db", "never calibrated"),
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
