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
    """The JSON records that the command prints, or its text if there are none."""
    result = CliRunner().invoke(program, [*command.split(), *more], catch_exceptions=False)
    assert result.exit_code == status, result.output
    records = [json.loads(line) for line in result.output.splitlines() if line.startswith("{")]
    return records or result.output


def modification_times(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_a_batch_goes_on_past_a_bad_file_in_order(folder):
    (folder / "fonts/Homa/0.png").write_bytes(b"")
    printed = ["Homa"] * 6 + ["Nazanin"] * 6 + ["Zar"] * 6
    handwritten = [None] * 6

    records = run("font identify fonts writers page.png --json -j 2", status=1)

    families = [record["family"] for record in records]
    assert families == [*printed, *handwritten, "Nazanin"]


def test_a_region_limits_the_lines():
    (record,) = run("font identify page.png --region 0,100,1700,240 --json")
    assert [line["family"] for line in record["lines"]] == ["Titr"]


def test_existing_outputs_are_skipped(folder):
    run("font identify fonts/Zar --output-dir out --csv")
    (folder / "out/1.png.csv").write_text("mine")
    run("font identify fonts/Zar --output-dir out --csv --skip-existing")
    assert (folder / "out/1.png.csv").read_text() == "mine"
    assert ",Zar," in (folder / "out/2.png.csv").read_text()


@pytest.fixture
def awkward_name():
    """The name of hand-b in the gallery g: a formula to a spreadsheet, and markup to a browser."""
    name = "=<script>علی"
    run("writer enroll g writers")
    run("writer rename g hand-b", name)
    return name


def test_enrolment_counts_the_new_pages():
    (record,) = run("writer enroll g writers --json")
    assert record["added"] == 6


def test_a_name_is_escaped_in_tables_and_reports(folder, awkward_name):
    table = run("writer identify g questioned.png --csv --report r.html --overlay o.png")

    report = html.parse(str(folder / "r.html"))
    assert f"'{awkward_name}" in table
    assert not report.xpath("//script")
    assert awkward_name in report.xpath("//bdi/text()")


def test_search_finds_a_renamed_writer(awkward_name):
    (record,) = run("writer search g questioned.png --json")
    assert record["candidates"][0]["label"] == awkward_name


def test_verification_takes_a_folder_of_known_pages():
    (record,) = run("writer verify questioned.png writers/hand-b --json")
    assert record["log10_lr"] > 1


@pytest.mark.usefixtures("awkward_name")
def test_a_removed_writer_is_neither_listed_nor_counted():
    run("writer remove g hand-a")

    listed = run("writer list g --json")
    (summary,) = run("info g --json")
    assert len(listed) == 4
    assert summary["count"] == 4


def test_clusters_of_hands_can_be_enrolled():
    run("writer cluster writers -o hands.csv")
    (record,) = run("writer enroll g hands.csv --json")
    assert record["writers"] == 3


def test_clusters_of_typefaces_can_be_added():
    run("font cluster fonts -o faces.csv")
    records = run("font add faces.csv -o m --json")
    assert [record["label"] for record in records] == ["typeface-1", "typeface-2", "typeface-3"]


def test_a_trained_model_identifies():
    (trained,) = run("font train fonts -o m --unlabeled page.png --method wavelet --json")
    (identified,) = run("font identify fonts/Homa/1.png --model m --json")

    assert trained["unlabelled"] == 1
    assert identified["family"] == "Homa"


def test_evaluating_fonts_gives_figures_and_plots(folder):
    records = run("font evaluate fonts --scores s.csv --plots p --curve 1,2 --json")

    plots = {path.name for path in (folder / "p").iterdir()}
    assert records[0]["top1"] == 1
    assert plots == {"cmc.png", "confusion-auto.png", "learning.png"}


def test_evaluating_writers_by_the_papers_protocol():
    (record,) = run("writer evaluate writers --split paper --json")
    assert record["queries"] == 120


def test_folders_are_annotated_by_name():
    records = run("font annotate . --image . -o ../out --json")
    assert records[0]["named"] == 9


def test_bench_times_the_users_pages():
    assert "fonts of your pages" in run("bench page.png")


@pytest.mark.parametrize(
    "command",
    [
        "font identify page.png --overlay page.png",
        "stages page.png -o page.png",
        "font train fonts -o m --method x",
        "font identify page.png --among Tahoma",
        "writer enroll g page.png",
    ],
)
def test_wrong_calls_harm_nothing(folder, command):
    before = modification_times(folder)
    run(command, status=2)
    assert modification_times(folder) == before


def test_help_needs_none_of_the_heavy_libraries():
    assert "Which font" in run_without(["sklearn", "scipy", "numpy"], "--help")


@pytest.mark.parametrize("command", ["font identify page.png", "writer verify page.png page.png"])
def test_the_default_methods_start_without_scikit_learn(command):
    assert "status" in run_without(["sklearn"], command)


@pytest.mark.parametrize(
    ("command", "expected"),
    [("font identify page.png", "Nazanin"), ("writer identify g questioned.png", "hand-b")],
)
def test_a_first_answer_needs_no_library_that_is_slow_to_import(writers, command, expected):
    writers.save("g")
    slow = ["scipy", "sklearn", "joblib", "tqdm", "multiprocessing", "matplotlib"]
    assert expected in run_without(slow, command)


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
