"""Marks on a sheet that are not writing: rules, frames, bindings, stamps and drawings."""

import math

import numpy as np
from PIL import Image, ImageDraw

from fwcore.runs import Grey
from fwpy.synth.composites.chance import Chance, Field
from fwpy.synth.composites.ribbons import Ribbon
from fwpy.synth.composites.sheet import Sheet
from fwpy.synth.composites.view import View

STAMP = 240  # pixels


def heavy_ruling(view: View, sheet: Sheet, height: float, chance: Chance) -> Field:
    """Rules that a scanner app has made as bold as the pen, right where the letters stand."""
    first = (sheet.lines[0].row if sheet.lines else 0) + height * chance.between(0, 0.35)
    return _stripes(view.down - first, max(sheet.pitch, height), height * chance.between(0.04, 0.1))


def ruling(view: View, sheet: Sheet, height: float, chance: Chance) -> Field:
    """The coverage of ruled, dotted or squared paper."""
    squared = chance.odds(0.5)
    pitch = max(sheet.pitch, 6)
    if squared or chance.odds(0.2):
        pitch = max(height * chance.scale(0.45, 2), chance.between(3, 6))
    first = (sheet.lines[0].row if sheet.lines else 0) + height * chance.between(0, 0.5)
    width = min(chance.scale(0.5, 1 + height / 18), pitch / 7)
    rules = _stripes(view.down - first, pitch, width)
    if squared:
        columns = _stripes(view.across, pitch, width)
        return rules * columns if chance.odds(0.1) else np.maximum(rules, columns)
    if chance.odds(0.45):
        period = chance.scale(2, 9)
        dots = _stripes(view.across, period, period * chance.between(0.25, 0.65))
        rules = dots * _stripes(view.down - first, pitch, min(1.5 * width, pitch / 6))
    if chance.odds(0.3):
        margin = view.across - chance.between(0, len(sheet.coverage))
        rules = np.maximum(rules, _stripes(margin, 1000, width))
    return rules


def halftone(view: View, chance: Chance) -> Field:
    if chance.odds(0.3):
        dither = chance.noise(view.down.shape) * chance.between(0.2, 0.6)
        return np.asarray(np.clip(dither + 0.3, 0, 1))
    angle = math.pi / 4 if chance.odds(0.6) else chance.between(0, 2)
    pace = 2 * math.pi / chance.scale(2.2, 6)
    along = (view.across * math.cos(angle) + view.down * math.sin(angle)) * pace
    athwart = (view.down * math.cos(angle) - view.across * math.sin(angle)) * pace
    return np.asarray(np.clip(np.cos(along) + np.cos(athwart) - chance.between(0, 1.3), 0, 1))


def _stripes(places: Field, pitch: float, width: float) -> Field:
    turns = places / pitch
    away = np.abs(turns - np.rint(turns)) * pitch
    return np.clip(width / 2 + 0.5 - away, 0, min(width, 1))


