"""The segmenters: one for all of a page's text, and one for its handwriting."""

import math
from dataclasses import replace
from typing import Any

from fwpy.read.samples import ImageLike, as_sample
from fwpy.segment.lines import blank_outside, detect_lines
from fwpy.segment.page import PreparedPage, usual_angle
from fwpy.segment.pens import with_neat_hands
from fwpy.segment.regions import region_mask

ONLY_PRINT = "it holds only print (keep_print, or --keep-print, judges that too)"


def prepare_page(
    image: ImageLike, region: Any = None, *, angle: float | None = None
) -> PreparedPage:
    """Find the lines of text on a page.

    Parameters
    ----------
    image : path, bytes, PIL image, array, Page or Sample
        The page.
    region : box, polygon, mask or Zones, optional
        The only part of the page to look at. A box is (x0, y0, x1, y1), in pixels.
    angle : float, optional
        Which way up the text is, in radians clockwise. Only the skew around it is then sought.

    Returns
    -------
    PreparedPage
        The page with its lines in reading order.

    Examples
    --------
    >>> import fwpy
    >>> len(fwpy.prepare_page(fwpy.examples.path("page.png")).lines)
    9
    """
    sample = as_sample(image, region)
    page = sample.read()
    inside = None if sample.region is None else region_mask(sample.region, page)
    lines = detect_lines(blank_outside(page.pixels, inside), angle)
    return PreparedPage(page, lines, usual_angle(lines), inside)


def find_handwriting(image: ImageLike, keep_print: bool = False) -> PreparedPage:
    """Find the handwritten lines on a page.

    Parameters
    ----------
    image : path, bytes, PIL image, array, Page or Sample
        The page.
    keep_print : bool, default False
        Whether to take all the text for handwriting. By default print is left out, and so are lines
        that lie across the others.

    Returns
    -------
    PreparedPage
        The page with its lines in reading order. If it has none, its ``problem`` says why.

    Examples
    --------
    >>> import fwpy
    >>> len(fwpy.find_handwriting(fwpy.examples.path("questioned.png")).lines)
    4
    >>> fwpy.find_handwriting(fwpy.examples.path("page.png")).lines
    []
    """
    page = prepare_page(image)
    if keep_print or not page.lines:
        return page
    lines = [line for line in with_neat_hands(page.lines) if line.kind == "handwriting"]
    # A hand is described in the page's direction. What lies across that is a note or a binding.
    angle = usual_angle(lines)
    lines = [line for line in lines if math.cos(line.angle - angle) > 0.5]
    return replace(page, lines=lines, angle=angle, problem=ONLY_PRINT)
