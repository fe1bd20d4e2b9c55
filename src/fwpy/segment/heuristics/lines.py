"""Text lines: every piece of ink, dots included, joins the nearest ridge of the letters."""

import numpy as np

from fwpy.arrays import Flags, Indices, Values
from fwpy.segment.components import MIN_TEXT_HEIGHT, Components, run_centres, sort_key
from fwpy.segment.frames import level_frame
from fwpy.segment.heuristics import gutters
from fwpy.segment.heuristics.pruning import MAX_GAP, prune_ridges
from fwpy.segment.heuristics.ridges import COLUMN, ROWS, GridPieces, Ridges, trace_ridges

# Lengths are in text heights.
MARGIN = 3.0
PITCH = 2.1  # the most that lines usually lie apart
LOW, LOW_BLOB = 0.33, 0.7  # a stroke or a blob no higher than this is a mark, not a letter
TALL = 2.4  # a thin piece taller than this joins two lines
PROFILE_BINS = 3  # to a text height
MOST_RAISED = 1.7


def find_lines(pieces: Components, rules: Values) -> tuple[Indices, int]:
    """Each run's line, or −1, and the number of lines. ``rules`` are in the pieces' frame."""
    unit = _letter_height(pieces)
    corner = np.array([pieces.left.min(), pieces.top.min()]) - MARGIN * unit
    placed = _on_grid(pieces, corner, unit)
    letter = (placed.height > LOW) & (pieces.elongated | (placed.height > LOW_BLOB))
    tall = placed.height > TALL * placed.scale
    body = letter & ~tall
    if not body.any():
        body[:] = True

    letters = placed.only(body)
    walls = _walls(placed, letters, (rules - np.tile(corner, 2)) / unit)
    ridges, count = trace_ridges(letters, walls)
    ridges, heights = prune_ridges(ridges, count, letters, walls)

    ridge_of_piece = ridges.nearest(placed.x, placed.y, heights)
    ridge_of_piece[~body & (placed.height > 3 * TALL * heights[ridge_of_piece])] = -1
    lines, ridge_of_line = _split_at_gaps(ridge_of_piece, placed, letter | body, heights)
    line_of_run = lines.take(pieces.labels)

    # A piece that is two lines' ink is shared out run by run.
    too_tall = tall & (lines >= 0) & (placed.height > TALL * heights[ridge_of_line[lines]])
    shared = np.flatnonzero((too_tall | _reach_two(ridges, placed)).take(pieces.labels))
    if len(shared):
        centres = level_frame(pieces.angle) @ run_centres(pieces.runs[shared])
        x, y = (centres - corner[:, None]) / unit
        ridge = ridges.nearest(x, y, heights)
        moved = (ridge >= 0) & (ridge != ridge_of_line[line_of_run[shared]])
        line_of_run[shared[moved]] = _line_at(ridge, x, lines, ridge_of_line, placed)[moved]
    return line_of_run, len(ridge_of_line) - 1


def _letter_height(pieces: Components) -> float:
    """The text height, raised where letters have broken into pieces far smaller than the pitch."""
    height = max(pieces.text_height, MIN_TEXT_HEIGHT)
    bins = ((pieces.y - pieces.y.min()) * PROFILE_BINS / height).astype(int)
    profile = np.bincount(bins, pieces.area)
    if len(profile) < 64:  # too few lines to show a pitch
        return height
    profile = np.convolve(profile, [1, 2, 1])
    power = np.abs(np.fft.rfft(profile - profile.mean(), 2 * len(profile))) ** 2
    autocorrelation = np.fft.irfft(power)[:26]
    before, at, after = autocorrelation[:-2], autocorrelation[1:-1], autocorrelation[2:]
    peaks = np.flatnonzero((at > before) & (at >= after) & (at > 0.15 * autocorrelation[0]))
    if not len(peaks):
        return height
    pitch = (peaks[0] + 1) / PROFILE_BINS
    return height * float(np.clip(pitch / PITCH, 1, MOST_RAISED))


def _on_grid(pieces: Components, corner: Values, unit: float) -> GridPieces:
    x0, y0 = corner
    height = pieces.height / unit
    return GridPieces(
        left=(pieces.left - x0) / unit,
        top=(pieces.top - y0) / unit,
        right=(pieces.right - x0) / unit,
        bottom=(pieces.bottom - y0) / unit,
        x=(pieces.x - x0) / unit,
        y=(pieces.y - y0) / unit,
        height=height,
        area=pieces.area / unit**2,
        scale=np.maximum(np.minimum(height, pieces.thickness / pieces.stroke), 1),
    )


def _walls(placed: GridPieces, letters: GridPieces, rules: Values) -> Flags:
    """The gutters among the letters, on a grid that holds every piece."""
    rows = (int(placed.bottom.max() + MARGIN) + 1) * gutters.ROWS
    columns = int((placed.right.max() + MARGIN) / COLUMN) + 1
    return gutters.find_gutters(letters, rules, (rows, columns)).repeat(ROWS // gutters.ROWS, 0)


def _split_at_gaps(
    ridge_of_piece: Indices, placed: GridPieces, letter: Flags, heights: Values
) -> tuple[Indices, Indices]:
    """Cut the ridges into lines at wide gaps, and drop the parts that have no letter.

    Gives each piece's line and each line's ridge, with a last ridge −1 for the line −1.
    """
    order = np.flatnonzero(ridge_of_piece >= 0)
    order = order[np.argsort(sort_key(ridge_of_piece[order], placed.left[order]))]
    ridge = ridge_of_piece[order]
    reached = np.maximum.accumulate(sort_key(ridge, placed.right[order]))
    gaps = sort_key(ridge, placed.left[order])[1:] - reached[:-1]
    opens_part = np.ones(len(order), bool)
    opens_part[1:] = gaps > MAX_GAP * np.maximum(heights[ridge[1:]], 1)
    parts = np.cumsum(opens_part) - 1
    real = np.bincount(parts, letter[order]) > 0
    lines = np.full(len(ridge_of_piece), -1, np.int32)
    lines[order] = np.where(real, np.cumsum(real) - 1, -1)[parts]
    return lines, np.pad(ridge[opens_part][real], (0, 1), constant_values=-1)


def _reach_two(ridges: Ridges, placed: GridPieces) -> Flags:
    """Which pieces cover both the ridge above their centre and another below it."""
    near, offsets = ridges.around(placed.x, placed.y)
    above, below = placed.y + offsets
    covered = (above > placed.top + 0.1) & (below < placed.bottom - 0.1)
    return np.asarray(covered & (near[0] != near[1]))


def _line_at(
    ridge: Indices, x: Values, lines: Indices, ridge_of_line: Indices, placed: GridPieces
) -> Indices:
    """The line that each ridge has become at ``x``, or −1. ``lines`` has each piece's."""
    starts = np.full(len(ridge_of_line), np.inf)
    np.minimum.at(starts, lines, placed.left)
    borders = sort_key(ridge_of_line[:-1], starts[:-1]) - MAX_GAP / 2
    found = np.searchsorted(borders, sort_key(ridge, x)) - 1
    found += ridge_of_line[found] != ridge  # before the ridge's first line
    return np.where(ridge_of_line[found] == ridge, found, -1)
