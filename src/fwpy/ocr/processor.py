"""``ocrd-fwpy-font``: fonts written into the PAGE files of an OCR-D workspace.

OCR-D keeps all coordinates in the pixels of the original image. A page, a region or a line may also
have derived images (cropped, turned, cleaned), each with an affine map from those coordinates. A
line is read on the nearest derived image that is wanted. All the lines of one image are analysed
together, because the model lets a page's lines inform each other.
"""

import io
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from fwpy.errors import needs_extra
from fwpy.fonts.model import FontModel
from fwpy.layout import Layout, pagexml
from fwpy.layout.areas import Area
from fwpy.layout.markup import Markup, local_name, xml_text
from fwpy.ocr.annotate import analyze_lines, with_fonts
from fwpy.read.pages import Page, read_page
from fwpy.read.pixels import real_dpi
from fwpy.read.regions import Polygon
from fwpy.results import LineFont

with needs_extra("ocrd", "the OCR-D processor"):
    from ocrd import OcrdPageResult, Processor
    from ocrd_models.ocrd_page import OcrdPage, TextStyleType, parseEtree

QUARTER_TURN = 45  # degrees from which OCR-D turns an image on its side


@dataclass(frozen=True, eq=False)
class View:
    """An image, and OCR-D's record of how it was derived."""

    image: Image.Image
    coordinates: dict[str, Any]

    def page(self, dpi: float | None) -> Page:
        # As an array it loses its EXIF orientation, which OCR-D's coordinates ignore.
        mode = "RGBA" if self.image.has_transparency_data else "L"
        return Page(np.asarray(self.image.convert(mode)), dpi)

    def placed(self, polygon: Polygon) -> Polygon:
        matrix = self.coordinates["transform"]
        moved = np.round(polygon @ matrix[:2, :2].T + matrix[:2, 2], 6)
        return np.asarray(moved.clip(0, self.image.size))


class FontProcessor(Processor):
    """Writes a TextStyle on each line, and on each word that differs from its line."""

    executable = "ocrd-fwpy-font"

    def setup(self) -> None:
        name = self.parameter["model"]
        self.fonts = FontModel.load(self.resolve_resource(name)) if name else FontModel.pretrained()
        self.among = _listed(self.parameter["among"]) or None
        self.unwanted = set(_listed(self.parameter["feature_filter"]))
        # A wrong name then stops the run at once, and forked workers share what is fitted.
        self.fonts.fitted()
        self.fonts.names().among(self.among)

    def process_page_pcgts(self, *input_pcgts: Any, page_id: str | None = None) -> Any:
        """Name the font, the weight, the slant and the size of a page's lines and words.

        A page that has no lines yet gets one TextStyle, with the font of most of its text.
        """
        (pcgts,) = input_pcgts
        page = pcgts.get_Page()
        markup = Markup(pcgts.etree, is_html=False, declared=True)
        (sheet,) = pagexml.layout_pages(markup.root)
        whole = self._page_view(page, page_id)
        dpi = self.parameter["dpi"] or _image_dpi(page, whole) or sheet.dpi
        layout = Layout(Path(page_id or ""), "page", markup, [sheet])
        fonts = dict(self._line_fonts(pcgts, sheet.lines, whole, dpi))
        content = with_fonts(layout, [(line, fonts[line]) for line in sheet.lines])
        result = OcrdPage(*parseEtree(io.BytesIO(content), silence=True))
        if not sheet.lines:
            self._name_page(result.get_Page(), whole.page(dpi))
        return OcrdPageResult(result)

    def _line_fonts(
        self, pcgts: Any, lines: list[Area], whole: View, dpi: float | None
    ) -> Iterator[tuple[Area, LineFont]]:
        groups = defaultdict(list)
        for line in lines:
            holders = [line.element, *line.element.iterancestors()][::-1]
            segments = [pcgts.revmap[holder] for holder in holders if _is_segment(holder)]
            while segments and not self._has_own_view(segments[-1]):
                segments.pop()
            groups[tuple(segment.id for segment in segments)].append((segments, line))
        for group in groups.values():
            view = whole
            for segment in group[0][0]:
                view = self._segment_view(segment, view)
            own = [line for _, line in group]
            analysis = analyze_lines(self.fonts, view.page(dpi), own, view.placed, self.among)
            yield from zip(own, analysis.lines, strict=True)

    def _page_view(self, page: Any, page_id: str | None) -> View:
        derived = page.get_AlternativeImage()
        # No affine map leads to a dewarped page, so later coordinates hold on it and on no other.
        dewarped = [image for image in derived if "dewarped" in _features(image)]
        page.set_AlternativeImage(self._wanted(dewarped or derived) or dewarped)
        image, coordinates, _ = self.workspace.image_from_page(
            page, page_id, feature_filter=_skew_filter(page)
        )
        return View(image, coordinates)

    def _segment_view(self, segment: Any, parent: View) -> View:
        # OCR-D opens a segment's last image whichever it has chosen, so it is shown only one.
        segment.set_AlternativeImage(self._segment_images(segment)[-1:])
        image, coordinates = self.workspace.image_from_segment(
            segment, parent.image, parent.coordinates, feature_filter=_skew_filter(segment)
        )
        return View(image, coordinates)

    def _has_own_view(self, segment: Any) -> bool:
        turned = abs(getattr(segment, "orientation", None) or 0) > QUARTER_TURN
        return turned or bool(self._segment_images(segment))

    def _segment_images(self, segment: Any) -> list[Any]:
        """A dewarped line or region is left out: its words' coordinates do not hold on it."""
        wanted = self._wanted(segment.get_AlternativeImage())
        return [image for image in wanted if "dewarped" not in _features(image)]

    def _wanted(self, images: list[Any]) -> list[Any]:
        return [image for image in images if not _features(image) & self.unwanted]

    def _name_page(self, page: Any, image: Page) -> None:
        family = self.fonts.analyze(image, among=self.among).family
        if family is not None:
            style = page.get_TextStyle() or TextStyleType()
            style.set_fontFamily(xml_text(family))
            page.set_TextStyle(style)


def _listed(text: str) -> list[str]:
    return [name.strip() for name in text.replace("،", ",").split(",") if name.strip()]


def _features(image: Any) -> set[str]:
    return set(_listed(image.get_comments() or ""))


def _is_segment(element: Any) -> bool:
    return local_name(element).endswith(("Region", "TextLine"))


def _skew_filter(holder: Any) -> str:
    """Stop OCR-D from levelling an image anew, which roughens the letters. Skew does no harm."""
    stored = any("deskewed" in _features(image) for image in holder.get_AlternativeImage())
    return "" if stored else "deskewed"


def _image_dpi(page: Any, whole: View) -> float | None:
    # Without ImageMagick, OCR-D takes 300 dpi for 762 in a TIFF that counts by the centimetre.
    if Path(page.imageFilename).is_file():
        return read_page(page.imageFilename).dpi
    return real_dpi(whole.coordinates.get("DPI", 0))
