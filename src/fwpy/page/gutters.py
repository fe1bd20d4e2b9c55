"""Where a line cannot continue: the gutters between columns, and upright rules."""

import numpy as np
from scipy import ndimage

from fwpy.page.components import Flags, Values, expand

MIN_WIDTH = 0.8  # in text heights, like the rest
MIN_LENGTH = 10.0
FLUSH = 0.6
FLUSH_LENGTH = 2.6  # of text must stand flush against a gutter: about three lines
ROWS = 2  # to a text height


def find_gutters(boxes: Values, rules: Values, column: float, shape: tuple[int, int]) -> Flags:
    """Which boundaries between the cells of a grid no line crosses.

    ``boxes`` (left, top, right, bottom) and ``rules`` are in text heights from the grid's corner.
    The grid's cells are ``column`` wide and ``1 / ROWS`` high. Entry [y, x] is the left side of cell x.
    """
    rows, columns = shape
    first = (boxes[1] * ROWS).astype(int)
    owners, row = expand(first, (boxes[3] * ROWS).astype(int) - first + 1)
    left, right = boxes[0, owners], boxes[2, owners]
    # The clear distance from each boundary to the ink before it and after it; negative within ink.
    before, after = np.full((2, rows, columns + 1), -np.inf)
    np.maximum.at(before.reshape(-1), row * (columns + 1) + (left / column).astype(int) + 1, right)
    np.maximum.at(after.reshape(-1), row * (columns + 1) + (right / column).astype(int), -left)
    position = np.arange(columns + 1) * column
    before = position - np.maximum.accumulate(before, 1)
    after = -np.maximum.accumulate(after[:, ::-1], 1)[:, ::-1] - position

    gaps = before + after
    spaces = gaps[(before > 0) & (after > 0) & (gaps < 4)]
    width = max(MIN_WIDTH, 1.3 * float(np.median(spaces))) if len(spaces) else MIN_WIDTH
    window = int(MIN_LENGTH * ROWS) | 1
    clear = [ndimage.minimum_filter1d(side, window, 0, mode="nearest") for side in (before, after)]
    channel = (
        (clear[0] >= 0)
        & (clear[1] >= 0)
        & (clear[0] + clear[1] >= width)
        & (clear[0] + clear[1] < np.inf)
    )
    y, x = np.nonzero(channel)
    span = np.clip(y[:, None] + np.arange(window) - window // 2, 0, rows - 1), x[:, None]
    flush = [
        (side[span] < least[y, x, None] + FLUSH).sum(1)
        for side, least in zip((before, after), clear, strict=True)
    ]
    flanked = np.minimum(*((side[span] < np.inf).sum(1) for side in (before, after)))
    real = (np.maximum(*flush) >= (FLUSH_LENGTH + 1) * ROWS) & (flanked >= FLUSH_LENGTH * ROWS)
    walls = np.zeros((rows, columns + 1), bool)
    walls[span[0][real], span[1][real]] = True

    for x0, y0, x1, y1 in rules:
        if abs(y1 - y0) > abs(x1 - x0):
            along = np.arange(
                max(0, int(min(y0, y1) * ROWS)), min(rows, int(max(y0, y1) * ROWS) + 1)
            )
            across = np.rint((x0 + (x1 - x0) * (along / ROWS - y0) / (y1 - y0)) / column).astype(
                int
            )
            walls[along, across.clip(0, columns)] = True
    return walls[:, :-1]
