"""Paragraphs drawn from font files, each through a device of its own."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fwpy.encode.lines import LineEncoder
from fwpy.encode.standard import standard_line
from fwpy.encode.words import find_words
from fwpy.fonts.runs import Runs
from fwpy.fonts.specimens import Variant, draw_specimen, variants
from fwpy.fonts.words import ARABIC, LATIN, OTHER
from fwpy.segment.prepare import prepare_page
from fwpy.synth import Face
from scripts import corpus
from scripts.fonts.designs import BOLD_ONLY, DESIGNS, design
from scripts.fonts.tables import RENDERED, Cut, RunTable, WordTable

PARAGRAPHS, LINES = 44, 5  # for a face as it is; half as many again for DESIGNS
# Near twins differ only in sharp type, and by less than the mean of a few captures errs.
COUPLETS, SHARP_EM = 170, 30  # in each batch
BATCHES = 100, 400  # their first page numbers
WORDS = (1, 2, 3, 4, 6, 8, 8, 10, 10, 12)
KEEP_WORDS = 8  # of every so many paragraphs
FOREIGN_PARAGRAPHS = 8
LETTERS = "eeeeeettttaaaaooooiiinnnsssrrrhhllddccuumfpgwybvkxjqz"
NUMERALS = "۰۱۲۳۴۵۶۷۸۹", "0123456789", "0123456789+=()[].,:-/<%"

Tables = tuple[list[RunTable], list[WordTable]]


def all_variants(faces: list[Face]) -> list[Variant]:
    return variants([replace(face, bold=face.bold or face.family in BOLD_ONLY) for face in faces])


@dataclass(frozen=True)
class Printer:
    prose: corpus.Prose
    encoder: LineEncoder

    def tables(self, variant: Variant, seed: int) -> Tables:
        rng, runs, words = np.random.default_rng(seed), [], []
        for index in range(_count(PARAGRAPHS, variant)):
            page = 1000 * seed + index
            table, whole = self._paragraph(variant, LINES, page, rng)
            runs.append(table)
            if whole.lines and index % KEEP_WORDS == 0:
                found = find_words(whole.lines, whole.shapes)
                cuts = [_cut(variant)] * len(found.line)
                words.append(WordTable.of(found, ARABIC, variant.style, cuts, page, RENDERED))
        if not variant.face.missing(LETTERS + LETTERS.upper()):
            count = round(FOREIGN_PARAGRAPHS * variant.share)
            words += [
                table
                for n in range(count)
                for table in _foreign(variant, rng, 1000 * seed + 500 + n)
            ]
        return runs, words

    def couplets(self, variant: Variant, seed: int, batch: int) -> Tables:
        """Many more captures, of two lines each."""
        rng = np.random.default_rng([seed, batch])
        pages = 1000 * seed + batch + np.arange(_count(COUPLETS, variant))
        return [self._paragraph(variant, 2, page, rng, SHARP_EM)[0] for page in pages], []

    def _paragraph(
        self, variant: Variant, lines: int, page: int, rng: np.random.Generator, smallest: float = 0
    ) -> tuple[RunTable, Runs]:
        text = "\n".join(self.prose.draw(count, rng) for count in rng.choice(WORDS, lines))
        specimen = draw_specimen(text, variant, rng, smallest)
        whole = Runs.whole(prepare_page(specimen.pixels, angle=0).lines)
        truths = [(_cut(variant), specimen.size, False)] * len(whole.lines)
        return RunTable.of(self.encoder, specimen.pixels, whole, truths, page, RENDERED), whole


def _cut(variant: Variant) -> Cut:
    return Cut(design(variant.face), Path(variant.face.path).name, variant.style)


def _count(usual: int, variant: Variant) -> int:
    return round(usual * variant.share * (1.5 if design(variant.face) in DESIGNS else 1))


def _foreign(variant: Variant, rng: np.random.Generator, page: int) -> list[WordTable]:
    """The words of a paragraph of made-up Latin, or of numbers and signs."""
    latin = rng.random() < 0.6
    signs = list(LETTERS if latin else NUMERALS[rng.integers(len(NUMERALS))])

    def word() -> str:
        text = "".join(rng.choice(signs, rng.integers(2, 10) if latin else rng.integers(1, 6)))
        return rng.choice([text, text.title(), text.upper()], p=(0.7, 0.2, 0.1))

    text = "\n".join(" ".join(word() for _ in range(3)) for _ in range(4))
    lines = prepare_page(draw_specimen(text, variant, rng).pixels, angle=0).lines
    if not lines:
        return []
    found = find_words(lines, [standard_line(line) for line in lines])
    script, cuts = LATIN if latin else OTHER, [None] * len(found.line)
    return [WordTable.of(found, script, variant.style, cuts, page, RENDERED)]
