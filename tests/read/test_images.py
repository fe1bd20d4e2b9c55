import gzip
import io
import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

import fwpy
from fwpy.read import pages


@pytest.fixture
def grey(rng):
    return rng.integers(0, 256, (400, 600), np.uint8)


def tiff(*images, **options):
    file = io.BytesIO()
    with tifffile.TiffWriter(file, **options) as writer:
        for pixels, tags in images:
            writer.write(pixels, metadata=None, **tags)
    return file.getvalue()


@pytest.mark.parametrize("options", [{}, {"bigtiff": True}, {"byteorder": ">"}])
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(
    "tags",
    [
        {"subfiletype": 1},
        {"subfiletype": 1, "subifds": 1},
        {"subifds": 1},
        {"extratags": [(255, "H", 1, 2)]},
        {},
    ],
)
def test_a_thumbnail_is_no_page(grey, tags, compression, options):
    content = tiff((grey[::8, ::8], tags), (grey, {"compression": compression}), **options)
    (page,) = fwpy.read_pages(content)
    assert_array_equal(page.pixels, grey)


def test_a_thumbnail_is_no_page_of_a_pil_image_either(grey):
    content = tiff((grey[::8, ::8], {"subfiletype": 1}), (grey, {}), (~grey, {}))
    image = Image.open(io.BytesIO(content))
    assert_array_equal(fwpy.read_page(image).pixels, grey)
    image.seek(2)
    assert_array_equal(fwpy.read_page(image).pixels, ~grey)


def test_a_thumbnail_alone_is_refused(grey):
    with pytest.raises(fwpy.ImageError, match="only a thumbnail"):
        fwpy.read_page(tiff((grey[::8, ::8], {"subfiletype": 1})))
    assert len(list(fwpy.read_pages(tiff(*[(grey, {"subfiletype": 1})] * 3)))) == 3


def test_masks_are_skipped_and_pages_keep_their_own_resolution(grey):
    content = tiff(
        (grey, {"resolution": (300, 300), "resolutionunit": 2}),
        (grey > 0, {"subfiletype": 4, "photometric": 4}),
        (~grey, {"resolution": (200, 200), "resolutionunit": 1}),
    )
    first, second = fwpy.read_pages(content)
    assert (first.dpi, second.dpi) == (300, None)
    assert_array_equal(second.pixels, ~grey)


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("depth", [np.uint8(1), np.uint16(256)])
@pytest.mark.parametrize("tags", [{}, {"compression": "zlib"}, {"tile": (128, 128)}])
@pytest.mark.parametrize("alpha", [False, True])
def test_planes(grey, byteorder, depth, tags, alpha):
    colour = np.stack([grey, grey // 2, ~grey] + [grey | 255] * alpha)
    tags = {"photometric": "rgb", "planarconfig": "separate", **tags}
    content = tiff((colour * depth, tags), byteorder=byteorder)
    expected = Image.fromarray(np.dstack(colour[:3])).convert("L")
    for source in (content, Image.open(io.BytesIO(content))):
        assert_array_equal(fwpy.read_page(source).pixels, expected)


def test_one_plane_keeps_its_polarity(grey):
    file = io.BytesIO()
    Image.fromarray(grey).save(file, "TIFF", tiffinfo={262: 0, 284: 1})
    file.seek(0)
    tifffile.TiffFile(file).pages[0].tags["PlanarConfiguration"].overwrite(2)
    assert_array_equal(fwpy.read_page(file.getvalue()).pixels, grey)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turned_tiff_as_a_pil_image(grey, orientation, tmp_path):
    image = Image.fromarray(grey)
    image.getexif()[274] = orientation
    image.save(tmp_path / "a.tif", exif=image.getexif())
    with Image.open(tmp_path / "a.tif") as opened:
        for _ in range(2):
            assert_array_equal(fwpy.read_page(opened).pixels, ImageOps.exif_transpose(image))


def test_a_compressed_tiff_in_a_gzip_file(grey, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(tiff((grey, {"compression": "zlib"}))))
    with gzip.open(tmp_path / "a.gz") as file:
        assert_array_equal(fwpy.read_page(file).pixels, grey)


def test_a_cut_off_tiff_gives_its_pages_and_then_says_so(grey):
    content = tiff((grey, {}), (grey, {}))
    found = fwpy.read_pages(content[: tifffile.TiffFile(io.BytesIO(content)).pages[1].offset])
    assert_array_equal(next(found).pixels, grey)
    with pytest.raises(fwpy.ImageError, match=r"page 2: .*truncated"), pytest.warns(UserWarning):
        next(found)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "PNG"])
