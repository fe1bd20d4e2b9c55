"""A page with its words coloured by font."""

from collections import Counter
from itertools import cycle
from pathlib import Path

from PIL import Image, ImageOps

from fwpy.labels import Label
from fwpy.read.pages import Page
from fwpy.report.document import page_heading, picture, text
from fwpy.report.legend import with_legend
from fwpy.results import FontAnalysis, LineFont, WordStyle
from fwpy.segment.pictures import PALETTE

NO_FAMILY = "#777777"
TINT = 0.13
DOUBTFUL = 0.8  # a probability
SCRIPTS = {"arabic": "unknown", "latin": "Latin", "other": "numbers or signs"}
PAGE_SIDE, LINE_SIDE = 1400, 700  # pixels
COLUMNS = ("Line", "", "Font", "Style", "Size", "Probability", "Candidates", "Words")


def font_overlay(page: Page, analysis: FontAnalysis, *, legend: bool = True) -> Image.Image:
    """Draw a page with each word in its family's colour, or in grey if it has none.

    Parameters
    ----------
    page : Page
        The page that was analysed.
    analysis : FontAnalysis
        What ``analyze`` gave for it.
    legend : bool, default True
        Add a strip below the page that names the colours. The page's own pixels stay where they
        are.

    Returns
    -------
    PIL.Image.Image
        The picture, in RGB.

    Examples
    --------
    >>> import fwpy
    >>> page = fwpy.read_page(fwpy.examples.path("page.png"))
    >>> analysis = fwpy.FontRecognizer.pretrained().analyze(page)
    >>> fwpy.report.font_overlay(page, analysis).mode
    'RGB'
    """
    grey = Image.fromarray(page.pixels)
    colours = _colours(analysis)
    overlay = grey.convert("RGB")
    for part in (part for line in analysis.lines for part in line.words or [line]):
        crop = grey.crop(part.box)
        colour = colours[part.family]
        if crop.width and crop.height:
            inked = ImageOps.colorize(crop, colour, "white")
            wash = Image.new("RGB", crop.size, colour)
            overlay.paste(Image.blend(inked, wash, TINT), part.box[:2])
    entries = [
        (colours[family], f"{'no family' if family is None else family}: {share:.0%}")
        for family, share in analysis.summary.items()
    ]
    return with_legend(overlay, entries) if legend else overlay


def font_section(page: Page, analysis: FontAnalysis, folder: Path | None = None) -> str:
    """Write a page's part of a report: the overlay, a legend, and a table of the lines.

    The doubtful lines come first.

    Parameters
    ----------
    page : Page
        The page that was analysed.
    analysis : FontAnalysis
        What ``analyze`` gave for it.
    folder : Path, optional
        An absolute path is shown from this folder on if it lies there, and otherwise as the file's
        name.

    Returns
    -------
    str
        HTML for ``Report.add``.

    Examples
    --------
    >>> import fwpy
    >>> page = fwpy.read_page(fwpy.examples.path("page.png"))
    >>> analysis = fwpy.FontRecognizer.pretrained().analyze(page)
    >>> "Nazanin" in fwpy.report.font_section(page, analysis)
    True
    """
    grey = Image.fromarray(page.pixels)
    colours = _colours(analysis)
    legend = " &emsp; ".join(
        f"{_key(family, colours[family], 'no family')} {share:.0%}"
        for family, share in analysis.summary.items()
    )
    overlay = picture(font_overlay(page, analysis, legend=False), PAGE_SIDE, "the page")
    heads = "".join(f"<th>{name}</th>" for name in COLUMNS)
    numbered = list(enumerate(analysis.lines, 1))
    numbered.sort(key=lambda item: min(item[1].probability or 0, DOUBTFUL))
    rows = "".join(_row(number, line, grey, colours[line.family]) for number, line in numbered)
    return (
        f"{page_heading(page, folder)}<p>{legend or 'No text was found.'}</p>"
        f'<div class="fonts"><div>{overlay}</div><table><tr>{heads}</tr>{rows}</table></div>\n'
    )


def _row(number: int, line: LineFont, grey: Image.Image, colour: str) -> str:
    crop = grey.crop(line.box)
    likely = [one for one in line.candidates if round(one.probability, 2)]
    cells = (
        number,
        picture(crop, LINE_SIDE, "the line") if crop.width and crop.height else "",
        _key(line.family, colour, "handwriting" if line.kind == "handwriting" else line.status),
        _style(line),
        _size(line),
        "" if line.probability is None else f"{line.probability:.0%}",
        "<br>".join(f"{text(one.label)} {one.probability:.0%}" for one in likely),
        _words(line),
    )
    flag = ' class="doubtful"' if (line.probability or 0) < DOUBTFUL else ""
    return f"<tr{flag}>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"


def _style(part: LineFont | WordStyle) -> str:
    return " ".join(name for name, on in (("bold", part.bold), ("italic", part.italic)) if on)


def _words(line: LineFont) -> str:
    """How many there are of each font or script, and style."""
    counts = Counter(
        f"{SCRIPTS[word.script] if word.family is None else text(word.family)} {_style(word)}"
        for word in line.words
    )
    return "<br>".join(f"{count} {name.strip()}" for name, count in counts.most_common())


def _key(family: Label | None, colour: str, otherwise: str) -> str:
    name = otherwise if family is None else text(family)
    return f'<span class="key" style="background:{colour}"></span>{name}'


def _size(line: LineFont) -> str:
    if line.size_pt:
        return f"{line.size_pt:.1f}&nbsp;pt"
    return f"{line.size_px:.0f}&nbsp;px" if line.size_px else ""


def _colours(analysis: FontAnalysis) -> dict[Label | None, str]:
    named = dict.fromkeys([*analysis.summary, *(line.family for line in analysis.lines)])
    families = [family for family in named if family is not None]
    return {None: NO_FAMILY, **dict(zip(families, cycle(PALETTE)))}
