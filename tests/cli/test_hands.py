import csv
import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

from fwpy.segment.pictures import PALETTE


def test_the_manifest_of_hands_can_be_enrolled(work, call):
    call("writer hands two-hands.png writers/hand-c/1.png -o hands.csv -j 1")
    call("writer enroll found.db hands.csv -j 1")
    for page, label in (("questioned.png", "hand-1"), ("writers/hand-c/2.png", "hand-2")):
        assert json.loads(call("writer identify found.db --json", page))["label"] == label


def test_hands_are_named_drawn_and_printed(work, call):
    call("writer enroll g.db writers -j 1")
    call("writer rename g.db hand-c", "<b>سارا")
    printed = call(
        "writer hands two-hands.png --gallery g.db --csv --overlay o.png --report r.html"
    )
    rows = list(csv.DictReader(printed.splitlines()))
    assert [row["label"] for row in rows] == ["hand-b"] * 4 + ["<b>سارا"] * 5
    drawn = np.asarray(Image.open("o.png")).astype(int)
    for row in rows:
        x0, y0, x1, y1 = map(int, row["box"].split())
        colours = np.array([ImageColor.getrgb(colour) for colour in PALETTE[:2]])
        counts = (np.abs(drawn[y0:y1, x0:x1, None] - colours).sum(-1) < 60).sum((0, 1))
        assert counts.argmax() + 1 == int(row["hand"])
        assert counts.max() > 100
    assert len(drawn) > Image.open("two-hands.png").height  # the legend
    assert "&lt;b&gt;سارا" in Path("r.html").read_text("utf-8")
    assert "100.0%" not in Path("r.html").read_text("utf-8")
    assert Path("r.html").stat().st_mode & 0o077 == 0


def test_a_mixed_page_is_an_answer_and_no_failure(work, call):
    call("writer enroll g.db writers -j 1")
    record = json.loads(call("writer identify g.db two-hands.png --json"))
    assert (record["status"], record["label"]) == ("mixed", None)
    for command in ("identify g.db two-hands.png", "verify writers/hand-a/1.png two-hands.png"):
        row = next(csv.DictReader(call(f"writer {command} --csv").splitlines()))
        assert row["status"] == "mixed"
        assert "2 hands" in row["reason"]


def test_hands_replace_no_other_file_and_go_on_after_a_bad_page(work, call):
    Path("notes.csv").write_text("mine")
    Path("bad.png").write_text("no image")
    assert "exists" in call("writer hands two-hands.png -o notes.csv", status=2)
    assert "also an input" in call("writer hands two-hands.png --overlay two-hands.png", status=2)
    assert "of its own" in call("writer hands two-hands.png -o x --report x", status=2)
    assert "hand-1" in call("writer hands bad.png questioned.png -j 1", status=1)
    assert Path("notes.csv").read_text() == "mine"


def test_a_page_without_a_hand_says_why_and_keeps_an_earlier_manifest(work, call):
    call("writer hands two-hands.png -o hands.csv")
    before = Path("hands.csv").read_bytes()
    assert "only print" in call("writer hands page.png -o hands.csv")
    assert Path("hands.csv").read_bytes() == before
