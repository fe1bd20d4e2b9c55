"""Text as blocks of texture, as the two papers make them. Ink is 1 and paper 0."""

from collections.abc import Iterable
from itertools import cycle

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from fwcore.outlines import Outlines
from fwcore.runs import Grey
from fwpy.arrays import Flags
from fwpy.encode.standard import standard_line
from fwpy.segment.frames import level_matrix
from fwpy.segment.page import PreparedPage

BLOCK = 128
HAND_HEIGHT = 13.0  # pixels: handwriting at about 75 dpi, which the paper's wavelengths suit
HAND_BLOCKS = (2, 3)
HAND_GAP = 6
SKEWS = np.linspace(-0.05, 0.05, 21)  # radians, around the angle of the page's usual line
PRINT_SCALE = 0.7  # of a standard line: 12 points at about 150 dpi
PRINT_GAP = 2
PRINT_INK = 110  # the coverage, of 255, above which a pixel is ink
MOST_PRINT_TEXTURES = 12
SUPERSAMPLING = 4


def handwriting_blocks(page: PreparedPage) -> NDArray[np.uint8]:
    """Shahabi and Rahmati's six blocks of a page, as (6, 128, 128)."""
    scale = SUPERSAMPLING * HAND_HEIGHT / page.mean_height
    grey = _coverage(page.outlines.resample(level_matrix(_sharpest_angle(page), scale)))
    height, width = (BLOCK * count for count in HAND_BLOCKS)
    rows = []
    for band in np.split(grey, _line_borders(grey)):
        line = _close_gaps(band > _otsu(band), HAND_GAP)
        # A line is padded with its own text. One that is too long goes on as another.
        starts = range(0, max(1, line.shape[1] - width // 2), width) if line.size else ()
        rows += [_repeated(line, start, width) for start in starts]
    texture = _stacked(cycle(rows or [np.zeros((height, width), bool)]), height)
    blocks = texture.reshape(HAND_BLOCKS[0], BLOCK, -1, BLOCK).swapaxes(1, 2)
    return blocks.reshape(-1, BLOCK, BLOCK)


def print_textures(page: PreparedPage) -> NDArray[np.uint8]:
    """A texture of each of the page's longest lines, as (lines, 128, 128)."""
    lines = sorted(page.lines, key=lambda line: -len(line.runs))[:MOST_PRINT_TEXTURES]
    lines = [line for line in lines if 4 * len(line.runs) > len(lines[0].runs)]
    return np.array([line_texture(standard_line(line).outlines) for line in lines])


def line_texture(standard: Outlines) -> NDArray[np.uint8]:
    """A standard line with its gaps closed, wrapped into 128 × 128 and repeated to fill it."""
    grey = _coverage(standard.resample(level_matrix(0, SUPERSAMPLING * PRINT_SCALE)))
    ink = _close_gaps(grey > PRINT_INK, PRINT_GAP)
    if not ink.size:
        return np.zeros((BLOCK, BLOCK), np.uint8)
    return _stacked((_repeated(ink, BLOCK * row, BLOCK) for row in range(BLOCK)), BLOCK)


def _sharpest_angle(page: PreparedPage) -> float:
    """The angle at which the ink's profile, by which the paper cuts lines, is sharpest."""
    x, y = page.outlines.points[::5].T * (6 / page.mean_height)

    def sharpness(angle: float) -> float:
        rows = y * np.cos(angle) - x * np.sin(angle)
        profile = np.convolve(np.bincount((rows - rows.min()).astype(int)), [1.0, 2.0, 1.0])
        return float(profile @ profile)

    return float(max(page.angle + SKEWS, key=sharpness))


def _coverage(outlines: Outlines) -> Grey:
    if not len(outlines.points):
        return np.zeros((1, 1), np.uint8)
    x, y = outlines.points.T
    moved = Outlines(outlines.points - np.array([x.min(), y.min()]), outlines.starts)
    ink = moved.fill((int(np.ptp(y)) + 2, int(np.ptp(x)) + 2))
    return np.asarray(Image.fromarray(ink.view(np.uint8) * np.uint8(255)).reduce(SUPERSAMPLING))


def _line_borders(grey: Grey) -> NDArray[np.intp]:
    """The rows where the ink's profile, convolved with a Gaussian's derivative, turns upwards."""
    profile = grey.sum(1, dtype=float)
    slope = ndimage.gaussian_filter1d(profile, HAND_HEIGHT / 3, order=1, mode="constant")
    return np.flatnonzero((slope[:-1] < 0) & (slope[1:] >= 0)) + 1


def _otsu(grey: Grey) -> int:
    counts = np.bincount(grey.ravel(), minlength=256).astype(float)
    below = counts.cumsum()
    above = below[-1] - below
    moment = (counts * np.arange(256)).cumsum()
    separation = (moment[-1] * below - moment * below[-1]) ** 2 / (below * above + 1)
    return int(separation.argmax())


def _close_gaps(ink: Flags, gap: int) -> Flags:
    """Crop a line and cut each blank stretch to ``gap`` columns, with one more after its end."""
    rows = np.flatnonzero(ink.any(1))
    if not len(rows):
        return ink[:0]
    inked = np.append(ink.any(0), np.zeros(gap, bool))
    near = np.convolve(inked, np.ones(gap + 1))[: len(inked)] > 0
    return np.pad(ink[rows[0] : rows[-1] + 1], ((0, 0), (0, gap)))[:, near]


def _repeated(line: Flags, start: int, width: int) -> Flags:
    return line.take(np.arange(start, start + width), 1, mode="wrap")


def _stacked(rows: Iterable[Flags], height: int) -> NDArray[np.uint8]:
    taken: list[Flags] = []
    for row in rows:
        taken.append(row)
        if sum(map(len, taken)) >= height:
            break
    return np.vstack(taken)[:height].astype(np.uint8)
