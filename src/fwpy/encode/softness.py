"""How blurred a page's writing is. Blur thickens the traced strokes, as a bold face does."""

from collections.abc import Sequence

import numpy as np

from fwcore.runs import Grey
from fwpy.arrays import Rows
from fwpy.segment.page import Line

SAMPLES, REACH = 3000, 3
CRISP = 1.2  # pixels, that smoothing alone gives an edge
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
    columns = np.clip([starts - REACH, starts - 1, starts, within], 0, pixels.shape[1] - 1)
    paper, before, after, ink = pixels[rows, columns].astype(np.float32)
    steps = np.abs(before - after).clip(1) / np.abs(paper - ink).clip(1)
    return float(1 / np.median(steps).clip(0.2, 1)) if len(steps) else 1.0
