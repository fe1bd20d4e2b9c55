import json
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner
from lxml import html

from fwpy.cli import program


@pytest.fixture(autouse=True)
def folder(tmp_path, examples, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "work"))
    return tmp_path / "work"


def run(command, *more, status=0):
    result = CliRunner().invoke(program, [*command.split(), *more], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return [
        json.loads(line) for line in result.output.splitlines() if line.startswith("{")
    ] or result.output


def test_a_batch_goes_on_past_a_bad_file_in_order(folder):
    (folder / "fonts/Homa/0.png").write_bytes(b"")
    records = run("font identify fonts writers page.png --json -j 2", status=1)
    assert [record["family"] for record in records] == ["Homa"] * 6 + ["Nazanin"] * 6 + [
        "Zar"
    ] * 6 + [None] * 6 + ["Nazanin"]


def test_a_region_limits_the_lines():
    (record,) = run("font identify page.png --region 0,100,1700,240 --json")
    assert [line["family"] for line in record["lines"]] == ["Titr"]


def test_existing_outputs_are_skipped(folder):
    run("font identify fonts/Zar --output-dir out --csv")
    (folder / "out/1.png.csv").write_text("mine")
    run("font identify fonts/Zar --output-dir out --csv --skip-existing")
    assert (folder / "out/1.png.csv").read_text() == "mine"
    assert ",Zar," in (folder / "out/2.png.csv").read_text()


def test_a_gallerys_life(folder):
    name = "=<script>علی"
    assert run("writer enroll g writers --json")[0]["added"] == 6
    run("writer rename g hand-b", name)
    assert f"'{name}" in run(
        "writer identify g questioned.png --csv --report r.html --overlay o.png"
    )
    report = html.parse(str(folder / "r.html"))
    assert not report.xpath("//script") and name in report.xpath("//bdi/text()")
    assert run("writer search g questioned.png --json")[0]["candidates"][0]["label"] == name
    assert run("writer verify questioned.png writers/hand-b --json")[0]["log10_lr"] > 1
    run("writer remove g hand-a")
    assert len(run("writer list g --json")) == run("info g --json")[0]["count"] == 4


def test_clusters_can_be_fed_back():
    run("writer cluster writers -o hands.csv")
    assert run("writer enroll g hands.csv --json")[0]["writers"] == 3
    run("font cluster fonts -o faces.csv")
    assert [record["label"] for record in run("font add faces.csv -o m --json")] == [
        "typeface-1",
        "typeface-2",
        "typeface-3",
    ]


def test_training_and_evaluating(folder):
    assert (
        run("font train fonts -o m --unlabeled page.png --method wavelet --json")[0]["unlabelled"]
        == 1
    )
    assert run("font identify fonts/Homa/1.png --model m --json")[0]["family"] == "Homa"
    assert run("font evaluate fonts --scores s.csv --plots p --curve 1,2 --json")[0]["top1"] == 1
    assert {path.name for path in (folder / "p").iterdir()} == {
        "cmc.png",
        "confusion-auto.png",
        "learning.png",
    }
    assert run("writer evaluate writers --split paper --json")[0]["queries"] == 120


def test_folders_are_annotated_by_name():
    assert run("font annotate . --image . -o ../out --json")[0]["named"] == 9


def test_bench_times_the_users_pages():
    assert "fonts of your pages" in run("bench page.png")


@pytest.mark.parametrize(
    "command",
    [
        "font identify page.png --overlay page.png",
        "stages page.png -o page.png",
        "font train fonts -o m --method x",
        "font identify page.png --among Arial",
        "writer enroll g page.png",
    ],
)
def test_wrong_calls_harm_nothing(folder, command):
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    run(command, status=2)
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before


def test_help_needs_none_of_the_heavy_libraries():
    assert "Which font" in run_without(["sklearn", "scipy", "numpy"], "--help")


@pytest.mark.parametrize("command", ["font identify page.png", "writer verify page.png page.png"])
def test_the_default_methods_start_without_scikit_learn(command):
    assert "status" in run_without(["sklearn"], command)


def run_without(modules, command):
    code = f"import sys; sys.modules |= dict.fromkeys({modules}); import fwpy.cli as c; c.main()"
    done = subprocess.run([sys.executable, "-c", code, *command.split()], capture_output=True)
    return (done.stdout + done.stderr).decode()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("font identify page.png", "Nazanin"),
        ("font annotate page.hocr --image page.png -o x", 'pip install "fwpy[ocr]"'),
    ],
)
def test_without_extras_it_runs_and_names_what_is_missing(command, expected):
    assert expected in run_without(["lxml", "uharfbuzz", "matplotlib", "pypdfium2"], command)
