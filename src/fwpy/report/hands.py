"""A document's pages, coloured by hand."""

from collections.abc import Sequence
from colorsys import hsv_to_rgb
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw, ImageOps

from fwpy.read.pages import Page
from fwpy.report.document import HANDWRITING, page_heading, picture, text
from fwpy.report.legend import with_legend
from fwpy.report.ratios import percent
from fwpy.results import Hand, HandLine, Hands
from fwpy.segment.pictures import PALETTE

PAGE_SIDE = 1400  # pixels
TINT = 0.08
LINE_MARGIN = 3  # pixels around a line's polygon


def hands_overlay(found: Hands, page: int = 0) -> Image.Image:
    """Draw a page with each hand's ink in its colour, above a legend.

    Parameters
    ----------
    found : Hands
        The result of ``find_hands``.
    page : int
        The place of the page among ``found.pages``, from 0. The page is read again.

    Returns
    -------
    PIL.Image.Image
        The page at its own size, with the legend added below it. Ink that has no hand is grey.

    Raises
    ------
    FwpyError
        If the page can no longer be read.

    Examples
    --------
    >>> import fwpy
    >>> found = fwpy.WriterIdentifier().find_hands(fwpy.examples.path("two-hands.png"))
    >>> fwpy.report.hands_overlay(found).save(fwpy.examples.scratch("hands.png"))
    """
    drawn = _coloured(found, page, found.pages[page].read())
    keys = [(_colour(hand.number), str(hand.label)) for hand in _hands_on(found, page)]
    return with_legend(drawn, keys)


def hands_section(found: Hands, page: int = 0, folder: Path | None = None) -> str:
    """Write the HTML for a page: a legend, and the page coloured by hand.

    Parameters
    ----------
    found : Hands
        The result of ``find_hands``.
    page : int
        The place of the page among ``found.pages``, from 0. The page is read again.
    folder : Path, optional
        An absolute path is shown from this folder on if it lies there, or else as the file's name.

    Returns
    -------
    str
        A section for ``Report.add``. A report that holds it is private.

    Raises
    ------
    FwpyError
        If the page can no longer be read.

    Examples
    --------
    >>> import fwpy
    >>> found = fwpy.examples.writers().find_hands(fwpy.examples.path("two-hands.png"))
    >>> "hand-c" in fwpy.report.hands_section(found)
    True
    """
    read = found.pages[page].read()
    lines = found.on_page(page)
    keys = [_key(hand, lines) for hand in _hands_on(found, page)]
    legend = "<br>".join(keys) or "There is too little handwriting to tell a hand."
    drawn = picture(_coloured(found, page, read), PAGE_SIDE, "the page, coloured by hand")
    return (
        f'{HANDWRITING}{page_heading(read, folder)}<p>{legend}</p><div class="page">{drawn}</div>'
        "</section>\n"
    )


def _colour(hand: int) -> str:
    if hand < len(PALETTE):
        return PALETTE[hand]
    # Steps of the golden angle never repeat a hue.
    red, green, blue = (round(255 * part) for part in hsv_to_rgb(hand * 0.382 % 1, 0.85, 0.7))
    return f"#{red:02x}{green:02x}{blue:02x}"


def _hands_on(found: Hands, page: int) -> list[Hand]:
    numbers = {line.hand for line in found.on_page(page) if line.hand is not None}
    return [found.hands[number] for number in sorted(numbers)]


def _key(hand: Hand, lines: Sequence[HandLine]) -> str:
    count = sum(line.hand == hand.number for line in lines)
    match = "" if hand.probability is None else f", best match at {percent(hand.probability)}"
    return (
        f'<span class="key" style="background: {_colour(hand.number)}"></span>'
        f"<b>{text(hand.label)}</b>{match}: {count} of this page's {len(lines)} lines, "
        f"and {hand.share:.0%} of all the handwriting"
    )


def _coloured(found: Hands, page: int, read: Page) -> Image.Image:
    grey = ImageOps.autocontrast(Image.fromarray(read.pixels), (0.2, 30))
    drawn = ImageOps.colorize(grey, "#888888", "white")
    lines = found.on_page(page)
    for hand in _hands_on(found, page):
        own = [line for line in lines if line.hand == hand.number]
        covered = Image.new("L", grey.size)
        region = Image.new("L", grey.size)
        for line in own:
            corners = [*line.polygon, line.polygon[0]]
            ImageDraw.Draw(covered).polygon(corners, 255)
            ImageDraw.Draw(covered).line(corners, 255, 2 * LINE_MARGIN)
        for number, corners_of_region in hand.regions:
            if number == own[0].page:
                ImageDraw.Draw(region).polygon(corners_of_region, 255)
        colour = _colour(hand.number)
        inked = ImageOps.colorize(grey, colour, "white")
        washed = Image.blend(inked, Image.new("RGB", grey.size, colour), TINT)
        drawn.paste(washed, mask=ImageChops.darker(covered, region))
    return drawn
