"""Where a line cannot continue: the gutters between columns, and upright rules."""

import numpy as np
from scipy import ndimage

from fwpy.arrays import Flags, Values
from fwpy.segment.components import expand
from fwpy.segment.heuristics.ridges import COLUMN, GridPieces

MIN_WIDTH = 0.8  # in text heights, like the rest
MAX_SPACE = 4.0  # between words
MIN_LENGTH = 10.0
FLUSH = 0.6
FLUSH_LENGTH = 2.6  # of text must stand flush against a gutter: about three lines
ROWS = 2  # to a text height


def find_gutters(letters: GridPieces, rules: Values, shape: tuple[int, int]) -> Flags:
    """Which boundaries between the cells of a grid no line crosses.

    ``rules`` are in text heights from the grid's corner. The cells are ``COLUMN`` wide and
    ``1 / ROWS`` high. Entry [y, x] is the left side of cell x.
    """
    rows, columns = shape
    walls = _channels(*_clearances(letters, rows, columns + 1))
    for x0, y0, x1, y1 in rules:
        if abs(y1 - y0) > abs(x1 - x0):
            first, last = int(min(y0, y1) * ROWS), int(max(y0, y1) * ROWS)
            row = np.arange(max(0, first), min(rows, last + 1))
            x = x0 + (x1 - x0) * (row / ROWS - y0) / (y1 - y0)
            walls[row, np.rint(x / COLUMN).astype(int).clip(0, columns)] = True
    return walls[:, :-1]


def _clearances(letters: GridPieces, rows: int, boundaries: int) -> tuple[Values, Values]:
    """The distance from each boundary to the ink before it and after it; negative within ink."""
    first = (letters.top * ROWS).astype(int)
    last = (letters.bottom * ROWS).astype(int)
    owners, row = expand(first, last - first + 1)
    left, right = letters.left[owners], letters.right[owners]
    stops = np.full((rows, boundaries), -np.inf)
    starts = np.full((rows, boundaries), np.inf)
    np.maximum.at(stops.reshape(-1), row * boundaries + (left / COLUMN).astype(int) + 1, right)
    np.minimum.at(starts.reshape(-1), row * boundaries + (right / COLUMN).astype(int), left)
    position = np.arange(boundaries) * COLUMN
    before = position - np.maximum.accumulate(stops, 1)
    after = np.minimum.accumulate(starts[:, ::-1], 1)[:, ::-1] - position
    return before, after


def _channels(before: Values, after: Values) -> Flags:
    """The boundaries along a clear strip that has text on both sides, flush on at least one."""
    window = int(MIN_LENGTH * ROWS) | 1
    clear_before = ndimage.minimum_filter1d(before, window, 0, mode="nearest")
    clear_after = ndimage.minimum_filter1d(after, window, 0, mode="nearest")
    width = clear_before + clear_after
    wide = (width >= _least_width(before, after)) & (width < np.inf)
    y, x = np.nonzero((clear_before >= 0) & (clear_after >= 0) & wide)
    rows = np.clip(y[:, None] + np.arange(window) - window // 2, 0, len(before) - 1)
    columns = x[:, None]

    flush_rows, text_rows = [], []
    for side, least in ((before, clear_before), (after, clear_after)):
        distances = side[rows, columns]
        flush_rows.append((distances < least[y, x, None] + FLUSH).sum(1))
        text_rows.append((distances < np.inf).sum(1))
    real = np.maximum(*flush_rows) >= (FLUSH_LENGTH + 1) * ROWS
    real &= np.minimum(*text_rows) >= FLUSH_LENGTH * ROWS
    walls = np.zeros(before.shape, bool)
    walls[rows[real], columns[real]] = True
    return walls


def _least_width(before: Values, after: Values) -> float:
    """A gutter is wider than the page's usual space between words."""
    gaps = before + after
    spaces = gaps[(before > 0) & (after > 0) & (gaps < MAX_SPACE)]
    return max(MIN_WIDTH, 1.3 * float(np.median(spaces))) if len(spaces) else MIN_WIDTH
