"""A line's words, set one by one so that their boxes, scripts and fonts are known."""

import json
import re
from itertools import pairwise

import numpy as np
import pytest
from click.testing import CliRunner
from lxml import etree
from PIL import Image

import fwpy
from fwpy import synth
from fwpy.cli import program
from fwpy.fonts.words import odd_stretches
from fwpy.ocr import annotate
from fwpy.report import font_section
from fwpy.synth.render import rasterize

SANS, OTHER = "DejaVu Sans", "Homa"
TEXTS = ["مجلس", "کشور", "جمعه", "تاریخ", "مستقل", "python", "window"]
SCRIPTS = ["arabic"] * 5 + ["latin"] * 2 + ["arabic"]
FAMILIES = [SANS] * 5 + [None] * 2 + [OTHER]


@pytest.fixture(scope="module")
def mixed(sans, examples):
    """The words from the left, and a stretch of a line in another font, with a box for each."""
    (face,), parts = synth.load_faces(sans), []
    for text in TEXTS:
        coverage, baseline = rasterize(text, face, 50)
        margins = (80 - baseline, 40 + baseline - len(coverage)), (10, 10)
        parts.append(np.pad(~coverage, margins, constant_values=255))
    other = fwpy.read_page(examples / "fonts/Homa/1.png").pixels[:, :480]
    other = np.interp(other, (other.min(), np.median(other) - 20), (0, 255)).astype(np.uint8)
    top = 76 - other.mean(1).argmin()
    parts.append(np.pad(other, ((top, 120 - top - len(other)), (0, 10)), constant_values=255))
    edges = np.cumsum([0] + [part.shape[1] for part in parts]).tolist()
    boxes = [(left, 0, right, 120) for left, right in pairwise(edges)]
    return fwpy.Page(np.hstack(parts), 300), boxes


def test_words_are_found_from_the_right(fonts, mixed):
    page, boxes = mixed
    (line,) = fonts.analyze(page).lines

    assert (line.status, line.family, line.kind) == ("ok", SANS, "print")
    assert line.candidates[0].probability == line.probability
    for word in line.words:
        (place,) = [
            n for n, box in enumerate(boxes) if box[0] <= word.box[0] < word.box[2] <= box[2]
        ]
        assert (word.script, word.family) == (SCRIPTS[place], FAMILIES[place])
    assert sum(word.box[2] <= boxes[-1][0] for word in line.words) == len(TEXTS)
    assert [word.box for word in line.words] == sorted(word.box for word in line.words)[::-1]


def test_a_callers_words_keep_their_order_and_boxes(fonts, mixed):
    page, boxes = mixed
    (line,) = fonts.analyze(page, [(0, 0, boxes[-1][2], 120)], [boxes]).lines
    found = [(word.box, word.script, word.family) for word in line.words]
    assert found == list(zip(boxes, SCRIPTS, FAMILIES, strict=True))


def test_latin_alone_gets_no_family_and_the_page_keeps_its_own(fonts, sans):
    texts = ["The quick brown fox jumps over the dog"] * 2 + [synth.random_text(5, 0)]
    lines = [synth.render_line(text, sans, 44) for text in texts]
    padded = [np.pad(x, ((9, 9), (9, 1000 - x.shape[1])), constant_values=255) for x in lines]

    analysis = fonts.analyze(np.vstack(padded))

    assert [line.family for line in analysis.lines] == [None, None, SANS]
    assert {word.script for word in analysis.lines[0].words} == {"latin"}
    assert (next(iter(analysis.summary)), analysis.family) == (None, SANS)


def test_a_line_tells_its_kind(fonts, examples):
    assert {line.kind for line in fonts.analyze(examples / "questioned.png").lines} == {
        "handwriting"
    }
    assert {line.kind for line in fonts.analyze(examples / "page.png").lines} == {"print"}


def test_json_and_the_report_carry_the_words(fonts, mixed, tmp_path):
    analysis = fonts.analyze(mixed[0])
    Image.fromarray(mixed[0].pixels).save(tmp_path / "line.png")
    done = CliRunner().invoke(program, ["font", "identify", str(tmp_path / "line.png"), "--json"])
    (line,) = json.loads(done.stdout)["lines"]
    assert [word["family"] for word in line["words"][-8:]] == FAMILIES[::-1]
    assert [word["script"] for word in line["words"][-8:]] == SCRIPTS[::-1]
    assert (line["kind"], line["candidates"][0]["label"]) == ("print", SANS)
    assert f'5 <bdi dir="auto">{SANS}</bdi><br>2 Latin' in font_section(mixed[0], analysis)


