import html
import re
import shutil
import subprocess

import pytest
from lxml import etree

import fwpy
from fwpy.ocr import annotate

NAME = 'قلم "7"; bbox 1 <b>&#65'
PAGE = """<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/{}-07-15">
<Metadata><Creator/>
  <Created>2020-01-01T00:00:00</Created><LastChange>2020-01-01T00:00:00</LastChange>
</Metadata><!-- kept -->
<Page imageFilename="p" imageWidth="{w}" imageHeight="{h}">
  <TextRegion id="r"><Coords points="0,0 9,0 9,9"/>
    <TextLine id="l"><Coords points="200,260 1560,260 1560,335 200,335"/>
      <TextEquiv><Unicode>متن</Unicode></TextEquiv>
</TextLine></TextRegion></Page></PcGts>"""
ALTO = """<alto xmlns="http://www.loc.gov/standards/alto/ns-v{}#">
<Description><MeasurementUnit>pixel</MeasurementUnit></Description><!-- kept -->
<Layout><Page ID="p" PHYSICAL_IMG_NR="1" WIDTH="{w}" HEIGHT="{h}">
  <PrintSpace HPOS="0" VPOS="0" WIDTH="9" HEIGHT="9">
    <TextBlock ID="b" HPOS="0" VPOS="0" WIDTH="9" HEIGHT="9">
      <TextLine HPOS="200" VPOS="260" WIDTH="1360" HEIGHT="75"><String CONTENT="متن"/>
</TextLine></TextBlock></PrintSpace></Page></Layout></alto>"""
LAYOUTS = [(ALTO, 2), (ALTO, 3), (ALTO, 4), (PAGE, 2013), (PAGE, 2019), (PAGE, 2024)]


@pytest.fixture(scope="module")
def page(examples):
    return fwpy.read_page(examples / "page.png")


def layout(folder, page, template=ALTO, version=3):
    height, width = page.pixels.shape
    (folder / "in.xml").write_text(template.format(version, h=height, w=width), "utf-8")
    return folder / "in.xml"


def valid_under(data, path):
    class Local(etree.Resolver):
        def resolve(self, url, _, context):
            if "xlink" not in url:
                return None
            return self.resolve_filename(str(next(data.rglob("xlink.xsd"))), context)

    parser = etree.XMLParser()
    parser.resolvers.add(Local())
    files = [file for file in (data / "schemas").rglob("*.xsd") if "xlink" not in file.name]
    return {
        file.name
        for file in files
        if etree.XMLSchema(etree.parse(file, parser)).validate(etree.parse(path))
    }


@pytest.mark.parametrize(("template", "version"), LAYOUTS)
def test_the_rest_is_kept_and_twice_changes_nothing(page, tmp_path, template, version):
    annotate(layout(tmp_path, page, template, version), page, tmp_path / "once")
    annotate(tmp_path / "once", page, tmp_path / "twice")
    text = (tmp_path / "once").read_text("utf-8")
    assert text == (tmp_path / "twice").read_text("utf-8")
    size = re.search('(?i)fontfamily="Nazanin" fontsize="(.*?)"', text)[1]
    assert float(size) == pytest.approx(14, abs=0.6)
    assert "<!-- kept -->" in text and "متن" in text


@pytest.mark.parametrize(("template", "version"), LAYOUTS)
def test_a_valid_file_stays_valid(page, tmp_path, data, template, version):
    annotate(layout(tmp_path, page, template, version), page, tmp_path / "out")
    assert valid_under(data, tmp_path / "out") == valid_under(data, tmp_path / "in.xml") != set()


def test_a_name_stays_text(page, examples, tmp_path):
    model = fwpy.FontRecognizer().fit(sorted((examples / "fonts/Nazanin").iterdir()), NAME)
    annotate(examples / "page.hocr", page, tmp_path / "out", model)
    annotate(tmp_path / "out", page, tmp_path / "twice", model)
    written = (tmp_path / "out").read_bytes()
    assert written.isascii()
    assert written == (tmp_path / "twice").read_bytes()
    spans = etree.parse(tmp_path / "out").iter("{*}span")
    heading, body, *_ = (span.get("title") for span in spans)
    assert html.unescape(body.split("; ")[1]) == f'x_font "{NAME}"'
    assert "x_font " not in heading  # which is in another font
    annotate(layout(tmp_path, page), page, tmp_path / "out", model)
    assert etree.parse(tmp_path / "out").find(".//{*}TextStyle").get("FONTFAMILY") == NAME


def test_html_with_a_control_character_in_a_title(page, examples, tmp_path):
    content = (examples / "page.hocr").read_bytes()
    (tmp_path / "in").write_bytes(content.replace(b'line" title="', b'line" title="x_note \x01; '))
    annotate(tmp_path / "in", page, tmp_path / "out")
    assert (tmp_path / "out").read_text("utf-8").count("x_font ") == 9


def test_refusals(page, tmp_path):
    source = layout(tmp_path, page)
    cases = [
        (page.pixels, "out", "--dpi"),
        (page.pixels[:500, :700], "out", r"layout is \d+ × \d+.*700 × 500"),
        (page, "in.xml", "also an input"),
    ]
    for image, output, cause in cases:
        with pytest.raises(fwpy.InputError, match=cause):
            annotate(source, image, tmp_path / output)
    source.write_text(
        '<!DOCTYPE alto [<!ENTITY e SYSTEM "secret.txt">]>' + source.read_text("utf-8"), "utf-8"
    )
    with pytest.raises(fwpy.InputError, match="entities"):
        annotate(source, page, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.skipif(
    not shutil.which("tesseract")
    or "fas" not in subprocess.getoutput("tesseract --list-langs").split(),
    reason="needs Tesseract with Persian",
)
def test_tesseracts_output(examples, data, tmp_path):
    subprocess.run(
        ["tesseract", examples / "page.png", tmp_path / "t", "-l", "fas", "hocr", "alto"],
        check=True,
        capture_output=True,
    )
    for name in ("t.hocr", "t.xml"):
        (analysis,) = annotate(tmp_path / name, examples / "page.png", tmp_path / "out")
        assert next(iter(analysis.summary)) == "Nazanin"
    assert valid_under(data, tmp_path / "out") == valid_under(data, tmp_path / "t.xml") != set()
    book = data / "pages/multipage_g4.tif"
    assert len(annotate(book.with_suffix(".hocr"), book, tmp_path / "out")) > 1
