"""Pictures of a prepared page, for the plots and the reports."""

from collections.abc import Iterable, Sequence

from PIL import Image, ImageColor

from fwcore.runs import Runs, paint_runs
from fwpy.segment.page import PreparedPage, join_runs

# Okabe and Ito's colours, which colour-blind readers can tell apart, then two more.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f3c8d", "#8c6d31")
LEFT_OUT = "#f4a6a0"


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
    return painted(page, [(lines[index::4], colour) for index, colour in enumerate(PALETTE[:4])])


def reduced(picture: Image.Image, side: int) -> Image.Image:
    small = picture.copy()
    small.thumbnail((side, side), Image.Resampling.LANCZOS)
    return small
