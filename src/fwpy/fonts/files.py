"""The families that font files and folders hold."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from fwpy.errors import FwpyError, InputError
from fwpy.io.samples import font_files
from fwpy.synth import Face, load_faces
from fwpy.synth.faces import PERSIAN_LETTERS

_log = logging.getLogger(__name__)


def read_families(
    paths: Iterable[str | os.PathLike[str]], report: Callable[[FwpyError], None] | None = None
) -> dict[str, list[Face]]:
    """A file that cannot be used is an error or, among others in a folder, a warning.

    With ``report``, either goes there.
    """
    families: dict[str, list[Face]] = defaultdict(list)
    for path in map(Path, paths):
        files, errors = font_files(path) if path.is_dir() else [path], []
        for file in files:
            try:
                for face in _persian_faces(file):
                    families[face.family] += [] if face in families[face.family] else [face]
            except FwpyError as error:
                errors.append(error)
        if not files:
            errors.append(InputError(f"{path}: the folder holds no TTF, OTF or TTC font"))
        if report is None and len(errors) >= len(files):
            raise errors[0]
        for skipped in errors:
            (report or _log.warning)(skipped)
    return dict(families)


def _persian_faces(file: Path) -> list[Face]:
    faces = load_faces(file)
    for face in faces:
        face.require(PERSIAN_LETTERS)
    return faces
