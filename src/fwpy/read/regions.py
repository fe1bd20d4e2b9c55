"""The part of a page that a user wants judged."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fwpy.errors import InputError

Polygon = NDArray[np.float64]  # rows of (x, y)

MAX_COORDINATE = 1e7
PERSIAN_SIGNS = str.maketrans("،؛٫", ",;.")
_NUMBERS = re.compile(r"[-\d\s,;.()\[\]]+")


@dataclass(frozen=True)
class Zones:
    """Some zones of an ALTO, PAGE or hOCR file, for use as a region.

    Attributes
    ----------
    path : str
        The layout file. It is read when the region is used.
    names : tuple of str
        The types or ids of the zones. By default they are those of the type MainZone or, if there
        are none, all but stamps.

    Examples
    --------
    >>> import fwpy
    >>> zones = fwpy.Zones(fwpy.examples.path("page.hocr"))
    >>> len(fwpy.prepare_page(fwpy.examples.path("page.png"), zones).lines)
    9
    """

    path: str
    names: tuple[str, ...] = ()


def parse_region(text: str) -> Polygon | Zones | str:
    """Read ``x0,y0,x1,y1``, corners ``x,y x,y ...``, ``layout.xml#Zone,Zone`` or a mask's path."""
    if _NUMBERS.fullmatch(plain := text.translate(PERSIAN_SIGNS)):
        try:
            numbers = np.array([float(n) for n in re.findall(r"[-\d.]+", plain)])
            return numbers if len(numbers) == 4 else numbers.reshape(-1, 2)
        except ValueError:
            raise InputError(
                f"the region {text!r} is neither x0,y0,x1,y1 nor pairs of x,y"
            ) from None
    if match := re.fullmatch(r"(.*\.(?:xml|alto|page|hocr|x?html))(?:#(.*))?", text, re.IGNORECASE):
        return Zones(match[1], tuple(re.findall(r"[^,،\s]+", match[2] or "")))
    return text


def check_region(text: str) -> None:
    """Refuse a wrong box or polygon at once, so that it is one error and not one for each page."""
    if isinstance(region := parse_region(text), np.ndarray):
        polygon_of(region)


def region_array(shape: object) -> NDArray[Any]:
    try:
        return np.asarray(shape)
    except ValueError as error:
        raise InputError(f"each corner must be an (x, y) pair, unlike in {shape!r}") from error


def polygon_of(shape: ArrayLike) -> Polygon:
    """The corners of a box (x0, y0, x1, y1), or of a polygon of (x, y) pairs."""
    values = region_array(shape)
    if values.dtype.kind in "iuf" and (np.abs(values) < MAX_COORDINATE).all():
        if values.shape == (4,) and values[0] <= values[2] and values[1] <= values[3]:
            return box_corners(*values)
        if values.ndim == 2 and values.shape[1] == 2 and len(values) >= 3:
            return values.astype(float)
    shown = values.tolist() if values.size <= 8 else shape
    raise InputError(
        "expected a box (x0, y0, x1, y1) with x0 ≤ x1 and y0 ≤ y1, or at least three (x, y) "
        f"corners, not {shown!r}"
    )


def box_corners(x0: float, y0: float, x1: float, y1: float) -> Polygon:
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], float)
