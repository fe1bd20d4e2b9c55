"""Layouts with the habits that kraken 7.1's output showed. The files are written here.

Its lines are polygons that hug the letters, cut through tall ones and repeat their corners. It
writes a polygon into hOCR too, types a zone in its own way, leaves a line that it has not read with
one empty string, and sometimes gives a sliver of a word as a line.
"""

import numpy as np
import pytest
from PIL import Image

import fwpy
from fwpy.layout import read_layout

ALTO = """<?xml version="1.0" encoding="UTF-8"?>
<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#" SCHEMAVERSION="4.3">
<Description><MeasurementUnit>pixel</MeasurementUnit></Description>
<Tags><OtherTag ID="TYPE_1" TYPE="type" LABEL="default"/>
<OtherTag ID="TYPE_2" TYPE="type" LABEL="text"/></Tags>
<Layout><Page ID="p" WIDTH="{width}" HEIGHT="{height}" PHYSICAL_IMG_NR="0"><PrintSpace>
<TextBlock ID="_b" TAGREFS="TYPE_2">{lines}</TextBlock></PrintSpace></Page></Layout></alto>"""
ALTO_LINE = """<TextLine ID="_{number}" TAGREFS="TYPE_1">
<Shape><Polygon POINTS="{flat}"/></Shape><String CONTENT=""/></TextLine>"""
PAGE = """<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">
<Page imageFilename="p" imageWidth="{width}" imageHeight="{height}">
<TextRegion id="_b" custom="type {{type:text;}}"><Coords points="0,0 0,0 0,0"/>{lines}</TextRegion>
</Page></PcGts>"""
PAGE_LINE = """<TextLine id="_{number}" custom="type {{type:default;}}">
<Coords points="{pairs}"/></TextLine>"""
HOCR = """<!DOCTYPE html>
<html><body><div class="ocr_page" title="bbox 0 0 {width} {height}; image p">
<div class="ocrx_block" id="_b" data-region-type="text">{lines}</div></div></body></html>"""
HOCR_LINE = """<span class="ocr_line" id="_{number}" title="bbox {box}; poly {flat}">
</span><br/>"""
FORMATS = {"alto": (ALTO, ALTO_LINE), "page": (PAGE, PAGE_LINE), "hocr": (HOCR, HOCR_LINE)}

# The baselines of the example page's last three lines, from left to right.
BASELINES = [((345, 822), (1555, 805)), ((240, 912), (1560, 893)), ((265, 1000), (1565, 982))]
FAMILIES = ["Lotus", "Yagut", "Zar"]
SLIVER = np.array([(1530, 403), (1539, 403), (1539, 360), (1530, 357), (1530, 403)])
TILT = 9  # degrees, at which each line's box covers its neighbours


def hugging(start, end):
    along = np.linspace(start, end, 41)
    wave = 5 * (np.arange(41) % 2)[:, None] * (0, 1)
    return np.vstack([np.add(along + wave, (0, 12)), (along + wave - [0, 34])[::-1]]).repeat(
        2, axis=0
    )


@pytest.fixture(params=FORMATS)
def files(request, examples, tmp_path):
    image = Image.open(examples / "page.png")
    image.rotate(TILT, Image.BICUBIC, fillcolor=255).save(tmp_path / "p.png", dpi=(300, 300))
    cosine, sine = np.cos(np.radians(TILT)), np.sin(np.radians(TILT))
    centre = np.divide(image.size, 2)
    whole, line = FORMATS[request.param]
    lines = ""
    for number, polygon in enumerate([*(hugging(*ends) for ends in BASELINES), SLIVER]):
        points = ((polygon - centre) @ [[cosine, -sine], [sine, cosine]] + centre).astype(int)
        lines += line.format(
            number=number,
            flat=" ".join(map(str, points.ravel())),
            pairs=" ".join(f"{x},{y}" for x, y in points),
            box=" ".join(map(str, [*points.min(0), *points.max(0)])),
        )
    (tmp_path / "in.xml").write_text(
        whole.format(width=image.width, height=image.height, lines=lines)
    )
    return tmp_path / "in.xml", tmp_path / "p.png"


def test_lines_are_read_within_their_polygons(files, tmp_path):
    (analysis,) = fwpy.ocr.annotate(*files, tmp_path / "out.xml")
    assert [line.family for line in analysis.lines] == [*FAMILIES, None]
    assert [line.italic for line in analysis.lines[:3]] == [False, False, True]
    assert all(len(line.polygon) > 4 for line in read_layout(files[0]).pages[0].lines)


def test_krakens_own_types_stay_first(files, tmp_path):
    fwpy.ocr.annotate(*files, tmp_path / "out.xml")
    before, after = (read_layout(path).pages[0].lines for path in (files[0], tmp_path / "out.xml"))
    for old, new in zip(before, after, strict=True):
        for name in ("TAGREFS", "custom", "title"):
            assert new.element.get(name, "").startswith(old.element.get(name, ""))


def test_a_zone_is_found_by_its_type(files):
    layout, image = files
    assert len(read_layout(layout).zones(fwpy.read_page(image), ["text"])) == 4