@pytest.mark.parametrize(("exposure", "dpi"), [({33434: 0.01}, None), ({}, 300)])
def test_a_cameras_resolution_is_not_the_papers(grey, kind, exposure, dpi):
    exif, file = Image.Exif(), io.BytesIO()
    exif.update({271: "Canon", 282: 300, 283: 300, 296: 2, 34665: {36864: b"0230", **exposure}})
    Image.fromarray(grey).save(file, kind, exif=exif.tobytes(), dpi=(300, 300))
    assert fwpy.read_page(file).dpi == dpi


def test_gif_and_avif_in_a_folder(grey, tmp_path):
    Image.fromarray(grey).save(tmp_path / "a.gif")
    Image.fromarray(grey).save(tmp_path / "b.avif", quality=100, speed=10)
    Image.fromarray(grey).save(tmp_path / "c", "AVIF", quality=100, speed=10)
    found = [sample.read().pixels for sample in fwpy.find_pages(tmp_path)]
    assert len(found) == 3
    assert np.abs(np.array(found, int) - grey).max() <= 2


def write_book(path, levels):
    first, *rest = (Image.new("L", (64, 64), level) for level in levels)
    first.save(path, save_all=True, append_images=rest)


@pytest.mark.parametrize("name", ["book.tif", "book.pdf"])
def test_a_book_is_opened_once_and_again_when_it_changes(tmp_path, name, monkeypatch):
    path, openings, opening = tmp_path / name, [], pages._document
    monkeypatch.setattr(pages, "_document", lambda *given: openings.append(1) or opening(*given))
    levels = list(range(10, 250, 8))
    write_book(path, levels)
    os.utime(path, ns=(10**18 + 1, 10**18 + 1))
    time.sleep(0.05 if path.stat().st_ctime_ns % 10**9 else 2.1)
    samples = list(fwpy.find_pages(path))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda sample: sample.read().pixels[9, 9], samples))
    assert found == pytest.approx(levels, abs=1)
    assert len(openings) == 1
    for _ in range(5):
        levels = levels[::-1]
        write_book(path, levels)
        os.utime(path, ns=(10**18 + 1, 10**18 + 1))
        assert samples[0].read().pixels[9, 9] == pytest.approx(levels[0], abs=1)


@pytest.mark.parametrize("compression", ["group4", "jpeg", "tiff_lzw", "packbits", "tiles"])
def test_a_later_page_reads_as_it_would_alone(grey, compression, tmp_path):
    def written(*arrays):
        if compression == "tiles":
            tags = {"tile": (64, 64), "compression": "zlib", "predictor": True}
            return tiff(*((array, tags) for array in arrays), bigtiff=True)
        mode = {"group4": "1", "jpeg": "RGB", "tiff_lzw": "P"}.get(compression, "L")
        first, *rest = (Image.fromarray(array).convert(mode) for array in arrays)
        file = io.BytesIO()
        first.save(file, "TIFF", save_all=True, append_images=rest, compression=compression)
        return file.getvalue()

    (tmp_path / "a.tif").write_bytes(written(~grey, grey, ~grey))
    expected = Image.open(io.BytesIO(written(grey))).convert("L")
    assert_array_equal(fwpy.read_page(tmp_path / "a.tif", 1).pixels, expected)


def test_a_big_endian_bigtiff_is_refused_by_name(grey):
    with pytest.raises(fwpy.ImageError, match="big-endian BigTIFF"):
        fwpy.read_page(tiff((grey, {}), bigtiff=True, byteorder=">"))
