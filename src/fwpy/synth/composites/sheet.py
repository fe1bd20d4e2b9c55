"""A flat sheet with level lines of writing, and which line each pixel belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fwcore.runs import Grey
from fwpy.synth.composites.chance import Chance, Field
from fwpy.synth.composites.ribbons import Ribbon

REACH = 0.8  # heights from the centre line, within which a pixel is part of the text


@dataclass(frozen=True)
class Placed:
    """A line on a sheet: the row of its centre at each of its columns, from ``left`` on."""

    left: int
    centres: Field
    height: float
    handwritten: bool

    @property
    def right(self) -> int:
        return self.left + len(self.centres)

    @property
    def row(self) -> float:
        return float(self.centres[len(self.centres) // 2])


@dataclass
class Sheet:
    """Lines are numbered from 1 in ``nearest`` (by centre line) and ``owners`` (by ink)."""

    coverage: Grey
    nearest: NDArray[np.int16]
    owners: NDArray[np.int16]
    distances: Field
    lines: list[Placed] = field(default_factory=list)
    pitch: float = 0.0
    gutter: float | None = None
    slivers: Grey | None = None

    @classmethod
    def blank(cls, height: int, width: int) -> "Sheet":
        shape = height, width
        nearest = np.zeros(shape, np.int16)
        distances = np.full(shape, REACH, np.float32)
        return cls(np.zeros(shape, np.uint8), nearest, nearest.copy(), distances)

    def write(self, ink: Grey, top: int, line: Placed) -> None:
        """Add a line whose ink has its top left corner at ``(line.left, top)``."""
        height, width = self.coverage.shape
        rows = slice(max(top, 0), min(top + len(ink), height))
        columns = slice(max(line.left, 0), min(line.right, width))
        if rows.start >= rows.stop or columns.start >= columns.stop:
            return
        inner = slice(columns.start - line.left, columns.stop - line.left)
        ink = ink[rows.start - top : rows.stop - top, inner]
        self.lines.append(Placed(columns.start, line.centres[inner], line.height, line.handwritten))
        area = rows, columns
        np.putmask(self.owners[area], ink > self.coverage[area], len(self.lines))
        np.maximum(self.coverage[area], ink, out=self.coverage[area])
        places = np.arange(rows.start, rows.stop, dtype=np.float32)[:, None] + 0.5
        distances = np.abs(places - line.centres[inner]) / np.float32(line.height)
        np.putmask(self.nearest[area], distances < self.distances[area], len(self.lines))
        np.minimum(self.distances[area], distances, out=self.distances[area])

    def put(self, ink: Grey, left: float, row: float, height: float, handwritten: bool) -> None:
        """Add a phrase that was cut from a ribbon, with its centre line near ``row``."""
        top = round(row - len(ink) / 2)
        centres = np.full(ink.shape[1], top + len(ink) / 2, np.float32)
        self.write(ink, top, Placed(round(left), centres, height, handwritten))


def set_text(side: int, height: float, ribbons: Sequence[Ribbon], chance: Chance) -> Sheet:
    """A sheet in the first ribbon's writing, with some lines and phrases in the others'."""
    sheet = Sheet.blank(side, side)
    by_hand = ribbons[0].handwritten
    if height > 9 and chance.odds(0.1):
        _set_alone(sheet, height, ribbons[0], chance)
        return sheet
    leadings = (0.9, 1.8) if by_hand else (1.15, 2.2)
    sheet.pitch = height * (chance.scale(*leadings) if chance.odds(0.87) else chance.scale(2, 3.5))
    margin = 2 * height
    left = chance.between(0.1, 0.45) * side if chance.odds(0.4) else -margin
    right = chance.between(0.6, 0.92) * side if chance.odds(0.4) else side + margin
    columns = [(left, right)]
    if chance.odds(0.04):
        columns = [(side / 2, side / 2 + height * chance.between(1.5, 4))]
    elif chance.odds(0.25) and right - left > 9 * height:
        gap = height * (chance.scale(2.2, 6) if by_hand else chance.scale(1.4, 5))
        sheet.gutter = left + (right - left) * chance.between(0.3, 0.7)
        columns = [(left, sheet.gutter - gap / 2), (sheet.gutter + gap / 2, right)]
    top = chance.between(0.1, 0.55) * side if chance.odds(0.25) else -chance.between(0, height)
    bottom = chance.between(0.6, 0.9) * side if chance.odds(0.25) else side + height
    for column in columns:
        shift = chance.between(0, sheet.pitch) if chance.odds(0.3) else 0
        _set_column(sheet, column, (top + shift, bottom), height, ribbons, chance)
    return sheet


def _set_alone(sheet: Sheet, height: float, ribbon: Ribbon, chance: Chance) -> None:
    """A few lone words, or lines that were cut from a page with slivers of their neighbours."""
    side = len(sheet.coverage)
    sheet.pitch = 2 * height
    sheet.slivers = np.zeros_like(sheet.coverage)
    cut = chance.odds(0.55)
    for row in np.arange(chance.between(2, 4) * height, side - 2 * height, 4.5 * height):
        width = side * chance.between(0.4, 1) if cut else height * chance.scale(1, 4)
        ink = ribbon.cut(min(width, side - 2), height, 1.0, chance)[:, :side]
        left = chance.below(side - ink.shape[1])
        sheet.put(ink, left, row, height, ribbon.handwritten)
        for sign in (-1, 1) if cut else ():
            pitch = height * chance.between(1.15, 1.7)
            other = ribbon.cut(ink.shape[1], height, 1.0, chance)[:, : ink.shape[1]]
            rows = np.arange(len(other)) + round(row + sign * pitch - len(other) / 2)
            reach = pitch - height * chance.between(0.1, 0.55)
            kept = (np.abs(rows - row) < reach) & (rows >= 0) & (rows < side)
            sheet.slivers[rows[kept], left : left + other.shape[1]] = other[kept]


def _set_column(
    sheet: Sheet,
    column: tuple[float, float],
    rows: tuple[float, float],
    height: float,
    ribbons: Sequence[Ribbon],
    chance: Chance,
) -> None:
    row = rows[0]
    stretch = chance.scale(0.85, 1.18)
    ragged = chance.between(0.3, 0.9) if chance.odds(0.3) else 0.1
    mixed = 0.3 if chance.odds(0.25) else 0.0
    filled = chance.odds(0.14)
    alignment = (1.0, 1.0, 0.0, 0.5)[chance.below(4)]
    leading = sheet.pitch / height
    while row < rows[1]:
        ribbon = ribbons[0]
        size = height
        if chance.odds(mixed):
            ribbon = ribbons[chance.below(len(ribbons))]
            size = max(height * chance.scale(0.6, 1.9), 3.5)
        row += (size - height) * leading / 2
        room = column[1] - column[0]
        width = room * chance.between(0.1, 1) ** 1.5 if chance.odds(ragged) else room
        ink = ribbon.cut(max(width, size), size, stretch, chance)
        if chance.odds(0.2):
            ink = _with_phrase(ink, size, ribbon, ribbons[1], chance)
        if filled and room > 10 * size and chance.odds(0.6):
            _set_pair(sheet, column, row, size, (ribbon, ribbons[2]), chance)
        elif ink.shape[1] <= room:
            left = column[0] + alignment * (room - ink.shape[1])
            wobble = chance.around(0.05 * size) if ribbon.handwritten else 0
            sheet.put(ink, left, row + wobble, size, ribbon.handwritten)
        row += (size + height) * leading / 2
        if chance.odds(0.06):
            row += sheet.pitch * (1 + chance.below(3))


def _set_pair(
    sheet: Sheet,
    column: tuple[float, float],
    row: float,
    height: float,
    ribbons: tuple[Ribbon, Ribbon],
    chance: Chance,
) -> None:
    """A label and its answer in a form, or a heading and its page number."""
    room = column[1] - column[0]
    first, second = ribbons if chance.odds(0.5) else ribbons[::-1]
    alike = first.handwritten == second.handwritten
    gap = height * (chance.between(3, 8) if alike else chance.between(0.5, 2.5))
    right = first.cut(room * chance.between(0.2, 0.5), height, 1.0, chance)
    sheet.put(right, column[1] - right.shape[1], row, height, first.handwritten)
    end = column[1] - right.shape[1] - gap
    left = second.cut(max((end - column[0]) * chance.scale(0.1, 1), height), height, 1.0, chance)
    if left.shape[1] < end - column[0]:
        sheet.put(left, end - left.shape[1], row, height, second.handwritten)


def _with_phrase(ink: Grey, height: float, own: Ribbon, other: Ribbon, chance: Chance) -> Grey:
    """The line with a wide space at one of its gaps, or a phrase in another face or script."""
    gaps = np.flatnonzero(ink.max(0) < 30)
    if len(gaps) < 3 or own.handwritten != other.handwritten:
        return ink
    at = gaps[1 + chance.below(len(gaps) - 2)]
    widest = 1.3 if own.handwritten else 0.6
    parts = [np.zeros((len(ink), round(height * chance.between(0.2, widest))), np.uint8)]
    if chance.odds(0.6):
        space = parts[0][:, : round(height / 3)]
        parts = [space, other.cut(height * chance.scale(1, 7), height, 1.0, chance), space]
    longer = np.hstack([ink[:, :at], *parts, ink[:, at:]])
    ends = np.flatnonzero(longer[:, : ink.shape[1]].max(0) > 30)
    return longer[:, : ends[-1] + 1] if len(ends) else ink
