"""Drawn lines as samples, under their family's name or that of the design which they duplicate."""

import logging
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from joblib import Parallel, delayed

from fwpy.encode.quantized import stacked
from fwpy.encode.strokes import stroke_ink
from fwpy.errors import InputError
from fwpy.fonts.classifier import PrototypeClassifier
from fwpy.fonts.head import IN_USE, SIZE, STROKES, STYLE, VARIANT, PrototypeHead, TaughtLines
from fwpy.fonts.names import FAMILY, FontNames
from fwpy.fonts.prototypes import Prototypes
from fwpy.fonts.scores import FontClassifier
from fwpy.fonts.sheets import as_sheet
from fwpy.fonts.space import FontSpace
from fwpy.fonts.specimens import Specimen
from fwpy.labels import Label
from fwpy.method import Encoder, Method
from fwpy.read.samples import Sample
from fwpy.results import AddedFont
from fwpy.segment.prepare import prepare_page
from fwpy.store.contents import Change, Contents, Entry
from fwpy.store.gallery import Gallery

_log = logging.getLogger(__name__)

DUPLICATE = 0.99  # the cosine from which two fonts are one design; near twins reach 0.98


@dataclass(frozen=True, eq=False)
class Cut:
    """Lines that become one prototype. The name, which no other cut has, seeds their drawing."""

    name: str
    style: int
    source: str
    draw: Callable[[np.random.Generator], Iterable[Specimen]]
    in_use: bool = False  # in the user's documents


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    design: str  # its label, unless it duplicates a known font
    cuts: list[Cut]  # the first is compared with the known fonts


class Learner(Protocol):
    """What teaching needs of a font model."""

    n_jobs: int | None

    @property
    def steps(self) -> Method[FontClassifier]: ...
    @property
    def gallery(self) -> Gallery: ...
    def names(self) -> FontNames: ...
    def fitted(self) -> tuple[Contents, FontClassifier]: ...
    def add(self, entries: Iterable[Entry]) -> Change: ...


def teach(model: Learner, families: Iterable[Family]) -> list[AddedFont]:
    """Add all the families or none. Each may duplicate a known font, or one before it."""
    method = model.steps
    names = model.names()
    classifier = model.fitted()[1] if names.labels else None
    known = classifier.prototypes if isinstance(classifier, PrototypeClassifier) else None
    space = method.head.space if isinstance(method.head, PrototypeHead) else None
    # A model that learns from scratch fits its metric on single lines, so it must keep them.
    sheet_space = space if model.gallery.contents().extends else None
    entries, added = list[Entry](), []
    for family in families:
        tasks = (delayed(_lines)(family.name, cut, method.encoder) for cut in family.cuts)
        drawn = [lines for lines in Parallel(model.n_jobs, prefer="threads")(tasks) if lines]
        if not drawn:
            source = family.cuts[0].source
            raise InputError(
                f"{source}: the font {family.name} draws nothing; is it a bitmap font?"
            )
        twin = names.find(family.name)
        twin = names.find(family.design) if twin is None else twin
        if twin is None and space and known:
            twin = _duplicated_design(space, known, drawn[0])
        if twin is not None:
            _log.info(
                "%s duplicates the design %s, and will be reported as that", family.name, twin
            )
        label = family.design if twin is None else twin
        drawn = [[entry.with_details(label=label) for entry in lines] for lines in drawn]
        if sheet_space:
            drawn = [as_sheet(lines, sheet_space) for lines in drawn]
        new = [entry for lines in drawn for entry in lines]
        entries += new
        added.append(AddedFont(family.name, label, twin))
        names = names.with_font(family.name, label)
        if space:
            taught = TaughtLines(space, [e.sample for e in new], [e.descriptor for e in new])
            own = taught.prototypes(taught.groups)
            known = known + own if known else own
    model.add(entries)
    return added


def _lines(family: str, cut: Cut, encoder: Encoder) -> list[Entry]:
    rng = np.random.default_rng(zlib.crc32(cut.name.encode(errors="replace")))
    columns = {FAMILY: family, VARIANT: cut.name, STYLE: str(cut.style)}
    if cut.in_use:
        columns[IN_USE] = "1"
    entries = []
    for specimen in cut.draw(rng):
        sample = Sample(specimen.pixels, columns={**columns, SIZE: f"{specimen.size:.2f}"})
        page = prepare_page(sample, angle=0)
        if page.lines:
            line = max(page.lines, key=lambda line: len(line.runs))
            ink = stroke_ink(specimen.pixels, [line], np.array([line.box]))[0, 0]
            strokes = f"{ink - np.log(specimen.size):.3f}"
            sample = replace(sample, columns={**sample.columns, STROKES: strokes})
            entries.append(Entry.of(sample, page, encoder.encode_sample(page)))
    return [entry.with_details(source=cut.source) for entry in entries]


def _duplicated_design(
    space: FontSpace, known: Prototypes, entries: Sequence[Entry]
) -> Label | None:
    """The known font that these lines of one face cannot be told from."""
    lines = space.embed(stacked([entry.descriptor for entry in entries]))
    cosines = known.cosines(lines.pooled())[0]
    label: Label = known.labels[cosines.argmax()]
    return label if cosines.max() > DUPLICATE else None
