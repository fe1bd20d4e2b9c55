import re

import pytest
from lxml import etree

import fwpy
from fwpy.ocr import annotate

HOCR = """<html><body><div class="ocr_page" title="bbox 0 0 1656 1174">
<span class="ocr_line" title="bbox {x0} {y0} {x1} {y1}; x_font Arial; x_fsize 9">
<span class="ocrx_word" title="bbox {x0} {y0} {x1} {y1}; x_font Arial; x_fsize 9"
 style="color: red; font-family: Arial">a</span>
<span class="ocrx_word" title="x_font Arial; x_fsize 9">b</span></span></div></body></html>"""
ALTO = """<alto xmlns="http://www.loc.gov/standards/alto/ns-v3#">
<Styles><TextStyle ID="f" FONTFAMILY="Arial" FONTSIZE="9" FONTCOLOR="FF0000"/>
<ParagraphStyle ID="p"/></Styles>
<Layout><Page WIDTH="1656" HEIGHT="1174"><TextBlock STYLEREFS="p f">
<TextLine HPOS="{x0}" VPOS="{y0}" WIDTH="{width}" HEIGHT="{height}">
<String HPOS="{x0}" VPOS="{y0}" WIDTH="{width}" HEIGHT="{height}" STYLEREFS="f" STYLE="underline"/>
<String STYLEREFS="f"/></TextLine></TextBlock></Page></Layout></alto>"""
COORDS = '<Coords points="{x0},{y0} {x1},{y0} {x1},{y1} {x0},{y1}"/>'
STYLE = '<TextStyle fontFamily="Arial" fontSize="9" textColour="red"/>'
PAGE = f"""<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">
<Page imageWidth="1656" imageHeight="1174"><TextRegion><TextLine>{COORDS}
<Word>{COORDS}{STYLE}</Word><Word><Glyph>{STYLE}</Glyph></Word>{STYLE}
</TextLine></TextRegion></Page></PcGts>"""
BODY, HEADING, BLANK = (200, 260, 1560, 335), (460, 120, 1555, 225), (5, 5, 90, 40)
each_format = pytest.mark.parametrize("template", [HOCR, ALTO, PAGE], ids=["hocr", "alto", "page"])


def resolved(path):
    """The family and the size of the line and of everything in it that has a style."""
    text, root = path.read_text("utf-8"), etree.parse(path)
    if "<html" in text:
        titles = [span.get("title") for span in root.iter("span")]
        return {re.search(r'x_font "?(\w+)"?; x_fsize (\d+)', title).groups() for title in titles}
    styles = list(root.iter("{*}TextStyle"))
    if "<alto" in text:
        holders = [[e, *e.iterancestors()] for e in root.iter("{*}TextLine", "{*}String")]
        names = [" ".join(e.get("STYLEREFS", "") for e in chain).split() for chain in holders]
        named = {style.get("ID"): style for style in styles}
        styles = [next(named[name] for name in chain if name in named) for chain in names]
    facts = [{key.lower(): value for key, value in style.items()} for style in styles]
    return {(fact.get("fontfamily"), fact.get("fontsize")) for fact in facts}


def annotated(folder, template, box, image, model=None):
    x0, y0, x1, y1 = box
    text = template.format(x0=x0, y0=y0, x1=x1, y1=y1, width=x1 - x0, height=y1 - y0)
    (folder / "in").write_text(text, "utf-8")
    (analysis,) = annotate(folder / "in", image, folder / "once", model)
    annotate(folder / "once", image, folder / "twice", model)
    written = (folder / "once").read_text("utf-8")
    assert written == (folder / "twice").read_text("utf-8")
    for kept in ("red", "FF0000", "underline"):
        assert written.count(kept) >= text.count(kept)
    return analysis.lines[0], resolved(folder / "once")


@each_format
def test_words_do_not_override_their_line(examples, tmp_path, template):
    _, ((family, size),) = annotated(tmp_path, template, BODY, examples / "page.png")
    assert (family, float(size)) == ("Nazanin", pytest.approx(14, abs=0.6))
    assert "font-family" not in (tmp_path / "once").read_text("utf-8")


@each_format
@pytest.mark.parametrize("box", [HEADING, BLANK])
def test_abstaining_erases_nothing(examples, tmp_path, template, box):
    model = fwpy.FontRecognizer().fit(sorted((examples / "fonts/Nazanin").iterdir()), "Nazanin")
    line, styles = annotated(tmp_path, template, box, examples / "page.png", model)
    assert line.family is None
    assert styles == {("Arial", "9")}


@each_format
def test_without_a_dpi_the_stated_size_stays(examples, tmp_path, template):
    pixels = fwpy.read_page(examples / "page.png").pixels
    assert annotated(tmp_path, template, BODY, pixels)[1] == {("Nazanin", "9")}


def test_a_tag_does_not_make_a_plain_word_bold(examples, tmp_path):
    annotated(tmp_path, HOCR.replace(">a<", "><strong>a</strong><"), BODY, examples / "page.png")
    assert "font-weight: normal" in etree.parse(tmp_path / "once").find(".//strong").get("style")
