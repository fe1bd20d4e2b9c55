"""Annotating a layout file with the fonts of its image."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from fwpy.errors import InputError
from fwpy.fonts.model import FontModel
from fwpy.layout import read_layout
from fwpy.layout.placing import place
from fwpy.ocr import alto, hocr, pagexml
from fwpy.ocr.styles import Mark, Note, marks, notes
from fwpy.read.pages import Source, count_pages, read_pages
from fwpy.read.samples import image_files, visible_files
from fwpy.results import FontAnalysis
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
    """Write ``layout`` to ``output`` with the font of each line and word.

    That is its family, weight, slant and size in points, a line's kind and candidates, and a word's
    script.

    Parameters
    ----------
    layout : an hOCR, ALTO 2 to 4 or PAGE file. Everything else in it is kept, and so are the family
        and the size that it states for a line on which the model abstains.
    image : its pages pair in order with the layout's.
    output : may be the layout itself only with ``in_place``.
    model : the shipped one by default.
    dpi : the pixels to an inch of paper, if the files state none or a wrong one.

    Returns
    -------
    An analysis for each page, with its boxes in the pixels that ``read_page`` gives.

    >>> pages = annotate("examples/page.hocr", "examples/page.png", tmp_path / "fonts.hocr")
    >>> pages[0].lines[0].family
    'Titr'
    """
    check_output(output, [] if in_place else [layout])
    document, fonts = read_layout(layout), model or FontModel.pretrained()
    if (count := count_pages(image)) != len(document.pages):
        raise InputError(f"{layout}: has {len(document.pages)} pages, but its image has {count}")
    if any(sheet.unplaced and not sheet.lines for sheet in document.pages):
        raise InputError(f"{layout}: its lines have no boxes or polygons")
    writer = _FORMATS[document.kind]
    found, noted = list[Mark](), list[Note]()
    analyses = []
    for sheet, page in zip(document.pages, read_pages(image, dpi), strict=True):
        placement = place(sheet, page, layout)
        # A stated size has been checked, so a box that strays is the host's slip and not a misfit.
        corner = np.array(page.pixels.shape[::-1]) if sheet.size else None
        boxes = [placement(line.polygon).clip(0, corner) for line in sheet.lines]
        words = [[placement(word.polygon) for word in line.parts] for line in sheet.lines]
        analysis = fonts.analyze(replace(page, dpi=page.dpi or placement.dpi(sheet)), boxes, words)
        analyses.append(analysis)
        for line, font in zip(sheet.lines, analysis.lines, strict=True):
            found += marks(line, font, writer.has_style)
            noted += notes(line, font)
    content = writer.write(document, found, noted)
    with replacing(output) as draft:
        draft.write_bytes(content)
    return analyses


def pair_files(layouts: PathLike, images: PathLike) -> list[tuple[Path, list[Path]]]:
    """Each layout file of a folder, with the images of the same name and subfolder: ideally one.

    ``scan.hocr``, ``scan.alto.xml`` and ``scan.tif.xml`` all belong to ``scan.tif``.

    >>> [(layout.name, found[0].name) for layout, found in pair_files("examples", "examples")]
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
