"""Any decoded image as 8-bit grey."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from fwcore.runs import Grey
from fwpy.errors import ImageError
from fwpy.read.frames import IDENTITY, Affine, Decoded, Frame

MAX_PIXELS = 160_000_000
MAX_SIDE = 65_535
MIN_DPI, MAX_DPI = 50, 20_000
# What cameras and programs write when they know no resolution.
PLACEHOLDER_DPI = (72, 96)
_MIN_IS_WHITE = 0
# Where each EXIF orientation takes the stored pixels, in shares of the width and the height.
_TURNS: dict[int, Affine] = {
    2: (-1, 0, 0, 1, 1, 0),
    3: (-1, 0, 0, -1, 1, 1),
    4: (1, 0, 0, -1, 0, 1),
    5: (0, 1, 1, 0, 0, 0),
    6: (0, 1, -1, 0, 1, 0),
    7: (0, -1, -1, 0, 1, 1),
    8: (0, -1, 1, 0, 0, 1),
}
_SIDEWAYS = (5, 6, 7, 8)
_NO_UNIT = 1
_EXPOSURE_TAGS = (
    ExifTags.Base.ExposureTime,
    ExifTags.Base.FNumber,
    ExifTags.Base.FocalLength,
    ExifTags.Base.ISOSpeedRatings,
)
_CAMERA_DPI = (180, 314, 350)  # which cameras write and scanners hardly offer


def check_size(width: float, height: float, name: str) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise ImageError(
            f"{name}: {width:.0f} × {height:.0f} pixels is over the limit of "
            f"{MAX_PIXELS // 10**6} megapixels and {MAX_SIDE} a side"
        )
    if min(width, height) < 1:
        raise ImageError(f"{name}: the image has no pixels")


@contextmanager
def own_limit(size: tuple[int, int], name: str) -> Iterator[None]:
    """Hold a large image to our limit, and keep Pillow from warning of its lower one."""
    with ExitStack() as stack:
        # The filters are shared by all threads, so they are left alone for most images.
        if size[0] * size[1] > (Image.MAX_IMAGE_PIXELS or float("inf")):
            check_size(*size, name)
            stack.enter_context(warnings.catch_warnings())
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        yield


def grey_from_array(array: NDArray[Any], name: str) -> Grey:
    """Grey, grey with alpha, RGB or RGBA values of any depth, laid on white."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    shaped = array.ndim == 2 or array.shape[2:] in ((2,), (3,), (4,))
    if array.dtype.kind not in "biuf" or not shaped:
        raise ImageError(
            f"{name}: expected numbers of shape (H, W) or (H, W, 2 to 4), "
            f"not {array.dtype} of shape {array.shape}"
        )
    check_size(array.shape[1], array.shape[0], name)
    levels = np.ascontiguousarray(_eight_bits(array, name))
    return levels if levels.ndim == 2 else _flatten(Image.fromarray(levels))


def grey_from_pillow(image: Image.Image, name: str) -> Decoded:
    """The image upright and with square pixels, and its resolution if it states a real one."""
    check_size(*image.size, name)
    across, down = _stated_dpi(image)
    tags = getattr(image, "tag_v2", {})
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    photographed = _is_photograph(image, across)
    if orientation in _SIDEWAYS:
        across, down = down, across
    image.load()
    upright = image if orientation == 1 else ImageOps.exif_transpose(image) or image
    if upright.mode in ("I", "F") or upright.mode.startswith("I;16"):
        pixels = _deep_grey(upright, tags, name)
    else:
        pixels = _flatten(upright)
    dpi = max(across, down)
    size = upright.size
    frames = [Frame(size, IDENTITY, dpi)]
    if orientation in _TURNS:
        stored = size[::-1] if orientation in _SIDEWAYS else size
        frames.append(Frame(stored, _TURNS[orientation], dpi))
    if dpi > 1.02 * min(across, down):
        size = round(size[0] * dpi / across), round(size[1] * dpi / down)
        check_size(*size, name)
        pixels = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))
    return Decoded(pixels, None if photographed else real_dpi(dpi), tuple(frames))


