"""Image files, through Pillow."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import IO, Any

from PIL import Image

from fwcore.runs import Grey
from fwpy.errors import FwpyError, ImageError, needs_extra
from fwpy.io.pixels import check_size, grey_from_pillow

# Only these decoders ever see a file: EPS, for one, would run Ghostscript.
_PLUGINS = {
    "PNG": "Png",
    "JPEG": "Jpeg",
    "TIFF": "Tiff",
    "JPEG2000": "Jpeg2K",
    "WEBP": "WebP",
    "BMP": "Bmp",
    "PPM": "Ppm",
}
_HEIC_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1")
_SUBFILE_TYPE, _THUMBNAIL = 254, 1


def raster_format(head: bytes) -> str | None:
    """The format that a file's first bytes announce, if we read it."""
    for name, plugin in _PLUGINS.items():
        import_module(f"PIL.{plugin}ImagePlugin")
        accepts = Image.OPEN[name][1]
        if accepts and accepts(head[:16]) is True:
            return name
    return "HEIC" if head[4:8] == b"ftyp" and head[8:12] in _HEIC_BRANDS else None


class RasterDocument:
    """The pages of an image file. Only TIFF has several; others' extra frames are previews."""

    def __init__(self, file: IO[bytes], kind: str, name: str) -> None:
        self._name = name
        with decoding(name):
            # Image.open would apply Pillow's pixel limit, which is the host's setting, before ours.
            self._image: Any = _open_heic(file) if kind == "HEIC" else Image.OPEN[kind][0](file, "")
            self._frames = [0]
            if kind == "TIFF":
                frames = range(getattr(self._image, "n_frames", 1))
                self._frames = [frame for frame in frames if not self._is_thumbnail(frame)] or [0]

    def __len__(self) -> int:
        return len(self._frames)

    def read(self, index: int, dpi: float | None) -> tuple[Grey, float | None]:
        with decoding(self._name), ExitStack() as stack:
            self._image.seek(self._frames[index])
            check_size(self._image.width, self._image.height, self._name)
            if self._image.width * self._image.height > (Image.MAX_IMAGE_PIXELS or float("inf")):
                stack.enter_context(warnings.catch_warnings())
                warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            pixels, stated = grey_from_pillow(self._image, self._name)
        return pixels, dpi or stated

    def close(self) -> None:
        self._image = None

    def _is_thumbnail(self, frame: int) -> bool:
        self._image.seek(frame)
        return bool(self._image.tag_v2.get(_SUBFILE_TYPE, 0) & _THUMBNAIL)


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
