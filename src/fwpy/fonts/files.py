"""The families that font files and folders hold."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from fwpy.errors import FwpyError, InputError
from fwpy.fonts.adding import Cut, Family
from fwpy.fonts.specimens import Specimen, Variant, draw_specimen, variants
from fwpy.read.folders import font_files
from fwpy.synth import Face, load_faces, random_text
from fwpy.synth.faces import PERSIAN_LETTERS

_log = logging.getLogger(__name__)

LINES, WORDS = 36, 10  # for a face as it is


def read_families(
    paths: Iterable[str | os.PathLike[str]], report: Callable[[FwpyError], None] | None = None
) -> dict[str, list[Face]]:
    """A file that cannot be used is an error or, among others in a folder, a warning.

    With ``report``, either goes there.
    """
    families: dict[str, list[Face]] = defaultdict(list)
    for path in map(Path, paths):
        files = font_files(path) if path.is_dir() else [path]
        errors = []
        for file in files:
            try:
                for face in _persian_faces(file):
                    if not any(_same_face(face, known) for known in families[face.family]):
                        families[face.family].append(face)
            except FwpyError as error:
                errors.append(error)
        if not files:
            errors.append(InputError(f"{path}: the folder holds no TTF, OTF, TTC or WOFF font"))
        if report is None and len(errors) >= len(files):
            raise errors[0]
        for skipped in errors:
            (report or _log.warning)(skipped)
    return dict(families)


def drawn_families(families: dict[str, list[Face]]) -> list[Family]:
    """Each face in its own style and in those that can be faked from it, the plainest first."""
    drawn = []
    for name, faces in families.items():
        styled = variants(sorted(faces, key=lambda face: (face.italic, face.bold)))
        drawn.append(Family(name, name, [_cut(variant) for variant in styled]))
    return drawn


def _cut(variant: Variant) -> Cut:
    def draw(rng: np.random.Generator) -> Iterator[Specimen]:
        for _ in range(round(LINES * variant.share)):
            yield draw_specimen(random_text(WORDS, rng), variant, rng)

    face = variant.face
    name = f"{Path(face.path).name} {face.index} {face.weight} {variant.bold} {variant.italic}"
    return Cut(name, variant.style, face.path, draw)


def _persian_faces(file: Path) -> list[Face]:
    """The faces that have Persian. A collection may hold others beside them."""
    faces = load_faces(file)
    persian = [face for face in faces if not face.missing(PERSIAN_LETTERS)]
    if not persian:
        faces[0].require(PERSIAN_LETTERS)
    return persian


def _same_face(first: Face, second: Face) -> bool:
    """A web font's kit holds each face in several formats, under one name."""
    same_name = Path(first.path).stem == Path(second.path).stem
    other_format = Path(first.path).suffix != Path(second.path).suffix
    return first == second or (
        same_name and other_format and replace(first, path=second.path) == second
    )
