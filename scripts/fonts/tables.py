"""What the font model is fitted on: a table of runs of words in one font, and one of words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fwpy.encode.lines import LineEncoder
from fwpy.encode.softness import softness
from fwpy.encode.words import Words
from fwpy.fonts.runs import Runs
from fwpy.fonts.space import Columns

UNLABELLED = -1  # a script
RENDERED = -1  # the fold of what was drawn from a font file
LEAST_AMOUNT = 100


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
    line: Any
    boxes: Any
    alone: Any
    blur: Any
    page: Any
    fold: Any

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
            runs.line,
            runs.boxes,
            np.array([truth[2] for truth in truths], bool),
            softness(pixels, runs.lines)[runs.line],
            np.full(len(rows), page),
            np.full(len(rows), fold),
        )
        return table[table.amount > LEAST_AMOUNT]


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
