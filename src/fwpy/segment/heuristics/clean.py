"""What is not text: specks, scanner borders, pictures, and panels of light text on dark."""

import numpy as np
from scipy import ndimage

from fwcore.runs import CELL, Grey
from fwpy.arrays import Flags
from fwpy.segment.components import Components
from fwpy.segment.heuristics.binarize import Shades

SPECK_AREA = 0.16  # in squared stroke widths; a dot has about 1
HUGE = 9.0  # in letter sizes, both ways
PICTURE_SIDE = 4.0  # in letter sizes
PICTURE_COVER = 0.55  # of the area that a region spans
CROWD = 12  # pieces in a square of one letter size, which only a halftone has
SOFT = 0.4  # of the step in grey at a typical letter's edge
EDGE_STRIDE = 3  # runs
MAX_PANELS = 64


def invert_panels(pixels: Grey, pieces: Components) -> Grey | None:
    """The page with its dark panels of light text inverted, if it has any."""
    solid = (pieces.area > 0.55 * pieces.width * pieces.height) & (pieces.width > 3 * pieces.size)
    holed = (pieces.run_count > 3 * pieces.height) & (pieces.height > max(12, 1.1 * pieces.size))
    inverted = None
    for index in np.flatnonzero(solid & holed)[:MAX_PANELS]:
        rows = slice(int(pieces.top[index]), int(pieces.bottom[index]))
        columns = slice(int(pieces.left[index]), int(pieces.right[index]))
        panel = pixels[rows, columns]
        sample = panel[::2, ::2]
        dark, light = np.percentile(sample, (30, 99))
        # A photograph has every shade; a panel has two.
        mid_grey = np.abs(sample - (dark + light) / 2) < (light - dark) / 4
        if mid_grey.mean() < 0.1:
            inverted = pixels.copy() if inverted is None else inverted
            inverted[rows, columns] = np.clip(light + dark - panel, 0, 255)
    return inverted


def text_pieces(pieces: Components, shades: Shades, shape: tuple[int, ...]) -> Flags:
    """Which pieces may be text."""
    size, stroke = pieces.size, pieces.stroke
    length, breadth, thickness = pieces.length, pieces.breadth, pieces.thickness
    speck = pieces.area < SPECK_AREA * stroke**2
    # A title's letters are large and thick alike; a frame or a drawing is large and thin.
    drawing = (breadth > 5 * size) & (length > 90 * thickness) & (length > HUGE * 1.5 * size)
    huge = (breadth > HUGE * size) | drawing
    blot = (thickness > 5 * stroke) & (thickness > 1.1 * size)
    bar = (length > 4 * size) & (length > 14 * breadth) & (breadth < 2.5 * thickness + 1)
    border = _are_borders(pieces, shape)
    soft = _are_soft(pieces, shades)
    seeds = (huge | blot | (soft & (breadth > size))) & ~border
    return ~(speck | huge | blot | bar | border | soft | _in_pictures(pieces, shades.toned, seeds))


def _are_borders(pieces: Components, shape: tuple[int, ...]) -> Flags:
    """Pieces that lie along an edge of the page."""
    height, width = shape
    # A crop of one word touches every edge.
    if min(shape) <= 6 * pieces.size:
        return np.zeros(len(pieces), bool)
    at_side = (pieces.left <= 0) | (pieces.right >= width)
    at_end = (pieces.top <= 0) | (pieces.bottom >= height)
    tall = pieces.height > 4 * pieces.size
    wide = pieces.width > max(8 * pieces.size, 0.25 * width)
    return (at_side & tall) | (at_end & wide)


def _are_soft(pieces: Components, shades: Shades) -> Flags:
    """Pieces without the sharp edges of ink: shading, a photograph's dark parts, show-through."""
    runs, labels = pieces.runs[::EDGE_STRIDE], pieces.labels[::EDGE_STRIDE]
    cells = runs[:, 0] // CELL * shades.span.shape[1] + runs[:, 1] // CELL
    steps = shades.span.take(cells) / (shades.lightest.take(cells) + np.float32(40))
    samples = np.bincount(labels, minlength=len(pieces))
    sharpness = np.bincount(labels, steps, len(pieces)) / np.maximum(samples, 1)
    return np.asarray((samples >= 5) & (sharpness < SOFT * pieces.typical(sharpness)))


def _in_pictures(pieces: Components, toned: Flags, seeds: Flags) -> Flags:
    """The pieces among crowds of specks, or among half-tones that have blots in them."""
    step = max(1, round(pieces.size / CELL))
    side = step * CELL
    grid = len(toned) // step + 1, toned.shape[1] // step + 1
    rows, columns = (pieces.y / side).astype(int), (pieces.x / side).astype(int)
    busy = np.bincount(rows * grid[1] + columns, minlength=grid[0] * grid[1]).reshape(grid) > CROWD
    if not seeds.any() and busy.sum() < PICTURE_SIDE**2:
        return np.zeros(len(pieces), bool)
    runs = pieces.runs_of(seeds)
    for end in (runs[:, 1], (runs[:, 1] + runs[:, 2]) // 2, runs[:, 2] - 1):
        busy[runs[:, 0] // side, end // side] = True
    grown = busy.copy()
    y, x = np.nonzero(toned)
    grown[y // step, x // step] = True
    return np.asarray(_picture_squares(busy, grown)[rows, columns])


def _picture_squares(busy: Flags, grown: Flags) -> Flags:
    """The squares that pictures take up. ``grown`` is ``busy`` with the toned squares added."""
    neighbours = np.ones((3, 3))
    regions, _ = ndimage.label(grown | ndimage.binary_closing(grown, neighbours, 2), neighbours)
    boxes = ndimage.find_objects(regions)
    pictured = np.zeros_like(busy)
    for number in np.unique(regions[busy]):
        box = boxes[number - 1]
        own = regions[box] == number
        if min(own.shape) >= PICTURE_SIDE:
            hull = _between(own) & _between(own.T).T
            # A frame, a border or a stained page spans much and covers little.
            solid = (own & grown[box]).sum() > PICTURE_COVER * hull.sum()
            pictured[box] |= hull if solid else own & busy[box]
    return pictured


def _between(mask: Flags) -> Flags:
    return np.logical_or.accumulate(mask) & np.logical_or.accumulate(mask[::-1])[::-1]
