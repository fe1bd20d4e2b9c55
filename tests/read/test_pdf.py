import io
import shutil
import subprocess
import zlib

import numpy as np
import pikepdf
import pytest
from numpy.testing import assert_array_equal
from pikepdf import Dictionary, Name
from PIL import Image

import fwpy

WIDTH, HEIGHT = 1656 * 0.24, 1174 * 0.24  # the example page, in points
LINE = b"BT /F 11 Tf 20 %d Td (The quick brown fox jumps over the lazy dog, and again.) Tj ET "
NUMBER = b"BT /F 12 Tf 30 10 Td (17) Tj ET "


@pytest.fixture(scope="module")
def scan(examples):
    return fwpy.read_page(examples / "page.png").pixels


class Sheet:
    def __init__(self, width=WIDTH, height=HEIGHT, **entries):
        self.pdf = pikepdf.new()
        self.size = width, height
        self.page = self.pdf.add_blank_page(page_size=self.size).obj
        font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)
        self.page.Resources = Dictionary(XObject={}, Font=Dictionary(F=font))
        for key, value in entries.items():
            self.page[f"/{key}"] = value
        self.content = b""

    def image(self, pixels, **entries):
        if pixels.dtype == bool:
            content, kind = np.packbits(~pixels, axis=1), {"ImageMask": True}
        else:
            content, kind = pixels, {"ColorSpace": Name.DeviceGray, "BitsPerComponent": 8}
        size = {"Height": pixels.shape[0], "Width": pixels.shape[1]}
        packed = zlib.compress(content.tobytes(), 1)
        return self.pdf.make_stream(
            packed, Subtype=Name.Image, Filter=Name.FlateDecode, **size, **kind, **entries
        )

    def draw(self, pixels, box=None, **entries):
        x, y, width, height = box or (0, 0, *self.size)
        name = f"/X{len(self.page.Resources.XObject)}"
        self.page.Resources.XObject[name] = self.image(pixels, **entries)
        return self.add(f"q {width:f} 0 0 {height:f} {x:f} {y:f} cm {name} Do Q ".encode())

    def add(self, content):
        self.content += content
        return self

    def form(self, content):
        box = [0, 0, *self.size]
        return self.pdf.make_stream(
            content, Subtype=Name.Form, BBox=box, Resources=self.page.Resources
        )

    def annotate(self, subtype, **entries):
        annotation = Dictionary(Type=Name.Annot, Subtype=subtype, F=4, Rect=[0, 0, *self.size])
        for key, value in entries.items():
            annotation[f"/{key}"] = value
        self.page.Annots = [self.pdf.make_indirect(annotation)]
        return self

    def saved(self, **options):
        self.page.Contents = self.pdf.make_stream(self.content)
        file = io.BytesIO()
        self.pdf.save(file, object_stream_mode=pikepdf.ObjectStreamMode.generate, **options)
        return file.getvalue()

    def read(self, dpi=None):
        return fwpy.read_page(self.saved(), dpi=dpi)


def flat(level, shape=(391, 552)):
    return np.full(shape, level, np.uint8)


@pytest.mark.parametrize("key", ["Mask", "SMask"])
@pytest.mark.parametrize("wrapping", ["plain", "form", "encrypted"])
def test_a_finer_mask_carries_the_text(scan, key, wrapping):
    sheet = Sheet().draw(flat(250))
    sheet.draw(flat(0), **{key: sheet.image(scan < 128 if key == "Mask" else ~scan)})
    if wrapping == "form":
        sheet.page.Resources.XObject.Inner = sheet.form(sheet.content)
        sheet.page.Resources = Dictionary(XObject={"/Inner": sheet.page.Resources.XObject.Inner})
        sheet.content = b"/Inner Do"
    locked = wrapping == "encrypted" and pikepdf.Encryption(owner="x", user="")
    page = fwpy.read_page(sheet.saved(encryption=locked))
    assert page.dpi == 300
    assert ((page.pixels < 128) != (scan < 128)).mean() < 0.001


@pytest.mark.parametrize("background", [True, False])
def test_small_stencils_carry_the_text(scan, background):
    sheet = Sheet(WIDTH, 3 * HEIGHT)
    if background:
        sheet.draw(flat(255, (1174, 552)))
    for top in range(100, 1100, 50):
        sheet.draw(scan[top : top + 50] < 128, (0, top * 0.12, WIDTH / 2, 6))
    assert sheet.read().dpi == 600


