"""Mutated input ends in a result or in one of our errors. FWPY_FUZZ multiplies the rounds."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import fwpy
from fwpy.ocr import annotate

ROUNDS = 60 * int(os.environ.get("FWPY_FUZZ", 1))
TOKENS = [b'"', b",", b";", b"\n", b"-", b"nan", b"9" * 12, b"\0", b"<", b" ", b"#", b".xml", b"0"]


def mutations(content):
    rng = np.random.default_rng(0)
    for _ in range(ROUNDS):
        changed = bytearray(content)
        for at in rng.integers(len(content), size=rng.integers(1, 4)):
            if rng.random() < 0.5:
                changed[at : at + 1] = rng.bytes(1)
            else:
                changed[at : at + rng.integers(4)] = TOKENS[rng.integers(len(TOKENS))]
        yield bytes(changed)


def survivors(path, content, read):
    count = 0
    for changed in mutations(content):
        path.write_bytes(changed)
        with suppress(fwpy.FwpyError):
            read(path)
            count += 1
    return count


def test_stored_files(tmp_path, examples):
    content = (Path(__file__).parent / "data/gallery-format-1.db").read_bytes()
    query = fwpy.read_page(examples / "questioned.png")
    assert (
        survivors(
            tmp_path / "g", content, lambda path: fwpy.WriterIdentifier.load(path).identify(query)
        )
        < ROUNDS
    )


def test_manifests(tmp_path):
    Image.new("L", (40, 40), 255).save(tmp_path / "a.png")
    content = (
        b'path,label,page,dpi,region\na.png,"x",1,300,"1,2,30,30"\na.png,y,,,"1,1 20,1 9,30"\n'
    )
    assert (
        0
        < survivors(
            tmp_path / "m.csv",
            content,
            lambda path: list(map(fwpy.prepare_page, fwpy.read_dataset(path))),
        )
        < ROUNDS
    )


def test_layouts(tmp_path, examples):
    page = fwpy.read_page(examples / "page.png")
    assert (
        0
        < survivors(
            tmp_path / "in",
            (examples / "page.hocr").read_bytes(),
            lambda path: annotate(path, page, tmp_path / "out"),
        )
        < ROUNDS
    )


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_drawings(seed, fonts):
    rng = np.random.default_rng(seed)
    width, height = np.exp(rng.uniform(0, 7, 2)).astype(int).tolist()
    image = Image.new("L", (width, height), int(rng.choice([255, 255, 0, 128])))
    draw = ImageDraw.Draw(image)
    for _ in range(int(np.exp(rng.uniform(0, 6)))):
        x, y = rng.random(2) * (width, height)
        box = np.r_[x, y, np.add((x, y), np.exp(rng.uniform(0, rng.uniform(1, 7), 2)))].tolist()
        shape, colour = rng.choice(["line", "ellipse", "rectangle"]), int(rng.integers(256))
        part = "fill" if shape == "line" or rng.random() < 0.3 else "outline"
        getattr(draw, shape)(box, **{part: colour}, width=int(rng.integers(1, 5)))
    for x0, y0, x1, y1 in (line.box for line in fonts.analyze(image).lines):
        assert 0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height
    assert fonts.identify(image).status in ("ok", "unknown", "too-little-text")
    for method in ("auto", "gabor-moments"):
        with suppress(fwpy.NoInkError):
            assert np.isfinite(
                fwpy.WriterIdentifier(method, keep_print=bool(seed % 2)).transform(image)
            ).all()
