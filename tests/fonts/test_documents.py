import numpy as np
import pytest

import fwpy
from fwpy import synth
from fwpy.fonts import documents
from fwpy.read.pdf import words
from fwpy.synth.typeset import Block, prose, write_pdf


@pytest.fixture(scope="module")
def taught(without_mono, mono, sans, tmp_path_factory):
    """A model that has read two documents, which use two cuts of a design that is new to it."""
    folder = tmp_path_factory.mktemp("documents")
    first = [Block(mono, "AAAAAA+BMine", prose(12)), Block(sans, "Other", prose(3, 1))]
    write_pdf(folder / "a.pdf", first, [Block(mono, "BBBBBB+B Mine", prose(6, 2))])
    write_pdf(folder / "b.pdf", [Block(mono, "CCCCCC+IRMine", prose(3, 3))])
    return fwpy.FontRecognizer.pretrained(without_mono).add_documents(folder)


@pytest.fixture(scope="module")
def unseen(mono, tmp_path_factory):
    path = tmp_path_factory.mktemp("unseen") / "c.pdf"
    return write_pdf(path, [Block(mono, "Mine", prose(6, 9))])


def test_subsets_and_cuts_are_one_font(taught):
    labels = {font.family: font.label for font in taught.added_fonts_}
    assert (labels["BMine"], labels["IRMine"]) == ("Mine", "Mine")
    assert taught.names().find("B Mine") == "Mine"
    assert taught.skipped_fonts_ == []


@pytest.mark.parametrize(("dpi", "device"), [(300, None), (96, None), (200, "scanner")])
def test_another_document_is_then_read(taught, unseen, dpi, device):
    pixels = fwpy.read_page(unseen, dpi=dpi).pixels
    page = fwpy.Sample(synth.degrade(pixels, device, 0) if device else pixels, dpi=dpi)

    lines = taught.analyze(page).lines

    assert [line.family for line in lines] == ["Mine"] * 6
    assert sum(line.bold for line in lines) <= (1 if dpi == 96 else 0)
    assert np.median([line.size_pt for line in lines]) == pytest.approx(12, rel=0.05)


def test_a_known_design_under_a_new_name_is_found_by_its_shape(sans, tmp_path):
    path = write_pdf(tmp_path / "a.pdf", [Block(sans, "Other", prose(15))])
    (added,) = fwpy.FontRecognizer.pretrained().add_documents(path).added_fonts_
    assert (added.family, added.duplicate_of) == ("Other", "DejaVu Sans")


def test_bold_is_kept_apart_from_regular(sans, tmp_path):
    bold = sans.with_name("DejaVuSans-Bold.ttf")
    page = [Block(sans, "Mine", prose(4)), Block(bold, "Mine-Bold", prose(4, 1))]

    (family,), _ = documents.read_documents([write_pdf(tmp_path / "a.pdf", page)])

    ink = {
        cut.style: np.mean([np.mean(~word.pixels) for word in cut.draw.args[0]])
        for cut in family.cuts
    }
    assert ink[2] > 1.3 * ink[0]


def test_fonts_that_cannot_be_taught_are_reported(sans, mono, tmp_path, caplog):
    hidden, rare = Block(mono, "CIDFont+F1", prose(4)), Block(sans, "Rare", ["کتابخانه"])
    absent = Block(sans, "Absent", prose(4), embedded=False)
    path = write_pdf(tmp_path / "a.pdf", [rare, absent], [hidden])

    model = fwpy.FontRecognizer.pretrained().add_documents([path])

    skipped = {font.family: (font.page, font.reason) for font in model.skipped_fonts_}
    assert skipped == {
        "CIDFont+F1": (1, documents.HIDDEN_NAME),
        "Rare": (0, documents.TOO_LITTLE),
        "Absent": (0, documents.NOT_EMBEDDED),
    }
    assert "'CIDFont+F1' is not taught" in caplog.text
    assert model.list() == model.added_fonts_ == []


def test_a_scan_with_recognised_text_teaches_nothing(sans, tmp_path, caplog):
    path = write_pdf(tmp_path / "a.pdf", [Block(sans, "Mine", prose(9), before="3 Tr")])
    assert documents.read_documents([path]) == ([], [])
    assert "draws no Arabic-script text" in caplog.text


def test_a_long_document_is_read_only_until_there_is_enough(sans, tmp_path, monkeypatch):
    path = write_pdf(tmp_path / "a.pdf", *([Block(sans, "Mine", prose(15, n))] for n in range(12)))
    drawings, draw = [], words.draw
    monkeypatch.setattr(words, "draw", lambda *given: drawings.append(1) or draw(*given))

    (family,), _ = documents.read_documents([path])

    assert len(list(family.cuts[0].draw(np.random.default_rng(0)))) == documents.MOST_LINES
    assert len(drawings) <= 2 * 3


def test_a_running_head_counts_once(sans, tmp_path):
    path = write_pdf(tmp_path / "a.pdf", *[[Block(sans, "Mine", prose(1))]] * 8)
    families, (skipped,) = documents.read_documents([path])
    assert (families, skipped.reason) == ([], documents.TOO_LITTLE)


def test_a_document_counts_once(pdf_file):
    model = fwpy.FontRecognizer.pretrained().add_documents(pdf_file)
    before = model.list()
    assert model.add_documents(pdf_file).list() == before != []


def test_a_bad_file_adds_nothing(pdf_file, examples, tmp_path):
    model = fwpy.FontRecognizer.pretrained()
    (tmp_path / "cut.pdf").write_bytes(pdf_file.read_bytes()[:300])
    with pytest.raises(fwpy.InputError, match="is not a PDF"):
        model.add_documents([pdf_file, examples / "page.png"])
    with pytest.raises(fwpy.FwpyError, match="damaged"):
        model.add_documents([pdf_file, tmp_path / "cut.pdf"])
    with pytest.raises(fwpy.FwpyError, match="missing"):
        model.add_documents(tmp_path / "missing.pdf")
    assert model.list() == []
