import json
import shutil
from pathlib import Path

import pytest

import fwpy

pytestmark = pytest.mark.usefixtures("work")


def test_remove_and_rename(call):
    call("font train fonts -o m.db")

    call("font rename m.db Homa Mine")
    call("font remove m.db", "B Zar")
    call("font remove m.db --sample 1")
    listed = call("font list --model m.db --samples --json").splitlines()

    assert [json.loads(row)["label"] for row in listed] == ["Mine"] * 5 + ["Nazanin"] * 6
    assert "Mine" in call("font identify fonts/Homa/1.png --model m.db")
    assert "nothing is enrolled" in call("font remove m.db Zar", status=2)


def test_a_file_that_duplicates_a_design_is_removed_by_its_own_name(call, mono):
    call("font add fonts/Zar/1.png -o m.db --name", "DejaVu Sans")
    call("font add --model m.db -o m.db", mono)

    call("font remove m.db", "DejaVu Sans Mono")

    assert [sample.label for sample in fwpy.FontRecognizer.load("m.db").list()] == ["DejaVu Sans"]


def test_scans_under_another_name_of_a_font_join_it(call):
    record = json.loads(call("font add fonts/Zar -o m.db --json --name", "B Zar").splitlines()[0])
    assert record == {"family": "B Zar", "label": "Zar", "duplicate_of": "Zar"}


@pytest.mark.parametrize("name", ["photo_book_curved.jpg", "multipage_g4.tif"])
def test_every_row_of_a_clustering_can_be_added(call, data, name):
    shutil.copy(data / "pages" / name, name)
    call(f"font cluster {name} -o lines.csv")

    call("font add lines.csv -o m.db")

    assert len(fwpy.FontRecognizer.load("m.db").list()) == len(fwpy.read_dataset("lines.csv"))


def test_a_command_leaves_its_fit_in_the_file(call, monkeypatch):
    call("writer enroll g.db writers")
    call("writer remove g.db hand-a")
    call("font train fonts -o m.db")
    for kind in (fwpy.WriterIdentifier, fwpy.FontRecognizer):
        monkeypatch.setattr(type(kind().steps.head), "fit", None)

    assert "hand-b" in call("writer identify g.db questioned.png")
    assert "Nazanin" in call("font identify page.png --model m.db")


def test_adding_the_fonts_that_a_pdf_embeds(call, pdf_file):
    printed = call("font add --embedded page.png -o m.db --json", pdf_file, status=1)

    assert "page.png: is not a PDF" in printed
    assert '"family": "DejaVuSans", "label": "DejaVu Sans"' in printed
    assert {sample.label for sample in fwpy.FontRecognizer.load("m.db").list()} == {"DejaVu Sans"}
    assert "--embedded" in call("font add -o n.db", pdf_file, status=2)
    assert "--name" in call("font add --embedded --name A -o n.db", pdf_file, status=2)


def test_adding_unlabelled_scans_alone(call):
    assert "18 unlabelled" in call("font add --unlabeled fonts -o m.db")
    assert {sample.label for sample in fwpy.FontRecognizer.load("m.db").list()} == {None}
    assert "Nazanin" in call("font identify page.png --model m.db")
    assert "--unlabeled" in call("font add -o n.db", status=2)


def test_a_clusterings_report_shows_each_groups_lines(call, work):
    (work / "fonts/Zar/1.png").rename(work / "fonts/Zar/&amp;.png")

    call("font cluster fonts -o lines.csv --report lines.html")

    sections = (work / "lines.html").read_text("utf-8").split("<h2>")[1:]
    rows = fwpy.read_dataset("lines.csv")
    assert len(sections) == 3
    for number, section in enumerate(sections, 1):
        (family,) = {Path(r.path).parent.name for r in rows if r.label == f"typeface-{number}"}
        assert f">typeface-{number}<" in section
        assert f">{family}</bdi></b>" in section
        assert section.count("data:image/jpeg") == section.count(f"fonts/{family}/") == 6
    assert "&amp;amp;.png" in "".join(sections)
    assert "report" in call("font cluster fonts --report lines.csv", status=2)
