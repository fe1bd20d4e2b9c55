"""Font files as samples: lines drawn from each face, and the known design that they duplicate."""

import logging
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from fwpy.errors import InputError
from fwpy.fonts.judge import Judge
from fwpy.fonts.method import FontMethod, ShapeMethod
from fwpy.fonts.specimens import Variant, draw_specimen, variants
from fwpy.fonts.teaching import FAMILY, SIZE, STYLE, VARIANT, extended
from fwpy.labels import Label
from fwpy.read.samples import Sample
from fwpy.results import AddedFont
from fwpy.segment.prepare import prepare_page
from fwpy.store.contents import Entry
from fwpy.synth import Face, random_text

_log = logging.getLogger(__name__)

LINES, WORDS = 36, 10  # for a face as it is
DUPLICATE = 0.965  # the cosine from which two fonts are one design


def draw_families(
    families: dict[str, list[Face]], method: FontMethod, known: Judge, n_jobs: int | None
) -> tuple[list[Entry], list[AddedFont]]:
    """Labelled lines of each family, which may duplicate a known font or one before it."""
    entries, added, comparable = list[Entry](), [], isinstance(method, ShapeMethod)
    for family, faces in families.items():
        plainest_first = variants(sorted(faces, key=lambda face: (face.italic, face.bold)))
        tasks = (delayed(_draw_entries)(variant, method) for variant in plainest_first)
        drawn = Parallel(n_jobs, prefer="threads")(tasks)
        twin = _duplicated_design(known, family, drawn[0]) if comparable else None
        if twin:
            _log.info("%s duplicates the design %s, and will be reported as that", family, twin)
        new = [entry.with_details(label=twin or family) for lines in drawn for entry in lines]
        entries += new
        added.append(AddedFont(family, twin or family, twin))
        if comparable:
            known = extended(known, [e.sample for e in new], [e.descriptor for e in new])
    return entries, added


def _draw_entries(variant: Variant, method: FontMethod) -> list[Entry]:
    face = variant.face
    name = f"{Path(face.path).name} {face.index} {face.weight} {variant.bold} {variant.italic}"
    rng, entries = np.random.default_rng(zlib.crc32(name.encode(errors="replace"))), []
    columns = {FAMILY: face.family, VARIANT: name, STYLE: str(variant.style)}
    for _ in range(round(LINES * variant.share)):
        specimen = draw_specimen(random_text(WORDS, rng), variant, rng)
        sample = Sample(specimen.pixels, columns={**columns, SIZE: f"{specimen.size:.2f}"})
        page = prepare_page(sample, angle=0)
        if page.lines:
            entries.append(Entry.of(sample, page, method.describe(page)))
    if not entries:
        raise InputError(f"{face.path}: the font {face.family} draws nothing; is it a bitmap font?")
    return [entry.with_details(source=face.path) for entry in entries]


def _duplicated_design(known: Judge, family: str, entries: Sequence[Entry]) -> Label | None:
    """The known font that has this name, or that these lines of one face cannot be told from."""
    if (named := known.resolve(family)) is not None or not known.prototypes.families:
        return named
    lines = known.space.embed_packed(known.space.unpack([entry.descriptor for entry in entries]))
    cosines = known.prototypes.cosines(lines.pooled())[0]
    label: Label = known.prototypes.labels[cosines.argmax()]
    return label if cosines.max() > DUPLICATE else None
