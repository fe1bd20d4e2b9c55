"""Annotating a layout file with the fonts of its image."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fwpy.errors import InputError
from fwpy.fonts.model import FontModel
from fwpy.layout import Layout, read_layout
from fwpy.layout.areas import Area, LayoutPage
from fwpy.layout.placing import place
from fwpy.ocr import alto, hocr, pagexml
from fwpy.ocr.styles import Mark, Note, marks, notes
from fwpy.read.folders import image_files, visible_files
from fwpy.read.pages import Page, Source, count_pages, read_pages
from fwpy.read.regions import Polygon
from fwpy.results import FontAnalysis, LineFont
from fwpy.write.files import replacing
from fwpy.write.overwriting import check_output

PathLike = str | os.PathLike[str]
_FORMATS = {"hocr": hocr, "alto": alto, "page": pagexml}
_LAYOUT_SUFFIXES = (".xml", ".hocr", ".html", ".xhtml", ".alto", ".page")


def annotate(
    layout: PathLike,
    image: Source,
    output: PathLike,
    model: FontModel | None = None,
    *,
    dpi: float | None = None,
    in_place: bool = False,
) -> list[FontAnalysis]:
    """Write a copy of an OCR engine's output with the font of each line and word.

    That is the family, weight, slant and size in points, a line's kind and candidates, and a word's
    script. It needs the ``ocr`` extra.

    Parameters
    ----------
    layout : path
        An hOCR, ALTO 2 to 4 or PAGE file. Everything else in it is kept, and so are the family and
        the size that it states for a line on which the model abstains.
    image : path, bytes, file, PIL image, array or Page
        The image that the engine read. Its pages pair in order with the layout's.
    output : path
        The file to write. It is replaced whole or not at all.
    model : FontRecognizer, optional
        By default, the shipped model.
    dpi : float, optional
        The pixels to an inch of paper, if the files state none or a wrong one.
    in_place : bool, default False
        Allow ``output`` to be ``layout`` itself.

    Returns
    -------
    list of FontAnalysis
        One for each page, with its boxes in the pixels that ``read_page`` gives.

    Raises
    ------
    InputError
        If the layout is malformed, has no coordinates, or differs from the image in its size or its
        number of pages.
    FileError
        If a file cannot be read or written.

    Examples
    --------
    >>> import fwpy
    >>> layout, image = fwpy.examples.path("page.hocr"), fwpy.examples.path("page.png")
    >>> pages = fwpy.ocr.annotate(layout, image, fwpy.examples.scratch("fonts.hocr"))
    >>> pages[0].lines[0].family
    'Titr'
    """
    check_output(output, [] if in_place else [layout])
    document = read_layout(layout)
    fonts = model or FontModel.pretrained()
    if (count := count_pages(image)) != len(document.pages):
        raise InputError(f"{layout}: has {len(document.pages)} pages, but its image has {count}")
    if any(sheet.unplaced and not sheet.lines for sheet in document.pages):
        raise InputError(f"{layout}: its lines have no boxes or polygons")
    analyses = [
        _analyze_sheet(fonts, sheet, page, layout)
        for sheet, page in zip(document.pages, read_pages(image, dpi), strict=True)
    ]
    areas = [line for sheet in document.pages for line in sheet.lines]
    answers = [line for analysis in analyses for line in analysis.lines]
    content = with_fonts(document, zip(areas, answers, strict=True))
    with replacing(output) as draft:
        draft.write_bytes(content)
    return analyses


def _analyze_sheet(fonts: FontModel, sheet: LayoutPage, page: Page, name: PathLike) -> FontAnalysis:
    placement = place(sheet, page, name)
    # A stated size has been checked, so a box that strays is the host's slip and not a misfit.
    corner = np.array(page.pixels.shape[::-1]) if sheet.size else None
    page = replace(page, dpi=page.dpi or placement.dpi(sheet))
    return analyze_lines(fonts, page, sheet.lines, lambda shape: placement(shape).clip(0, corner))


def analyze_lines(
    fonts: FontModel,
    page: Page,
    lines: Sequence[Area],
    placed: Callable[[Polygon], Polygon],
    among: Sequence[str] | None = None,
) -> FontAnalysis:
    """The fonts of a layout's lines and words, whose outlines ``placed`` brings onto the page."""
    boxes = [placed(line.polygon) for line in lines]
    words = [[placed(word.polygon) for word in line.parts] for line in lines]
    return fonts.analyze(page, boxes, words, among=among)


def with_fonts(document: Layout, lines: Iterable[tuple[Area, LineFont]]) -> bytes:
    """The file's new content, with each line's font written into it."""
    writer = _FORMATS[document.kind]
    found: list[Mark] = []
    noted: list[Note] = []
    for line, font in lines:
        found += marks(line, font, writer.has_style)
        noted += notes(line, font)
    content: bytes = writer.write(document, found, noted)
    return content


def pair_files(layouts: PathLike, images: PathLike) -> list[tuple[Path, list[Path]]]:
    """Pair the layout files of one folder with the images of another, by name and subfolder.

    ``scan.hocr``, ``scan.alto.xml`` and ``scan.tif.xml`` all belong to ``scan.tif``.

    Parameters
    ----------
    layouts : path
        The folder of hOCR, ALTO or PAGE files.
    images : path
        The folder of images, which may be the same.

    Returns
    -------
    list of (Path, list of Path)
        Each layout with the images that match it. Only one image makes a usable pair.

    Examples
    --------
    >>> import fwpy
    >>> folder = fwpy.examples.path()
    >>> [(layout.name, found[0].name) for layout, found in fwpy.ocr.pair_files(folder, folder)]
    [('page.hocr', 'page.png')]
    """
    by_name = defaultdict(list)
    for image in image_files(Path(images)):
        name = image.relative_to(images)
        for key in {name, name.with_suffix("")}:
            by_name[key].append(image)
    pairs = []
    for layout in visible_files(Path(layouts)):
        name = layout.relative_to(layouts)
        if name.suffix.lower() in _LAYOUT_SUFFIXES:
            name = name.with_suffix("")
            while name not in by_name and name.suffix.lower() in _LAYOUT_SUFFIXES:
                name = name.with_suffix("")
            pairs.append((layout, by_name.get(name, [])))
    return pairs
