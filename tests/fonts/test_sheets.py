import copy
from dataclasses import replace

import numpy as np
import pytest

import fwpy
from fwpy import synth
from fwpy.fonts import adding


@pytest.fixture(scope="module")
def model(without_mono, mono):
    return fwpy.FontRecognizer.pretrained(without_mono).add_fonts(mono)


def own_prototypes(model):
    prototypes = model.fitted()[1].prototypes
    return prototypes[prototypes.labels == "DejaVu Sans Mono"]


def test_eighty_such_files_take_under_twenty_megabytes(model, without_mono, tmp_path):
    model.save(tmp_path / "one.db")
    fwpy.FontRecognizer.pretrained(without_mono).save(tmp_path / "none.db")
    one, none = ((tmp_path / name).stat().st_size for name in ("one.db", "none.db"))
    assert none + 80 * (one - none) < 20e6


def test_sheets_give_the_prototypes_that_their_lines_do(model, without_mono, mono, monkeypatch):
    monkeypatch.setattr(adding, "as_sheet", lambda lines, _: lines)
    by_lines = fwpy.FontRecognizer.pretrained(without_mono).add_fonts(mono)

    ours, theirs = own_prototypes(model), own_prototypes(by_lines)

    assert len(by_lines.list()) > 10 * len(model.list())
    # The sheet's one row is rounded to eight bits, which moves a prototype by 0.04 to 0.06.
    assert np.linalg.norm(ours.directions - theirs.directions, axis=1).max() < 0.07
    assert ours.looseness == pytest.approx(theirs.looseness, abs=1e-4)
    assert ours.size_offsets == pytest.approx(theirs.size_offsets, abs=1e-4)
    assert ours.strokes == pytest.approx(theirs.strokes, abs=1e-3)
    assert ours.lengths == pytest.approx(theirs.lengths, rel=0.02)


def test_a_later_encoder_starts_from_the_sheets(model, without_mono, mono, tmp_path):
    model.save(tmp_path / "model.db")
    encoder = copy.copy(without_mono.encoder)
    encoder.version = "later"
    line = synth.render_line(synth.random_text(10, np.random.default_rng(0)), mono, 50)

    later = fwpy.FontRecognizer.load(
        tmp_path / "model.db", method=replace(without_mono, encoder=encoder)
    )
    result = later.identify(line)

    assert not np.allclose(own_prototypes(later).directions, own_prototypes(model).directions)
    assert (result.label, result.bold) == ("DejaVu Sans Mono", False)
    assert result.size_px == pytest.approx(50, rel=0.07)
