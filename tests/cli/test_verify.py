import json
from pathlib import Path

import pytest

import fwpy


def test_each_known_sample_has_its_own_region(work, call):
    regions = "--known-region - --known-region 900,50,2290,680"
    command = f"writer verify questioned.png writers/hand-b/1.png two-hands.png --json {regions}"
    record = json.loads(call(command, "--report", "r.html"))
    known = ["writers/hand-b/1.png", fwpy.Sample("two-hands.png", region=(900, 50, 2290, 680))]
    expected = fwpy.WriterIdentifier().verify("questioned.png", known)
    assert record["log10_lr"] == pytest.approx(expected.log10_lr, 1e-4)
    assert record["provenance"]["inputs"] == list(expected.provenance.inputs)
    report = Path("r.html").read_text("utf-8")
    assert "within (900, 50, 2290, 680)" in report
    assert str(work) not in report
    assert Path("r.html").stat().st_mode & 0o077 == 0


def test_a_wrong_call_of_verify_changes_nothing(work, call):
    command = "writer verify questioned.png writers/hand-b/1.png"
    before = Path("writers/hand-b/1.png").read_bytes()
    assert "once for each" in call(command, *["--known-region", "0,0,9,9"] * 2, status=2)
    assert "neither" in call(command, "--known-region", "1,2,3", status=2)
    assert "also an input" in call(command, "--report", "writers/hand-b/1.png", status=2)
    assert Path("writers/hand-b/1.png").read_bytes() == before
