"""A page's lines as runs: the words of a line that are in Arabic script and may share one font.

One word says too little to name a font, and a whole line may hold Latin or a second font. So the
run is what gets described and scored.
"""

from dataclasses import dataclass, replace

import numpy as np

from fwpy.arrays import Flags, Indices, Rows
from fwpy.encode.standard import LineShape, standard_line
from fwpy.encode.words import Words, find_words
from fwpy.fonts.words import ARABIC, WordModel, extra_weights, odd_stretch
from fwpy.segment.components import run_centres
from fwpy.segment.curves import select_curves
from fwpy.segment.frames import level_frame
from fwpy.segment.page import Line

MOST_WORDS = 300  # of a line, whose every stretch is tried


@dataclass(frozen=True, eq=False)
class Runs:
    """Every line has one run or two, and each comes as a line of its own.

    Attributes
    ----------
    parts, shapes : each run's ink, and the same at the standard size.
    line : the number of each run's line.
    foreign : whether a run is a whole line with no word in Arabic script.
    """

    parts: list[Line]
    shapes: list[LineShape]
    line: Indices
    foreign: Flags

    @classmethod
    def whole(cls, lines: list[Line]) -> "Runs":
        """Each line as it is."""
        shapes = [standard_line(line) for line in lines]
        return cls(lines, shapes, np.arange(len(lines)), np.zeros(len(lines), bool))


@dataclass(frozen=True, eq=False)
class WordRuns:
    """A page's words, with the script of each and its run, or −1 if it is in none."""

    words: Words
    scripts: Indices
    run_of_word: Indices
    emphasis: Indices  # 1 if it is plainly bolder than its run, −1 if lighter, or else 0
    runs: Runs

    @classmethod
    def of(cls, lines: list[Line], model: WordModel, parted: bool = True) -> "WordRuns":
        """Unless ``parted``, each line is one run, whatever its words."""
        whole = Runs.whole(lines)
        words = find_words(lines, whole.shapes)
        scripts = model.scripts(words.features, words.amount, words.line)
        places, run_of_word = model.places(words.features), np.full(len(scripts), -1)

        def with_runs(runs: Runs, run_of_word: Indices) -> WordRuns:
            extra = extra_weights(places, words.amount * (scripts == ARABIC), run_of_word + 1)
            emphasis = np.sign(extra).astype(int) * (np.abs(extra) > model.emphasis)
            return cls(words, scripts, run_of_word, emphasis, runs)

        if not parted:
            return with_runs(whole, words.line)
        bounds = np.searchsorted(words.line, np.arange(len(lines) + 1))
        parts, shapes, owners, foreign = list[Line](), [], [], []
        for number, (line, shape) in enumerate(zip(lines, whole.shapes, strict=True)):
            own = np.arange(bounds[number], bounds[number + 1])
            arabic = own[scripts[own] == ARABIC]
            for chosen in _by_font(arabic, places, words, model.change) if len(arabic) else [own]:
                run_of_word[chosen] = len(parts)
                parts.append(line_part(line, shape, words, number, chosen))
                shapes.append(shape if parts[-1] is line else standard_line(parts[-1]))
                owners.append(number)
                foreign.append(not len(arabic))
        runs = Runs(parts, shapes, np.array(owners, np.intp), np.array(foreign, bool))
        return with_runs(runs, run_of_word)


def _by_font(chosen: Indices, places: Rows, words: Words, change: float) -> list[Indices]:
    """A false alarm costs little, since the page's context joins runs of one font again."""
    if 1 < len(chosen) <= MOST_WORDS:
        stretch, gain = odd_stretch(places[chosen], words.amount[chosen])
        if gain > change:
            return [chosen[stretch], np.delete(chosen, stretch)]
    return [chosen]


def line_part(line: Line, shape: LineShape, words: Words, number: int, chosen: Indices) -> Line:
    """The line with this ``number`` and ``shape``, with only the ``chosen`` of its words."""
    own = np.flatnonzero(words.line == number)
    if len(chosen) == len(own):
        return line
    taken = np.zeros(len(words.line) + 1, bool)
    taken[chosen] = True
    along = level_frame(line.angle)[0] @ run_centres(line.runs) / shape.unit
    word_of_run = own[(np.searchsorted(words.left[own], along + 1) - 1).clip(0)]
    outlines = select_curves(line.outlines, np.flatnonzero(taken[words.word_of_curve[number]]))
    boxes = words.boxes[chosen]
    x0, y0, x1, y1 = np.append(boxes[:, :2].min(0), boxes[:, 2:].max(0)).tolist()
    runs = line.runs.compress(taken[word_of_run], 0)
    return replace(line, box=(x0, y0, x1, y1), runs=runs, outlines=outlines)
