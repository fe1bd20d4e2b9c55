"""What an output may replace. A slip of the hand must cost no scan, gallery or model."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from PIL import ExifTags, Image

from fwpy.errors import InputError, naming_file
from fwpy.io.output import replacing
from fwpy.io.samples import is_image

PathLike = str | os.PathLike[str]
Kind = Literal["text", "picture", "model"]

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
_OUR_MARK = "drawn by fwpy"


def check_output(
    output: PathLike | None, inputs: Iterable[PathLike | None] = (), kind: Kind = "text"
) -> None:
    if output is None:
        return
    target = Path(output)
    if kind == "picture" and target.suffix.lower() not in _PICTURE_SUFFIXES:
        raise InputError(f"{output}: a picture's name must end in .png, .jpg or .webp")
    if not target.exists():
        return
    if any(path and Path(path).exists() and target.samefile(path) for path in inputs):
        raise InputError(f"{output}: is also an input; choose another output")
    if kind != "model" and is_database(target):
        raise InputError(f"{output}: is a gallery or a model; choose another output")
    with naming_file(output):
        if not (target.is_file() and target.stat().st_size and is_image(target)):
            return
        if kind != "picture" or _OUR_MARK.encode() not in target.read_bytes():
            raise InputError(f"{output}: is an image, perhaps a scan; choose another output")


def save_picture(picture: Image.Image, path: PathLike) -> None:
    """It is marked as ours, so that a later one may replace it."""
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = _OUR_MARK
    with replacing(path) as draft:
        picture.convert("RGB").save(draft, exif=exif.tobytes())


def is_database(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(16) == b"SQLite format 3\0"
    return False
