"""Font files as samples: lines drawn from each face, and the known design that they duplicate."""

import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fwpy.errors import FwpyError, InputError
from fwpy.fonts.judge import Judge
from fwpy.fonts.specimens import Variant, draw_specimen, variants
from fwpy.fonts.teaching import FAMILY, SIZE, STYLE, VARIANT
from fwpy.io.labels import Label
from fwpy.io.samples import Sample, font_files
from fwpy.learn.whitening import unit_rows
from fwpy.page.prepare import prepare_page
from fwpy.store.collection import Describer
from fwpy.store.contents import Entry
from fwpy.synth import Face, load_faces, random_text
from fwpy.synth.faces import PERSIAN_LETTERS

LINES, WORDS = 36, 10  # for a face as it is
DUPLICATE = 0.965  # the cosine from which two fonts are one design


def read_families(paths: Iterable[str | os.PathLike[str]]) -> dict[str, list[Face]]:
    families: dict[str, list[Face]] = defaultdict(list)
    for path in paths:
        faces = load_faces(path)
        if not faces:
            raise InputError(f"{path}: the folder holds no TTF, OTF or TTC font")
        for face in faces:
            face.require(PERSIAN_LETTERS)
            if face not in families[face.family]:
                families[face.family].append(face)
    return dict(families)


def usable_files(paths: Iterable[Path], report: Callable[[FwpyError], None]) -> list[Path]:
    """The font files that can be added; the others are reported."""
    usable = []
    for file in (
        file for path in paths for file in (font_files(path) if path.is_dir() else [path])
    ):
        try:
            read_families([file])
            usable.append(file)
        except FwpyError as error:
            report(error)
    return usable


def draw_entries(variant: Variant, method: Describer) -> list[Entry]:
    face = variant.face
    name = f"{Path(face.path).name} {face.index} {face.weight} {variant.bold} {variant.italic}"
    rng, entries = np.random.default_rng(zlib.crc32(name.encode(errors="replace"))), []
    for _ in range(round(LINES * variant.share)):
        specimen = draw_specimen(random_text(WORDS, rng), variant, rng)
        page = prepare_page(specimen.pixels, angle=0)
        if page.lines:
            columns = {
                FAMILY: face.family,
                VARIANT: name,
                STYLE: str(2 * variant.bold + variant.italic),
                SIZE: f"{specimen.size:.2f}",
            }
            entry = Entry.of(Sample(specimen.pixels, columns=columns), page, method.describe(page))
            entries.append(replace(entry, sample=replace(entry.sample, source=face.path)))
    if not entries:
        raise InputError(f"{face.path}: the font {face.family} draws nothing; is it a bitmap font?")
    return entries


def family_variants(faces: Sequence[Face]) -> list[Variant]:
    """The plainest first."""
    return variants(sorted(faces, key=lambda face: (face.italic, face.bold)))


def duplicated_design(judge: Judge, entries: Sequence[Entry]) -> Label | None:
    """The known font that these lines of one face cannot be told from."""
    lines = judge.space.embed_packed(judge.space.unpack([entry.descriptor for entry in entries]))
    cosines = judge.prototypes.directions @ unit_rows(lines.weights @ lines.points)
    label: Label = judge.prototypes.labels[cosines.argmax()]
    return label if cosines.max() > DUPLICATE else None
