"""The lines that the font model is fitted on, drawn from a folder of fonts and one of prose."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed, dump, load

from fwpy.encode.lines import font_descriptor
from fwpy.encode.standard import LineShape, standard_line
from fwpy.fonts.space import line_weights
from fwpy.fonts.specimens import Variant, draw_specimen, variants
from fwpy.segment.prepare import prepare_page
from fwpy.segment.selection import as_one_line
from fwpy.synth import Face
from scripts import corpus

# Each design, the families that it is drawn from, and the other names that users know it by.
DESIGNS = {
    "Nazanin": (["Nazli"], ["B Nazanin", "IRNazanin"]),
    "Lotus": (["XB Niloofar"], ["B Lotus", "IRLotus"]),
    "Zar": (["XB Zar"], ["B Zar", "IRZar"]),
    "Yagut": (["XB Yagut"], ["B Yagut", "IRYagut"]),
    "Roya": (["XB Roya"], ["B Roya", "IRRoya"]),
    "Traffic": (["XM Traffic"], ["B Traffic", "IRTraffic"]),
    "Yas": (["XB Yas"], ["B Yas", "IRYas"]),
    "Titr": (["Titr", "XB Titre"], ["B Titr", "IRTitr"]),
    "Homa": (["Homa"], ["B Homa", "IRHoma"]),
    "Vazirmatn": (["Vazirmatn"], ["Vazir"]),
}
CLONES = {"Scheherazade New": "Scheherazade"}
LABELS = {family: design for design, (sources, _) in DESIGNS.items() for family in sources} | CLONES

LINES = 380  # for a face as it is, and twice that for DESIGNS
WORDS = (1, 2, 3, 4, 6, 8, 8, 10, 10, 12, 14)
CELLS, PATCH_DIMENSIONS, CENTRES, PATCH_WHITENING = (2.7,), 32, 128, 0.5


@dataclass(frozen=True)
class Lines:
    """``variants`` and ``patches`` are the whole set's; the rest have a row for each line."""

    variants: list[Variant]
    patches: dict[str, Any]
    vectors: Any
    variant: Any
    amount: Any
    unit: Any
    size: Any

    @property
    def labels(self) -> Any:
        """By variant."""
        return np.array([design(variant.face) for variant in self.variants])

    @property
    def weights(self) -> Any:
        return line_weights(self.amount)


def design(face: Face) -> str:
    return LABELS.get(face.family, face.family)


def all_variants(faces: list[Face]) -> list[Variant]:
    """XB Titre calls itself regular, and is as bold as the design's other faces."""
    return variants([replace(face, bold=face.bold or face.family == "XB Titre") for face in faces])


def cached_lines(fonts: Path, text: Path, cache: Path | str | None) -> Lines:
    """Delete the cached file after a change to the fonts, the text or the descriptor."""
    file = Path(cache or "", "font-lines.joblib")
    lines: Lines = load(file) if cache and file.exists() else _describe_all(fonts, text)
    if cache and not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        dump(lines, file)
    return lines


@dataclass(frozen=True)
class _Printer:
    prose: corpus.Prose
    latin: list[Face]

    def draw(self, variant: Variant, count: float, seed: int) -> list[tuple[LineShape, float]]:
        rng, drawn = np.random.default_rng(seed), []
        for _ in range(round(count * variant.share)):
            text = self.prose.draw(rng.choice(WORDS), rng)
            specimen = draw_specimen(text, variant, rng, self.latin[rng.integers(len(self.latin))])
            page = prepare_page(specimen.pixels, angle=0)
            shapes = [standard_line(line) for line in as_one_line(page).lines]
            if len(shapes) == 1 and shapes[0].amount > 100:
                drawn.append((shapes[0], specimen.size))
        return drawn

    def describe(self, variant: Variant, patches: dict[str, Any], seed: int) -> tuple[Any, Any]:
        descriptor = font_descriptor(patches)
        drawn = self.draw(variant, LINES * (2 if design(variant.face) in DESIGNS else 1), seed)
        vectors = descriptor.finish(
            np.array([descriptor.count(line.outlines) for line, _ in drawn])
        )
        numbers = [(line.amount, line.unit, size) for line, size in drawn]
        return vectors.astype(np.float16), np.array(numbers, np.float32)


def _describe_all(fonts: Path, text: Path) -> Lines:
    grouped = corpus.families(fonts)
    chosen = all_variants([face for faces in grouped.values() for face in faces])
    printer = _Printer(corpus.Prose(text), corpus.latin_faces(grouped))
    few = (printer.draw(variant, 8, 10**6 + seed) for seed, variant in enumerate(chosen))
    texts = [line.outlines for drawn in few for line, _ in drawn]
    patches = corpus.fit_codebooks(texts, CELLS, PATCH_DIMENSIONS, CENTRES, PATCH_WHITENING)
    tasks = (delayed(printer.describe)(variant, patches, n) for n, variant in enumerate(chosen))
    vectors, numbers = zip(*Parallel(-1, verbose=1)(tasks), strict=True)
    owners = np.repeat(np.arange(len(chosen)), list(map(len, vectors)))
    return Lines(chosen, patches, np.vstack(vectors), owners, *np.vstack(numbers).T)
