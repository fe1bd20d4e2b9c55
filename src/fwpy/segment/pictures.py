"""Pictures of a prepared page, for the plots and the reports."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from fwcore.runs import Runs, paint_runs
from fwpy.segment import network
from fwpy.segment.lines import blank_outside
from fwpy.segment.page import PreparedPage, join_runs
from fwpy.segment.survey import survey

# Okabe and Ito's colours, which colour-blind readers can tell apart, then two more.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f3c8d", "#8c6d31")
LEFT_OUT = "#f4a6a0"
CORE = "#f0e442"


def painted(page: PreparedPage, layers: Iterable[tuple[Sequence[Runs], str]]) -> Image.Image:
    """The page faded, with each layer's runs in its colour."""
    height, width = page.page.pixels.shape
    picture = Image.fromarray(page.page.pixels // 6 + 213).convert("RGB")
    for parts, colour in layers:
        mask = Image.fromarray(paint_runs(join_runs(parts), (height, width)))
        picture.paste(ImageColor.getrgb(colour), mask=mask)
    return picture


def used_ink(page: PreparedPage) -> Image.Image:
    """The ink that is judged in blue, and what was left out in pale red."""
    return painted(page, [([page.marks], LEFT_OUT), ([page.runs], PALETTE[0])])


def coloured_lines(page: PreparedPage) -> Image.Image:
    lines = [line.runs for line in page.lines]
    picture = painted(page, [(lines[index::4], colour) for index, colour in enumerate(PALETTE[:4])])
    draw = ImageDraw.Draw(picture)
    for number, line in enumerate(page.lines):
        width = 1 + max(picture.size) // 1200
        draw.polygon(line.polygon.ravel().tolist(), outline=PALETTE[number % 4], width=width)
    return picture


def seen_by_network(page: PreparedPage) -> Image.Image:
    """The network's ink, blue for print and orange for handwriting, over the lines' cores."""
    picture = painted(page, [])
    for sight in survey(blank_outside(page.page.pixels, page.inside)):
        maps = sight.maps
        corner = round(maps.origin[0]), round(maps.origin[1])
        rows, columns = maps.ink.shape
        size = round(columns / maps.zoom), round(rows / maps.zoom)
        planes = (maps.cores, 2), (maps.ink, 1), (maps.traits[network.HANDWRITING], 8)
        cores, ink, by_hand = (
            Image.fromarray((255 / (1 + np.exp(-network.decoded(plane)))).astype(np.uint8)).resize(
                size, Image.Resampling.BILINEAR, (0, 0, columns / step, rows / step)
            )
            for plane, step in planes
        )
        colours = Image.new("RGB", size, PALETTE[0])
        colours.paste(ImageColor.getrgb(PALETTE[1]), mask=by_hand)
        picture.paste(ImageColor.getrgb(CORE), corner, cores)
        picture.paste(colours, corner, ink)
    return picture


def reduced(picture: Image.Image, side: int) -> Image.Image:
    small = picture.copy()
    small.thumbnail((side, side), Image.Resampling.LANCZOS)
    return small
