"""Image files, through Pillow."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import IO, Any

from PIL import Image

from fwpy.errors import FwpyError, ImageError, needs_extra
from fwpy.read.frames import Decoded
from fwpy.read.pixels import grey_from_pillow, own_limit
from fwpy.read.tiff import open_page, page_offsets

# Only these decoders ever see a file: EPS, for one, would run Ghostscript.
_PLUGINS = {
    "PNG": "Png",
    "JPEG": "Jpeg",
    "TIFF": "Tiff",
    "JPEG2000": "Jpeg2K",
    "WEBP": "WebP",
    "GIF": "Gif",
    "BMP": "Bmp",
    "PPM": "Ppm",
}
_HEIC_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1")


def raster_format(head: bytes) -> str | None:
    """The format that a file's first bytes announce, if we read it."""
    for name, plugin in _PLUGINS.items():
        import_module(f"PIL.{plugin}ImagePlugin")
        accepts = Image.OPEN[name][1]
        if accepts and accepts(head[:16]) is True:
            return name
    if head[4:8] != b"ftyp":
        return None
    # AVIF and HEIC share a container, whose first box lists the brands that can read it.
    brands = head[8 : int.from_bytes(head[:4], "big")]
    if b"avif" in brands or b"avis" in brands:
        return "AVIF"
    return "HEIC" if head[8:12] in _HEIC_BRANDS else None


class RasterDocument:
    """The pages of an image file. Only TIFF has several; others' extra frames are previews."""

    def __init__(self, file: IO[bytes], kind: str, name: str) -> None:
        self._kind = kind
        self._name = name
        with decoding(name):
            self._offsets = page_offsets(file, name) if kind == "TIFF" else [0]

    def __len__(self) -> int:
        return len(self._offsets)

    def read(self, file: IO[bytes], index: int, dpi: float | None) -> Decoded:
        name = self._name + (f", page {index + 1}" if index else "")
        with decoding(name):
            return _decode(self._open(file, index, name), name, dpi)

    def _open(self, file: IO[bytes], index: int, name: str) -> Any:
        if self._kind == "TIFF":
            return open_page(file, self._offsets[index], name)
        file.seek(0)
        if self._kind == "HEIC":
            return _open_heic(file)
        if self._kind == "AVIF":
            import_module("PIL.AvifImagePlugin")
        # Image.open would apply Pillow's pixel limit, which is the host's setting, before ours.
        return Image.OPEN[self._kind][0](file, "")


def read_pillow(image: Any, name: str, dpi: float | None) -> Decoded:
    """A TIFF that is not yet loaded is read as its file would be, past Pillow's slips."""
    with decoding(name):
        if image.format == "TIFF" and image.tile and image.fp:
            # Pillow opens a file at its first image, which may be only a thumbnail.
            offset = image.tag_v2.offset if image.tell() else page_offsets(image.fp, name)[0]
            image = open_page(image.fp, offset, name)
        return _decode(image, name, dpi)


def _decode(image: Image.Image, name: str, dpi: float | None) -> Decoded:
    with own_limit(image.size, name):
        decoded = grey_from_pillow(image, name)
    return decoded._replace(dpi=dpi or decoded.dpi)


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Decoders report a bad file with errors of many types."""
    try:
        yield
    except (FwpyError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise ImageError(
            f"{name}: the image is truncated, damaged or of an unsupported kind ({cause})"
        ) from error


def _open_heic(file: IO[bytes]) -> Any:
    with needs_extra("heic", "reading HEIC"):
        from pillow_heif import HeifImageFile
    return HeifImageFile(file)
