"""How blurred a page's writing is. Blur thickens the traced strokes, as a bold face does."""

from collections.abc import Sequence

import numpy as np

from fwcore.runs import Grey
from fwpy.arrays import Rows
from fwpy.segment.page import Line

SAMPLES, REACH = 3000, 3
CRISP = 1.2  # pixels, that smoothing alone gives an edge
LARGE = 75  # pixels, of a line's height
STROKES_AN_EM = 30  # of the thinnest


def softness(pixels: Grey, lines: Sequence[Line]) -> Rows:
    """For each line, the blur of the page's edges over the width of a thin stroke."""
    heights = np.array([line.height for line in lines], np.float32).clip(8)
    blur = max(_edge_width(pixels, lines) - CRISP, 0) if lines else 0
    return np.asarray(STROKES_AN_EM * blur / heights, np.float32).clip(0, 2.5)


def _edge_width(pixels: Grey, lines: Sequence[Line]) -> float:
    """The pixels that the grey takes to go from paper to ink: 1 in black and white."""
    runs = np.concatenate([line.runs for line in lines])
    rows, starts, stops = runs[:: len(runs) // SAMPLES + 1].T
    within = np.minimum(starts + REACH - 1, (starts + stops) // 2)
    # Large writing is traced at a reduced size, so its edge may lie a pixel or two from the run's.
    slack = 2 * int(np.median([line.height for line in lines]) > LARGE)
    across = [starts + shift for shift in range(-1 - slack, 1 + slack)]
    columns = np.clip([starts - REACH - slack, within + slack, *across], 0, pixels.shape[1] - 1)
    grey = pixels[rows, columns].astype(np.float32)
    steps = np.abs(np.diff(grey[2:], axis=0)).max(0).clip(1) / np.abs(grey[0] - grey[1]).clip(1)
    return float(1 / np.median(steps).clip(0.2, 1)) if len(steps) else 1.0
