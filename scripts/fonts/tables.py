"""What the font model is fitted on: a table of runs of words in one font, and one of words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fwpy.encode.lines import LineEncoder
from fwpy.encode.words import Words
from fwpy.fonts.runs import Runs
from fwpy.fonts.seen import Seen
from fwpy.fonts.space import Columns

UNLABELLED = -1  # a script
RENDERED = -1  # the fold of what was drawn from a font file
LEAST_AMOUNT = 100
HANDWRITING = "handwriting"  # the label of what is in no font
TINY = " tiny"  # ends the source of a cut at an em under TINY_EM, where little of its shape is left


class Cut(NamedTuple):
    """One maker's version of a design, in one style."""

    label: str
    source: str
    style: int


@dataclass(frozen=True, eq=False)
class RunTable(Columns):
    """``page`` numbers each capture of a page or paragraph. Short extra runs stand ``alone``."""

    vectors: Any
    amount: Any
    unit: Any
    size: Any
    cut: Any
    alone: Any
    page: Any
    fold: Any
    boxes: Any  # these six are those of Seen
    line: Any
    blur: Any
    strokes: Any
    thickness: Any
    by_hand: Any

    @classmethod
    def of(
        cls,
        encoder: LineEncoder,
        pixels: Any,
        runs: Runs,
        truths: Sequence[tuple[Cut, float, bool]],
        page: int,
        fold: int,
    ) -> "RunTable":
        """``truths`` are each run's cut, its em in pixels, and whether it stands alone."""
        rows = encoder.encode_shapes(runs.shapes)
        table = cls(
            rows["vector"].astype(np.float16),
            rows["amount"].copy(),
            rows["unit"].copy(),
            np.array([truth[1] for truth in truths], np.float32),
            np.array(["\t".join(map(str, truth[0])) for truth in truths], object),
            np.array([truth[2] for truth in truths], bool),
            np.full(len(rows), page),
            np.full(len(rows), fold),
            **vars(Seen.of(pixels, runs, rows)),
        )
        return table[table.amount > LEAST_AMOUNT]

    def seen(self, rows: Any) -> Seen:
        return Seen(*(getattr(self, name)[rows] for name in Seen.names()))


@dataclass(frozen=True, eq=False)
class WordTable(Columns):
    """``cut`` is empty for a word that is not in Arabic script."""

    features: Any
    amount: Any
    script: Any
    style: Any
    cut: Any
    line: Any
    page: Any
    fold: Any

    @classmethod
    def of(
        cls,
        words: Words,
        scripts: Any,
        styles: Any,
        cuts: Sequence[Cut | None],
        page: int,
        fold: int,
    ) -> "WordTable":
        names = np.array(["\t".join(map(str, cut)) if cut else "" for cut in cuts], object)
        columns = (
            np.broadcast_to(v, len(names)).copy()
            for v in (scripts, styles, names, words.line, page, fold)
        )
        return cls(words.features.astype(np.float16), words.amount, *columns)


def parsed(name: str) -> Cut:
    label, source, style = name.split("\t")
    return Cut(label, source, int(style))


def runs_of_words(
    whole: Runs, found: Words, cuts: list[Cut | None], sizes: Any, rng: np.random.Generator
) -> Iterator[tuple[Runs, list[tuple[Cut, float, bool]]]]:
    """The page's runs and then its short extra ones, each with their truths for a ``RunTable``."""
    parts = list(_parts(found, cuts, sizes, rng))
    for alone in (False, True):
        own, run_of_word = [part for part in parts if part[3] == alone], np.full(len(cuts), -1)
        for run, part in enumerate(own):
            run_of_word[part[0]] = run
        line = found.line[[part[0][0] for part in own]]
        yield whole.parted(found, run_of_word, line), [part[1:] for part in own]


def _parts(
    found: Words, cuts: list[Cut | None], sizes: Any, rng: np.random.Generator
) -> Iterator[tuple[list[int], Cut, float, bool]]:
    """Each line's words by font, some cut in two as a false alarm would, and a few words alone."""
    for first, stop in pairwise(found.starts):
        by_font = defaultdict(list)
        for word in range(first, stop):
            if cuts[word]:
                by_font[cuts[word], round(sizes[word], 1)].append(word)
        for (own, size), words in by_font.items():
            start = rng.integers(len(words))
            parts = [words[:start], words[start:]] if start and rng.random() < 0.1 else [words]
            yield from ((part, own, size, False) for part in parts)
            if len(words) > 4 and rng.random() < 0.35:
                yield words[start : start + rng.integers(1, 4)], own, size, True
