"""All the handwriting that the prior is fitted on, cut into lines and brought to one size."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from fwpy.encode.hand_ink import StandardInk
from fwpy.encode.handwriting import HandShapes
from fwpy.read.dataset import named_document
from fwpy.read.samples import Sample
from fwpy.segment.curves import select_curves
from fwpy.segment.page import PreparedPage
from fwpy.segment.prepare import find_handwriting, prepare_page
from fwpy.writers.default import LEAST_AMOUNT
from scripts import corpus
from scripts.writers.captures import recaptured
from scripts.writers.imitations import TURNS, hurried, imitations, turned

FITTED = ("ahawp", "csafe", "latin_manuscripts")  # the sets whose terms allow shipped weights
CALIBRATING = ("coursework", "icdar2013")  # these allow only a calibration's few numbers
CAPTURES = 2
CAMERAS = {"ahawp": range(8), "csafe": range(8, 12)}  # their seeds
USUAL_HEIGHT = 50.0  # pixels, of those sets' letters
Form = Literal["scan", "capture", "bent", "sideways", "by script", "one camera"]


@dataclass(frozen=True, eq=False)
class Text:
    """A page or an excerpt of it.

    A "scan" is the page as it came, and a "capture" the same page captured anew. "Bent" writing is
    nobody's, and "sideways" writing stands in for a script that the prior has never met.
    """

    source: str
    form: Form
    ink: StandardInk
    writer: str = ""
    half: int = -1  # of the source's writers
    document: str = ""
    page: str = ""
    whole: bool = True
    arabic: bool | None = None  # whether it is in Arabic script, where that is known


def halves(samples: list[Sample]) -> list[int]:
    """For each page, which half of the set's writers its writer is in."""
    return list(np.unique([str(sample.label) for sample in samples], return_inverse=True)[1] % 2)


def document_of(sample: Sample) -> str:
    return named_document(sample) or f"{sample.label}/{Path(str(sample.image)).name}"


def gather(data: Path) -> list[Text]:
    rng, texts = np.random.default_rng(0), []
    for source in (*FITTED, *CALIBRATING):
        samples = corpus.hands(data / "handwriting", source)
        for sample, half in zip(samples, halves(samples), strict=True):
            texts += _texts(source, sample, half, rng)
    for arabic, ink in imitations(
        corpus.families(data / "fonts"), corpus.Prose(data / "text"), rng
    ):
        texts.append(Text("fonts", "bent", ink, arabic=arabic))
        if arabic:
            texts.append(Text("fonts", "bent", hurried(ink, rng), arabic=True))
    return texts


def by_script(data: Path, shapes: HandShapes) -> Iterator[Text]:
    """The prose of each homework page, and its formulas, as pages of their own."""
    samples = corpus.hands(data / "handwriting", "coursework")
    for sample, half in zip(samples, halves(samples), strict=True):
        ink = StandardInk.of(find_handwriting(sample))
        for script, curves in enumerate(map(np.concatenate, shapes.parts(ink))):
            if len(curves):
                outlines = select_curves(ink.outlines, curves)
                area = ink.area * len(outlines.points) / len(ink.outlines.points)
                part = StandardInk(outlines, ink.matrix, area, ink.lines[curves])
                names = document_of(sample), f"{sample.image}/{script}"
                yield Text("coursework", "by script", part, str(sample.label), half, *names)


def by_camera(data: Path, source: str) -> list[list[Text]]:
    """Groups of writers, each of which shares its paper and its camera. A group is of one half."""
    samples, seeds = corpus.hands(data / "handwriting", source), CAMERAS[source]
    writers = np.unique([str(sample.label) for sample in samples], return_inverse=True)[1]
    groups: list[list[Text]] = [[] for _ in seeds]
    for sample, half, camera in zip(samples, halves(samples), writers % len(seeds), strict=True):
        page = prepare_page(recaptured(sample.read().pixels, USUAL_HEIGHT, seeds[camera]), angle=0)
        if page.lines and (ink := StandardInk.of(page)).rough_amount >= LEAST_AMOUNT:
            names = str(sample.label), half, document_of(sample), str(sample.image)
            groups[camera].append(Text(source, "one camera", ink, *names))
    return groups


def _texts(source: str, sample: Sample, half: int, rng: np.random.Generator) -> Iterator[Text]:
    page = find_handwriting(sample)
    if not page.lines:
        return
    name, ink = f"{source}/{sample.image}", StandardInk.of(page)
    arabic = source == "ahawp" if source in FITTED else None
    text = Text(
        source, "scan", ink, str(sample.label), half, document_of(sample), name, True, arabic
    )
    yield text
    yield from _excerpts(text, page, 3 if len(page.lines) > 12 else 1, rng)
    if source not in FITTED:
        return
    yield replace(text, form="sideways", ink=turned(ink, np.array([[0.0, 1], [-1, 0]])))
    for number in range(CAPTURES):
        pixels = recaptured(page.page.pixels, page.mean_height, int(rng.integers(2**31)))
        again = prepare_page(pixels, angle=0)
        if not again.lines or (ink := StandardInk.of(again)).rough_amount < LEAST_AMOUNT:
            continue
        capture = replace(text, form="capture", ink=ink, page=f"{name}/{number}")
        yield capture
        if number == 0:
            yield from _excerpts(capture, again, 1, rng)
            yield replace(capture, form="bent", ink=turned(ink, rng.choice(TURNS)), arabic=None)
        elif arabic:
            yield replace(capture, form="bent", ink=hurried(ink, rng))


def _excerpts(
    text: Text, page: PreparedPage, count: int, rng: np.random.Generator
) -> Iterator[Text]:
    for size in (1, 3) * count:
        if len(page.lines) > size:
            first = rng.integers(len(page.lines) - size + 1)
            ink = StandardInk.of(page.with_lines(page.lines[first : first + size]))
            if ink.rough_amount >= LEAST_AMOUNT:
                yield replace(text, ink=ink, whole=False)
