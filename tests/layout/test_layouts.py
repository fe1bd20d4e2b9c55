import io

import numpy as np
import pikepdf
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

import fwpy
from fwpy.ocr import annotate
from fwpy.segment.regions import region_mask

PAGE = """<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/{}">
<Page imageWidth="60" imageHeight="40">{}</Page></PcGts>"""
COORDS = '<Coords points="10,5 50,5 50,20 10,20"/>'
LINE = f"<TextLine>{COORDS}</TextLine>"
POINTS = """<Coords><Point x="10" y="5"/><Point x="50" y="5"/><Point x="50" y="20"/>
<Point x="10" y="20"/></Coords>"""
OLD = PAGE.format("2010-03-19", f"<TextRegion>{POINTS}<TextLine>{POINTS}</TextLine></TextRegion>")
TABLE = f'<TableRegion id="t"><TableCell id="c">{COORDS}</TableCell></TableRegion>'
ALTO = """<alto><Layout><Page WIDTH="60" HEIGHT="40"><TextBlock ID="eSc_dummyblock_">
<TextLine><Shape><Polygon POINTS="10 5 50 5 50 20 10 20"/></Shape></TextLine>
</TextBlock></Page></Layout></alto>"""
UNDO = {6: 8, 8: 6}  # each other orientation undoes itself


@pytest.mark.parametrize(
    ("layout", "names"),
    [
        (OLD, ()),
        (ALTO, ()),
        (PAGE.format(2013, TABLE), ()),
        (PAGE.format(2013, TABLE), ("t",)),
        (PAGE.format(2019, f'<TextRegion><Coords points="0,0 0,0"/>{LINE}</TextRegion>'), ()),
    ],
)
def test_zones_as_their_producers_write_them(tmp_path, layout, names):
    (tmp_path / "a.xml").write_text(layout)
    second = fwpy.Page(np.ones((40, 60)), index=1)
    mask = region_mask(fwpy.Zones(tmp_path / "a.xml", names), second)
    assert mask[5:20, 10:50].all()
    assert mask.sum() == 15 * 40


def test_a_layout_that_cannot_be_annotated_says_why(tmp_path):
    bare = PAGE.format(2019, "<TextRegion><TextLine><Baseline/></TextLine></TextRegion>")
    for layout, cause in [(OLD, "PAGE 2010"), (bare, "no boxes")]:
        (tmp_path / "a.xml").write_text(layout)
        with pytest.raises(fwpy.InputError, match=cause):
            annotate(tmp_path / "a.xml", np.ones((40, 60)), tmp_path / "out")


@pytest.fixture(scope="module")
def scan(examples):
    return Image.open(examples / "page.png").convert("L")


@pytest.fixture(scope="module")
def lines(scan, fonts):
    return fonts.analyze(scan).lines


def turned(image, orientation):
    image = image.copy()
    image.getexif()[274] = orientation
    return ImageOps.exif_transpose(image)


def write_hocr(path, size, boxes, seen=lambda image: image, dpi=70):
    """The layout of an engine that saw the page through ``seen``."""
    spans = ""
    for box in boxes:
        mask = Image.new("L", size)
        mask.paste(255, box)
        spans += '<span class="ocr_line" title="bbox {} {} {} {}"/>'.format(*seen(mask).getbbox())
    title = "bbox 0 0 {} {}; scan_res {dpi} {dpi}".format(*seen(mask).size, dpi=dpi)
    path.write_text(f'<html><div class="ocr_page" title="{title}">{spans}</div></html>')
    return path


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("honoured", [True, False])
def test_an_engine_may_ignore_the_orientation(scan, lines, tmp_path, orientation, honoured):
    def stored(image):
        return turned(image, UNDO.get(orientation, orientation))

    exif = Image.Exif()
    exif[274] = orientation
    content = saved(stored(scan), "JPEG", exif=exif, quality=95)
    seen = (lambda image: image) if honoured else stored
    layout = write_hocr(tmp_path / "a.hocr", scan.size, [line.box for line in lines], seen)
    (analysis,) = annotate(layout, content, tmp_path / "out")
    assert [line.family for line in analysis.lines] == [line.family for line in lines]


def test_boxes_that_fit_either_way_up_are_refused(scan, tmp_path):
    pixels = np.full((600, 1656), 255, np.uint8)
    pixels[100:175] = np.asarray(scan)[260:335]
    exif = Image.Exif()
    exif[274] = 3
    content = saved(Image.fromarray(pixels & pixels[::-1, ::-1]), "PNG", exif=exif)
    layout = write_hocr(tmp_path / "a.hocr", (1656, 600), [(200, 100, 1560, 175)])
    with pytest.raises(fwpy.InputError, match="stored and as it is shown"):
        annotate(layout, content, tmp_path / "out")


def test_a_fax_is_measured_in_its_stored_pixels(tmp_path):
    page = fwpy.read_page(saved(Image.new("L", (60, 40)), "TIFF", dpi=(204, 102)))
    (tmp_path / "a.xml").write_text(ALTO)
    mask = region_mask(fwpy.Zones(tmp_path / "a.xml"), page)
    assert_array_equal(np.argwhere(mask)[[0, -1]], [(10, 10), (39, 49)])


@pytest.mark.parametrize("crop", [(100, 70, 1556, 1104), (150, 50, 1600, 1174)])
@pytest.mark.parametrize("of_crop", [False, True])
def test_a_layout_of_the_media_box_or_of_the_crop_box(scan, lines, tmp_path, crop, of_crop):
    with pikepdf.open(io.BytesIO(saved(scan, "PDF", resolution=300, quality=95))) as document:
        left, top, right, bottom = (side * 0.24 for side in crop)
        document.pages[0].CropBox = [left, 281.76 - bottom, right, 281.76 - top]
        document.save(tmp_path / "a.pdf")

    def seen(image):
        return (image.crop(crop) if of_crop else image).reduce(2)

    layout = write_hocr(tmp_path / "a.hocr", scan.size, [line.box for line in lines], seen)
    (analysis,) = annotate(layout, (tmp_path / "a.pdf").read_bytes(), tmp_path / "out")
    assert [line.family for line in analysis.lines] == [line.family for line in lines]


def test_a_cameras_resolution_does_not_return_through_the_layout(scan, lines, tmp_path):
    exif = Image.Exif()
    exif[34665] = {37386: 35.0}
    content = saved(scan, "JPEG", exif=exif, dpi=(300, 300))
    for stated, dpi in [(300, None), (200, 200)]:
        layout = write_hocr(tmp_path / "a.hocr", scan.size, [lines[1].box], dpi=stated)
        assert annotate(layout, content, tmp_path / "out")[0].dpi == dpi
