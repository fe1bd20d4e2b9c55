"""The ink that was compared, and the shapes that counted most, cut from it."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont, ImageOps

from fwcore.outlines import Outlines
from fwpy.encode.hand_ink import StandardInk
from fwpy.report.document import picture
from fwpy.report.ratios import AGAINST, FOR, signed
from fwpy.results import Box
from fwpy.segment.frames import level_frame
from fwpy.segment.page import PreparedPage, box_of
from fwpy.segment.pictures import used_ink
from fwpy.writers.attribution import IN_A_ROW, Attribution, Shape, Sides, shapes_of

PAGE_SIDE, CUT_SIZE = 1100, (300, 190)  # pixels
CUT_HEIGHT = 1.7  # line heights, unless the shape needs more
WASH = "30"  # the opacity of a frame's inside, in hexadecimal
LETTER_HEIGHT = 32  # in standard units
INK_KEY = (
    '<p class="note">Ink that was used is blue, and ink that was left out is pale red. Frames '
    "mark the shapes that are cut out below.</p>"
)


def ink_figure(page: PreparedPage, title: str, sample: int, found: Attribution | None) -> str:
    """A sample's used ink under a ``title`` in HTML, with its amount and its shapes' places."""
    drawn = used_ink(page)
    window = _window(page)
    size = max(10, round(max(window[2] - window[0], window[3] - window[1]) / 48))
    draw = ImageDraw.Draw(drawn, "RGBA")
    font = ImageFont.load_default(size)
    for mark, colour, shape in _marked(found) if found else ():
        if shape.sample == sample:
            x0, y0, x1, y1 = shape.box
            draw.rectangle(
                (x0 - 3, y0 - 3, x1 + 3, y1 + 3), colour + WASH, colour, max(1, size // 10)
            )
            corner = x0, max(y0 - 1.3 * size, window[1])
            draw.text(corner, mark, colour, font, stroke_width=size // 10, stroke_fill="white")
    image = picture(drawn.crop(window), PAGE_SIDE, "the ink that was used")
    return f"<figure><figcaption>{title}<br>{_amount(page)}</figcaption>{image}</figure>"


def shape_tables(found: Attribution, pages: Sequence[PreparedPage], known: str = "Known") -> str:
    """The shapes for and against, the questioned above the known. The first page is questioned."""
    tables = (
        ("for one writer", found.support, "F", FOR),
        ("against one writer", found.against, "A", AGAINST),
    )
    return "".join(
        f'<div class="whole"><h4>The shapes that count most {side}</h4>'
        f"{_table(sides, letter, colour, pages, known)}</div>"
        for side, sides, letter, colour in tables
    )


def _marked(found: Attribution) -> list[tuple[str, str, Shape]]:
    kinds = ("F", FOR, found.support), ("A", AGAINST, found.against)
    return [
        (f"{letter}{number}", colour, shape)
        for letter, colour, sides in kinds
        for shapes in sides
        for number, shape in enumerate(shapes, 1)
    ]


def _table(
    sides: Sides, letter: str, colour: str, pages: Sequence[PreparedPage], known: str
) -> str:
    if not any(sides):
        return "<p>There are none.</p>"

    def cell(shape: Shape) -> str:
        image = picture(_cut(shape, pages[shape.sample], colour), CUT_SIZE[0], "a shape")
        return f"<td>{image}<br>{signed(shape.weight, 3)}</td>"

    count, rows = max(map(len, sides)), ""
    for start in range(0, count, IN_A_ROW):
        stop = min(start + IN_A_ROW, count)
        head = "".join(f"<th>{letter}{number + 1}</th>" for number in range(start, stop))
        rows += f"<tr><th></th>{head}</tr>"
        for name, shapes in zip(("Questioned", known), sides, strict=True):
            cells = "".join(map(cell, shapes[start:stop]))
            if cells or not start:
                rows += f"<tr><th>{name}</th>{cells or '<td>none</td>'}</tr>"
    return f'<table class="shapes">{rows}</table>'


def _cut(shape: Shape, page: PreparedPage, colour: str) -> Image.Image:
    """The shape in colour, level, with its surroundings in grey."""
    x0, y0, x1, y1 = shape.box
    line_height = float(np.median([line.height for line in page.lines]))
    frame = level_frame(page.angle)
    level = shape.outlines.points @ frame.T
    extent = np.ptp(level, axis=0) * 1.15 / CUT_SIZE
    step = max(CUT_HEIGHT * line_height / CUT_SIZE[1], *extent)  # pixels of the page to one of ours
    reach = int(step * np.hypot(*CUT_SIZE) / 2) + 2
    centre = (level.min(0) + level.max(0)) / 2 @ frame
    left, top = np.rint(centre).astype(int) - reach
    grey = Image.new("L", (2 * reach, 2 * reach), int(np.median(page.page.pixels[y0:y1, x0:x1])))
    grey.paste(Image.fromarray(page.page.pixels), (-left, -top))
    drawn = ImageOps.colorize(ImageOps.autocontrast(grey, (0.2, 40)), "#b0b0b0", "white")
    moved = Outlines(shape.outlines.points - (left, top), shape.outlines.starts)
    drawn.paste(ImageColor.getrgb(colour), mask=Image.fromarray(moved.fill(grey.size)))
    drawn = drawn.rotate(np.degrees(page.angle), Image.Resampling.BICUBIC, fillcolor="white")
    width, height = np.multiply(CUT_SIZE, step / 2)
    box = reach - width, reach - height, reach + width, reach + height
    return drawn.resize(CUT_SIZE, Image.Resampling.LANCZOS, box)


def _window(page: PreparedPage) -> Box:
    """The part of the page around the lines, or all of it if there are none."""
    height, width = page.page.pixels.shape
    if not page.lines:
        return 0, 0, width, height
    x0, y0, x1, y1 = box_of(page.runs)
    margin = round(max(x1 - x0, y1 - y0) / 16)
    return (
        max(x0 - margin, 0),
        max(y0 - margin, 0),
        min(x1 + margin, width),
        min(y1 + margin, height),
    )


def _amount(page: PreparedPage) -> str:
    if not page.lines:
        return '<span class="note">No ink was used.</span>'
    ink = StandardInk.of(page)
    strokes = ink.amount / 2 / LETTER_HEIGHT  # an outline runs along both sides of a stroke
    region = ""
    if page.inside is not None:
        box = Image.fromarray(page.inside).getbbox()
        region = f" Only a region was judged: {page.inside.mean():.0%} of the page, within {box}."
    return (
        f'<span class="note">Lines: {len(page.lines)}. Pieces of ink: '
        f"{len(shapes_of(ink.outlines))}. Length of stroke: {strokes:,.0f} letter heights."
        f"{region}</span>"
    )
