"""Mutated input ends in a result or in one of our errors, within a cap on time and memory.

FWPY_FUZZ multiplies the rounds.
"""

import faulthandler
import os
import shutil
import sqlite3
import sys
import zlib
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import fwpy
from fwpy.ocr import annotate

STORED = Path(__file__).parent / "data"
ROUNDS = 60 * int(os.environ.get("FWPY_FUZZ", 1))
SECONDS, BYTES = 60, 1 << 30  # for one input
TOKENS = [b'"', b",", b";", b"\n", b"-", b"nan", b"9" * 12, b"\0", b"<", b" ", b"#", b".xml", b"0"]
ALTO = b"""<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#" SCHEMAVERSION="4.2"><Layout>
<Page WIDTH="900" HEIGHT="200"><TextBlock HPOS="0" VPOS="0" WIDTH="900" HEIGHT="200">
<TextLine STYLEREFS="a"><Shape><Polygon POINTS="10,10 890,12 880,95 12,90"/></Shape>
<String HPOS="20" VPOS="10" WIDTH="300" HEIGHT="80"/></TextLine>
</TextBlock></Page></Layout></alto>"""
PAGE = b"""<PcGts><Page imageWidth="900" imageHeight="200" imageXResolution="300"><TextRegion>
<Coords points="0,0 900,0 900,200"/><TextLine><Coords points="10,10 890,12 880,95 12,90"/>
<Word><Coords points="20,10 320,90"/></Word></TextLine></TextRegion></Page></PcGts>"""
HOCR = b"""<html><body><div class="ocr_page" title="bbox 0 0 900 200; scan_res 300 300">
<span class="ocr_line" title="bbox 10 10 890 95; x_font &quot;a;b&quot;">
<span class="ocrx_word" title="bbox 20 10 320 90">a</span></span></div></body></html>"""


def restart_the_clock():
    """A hang, even in C, ends the run with a traceback."""
    faulthandler.dump_traceback_later(SECONDS, exit=True, file=sys.__stderr__)


@pytest.fixture(autouse=True)
def caps():
    restart_the_clock()
    # AddressSanitizer reserves terabytes of addresses.
    if sys.platform != "linux" or "LD_PRELOAD" in os.environ:
        yield
    else:
        import resource

        limits = resource.getrlimit(resource.RLIMIT_AS)
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + BYTES, limits[1]))
        yield
        resource.setrlimit(resource.RLIMIT_AS, limits)
    faulthandler.cancel_dump_traceback_later()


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


def survivors(content, read):
    count = 0
    for changed in mutations(content):
        restart_the_clock()
        with suppress(fwpy.FwpyError):
            read(changed)
            count += 1
    return count


def written(path, content):
    path.write_bytes(content)
    return path


@pytest.fixture(params=["gallery-format-1", "gallery-format-2", "fonts-format-2"])
def stored(request, examples, tmp_path_factory):
    """A stored file, and a function that loads a copy of it and asks it."""
    model, query = {
        "gallery": (fwpy.WriterIdentifier, "questioned.png"),
        "fonts": (fwpy.FontRecognizer, "fonts/Homa/1.png"),
    }[request.param.partition("-")[0]]
    page = fwpy.read_page(examples / query)
    source = Path(shutil.copy(STORED / f"{request.param}.db", tmp_path_factory.mktemp("db")))
    model.open(source).identify(page)  # which brings its descriptors up to date
    return source, lambda path: model.load(path).identify(page)


def test_stored_files(tmp_path, stored):
    source, ask = stored
    count = survivors(source.read_bytes(), lambda changed: ask(written(tmp_path / "g", changed)))
    assert count < ROUNDS


@pytest.mark.parametrize(
    ("table", "column"),
    [("header", "settings"), ("samples", "details"), ("descriptors", "data"), ("ink", "data")],
)
def test_stored_records_under_a_right_checksum(tmp_path, stored, table, column):
    source, ask = stored
    copy = shutil.copy(source, tmp_path)
    with closing(sqlite3.connect(copy)) as sql:
        row, record = sql.execute(f"SELECT rowid, {column} FROM {table}").fetchone()
    whole = record.encode() if isinstance(record, str) else record
    head = len(whole) if column != "data" else 40  # the sizes and scales

    def read(changed):
        value = changed + whole[head:]
        text = value.decode(errors="ignore") if isinstance(record, str) else None
        checksum = zlib.crc32(value if text is None else text.encode())
        with closing(sqlite3.connect(copy)) as sql, sql:
            statement = f"UPDATE {table} SET {column} = ?, checksum = ? WHERE rowid = ?"
            sql.execute(statement, (value if text is None else text, checksum, row))
            sql.execute("DELETE FROM fitted")
            if table == "ink":
                sql.execute("DELETE FROM descriptors WHERE id = ?", (row,))
        ask(copy)

    assert survivors(whole[:head], read) < ROUNDS


def test_manifests(tmp_path):
    Image.new("L", (40, 40), 255).save(tmp_path / "a.png")
    content = (
        b'path,label,page,dpi,region\na.png,"x",1,300,"1,2,30,30"\na.png,y,,,"1,1 20,1 9,30"\n'
    )

    def read(changed):
        for sample in fwpy.read_dataset(written(tmp_path / "m.csv", changed)):
            fwpy.prepare_page(sample)

    assert 0 < survivors(content, read) < ROUNDS


@pytest.mark.parametrize("content", [HOCR, ALTO, PAGE], ids=["hOCR", "ALTO", "PAGE"])
def test_layouts(tmp_path, examples, content):
    crop = fwpy.read_page(examples / "page.png").pixels[250:450, 600:1500]

    def read(changed):
        annotate(written(tmp_path / "in", changed), crop, tmp_path / "out")

    assert 0 < survivors(content, read) < ROUNDS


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
            writers = fwpy.WriterIdentifier(method, keep_print=bool(seed % 2))
            assert np.isfinite(writers.transform(image)).all()
