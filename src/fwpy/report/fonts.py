"""A page with its lines coloured by font."""

from itertools import cycle

from PIL import Image, ImageOps

from fwpy.io.labels import Label
from fwpy.io.pages import Page
from fwpy.page.pictures import PALETTE
from fwpy.report.document import picture, text
from fwpy.results import FontAnalysis, LineFont

NO_FAMILY = "#777777"
DOUBTFUL = 0.8


def font_overlay(page: Page, analysis: FontAnalysis) -> Image.Image:
    """The page, with each line tinted in its family's colour, or grey if it has none.

    >>> page = fwpy.read_page("examples/page.png")
    >>> font_overlay(page, fonts.analyze(page)).mode
    'RGB'
    """
    grey, colours = Image.fromarray(page.pixels), _colours(analysis)
    overlay = grey.convert("RGB")
    for line in analysis.lines:
        crop, colour = grey.crop(line.box), colours[line.family]
        if crop.width and crop.height:
            tinted = ImageOps.colorize(crop, colour, "white")
            overlay.paste(
                Image.blend(tinted, Image.new("RGB", crop.size, colour), 0.13), line.box[:2]
            )
    return overlay


def font_section(page: Page, analysis: FontAnalysis) -> str:
    """HTML for a page: the overlay, a legend, and its lines with the doubtful ones first.

    >>> page = fwpy.read_page("examples/page.png")
    >>> "Nazanin" in font_section(page, fonts.analyze(page))
    True
    """
    colours, grey = _colours(analysis), Image.fromarray(page.pixels)

    def key(family: Label | None, otherwise: str) -> str:
        return f'<span class="key" style="background:{colours[family]}"></span>{otherwise if family is None else text(family)}'

    def row(number: int, line: LineFont) -> str:
        crop = grey.crop(line.box)
        cells = (
            number,
            picture(crop, 700, "the line") if crop.width and crop.height else "",
            key(line.family, line.status),
            " ".join(name for name, on in (("bold", line.bold), ("italic", line.italic)) if on),
            f"{line.size_pt:.1f}&nbsp;pt"
            if line.size_pt
            else f"{line.size_px:.0f}&nbsp;px"
            if line.size_px
            else "",
            "" if line.probability is None else f"{line.probability:.0%}",
        )
        flag = ' class="doubtful"' if (line.probability or 0) < DOUBTFUL else ""
        return f"<tr{flag}>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"

    order = sorted(
        enumerate(analysis.lines, 1), key=lambda item: min(item[1].probability or 0, DOUBTFUL)
    )
    legend = " &emsp; ".join(
        f"{key(family, 'no family')} {share:.0%}" for family, share in analysis.summary.items()
    )
    heads = "".join(
        f"<th>{name}</th>" for name in ("Line", "", "Font", "Style", "Size", "Probability")
    )
    return (
        f"<h2>{text(page.name)}</h2><p>{legend or 'No text was found.'}</p>"
        f'<div class="sides"><div>{picture(font_overlay(page, analysis), 1400, "the page")}</div>'
        f"<table><tr>{heads}</tr>{''.join(row(*item) for item in order)}</table></div>\n"
    )


def _colours(analysis: FontAnalysis) -> dict[Label | None, str]:
    families = [family for family in analysis.summary if family is not None]
    return {None: NO_FAMILY, **dict(zip(families, cycle(PALETTE)))}