def drawings(sheet: Sheet, height: float, stamps: list[Grey], chance: Chance) -> Grey:
    """The coverage of a few kinds of marks, placed with regard to the sheet's lines."""
    side = len(sheet.coverage)
    image = Image.new("L", (2 * side, 2 * side))
    draw = ImageDraw.Draw(image)
    pen = max(round(2 * chance.scale(0.6, 1 + height / 10)), 1)
    for _ in range(1 + chance.below(2)):
        kinds = (
            _underlines,
            _table,
            _frame,
            _binding,
            _sketch,
            _specks,
            _leaders,
            _leaders,
            _strokes,
        )
        kinds[chance.below(len(kinds))](draw, sheet, 2 * height, pen, chance)
    image = image.reduce(2)
    if chance.odds(0.4):
        size = int(np.clip(height * chance.between(3, 13), 16, 300))
        stamp = Image.fromarray(stamps[chance.below(len(stamps))]).resize((size, size))
        corner = tuple(int(side * chance.between(0.2, 0.8)) - size // 2 for _ in range(2))
        image.paste(int(chance.between(150, 255)), (corner[0], corner[1]), stamp)
    return np.asarray(image)


def _underlines(
    draw: ImageDraw.ImageDraw, sheet: Sheet, height: float, pen: int, chance: Chance
) -> None:
    for line in sheet.lines:
        if chance.odds(0.4):
            left, right = sorted(2 * chance.between(line.left, line.right) for _ in range(2))
            row = 2 * line.row + height * chance.between(0.25, 0.7)
            drop = chance.around(0.1 * height) if line.handwritten else 0
            draw.line([(left - height, row), (right + height, row + drop)], 255, pen)


def _table(
    draw: ImageDraw.ImageDraw, sheet: Sheet, height: float, pen: int, chance: Chance
) -> None:
    side = 2 * len(sheet.coverage)
    left, right = _sides(sheet, height * chance.between(0.2, 1))
    every = 1 + chance.below(3)
    for line in sheet.lines[::every]:
        if line.left < (sheet.gutter or side):
            row = 2 * line.row + sheet.pitch
            draw.line([(left, row), (right, row)], 255, pen)
    for column in (left, right, 2 * (sheet.gutter or -9)):
        draw.line([(column, 0), (column, side)], 255, pen)


def _frame(
    draw: ImageDraw.ImageDraw, sheet: Sheet, height: float, pen: int, chance: Chance
) -> None:
    rows = [2 * line.row for line in sheet.lines] or [len(sheet.coverage)]
    margin = height * chance.between(0.1, 1)
    for _ in range(1 + chance.below(3)):
        left, right = _sides(sheet, margin)
        box = left, min(rows) - margin - height / 2, right, max(rows) + margin + height / 2
        draw.rectangle(box, outline=255, width=pen * (1 + chance.below(2)))
        margin += 3 * pen + chance.between(0, height / 3)


def _binding(
    draw: ImageDraw.ImageDraw, sheet: Sheet, height: float, pen: int, chance: Chance
) -> None:
    """A row of holes, coils or ornaments, beside the text or above it."""
    side = 2 * len(sheet.coverage)
    size = height * chance.scale(0.2, 0.8)
    place = _sides(sheet, 2 * size + height * chance.between(0.2, 2))[chance.below(2)]
    level = chance.odds(0.3)
    if level:
        place = min((2 * line.row for line in sheet.lines), default=side / 2) - 2 * size - height
    motif = chance.rng.normal(0, size * 0.7, (2 + chance.below(6), 2))
    holed = chance.odds(0.6)
    for along in np.arange(0, side, size * chance.between(2.2, 4)):
        centre = np.array([along, place] if level else [place, along])
        if holed:
            draw.ellipse([*(centre - 0.6 * size), *(centre + 0.6 * size)], 255)
        for mirror in (1, -1):
            draw.line((centre + mirror * motif).ravel().tolist(), 255, pen + 1)


def _sketch(
    draw: ImageDraw.ImageDraw, sheet: Sheet, height: float, pen: int, chance: Chance
) -> None:
    """Axes, curves, circles and boxes."""
    centre = chance.rng.random(2) * 2 * len(sheet.coverage)
    for _ in range(1 + chance.below(6)):
        start = centre + chance.rng.normal(0, 2 * height, 2)
        extent = height * np.array([chance.scale(2, 9), chance.scale(2, 9)])
        shape = chance.below(4)
        if shape == 0:
            draw.ellipse([*start, *(start + extent)], outline=255, width=pen)
        elif shape == 1:
            draw.rectangle([*start, *(start + extent)], outline=255, width=pen)
        else:
            turns = chance.around(0.1) * np.arange(30) + chance.between(0, 7)
            steps = np.array([np.cos(turns), np.sin(turns)]).T * extent / 15
            draw.line((start + steps.cumsum(0)).ravel().tolist(), 255, pen)


def _specks(
    draw: ImageDraw.ImageDraw, sheet: Sheet, height: float, pen: int, chance: Chance
) -> None:
    largest = chance.scale(1.5, 10)
    for _ in range(int(chance.scale(4, 200))):
        corner = chance.rng.random(2) * 2 * len(sheet.coverage)
        extent = chance.scale(1, largest) * (0.5 + chance.rng.random(2))
        draw.ellipse([*corner, *(corner + extent)], 100 + chance.below(156))


def _leaders(
    draw: ImageDraw.ImageDraw, sheet: Sheet, height: float, pen: int, chance: Chance
) -> None:
    """The dots that lead to a page number, or that leave room for an answer."""
    step = height * chance.between(0.2, 0.75)
    size = max(height * chance.between(0.07, 0.14), 1.5)
    left, right = _sides(sheet, 0)
    if chance.odds(0.6):
        left = 0
        right = 2 * len(sheet.coverage)
    drop = chance.between(0, 0.3) * height
    for line in sheet.lines:
        row = 2 * line.row + drop
        free = sheet.nearest[min(max(int(line.row), 0), len(sheet.nearest) - 1)] == 0
        for x in np.arange(left, right, step):
            if free[max(int(x - step) // 2, 0) : int(x + step) // 2 + 1].all():
                draw.ellipse([x, row, x + size, row + size], 255)


def _strokes(
    draw: ImageDraw.ImageDraw, sheet: Sheet, height: float, pen: int, chance: Chance
) -> None:
    """Creases, tears and wavy lines, right across the sheet."""
    side = 2 * len(sheet.coverage)
    along = np.arange(0, side, 3)
    for _ in range(1 + chance.below(3)):
        away = chance.between(0, side) + chance.around(0.03) * along
        away += chance.rng.normal(0, chance.scale(0.1, 1.2), len(along)).cumsum() / 2
        if chance.odds(0.3):
            away += (
                height * chance.between(0.03, 0.12) * np.sin(along * chance.scale(4, 14) / height)
            )
        path = np.column_stack([along, away] if chance.odds(0.5) else [away, along])
        draw.line(path.ravel().tolist(), 120 + chance.below(136), pen * (1 + chance.below(2)))


def _sides(sheet: Sheet, margin: float) -> tuple[float, float]:
    """The text's left and right ends, at the doubled size that marks are drawn in."""
    middle = len(sheet.coverage) // 2
    left = min((line.left for line in sheet.lines), default=middle)
    right = max((line.right for line in sheet.lines), default=middle)
    return 2 * left - margin, 2 * right + margin


def stamp(ribbon: Ribbon, chance: Chance) -> Grey:
    """A round or oval seal, with words around an emblem or across it, or a bare emblem."""
    y, x = np.indices((STAMP, STAMP), np.float32) - STAMP / 2
    y *= chance.between(1, 1.5) if chance.odds(0.4) else 1
    radius = np.hypot(x, y) / (STAMP / 2)
    inner = chance.between(0.55, 0.72)
    ink = np.zeros(radius.shape, np.float32)
    for ring in (0.96, inner, 0.9 if chance.odds(0.5) else 0.96):
        ink = np.maximum(ink, np.abs(radius - ring) < chance.between(0.008, 0.025))
    words = ribbon.cut(600, chance.between(20, 30), 1.0, chance)
    rows = np.clip(
        ((0.46 + inner / 2 - radius) * STAMP / 2 + len(words) / 2).astype(int), 0, len(words) - 1
    )
    columns = ((np.arctan2(y, x) + np.pi) * 95).astype(int) % words.shape[1]
    ink = np.maximum(ink, words[rows, columns] / 255 * (radius > inner) * (radius < 0.95))
    emblem = np.abs(chance.waves(radius.shape, chance.scale(8, 60))) < chance.between(0.15, 0.6)
    ink = np.maximum(ink, (emblem | emblem[:, ::-1]) & (radius < inner * chance.between(0.6, 1)))
    if chance.odds(0.35):
        ink = np.maximum(ink * (radius > 0.87), _legend(ribbon, chance) * (radius < 0.85))
    elif chance.odds(0.35):
        outline = radius + 0.15 * chance.waves(radius.shape, 60) < 0.8
        ink = ((emblem | emblem[:, ::-1]) & outline & outline[:, ::-1]).astype(np.float32)
    ink *= np.clip(0.9 + 0.35 * chance.clouds(radius.shape, 60, 0.8), 0, 1)
    image = Image.fromarray((255 * ink).astype(np.uint8))
    return np.asarray(image.rotate(chance.around(30), Image.Resampling.BILINEAR))


def _legend(ribbon: Ribbon, chance: Chance) -> Field:
    """One to three centred lines."""
    height = chance.between(20, 36)
    count = 1 + chance.below(3)
    legend = np.zeros((STAMP, STAMP), np.float32)
    for line in range(count):
        ink = ribbon.cut(0.65 * STAMP, height, 1.0, chance)
        top = round((STAMP - len(ink)) / 2 + 1.4 * height * (line - (count - 1) / 2))
        left = (STAMP - ink.shape[1]) // 2
        area = legend[top : top + len(ink), left : left + ink.shape[1]]
        np.maximum(area, ink / 255, out=area)
    return legend
