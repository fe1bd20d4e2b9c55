"""From the fonts of a page's runs to the answers for its lines and words."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fwpy.arrays import Flags, Indices, Rows
from fwpy.fonts.context import RunFonts
from fwpy.fonts.pooling import ranked_candidates
from fwpy.fonts.runs import WordRuns
from fwpy.fonts.words import ARABIC, LATIN, SCRIPTS, WordModel, extra_weights
from fwpy.labels import Label
from fwpy.read.regions import polygon_of
from fwpy.results import Box, LineFont, WordStyle
from fwpy.segment.page import Line

LEAST_AMOUNT = 120  # outline points: about three letters
LEAST_LATIN = 240  # less may be a page number that was misread
POINTS_A_LETTER = 60
POINTS_AN_INCH = 72
CANDIDATES = 3


def run_answers(
    fonts: RunFonts, boxes: Sequence[Box], dpi: float | None, top: int
) -> list[LineFont]:
    """Each run as if it were a line of its own."""
    columns = (fonts.unknown_odds < fonts.refusal, fonts.bold, fonts.italic, np.exp(fonts.log_size))
    rows = zip(*(column.tolist() for column in (*columns, fonts.amount)), strict=True)
    return [
        LineFont(
            box,
            "ok" if named else "unknown",
            family=candidates[0].label if named else None,
            probability=candidates[0].probability if named else None,
            bold=bold,
            italic=italic,
            size_px=size,
            size_pt=size * POINTS_AN_INCH / dpi if dpi else None,
            amount=amount / POINTS_A_LETTER,
            candidates=candidates,
        )
        for box, candidates, (named, bold, italic, size, amount) in zip(
            boxes, ranked_candidates(fonts, top), rows, strict=True
        )
    ]


def line_answers(
    lines: Sequence[Line], found: WordRuns, fonts: RunFonts, model: WordModel, dpi: float | None
) -> list[LineFont]:
    """A line has the answer of its longest run, and a word that of its own."""
    words = found.words
    runs = run_answers(fonts, list(map(tuple, found.runs.boxes.tolist())), dpi, CANDIDATES)
    longest = found.runs.longest()
    amounts = np.bincount(words.line, words.amount, len(lines))
    enough = amounts >= LEAST_AMOUNT
    line_styles, word_styles = _styles(found, fonts, model, longest, enough)
    named = np.where(enough[words.line], found.run_of_word, -1)
    every_word = _words(found, word_styles, [run.family for run in runs], named)
    from_right = np.bincount(words.line, found.scripts == ARABIC, len(lines)) > 0
    answers = []
    for number, line in enumerate(lines):
        own = every_word[words.starts[number] : words.starts[number + 1]]
        answer = runs[longest[number]] if enough[number] else LineFont(line.box, "too-little-text")
        bold, italic = line_styles[number].tolist() if enough[number] else (None, None)
        answers.append(
            replace(
                answer,
                box=line.box,
                bold=bold,
                italic=italic,
                amount=float(amounts[number]) / POINTS_A_LETTER,
                words=own[::-1] if from_right[number] else own,
                polygon=tuple(map(tuple, line.polygon.round(1).tolist())),
                kind="print" if answer.status == "ok" else line.kind,
            )
        )
    return answers


def in_given_boxes(line: LineFont, shapes: Sequence[Any]) -> LineFont:
    """The line with the caller's words, each like the one of ours that fills most of its box."""
    ours = np.array([word.box for word in line.words]).reshape(-1, 4)
    areas = np.prod(ours[:, 2:] - ours[:, :2], 1).clip(1)
    amounts = np.array([word.amount for word in line.words])
    words = []
    for polygon in map(polygon_of, shapes):
        low = np.floor(polygon.min(0))
        high = np.ceil(polygon.max(0))
        shared = np.prod((np.minimum(ours[:, 2:], high) - np.maximum(ours[:, :2], low)).clip(0), 1)
        blank = WordStyle(bool(line.bold), bool(line.italic))
        word = line.words[shared.argmax()] if shared.any() else blank
        x0, y0, x1, y1 = map(int, (*low, *high))
        words.append(replace(word, box=(x0, y0, x1, y1), amount=float(amounts @ (shared / areas))))
    return replace(line, words=tuple(words))


def _styles(
    found: WordRuns, fonts: RunFonts, model: WordModel, longest: Indices, enough: Flags
) -> tuple[Flags, Flags]:
    """Whether each line is bold and whether it is italic, and the same for each word."""
    words = found.words
    latin = found.scripts == LATIN
    by_run = np.column_stack([fonts.bold, fonts.italic])
    as_latin = np.zeros((len(latin), 2), bool)
    as_latin[latin] = model.latin_styles(words.features[latin])
    by_line = by_run[longest]
    usual = _mostly(by_run, fonts.amount * ~found.runs.foreign)
    # A run's style is judged on Arabic letters. Digits tell none, so they follow the page.
    for line in np.flatnonzero(found.runs.foreign[longest]):
        own = slice(words.starts[line], words.starts[line + 1])
        amounts = words.amount[own] * latin[own]
        by_line[line] = _mostly(as_latin[own], amounts) if amounts.sum() > LEAST_LATIN else usual
    by_line[~enough] = False
    in_run = (found.run_of_word >= 0) & enough[words.line] & ~found.runs.foreign[found.run_of_word]
    by_word = np.where(in_run[:, None], by_run[found.run_of_word], by_line[words.line])
    amounts = words.amount * (found.scripts == ARABIC)
    extra = extra_weights(found.places, amounts, found.run_of_word + 1)
    by_word[:, 0] = np.where(np.abs(extra) > model.emphasis, extra > 0, by_word[:, 0])
    return by_line, np.where(latin[:, None], as_latin, by_word)


def _mostly(flags: Flags, amounts: Rows) -> Flags:
    return np.asarray(amounts @ flags > amounts.sum() / 2)


def _words(
    found: WordRuns, styles: Flags, families: list[Label | None], run: Indices
) -> tuple[WordStyle, ...]:
    """All the page's words. Each has the family of its ``run``, or none if that is −1."""
    names = np.array([*families, None], object)[run].tolist()
    scripts = np.array(SCRIPTS, object)[found.scripts].tolist()
    boxes = map(tuple, found.words.boxes.tolist())
    letters = (found.words.amount.astype(float) / POINTS_A_LETTER).tolist()
    return tuple(map(WordStyle, *styles.T.tolist(), boxes, scripts, names, letters))
