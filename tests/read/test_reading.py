import io
import re
import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps, TiffImagePlugin

import fwpy


@pytest.fixture
def grey():
    return np.kron(np.arange(48).reshape(6, 8) * 5, np.ones((8, 8))).astype(np.uint8)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP", "PPM", "JPEG2000", "WEBP", "JPEG", "PDF"])
def test_formats_are_told_by_content(grey, kind, tmp_path):
    path = tmp_path / "برگ ۱.dat"
    path.write_bytes(saved(Image.fromarray(grey), kind, quality=100, lossless=True))
    for source in (path, str(path), path.read_bytes(), io.BytesIO(path.read_bytes())):
        assert np.abs(fwpy.read_page(source).pixels - grey.astype(int)).max() <= 1


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA", "P", "CMYK"])
def test_colour_modes(grey, mode):
    content = saved(Image.fromarray(grey).convert(mode), "TIFF")
    assert_array_equal(fwpy.read_page(content).pixels, grey)


def test_arrays_of_every_depth(grey):
    ink = np.dstack([0 * grey] * 3 + [255 - grey])
    for array in (
        grey / 255,
        grey * 1.0,
        grey * np.uint16(257),
        grey.astype(">i4"),
        ink,
        grey.repeat(2, 1)[:, ::2],
    ):
        assert_array_equal(fwpy.read_page(array).pixels, grey)
    assert_array_equal(fwpy.read_page(grey > 99).pixels, 255 * (grey > 99))


def test_sixteen_bits_where_zero_is_white(grey):
    inverted = Image.fromarray((255 - grey) * np.uint16(257))
    assert_array_equal(fwpy.read_page(saved(inverted, "TIFF", tiffinfo={262: 0})).pixels, grey)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(grey, kind, orientation):
    image = Image.fromarray(grey)
    image.getexif()[274] = orientation
    content = saved(image, kind, exif=image.getexif())
    assert_array_equal(fwpy.read_page(content).pixels, ImageOps.exif_transpose(image))


@pytest.mark.parametrize(
    ("stated", "dpi", "height"),
    [((300, 300), 300, 48), ((72, 72), None, 48), ((1, 1), None, 48), ((204, 102), 204, 96)],
)
def test_resolution(grey, stated, dpi, height):
    content = saved(Image.fromarray(grey), "TIFF", dpi=stated)
    assert (fwpy.read_page(content).dpi, len(fwpy.read_page(content).pixels)) == (dpi, height)
    assert fwpy.read_page(content, dpi=150).dpi == 150


@pytest.mark.parametrize(
    ("kind", "options"),
    [("TIFF", {"compression": "group4", "dpi": (200, 200)}), ("PDF", {"resolution": 200})],
)
def test_pages_of_a_scan_keep_their_own_pixels(grey, kind, options):
    images = [Image.fromarray(grey > level) for level in range(10, 220, 5)]
    content = saved(images[0], kind, save_all=True, append_images=images[1:], **options)
    for index, (page, image) in enumerate(zip(fwpy.read_pages(content), images, strict=True)):
        assert (page.index, page.dpi) == (index, 200)
        assert_array_equal(page.pixels > 127, np.asarray(image))


def blank_pdf(width, height):
    import pypdfium2

    document, file = pypdfium2.PdfDocument.new(), io.BytesIO()
    document.new_page(width, height)
    document.save(file)
    return file.getvalue()


def test_other_pdfs_are_drawn_at_300_dpi():
    page = fwpy.read_page(blank_pdf(72, 144))
    assert (page.pixels.shape, page.dpi) == ((600, 300), 300)


def test_bad_files_are_named_with_the_cause(grey, tmp_path):
    png = saved(Image.fromarray(grey), "PNG")
    header = b"IHDR" + struct.pack(">IIBBBBB", 20000, 20000, 8, 0, 0, 0, 0)
    causes = [
        (b"", "empty"),
        (b"%!PS-Adobe-3.0 EPSF-3.0", "not an image"),
        (png[:90], "truncated"),
        (b"%PDF-1.4 nothing", "damaged"),
        (png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:], "over the limit"),
        (blank_pdf(14000, 14000), "over the limit"),
    ]
    for content, cause in causes:
        (tmp_path / "scan.png").write_bytes(content)
        with pytest.raises(fwpy.ImageError, match=rf"scan\.png: .*{cause}"):
            fwpy.read_page(tmp_path / "scan.png")
    with pytest.raises(FileNotFoundError, match="missing"):
        fwpy.read_page(tmp_path / "missing")


@pytest.mark.filterwarnings("error")
def test_a4_at_1200_dpi_passes_without_touching_pillows_limit():
    limit = Image.MAX_IMAGE_PIXELS
    content = saved(Image.new("1", (9921, 14031), 1), "TIFF", compression="group4")
    assert fwpy.read_page(content).pixels.shape == (14031, 9921)
    assert limit == Image.MAX_IMAGE_PIXELS


def test_heic(grey):
    heif, file = pytest.importorskip("pillow_heif"), io.BytesIO()
    heif.from_pillow(Image.fromarray(grey)).save(file, quality=-1)
    assert np.abs(fwpy.read_page(file).pixels - grey.astype(int)).max() <= 2


def test_real_files(data):
    suffixes = (".png", ".tif", ".tiff", ".pgm", ".pbm", ".ppm", ".jpg", ".webp", ".pdf")
    files = [*(data / "formats").rglob("*"), *(data / "pages").rglob("*")]
    # Pillow 11.3 has no decoder for grey with premultiplied alpha, and none has one for LogLuv.
    premultiplied = any(mode == "La" for _, mode in TiffImagePlugin.OPEN_INFO.values())
    refused = ("logluv",) if premultiplied else ("logluv", "minisblack-2c-8b-alpha")
    for path in (file for file in files if file.suffix in suffixes):
        if path.name.startswith(refused):
            with pytest.raises(fwpy.ImageError, match="unsupported"):
                fwpy.read_page(path)
        else:
            assert np.ptp(fwpy.read_page(path).pixels) > 50, path


def test_an_encrypted_pdf_says_so():
    keys = b"/O <" + b"11" * 32 + b">/U <" + b"22" * 32 + b">"
    locked = b"trailer<</Encrypt<</Filter/Standard/V 1/R 2/P -4" + keys + b">>"
    content = re.sub(rb"trailer\s*<<", locked, blank_pdf(72, 72))
    with pytest.raises(fwpy.ImageError, match="encrypted"):
        fwpy.read_page(content)
