"""Samples that are each one line of a page, as the rows of a clustering's manifest are."""

import os
from dataclasses import replace
from functools import lru_cache

import numpy as np

from fwpy.read.pages import Page
from fwpy.read.recent import file_state
from fwpy.read.regions import parse_region, polygon_of, region_array
from fwpy.read.samples import Sample
from fwpy.segment.page import PreparedPage
from fwpy.segment.prepare import prepare_page
from fwpy.segment.regions import region_mask

SAME_BOX = 4  # pixels
TALLEST_LINE = 0.25  # of the page's area


def find_lines(sample: Sample) -> PreparedPage:
    """Like ``prepare_page``, but a region that is the box of one of the page's lines is that line.

    The page is then read and segmented once for all its lines, and each is as it was found there.
    """
    region = parse_region(sample.region) if isinstance(sample.region, str) else sample.region
    if not isinstance(region, tuple | list | np.ndarray) or region_array(region).shape != (4,):
        return prepare_page(sample)
    corners = polygon_of(region)
    page = _read(sample)
    if np.prod(np.ptp(corners, axis=0)) < TALLEST_LINE * page.pixels.size:
        whole = _segmented(page)
        for line in whole.lines:
            if np.abs(np.subtract(line.box, region)).max() <= SAME_BOX:
                return replace(whole.with_lines([line]), inside=region_mask(region, page))
    return prepare_page(page, region)


def _read(sample: Sample) -> Page:
    if isinstance(sample.image, str | os.PathLike) and (state := file_state(sample.image)):
        return _read_file(sample.path, state, sample.page, sample.dpi)
    return sample.read()


@lru_cache(maxsize=2)
def _read_file(path: str, _state: object, page: int, dpi: float | None) -> Page:
    return Sample(path, page=page, dpi=dpi).read()


@lru_cache(maxsize=2)
def _segmented(page: Page) -> PreparedPage:
    return prepare_page(page)
