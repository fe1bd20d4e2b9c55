"""Whether text is upside down.

Turning a page over shifts each direction of its outlines by half a turn, so it permutes their hinge
histogram. A linear score of the difference between the two readings is the log odds that the text
stands upright. The weights were fitted on Persian and Latin print and handwriting.
"""

import numpy as np

import fwcore
from fwcore.outlines import trace_runs
from fwpy.arrays import Values
from fwpy.segment.components import MIN_TEXT_HEIGHT, Components
from fwpy.segment.frames import level_matrix
from fwpy.weights import load_weights

HEIGHT = 20.0  # of the text, in the outlines' units
LEGS = (2, 5, 10)
DIRECTIONS = 16
MOST_RUNS = 9000
SURE = 1.5  # the log odds needed to overrule the way that the page came
FEWEST_POINTS = 600


def upright_features(pieces: Components) -> tuple[Values, int]:
    """The asymmetry of the hinges, and how many outline points it rests on."""
    stride = len(pieces.runs) // MOST_RUNS + 1
    chosen = (np.arange(len(pieces)) % stride == 0) & (pieces.run_count < MOST_RUNS)
    outlines, _ = trace_runs(pieces.runs_of(chosen))
    scale = HEIGHT / max(pieces.text_height, MIN_TEXT_HEIGHT)
    outlines = outlines.resample(level_matrix(pieces.angle, scale))
    counts = fwcore.hinge_histograms(outlines, LEGS, DIRECTIONS)
    shares = np.sqrt(counts / np.maximum(counts.sum((1, 2), keepdims=True), 1))
    turned = np.roll(shares, DIRECTIONS // 2, (1, 2))
    return (shares - turned)[:, : DIRECTIONS // 2].ravel().astype(float), len(outlines.points)


def is_upside_down(pieces: Components, came_turned: bool) -> bool:
    features, points = upright_features(pieces)
    odds = float(features @ load_weights("upright")["weights"])
    if came_turned:
        return odds < 0
    return odds < -SURE and points > FEWEST_POINTS
