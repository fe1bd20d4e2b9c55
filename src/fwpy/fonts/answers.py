"""From the fonts of a page's runs to the answers for its lines and words."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fwpy.arrays import Flags, Indices, Rows
from fwpy.fonts.context import RunFonts
from fwpy.fonts.pooling import ranked_candidates
from fwpy.fonts.runs import WordRuns
from fwpy.fonts.words import ARABIC, LATIN, SCRIPTS, WordModel
from fwpy.read.regions import polygon_of
from fwpy.results import Box, LineFont, WordStyle
from fwpy.segment.page import Line

LEAST_AMOUNT = 150  # outline points: about three letters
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
    runs = run_answers(fonts, [part.box for part in found.runs.parts], dpi, CANDIDATES)
    longest = {
        int(found.runs.line[run]): int(run) for run in np.argsort(fonts.amount, kind="stable")
    }
    bounds = np.searchsorted(found.words.line, np.arange(len(lines) + 1))
    latin_styles = model.latin_styles(found.words.features)
    native = fonts.amount * ~found.runs.foreign
    usual = _mostly(np.column_stack([fonts.bold, fonts.italic]), native)
    answers = []
    for number, line in enumerate(lines):
        own, answer = np.arange(bounds[number], bounds[number + 1]), runs[longest[number]]
        if found.runs.foreign[longest[number]]:
            # A run's style is judged on Arabic letters. Digits tell none, so they follow the page.
            latin = found.words.amount[own] * (found.scripts[own] == LATIN)
            bold, italic = _mostly(latin_styles[own], latin) if latin.sum() > LEAST_LATIN else usual
            answer = replace(answer, bold=bold, italic=italic)
        amount = float(found.words.amount[own].sum())
        enough = amount >= LEAST_AMOUNT
        words = _words(found, own, runs if enough else None, answer, latin_styles)
        answers.append(
            replace(
                answer if enough else LineFont(line.box, "too-little-text"),
                box=line.box,
                amount=amount / POINTS_A_LETTER,
                words=tuple(words[::-1] if (found.scripts[own] == ARABIC).any() else words),
                polygon=tuple(map(tuple, line.polygon.round(1).tolist())),
                kind="print" if enough and answer.status == "ok" else line.kind,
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
        low, high = np.floor(polygon.min(0)), np.ceil(polygon.max(0))
        shared = np.prod((np.minimum(ours[:, 2:], high) - np.maximum(ours[:, :2], low)).clip(0), 1)
        blank = WordStyle(bool(line.bold), bool(line.italic))
        word = line.words[shared.argmax()] if shared.any() else blank
        x0, y0, x1, y1 = map(int, (*low, *high))
        words.append(replace(word, box=(x0, y0, x1, y1), amount=float(amounts @ (shared / areas))))
    return replace(line, words=tuple(words))


def _mostly(flags: Flags, amounts: Rows) -> list[bool]:
    return [bool(share > amounts.sum() / 2) for share in amounts @ flags]


def _words(
    found: WordRuns, own: Indices, runs: list[LineFont] | None, line: LineFont, latin_styles: Flags
) -> list[WordStyle]:
    """Without ``runs`` there is too little text to tell any font."""
    columns = found.words.boxes, found.words.amount, found.scripts, found.run_of_word
    rows = (column[own].tolist() for column in (*columns, found.emphasis, latin_styles))
    words = []
    for box, amount, script, run, emphasis, style in zip(*rows, strict=True):
        font = runs[run] if runs and run >= 0 else line
        family = font.family if runs and run >= 0 else None
        heavy = emphasis > 0 if emphasis else bool(font.bold)
        bold, italic = style if script == LATIN else (heavy, bool(font.italic))
        letters = amount / POINTS_A_LETTER
        words.append(WordStyle(bold, italic, tuple(box), SCRIPTS[script], family, letters))
    return words
