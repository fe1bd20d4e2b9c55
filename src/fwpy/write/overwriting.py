"""What an output may replace: an earlier output of its own kind, unless that is now an input."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from PIL import ExifTags, Image

from fwpy.errors import InputError, naming_file
from fwpy.read.folders import is_image
from fwpy.write.files import file_mode, replacing

PathLike = str | os.PathLike[str]
Kind = Literal["text", "picture", "model"]

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
_OUR_MARK = "drawn by fwpy"


def check_output(
    output: PathLike | None, inputs: Iterable[PathLike | None] = (), kind: Kind = "text"
) -> None:
    if output is not None:
        check_outputs([output], inputs, kind)


def check_outputs(
    outputs: Iterable[PathLike], inputs: Iterable[PathLike | None], kind: Kind
) -> None:
    """Refuse to replace an input, a gallery, a model or a scan."""
    existing = {}
    for target in map(Path, outputs):
        if kind == "picture" and target.suffix.lower() not in _PICTURE_SUFFIXES:
            raise InputError(f"{target}: a picture's name must end in .png, .jpg or .webp")
        if identity := _identity(target):
            existing[identity] = target
    if not existing:
        return
    for path in inputs:
        if path and (identity := _identity(path)) in existing:
            raise InputError(f"{existing[identity]}: is also an input; choose another output")
    for target in existing.values():
        _check_kind(target, kind)


def check_ours(output: PathLike, what: str, is_ours: Callable[[Path], bool]) -> None:
    """Refuse to replace a file with content, unless it is an earlier output like this one."""
    target = Path(output)
    with naming_file(output):
        if target.is_file() and target.stat().st_size and not is_ours(target):
            raise InputError(f"{output}: exists, and is not {what}; choose another output")


def check_folder(output: Path) -> None:
    """An output that is written last must not find only then that it has no folder."""
    with naming_file(output.parent):
        output.parent.stat()


def begins_with(start: str) -> Callable[[Path], bool]:
    def test(path: Path) -> bool:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(len(start)) == start

    return test


def save_picture(picture: Image.Image, path: PathLike, private: bool = False) -> None:
    """It is marked as ours, so that a later one may replace it."""
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = _OUR_MARK
    with replacing(path, file_mode(private)) as draft:
        picture.convert("RGB").save(draft, exif=exif.tobytes())


def is_database(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(16) == b"SQLite format 3\0"
    return False


def _identity(path: PathLike) -> tuple[int, int] | None:
    """What all the names of one file share."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _check_kind(target: Path, kind: Kind) -> None:
    if kind != "model" and is_database(target):
        raise InputError(f"{target}: is a gallery or a model; choose another output")
    with naming_file(target):
        if not (target.is_file() and target.stat().st_size and is_image(target)):
            return
        if kind != "picture" or _OUR_MARK.encode() not in target.read_bytes():
            raise InputError(f"{target}: is an image, perhaps a scan; choose another output")
