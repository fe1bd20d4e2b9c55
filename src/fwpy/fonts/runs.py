"""A page's lines as runs: the words of a line that are in Arabic script and may share one font.

One word says too little to name a font, and a whole line may hold Latin or a second font. So the
run is what gets described and scored.
"""

from dataclasses import dataclass, replace

import numpy as np

from fwpy.arrays import Flags, Indices, Rows
from fwpy.encode.standard import LineShape, standard_line
from fwpy.encode.words import Words, find_words
from fwpy.fonts.words import ARABIC, WordModel, odd_stretches
from fwpy.segment.page import Line


@dataclass(frozen=True, eq=False)
class Runs:
    """Every one of the ``lines`` has one run or two. The other attributes are by run.

    Attributes
    ----------
    shapes : its outlines at the standard size.
    boxes : (x0, y0, x1, y1) in the page's pixels.
    line : the number of its line.
    foreign : whether it is a whole line with no word in Arabic script.
    """

    lines: list[Line]
    shapes: list[LineShape]
    boxes: Indices
    line: Indices
    foreign: Flags

    @classmethod
    def whole(cls, lines: list[Line]) -> "Runs":
        """Each line as it is."""
        shapes = [standard_line(line) for line in lines]
        boxes = np.array([line.box for line in lines]).reshape(-1, 4)
        return cls(lines, shapes, boxes, np.arange(len(lines)), np.zeros(len(lines), bool))

    @property
    def owners(self) -> list[Line]:
        """Each run's line."""
        return [self.lines[number] for number in self.line.tolist()]

    @property
    def by_hand(self) -> Flags:
        """Whether the segmenter takes each run's line for handwriting."""
        return np.array([line.kind == "handwriting" for line in self.owners], bool)

    def longest(self) -> Indices:
        """Each line's run with the most text."""
        order = np.lexsort([np.array([shape.amount for shape in self.shapes]), self.line])
        return np.asarray(order[np.bincount(self.line).cumsum() - 1])

    def parted(self, words: Words, run_of_word: Indices, line: Indices) -> "Runs":
        """From whole lines, the runs that lie in each ``line`` and hold some of their words."""
        taken = np.flatnonzero(run_of_word >= 0)
        sizes = np.bincount(run_of_word[taken], minlength=len(line))
        low = np.full((len(line), 2), np.iinfo(np.intp).max)
        high = -low
        np.minimum.at(low, run_of_word[taken], words.boxes[taken, :2])
        np.maximum.at(high, run_of_word[taken], words.boxes[taken, 2:])
        partial = sizes < np.diff(words.starts)[line]
        boxes = np.where(partial[:, None], np.hstack([low, high]), self.boxes[line])
        shapes = [self.shapes[number] for number in line.tolist()]
        owners = np.append(run_of_word, -1)  # the last is for specks, which are in no word
        for run in np.flatnonzero(partial).tolist():
            curves = np.flatnonzero(owners[words.word_of_curve[line[run]]] == run)
            shapes[run] = standard_line(self.lines[line[run]], curves=curves)
        return Runs(self.lines, shapes, boxes, line, self.foreign[line])


@dataclass(frozen=True, eq=False)
class WordRuns:
    """A page's words, with the script of each, its place by font, and its run or −1."""

    words: Words
    scripts: Indices
    places: Rows
    run_of_word: Indices
    runs: Runs

    @classmethod
    def of(
        cls, lines: list[Line], model: WordModel, parted: bool = True, shortest: float = 0
    ) -> "WordRuns":
        """Unless ``parted``, each line is one run, whatever its words.

        A line with a smaller amount than ``shortest`` is taken to be in one font.
        """
        whole = Runs.whole(lines)
        words = find_words(lines, whole.shapes)
        scripts, places = model.read(words)
        if not parted:
            return cls(words, scripts, places, words.line, whole)
        arabic = scripts == ARABIC
        foreign = np.bincount(words.line[arabic], minlength=len(lines)) == 0
        # A false alarm costs little, since the page's context joins runs of one font again.
        inside, gains = odd_stretches(places[arabic], words.amount[arabic], words.line[arabic])
        odd = np.zeros(len(scripts), bool)
        odd[arabic] = inside & (gains > model.change)
        odd &= np.bincount(words.line, words.amount)[words.line] >= shortest
        counts = 1 + (np.bincount(words.line[odd], minlength=len(lines)) > 0)
        firsts = counts.cumsum() - counts
        run_of_word = np.where(arabic | foreign[words.line], firsts[words.line] + odd, -1)
        line = np.repeat(np.arange(len(lines)), counts)
        runs = replace(whole, foreign=foreign).parted(words, run_of_word, line)
        return cls(words, scripts, places, run_of_word, runs)
