"""The pixels of a page that a user's region covers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from fwpy.arrays import Flags
from fwpy.errors import InputError
from fwpy.read.pages import Page, read_page
from fwpy.read.regions import Polygon, Zones, parse_region, polygon_of, region_array


def region_mask(region: Any, page: Page) -> Flags:
    """Which of the page's pixels a box, a polygon, a mask or a layout's zones cover."""
    shape = page.pixels.shape
    if hasattr(region, "__fspath__"):
        region = str(region)
    if isinstance(region, str):
        region = parse_region(region)
    if isinstance(region, str | Image.Image):
        region = read_page(region).pixels > 127
    if isinstance(region, Zones):
        from fwpy.layout import zone_outlines  # it needs an extra

        polygons = zone_outlines(region.path, page, region.names)
        return _polygon_mask(polygons, shape)
    values = region_array(region)
    if values.shape == shape:
        return values.astype(bool)
    is_box = (
        values.shape == (4,)
        and values.dtype.kind in "iuf"
        and bool((values == values.round()).all())
    )
    if values.ndim == 2 and (values.dtype == bool or values.shape[1] > 2):
        raise InputError(f"{page.name}: the mask has shape {values.shape} and the page {shape}")
    mask = _box_mask(values, shape) if is_box else _polygon_mask([polygon_of(values)], shape)
    if not mask.any():
        raise InputError(
            f"{page.name}: the region lies outside the page of {shape[1]} × {shape[0]} pixels"
        )
    return mask


def _box_mask(box: NDArray[Any], shape: tuple[int, ...]) -> Flags:
    """Drawing a page-sized polygon would take longer than describing the line in it."""
    (x0, y0), _, (x1, y1), _ = polygon_of(box).clip(0).astype(int)
    mask = np.zeros(shape, bool)
    mask[y0:y1, x0:x1] = True
    return mask


def _polygon_mask(polygons: list[Polygon], shape: tuple[int, ...]) -> Flags:
    image = Image.new("L", (shape[1], shape[0]))
    for polygon in polygons:
        # Pillow includes the far edges, which a box does not.
        corners = np.minimum(polygon, polygon.max(axis=0) - 1)
        ImageDraw.Draw(image).polygon(corners.ravel().tolist(), fill=1)
    return np.asarray(image).astype(bool)
