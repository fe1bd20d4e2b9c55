"""Font files as samples: lines drawn from each face, and the known design that they duplicate."""

import logging
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from fwpy.encode.quantized import stacked
from fwpy.errors import InputError
from fwpy.fonts.head import SIZE, STYLE, VARIANT, PrototypeHead, TaughtLines
from fwpy.fonts.names import FAMILY, FontNames
from fwpy.fonts.prototypes import Prototypes
from fwpy.fonts.scores import FontClassifier
from fwpy.fonts.space import FontSpace
from fwpy.fonts.specimens import Variant, draw_specimen, variants
from fwpy.labels import Label
from fwpy.method import Encoder, Method
from fwpy.read.samples import Sample
from fwpy.results import AddedFont
from fwpy.segment.prepare import prepare_page
from fwpy.store.contents import Entry
from fwpy.synth import Face, random_text

_log = logging.getLogger(__name__)

LINES, WORDS = 36, 10  # for a face as it is
DUPLICATE = 0.965  # the cosine from which two fonts are one design


def draw_families(
    families: dict[str, list[Face]],
    method: Method[FontClassifier],
    names: FontNames,
    known: Prototypes | None,
    n_jobs: int | None,
) -> tuple[list[Entry], list[AddedFont]]:
    """Labelled lines of each family, which may duplicate a known font or one before it."""
    entries, added = list[Entry](), []
    space = method.head.space if isinstance(method.head, PrototypeHead) else None
    for family, faces in families.items():
        plainest_first = variants(sorted(faces, key=lambda face: (face.italic, face.bold)))
        tasks = (delayed(_draw_entries)(variant, method.encoder) for variant in plainest_first)
        drawn = Parallel(n_jobs, prefer="threads")(tasks)
        twin = names.find(family)
        if twin is None and space and known:
            twin = _duplicated_design(space, known, drawn[0])
        if twin is not None:
            _log.info("%s duplicates the design %s, and will be reported as that", family, twin)
        label = family if twin is None else twin
        new = [entry.with_details(label=label) for lines in drawn for entry in lines]
        entries += new
        added.append(AddedFont(family, label, twin))
        names = names.with_font(family, label)
        if space:
            taught = TaughtLines(space, [e.sample for e in new], [e.descriptor for e in new])
            own = taught.prototypes(taught.groups)
            known = known + own if known else own
    return entries, added


def _draw_entries(variant: Variant, encoder: Encoder) -> list[Entry]:
    face = variant.face
    name = f"{Path(face.path).name} {face.index} {face.weight} {variant.bold} {variant.italic}"
    rng, entries = np.random.default_rng(zlib.crc32(name.encode(errors="replace"))), []
    columns = {FAMILY: face.family, VARIANT: name, STYLE: str(variant.style)}
    for _ in range(round(LINES * variant.share)):
        specimen = draw_specimen(random_text(WORDS, rng), variant, rng)
        sample = Sample(specimen.pixels, columns={**columns, SIZE: f"{specimen.size:.2f}"})
        page = prepare_page(sample, angle=0)
        if page.lines:
            entries.append(Entry.of(sample, page, encoder.encode_sample(page)))
    if not entries:
        raise InputError(f"{face.path}: the font {face.family} draws nothing; is it a bitmap font?")
    return [entry.with_details(source=face.path) for entry in entries]


def _duplicated_design(
    space: FontSpace, known: Prototypes, entries: Sequence[Entry]
) -> Label | None:
    """The known font that these lines of one face cannot be told from."""
    lines = space.embed(stacked([entry.descriptor for entry in entries]))
    cosines = known.cosines(lines.pooled())[0]
    label: Label = known.labels[cosines.argmax()]
    return label if cosines.max() > DUPLICATE else None