def annotated(mixed, folder, around, word):
    page, boxes = mixed
    words = "".join(word.format(x0=x0, x1=x1, width=x1 - x0) for x0, _, x1, _ in boxes)
    (folder / "in").write_text(around.format(words=words, width=boxes[-1][2]))
    annotate(folder / "in", page, folder / "once")
    annotate(folder / "once", page, folder / "twice")
    assert (folder / "once").read_bytes() == (folder / "twice").read_bytes()
    return etree.parse(folder / "once")


def test_hocr(mixed, tmp_path):
    around = """<html><head/><body><div class="ocr_page" title="bbox 0 0 {width} 120">
    <p class="ocr_line" title="bbox 0 0 {width} 120">{words}</p></div></body></html>"""
    word = '<span class="ocrx_word" title="bbox {x0} 0 {x1} 120">w</span>'
    tree = annotated(mixed, tmp_path, around, word)

    titles = [span.get("title") for span in tree.iter("span")]
    assert [re.search(r"x_script (\w+)", title)[1] for title in titles] == SCRIPTS
    assert [f'x_font "{OTHER}"' in title for title in titles] == [False] * 7 + [True]
    assert f'x_kind print; x_font_candidates "{SANS}" ' in tree.find(".//p").get("title")


def test_alto(mixed, tmp_path):
    around = """<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#">
    <Description><MeasurementUnit>pixel</MeasurementUnit></Description>
    <Tags><OtherTag ID="theirs" LABEL="body"/></Tags>
    <Layout><Page WIDTH="{width}" HEIGHT="120"><PrintSpace><TextBlock>
    <TextLine TAGREFS="theirs" HPOS="0" VPOS="0" WIDTH="{width}" HEIGHT="120">{words}</TextLine>
    </TextBlock></PrintSpace></Page></Layout></alto>"""
    word = '<String CONTENT="w" HPOS="{x0}" VPOS="0" WIDTH="{width}" HEIGHT="120"/>'
    tree = annotated(mixed, tmp_path, around, word)

    by_id = {element.get("ID"): element for element in tree.iter()}
    line, words = tree.find(".//{*}TextLine"), tree.findall(".//{*}String")
    styles = [by_id[word.get("STYLEREFS") or line.get("STYLEREFS")] for word in words]
    assert [style.get("FONTFAMILY") for style in styles] == FAMILIES
    assert [by_id[word.get("TAGREFS")].get("LABEL") for word in words] == SCRIPTS
    labels = [by_id[name].get("LABEL") for name in line.get("TAGREFS").split()]
    assert labels[:3] == ["body", "print", SANS]


def test_page(mixed, tmp_path):
    around = """<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">
    <Page imageWidth="{width}" imageHeight="120"><TextRegion>
    <TextLine custom="readingOrder {{index:0;}}">
    <Coords points="0,0 {width},0 {width},120 0,120"/>{words}
    </TextLine></TextRegion></Page></PcGts>"""
    word = '<Word><Coords points="{x0},0 {x1},0 {x1},120 {x0},120"/></Word>'
    tree = annotated(mixed, tmp_path, around, word)

    line, words = tree.find(".//{*}TextLine"), tree.findall(".//{*}Word")
    styles = [[*word.iterfind("{*}TextStyle"), line.find("{*}TextStyle")][0] for word in words]
    assert [style.get("fontFamily") for style in styles] == FAMILIES
    assert [word.get("custom") for word in words] == [f"fwpy {{script:{s};}}" for s in SCRIPTS]
    start = r"readingOrder {index:0;} fwpy {kind:print; font1:DejaVu\u0020Sans; probability1:"
    assert line.get("custom").startswith(start)


def test_the_odd_stretch_of_each_line_is_found(rng):
    lines = ["aaabbb", "a", "aabbaaaaa", "ab", "bbaaaaa"]
    letters = np.array(list("".join(lines))) == "b"
    line = np.repeat(np.arange(len(lines)), list(map(len, lines)))
    places = (letters[:, None] + rng.normal(0, 0.1, (len(line), 8))).astype(np.float32)

    inside, gains = odd_stretches(places, np.full(len(line), 500, np.float32), line)

    for number in (0, 2, 3, 4):  # either part may be called the odd one
        assert len(set((inside ^ letters)[line == number])) == 1
    assert gains[line == 1] == 0
    assert gains[0] == pytest.approx(8 * 3 * 3 / 6, rel=0.2)