def real_dpi(dpi: float) -> float | None:
    """None for a placeholder. Formats that count by the metre or the point leave a rounding."""
    if dpi < MIN_DPI or round(dpi) in PLACEHOLDER_DPI:
        return None
    return float(round(dpi)) if abs(dpi - round(dpi)) < 0.15 else dpi


def _stated_dpi(image: Image.Image) -> tuple[float, float]:
    # Pillow leaves an earlier page's resolution on a TIFF page that has no unit.
    if getattr(image, "tag_v2", {}).get(ExifTags.Base.ResolutionUnit) == _NO_UNIT:
        return 0, 0
    across, down = (float(value) for value in image.info.get("dpi", (0, 0)))
    plausible = MIN_DPI <= across <= MAX_DPI and MIN_DPI <= down <= MAX_DPI
    return (across, down) if plausible else (0, 0)


def _is_photograph(image: Image.Image, dpi: float) -> bool:
    """A camera writes one resolution whatever its distance. Scanners record no exposure."""
    exif = image.getexif()
    tags = set(exif)
    with suppress(ValueError, OSError):  # broken metadata does not spoil the picture
        tags.update(exif.get_ifd(ExifTags.IFD.Exif))
    from_exif = image.info.get("jfif_unit") not in (1, 2) and "exif" in image.info
    branded = ExifTags.Base.Make in tags and from_exif and dpi in _CAMERA_DPI
    return branded or not tags.isdisjoint(_EXPOSURE_TAGS)


def _deep_grey(image: Image.Image, tiff_tags: Any, name: str) -> Grey:
    """More than eight bits a pixel, which Pillow would clip in converting."""
    values = np.asarray(image)
    pixels = _eight_bits(values, name)
    if tiff_tags.get(ExifTags.Base.PhotometricInterpretation) == _MIN_IS_WHITE:
        pixels = ~pixels
    if "transparency" in image.info:
        pixels = np.where(values == image.info["transparency"], np.uint8(255), pixels)
    return pixels


def _flatten(image: Image.Image) -> Grey:
    if image.mode == "LAB":
        image = image.getchannel("L")
    # An alpha of all zeros is a channel that was never filled in.
    if image.mode in ("LA", "La", "RGBA") and not image.getchannel(len(image.mode) - 1).getbbox():
        image = image.convert("RGB") if image.mode == "RGBA" else image.getchannel(0)
    if image.has_transparency_data:
        layer = image.convert("LA" if image.mode == "La" else "RGBA")
        image = Image.new("L", image.size, 255)
        image.paste(layer.convert("L"), mask=layer.getchannel("A"))
        if image.getextrema()[0] == 255:  # white ink, which only its alpha shows
            image = ImageOps.invert(layer.getchannel("A"))
    return np.asarray(image if image.mode == "L" else image.convert("L"))


def _eight_bits(values: NDArray[Any], name: str) -> Grey:
    """Scale by the smallest usual range that holds the values: 1, 8, 12 or 16 bits."""
    if values.dtype == np.uint8:
        # A few rows usually show that it is no mask of 0 and 1, and spare a pass over the rest.
        some_rows = values[:: max(1, len(values) // 4)]
        if some_rows.max() > 1 or values.max() > 1:
            return values
    if values.dtype == np.bool_:
        return np.asarray(values * np.uint8(255))
    low, high = float(values.min()), float(values.max())
    # Interpolation leaves floats a little outside their range.
    slack = 0.25 if values.dtype.kind == "f" else 0
    for white in (1, 255, 4095, 65535):
        if -slack * white <= low and high <= (1 + slack) * white:
            scaled = values.astype(np.float32) * np.float32(255 / white)
            return np.asarray(np.rint(scaled.clip(0, 255, out=scaled), out=scaled), np.uint8)
    raise ImageError(f"{name}: values from {low} to {high} fit none of 0–1, 0–255 and 0–65535")
