"""Which of a folder's files are pages or fonts, and warnings about those that are not used."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from fwpy.errors import naming_file
from fwpy.read.pages import file_format, file_head

_log = logging.getLogger(__name__)
_SUFFIXES = {
    ".png", ".jpg", ".jpeg", ".jpe", ".tif", ".tiff", ".jp2", ".j2k", ".jpx", ".jfif",
    ".webp", ".bmp", ".pnm", ".pbm", ".pgm", ".ppm", ".pdf", ".heic", ".heif", ".avif", ".gif",
}  # fmt: skip
_UNREAD_SUFFIXES = {
    ".djvu", ".djv", ".jxl", ".jxr", ".jb2", ".jbig2", ".psd", ".xcf", ".tga", ".pcx", ".dcx",
    ".eps", ".ps", ".svg", ".xps", ".oxps", ".emf", ".wmf", ".mdi",
    ".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".raf", ".rw2",
}  # fmt: skip
_FONT_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc", ".woff", ".woff2")
_SYSTEM_PREFIXES = (".", "__MACOSX", "@eaDir", "~$", "$RECYCLE.BIN")


def name_unread(folder: Path) -> None:
    """Warn of the files that look like pages, but which a listing of the folder passes over."""
    for parent, folders, names in os.walk(folder):
        visible = set(visible_entries(Path(parent)))
        folders[:] = sorted(name for name in folders if Path(parent, name) in visible)
        for path in sorted(Path(parent, name) for name in names):
            if path in visible:
                if path.suffix.lower() in _UNREAD_SUFFIXES and not is_image(path):
                    name_unused([path], "its format cannot be read; save it as PNG, TIFF or PDF")
            elif not path.name.startswith("._") and is_image(path):  # those are macOS's notes
                name_unused([path], "it is hidden")


def name_unused(paths: Iterable[object], reason: str) -> None:
    for path in paths:
        _log.warning("%s: is not used, since %s", path, reason)


def visible_entries(folder: Path) -> list[Path]:
    with naming_file(folder):
        entries = sorted(folder.iterdir())
    return [path for path in entries if not path.name.startswith(_SYSTEM_PREFIXES)]


def visible_files(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    inside = ancestors | {folder.resolve()}
    for path in visible_entries(folder):
        if not path.is_dir():
            yield path
        elif path.resolve() not in inside:
            yield from visible_files(path, inside)


def image_files(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder) if is_image(path)]


def font_files(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder) if path.suffix.lower() in _FONT_SUFFIXES]


def is_font_source(path: Path) -> bool:
    return bool(font_files(path)) if path.is_dir() else path.suffix.lower() in _FONT_SUFFIXES


def is_image(path: Path) -> bool:
    """A file named as an image counts even if it is broken, so that it gets reported."""
    if path.suffix.lower() in _SUFFIXES:
        return True
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    head = file_head(path)
    # Notes can begin like a BMP or a PNM, or mention a PDF; no text has a zero byte.
    return file_format(head) is not None and (b"\0" in head or head.startswith(b"%PDF-"))