@pytest.mark.parametrize("rows", [1, 7, 64])
def test_strips_give_the_scans_own_pixels(scan, rows):
    sheet = Sheet(WIDTH / 2, HEIGHT / 2)
    for top in range(0, len(scan), rows):
        strip = scan[top : top + rows]
        bottom = len(scan) - top - len(strip)
        sheet.draw(strip, (0, bottom * 0.12, WIDTH / 2, len(strip) * 0.12))
    page = sheet.read()
    assert page.dpi == 600
    assert_array_equal(page.pixels, scan)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_cropped_and_turned_scan_is_not_resampled(scan, rotation):
    crop = [24.1, 24.1, WIDTH - 23.9, HEIGHT - 23.9]
    page = Sheet(CropBox=crop, Rotate=rotation).draw(scan).read()
    assert_array_equal(np.rot90(page.pixels, rotation // 90), scan[100:-100, 100:-100])


@pytest.mark.parametrize("lines", [1, 12])
def test_text_over_a_coarse_picture_is_drawn_finely(rng, lines):
    picture = np.kron(rng.integers(130, 255, (14, 20)), np.ones((20, 20))).astype(np.uint8)
    sheet = Sheet(400, 280).draw(picture).add(b"".join(LINE % (20 * n + 9) for n in range(lines)))
    assert sheet.read().dpi == 300


def test_text_under_a_scan_or_a_logo_on_it_changes_nothing(scan, rng):
    sheet = Sheet(2 * WIDTH, 2 * HEIGHT).add(b"".join(LINE % y for y in range(9, 500, 15)))
    logo = np.kron(rng.integers(0, 2, (50, 50)) * 255, np.ones((40, 40))).astype(np.uint8)
    assert sheet.draw(scan).draw(logo, (9, 9, 110, 110)).add(NUMBER).read().dpi == 150
    assert Sheet().draw(logo, (9, 9, 110, 110)).read().dpi == 300


@pytest.mark.parametrize("blank", [False, True])
def test_a_numbered_photo_keeps_its_pixels(scan, blank):
    photo = flat(200, (2348, 3312)) if blank else scan
    page = Sheet(*photo.shape[::-1]).draw(photo).add(NUMBER).read()
    assert (page.pixels.shape, page.dpi) == (photo.shape, None)


def test_a_banner_is_drawn_within_the_limit():
    banner = Sheet(10000, 30, UserUnit=2).add(LINE % 9).read()
    assert 65_000 < banner.pixels.shape[1] <= 65_535
    assert banner.pixels.shape[1] / banner.dpi == pytest.approx(20000 / 72, rel=1e-4)


def test_dpi_is_pixels_to_an_inch_of_paper(scan):
    for sheet in (Sheet().draw(scan), Sheet().add(LINE % 9)):
        page = sheet.read(dpi=150)
        assert (page.pixels.shape, page.dpi) == ((587, 828), 150)
    wrapped = Sheet(1656, 1174).draw(scan).read(dpi=300)
    assert (wrapped.pixels.shape, wrapped.dpi) == (scan.shape, 300)


def test_user_unit(scan):
    page = Sheet(WIDTH / 4, HEIGHT / 4, UserUnit=4).draw(scan).read()
    assert page.dpi == 300
    assert_array_equal(page.pixels, scan)
    assert Sheet(72, 36, UserUnit=2.5).read().pixels.shape == (375, 750)


@pytest.mark.filterwarnings("ignore:This document has 1 form widget")
@pytest.mark.parametrize("listed", [True, False])
def test_a_signature_field_is_drawn(scan, listed):
    sheet = Sheet().draw(scan)
    appearance = Dictionary(N=sheet.form(sheet.content))
    sheet.content = b""
    sheet.annotate(Name.Widget, FT=Name.Sig, T="signed", AP=appearance)
    if listed:
        sheet.pdf.Root.AcroForm = Dictionary(Fields=sheet.page.Annots)
    assert np.corrcoef(sheet.read().pixels.ravel(), scan.ravel())[0, 1] > 0.9


def test_a_field_without_an_appearance_is_drawn():
    sheet = Sheet(200, 30).annotate(Name.Widget, FT=Name.Tx, T="a", V="words", DA="/F 14 Tf 0 g")
    sheet.pdf.Root.AcroForm = Dictionary(Fields=sheet.page.Annots, DR=sheet.page.Resources)
    assert (sheet.read().pixels < 128).sum() > 500


@pytest.mark.parametrize("subtype", ["Ink", "Highlight", "StrikeOut", "Stamp", "FreeText"])
def test_a_readers_marks_are_drawn_only_on_an_empty_page(scan, subtype):
    def marked(sheet):
        appearance = Dictionary(N=sheet.form(b"3 w 9 9 m 300 200 l S"))
        return sheet.annotate(Name(f"/{subtype}"), AP=appearance).read().pixels

    assert_array_equal(marked(Sheet().draw(scan)), scan)
    assert marked(Sheet()).min() == 0


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs Poppler")
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_the_media_box_lies_where_poppler_draws_it(rotation, tmp_path):
    sheet = Sheet(300, 200, CropBox=[50, 10, 280, 150], Rotate=rotation).add(b"80 30 40 20 re f")
    sheet.pdf.Root.Pages.MediaBox = [-20, -10, 300, 200]
    del sheet.page.MediaBox
    (tmp_path / "a.pdf").write_bytes(sheet.saved())
    command = ["pdftoppm", "-gray", "-singlefile", tmp_path / "a.pdf", tmp_path / "a"]
    subprocess.run(command, check=True)
    drawn = Image.open(tmp_path / "a.pgm")
    page = fwpy.read_page(tmp_path / "a.pdf")

    def centre(pixels):
        return np.argwhere(np.asarray(pixels) < 128).mean(0)[::-1]

    mapped = np.append(centre(drawn), 1) @ page.frames[1].matrix(drawn.size, page.pixels)
    assert mapped == pytest.approx(centre(page.pixels), abs=4)
