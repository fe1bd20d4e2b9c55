"""A spiral binding, or a row of punched holes, looks to the network like a line of round letters.

It lies across the page's lines, and unlike a note in the margin it repeats at a fixed pitch.
"""

import numpy as np

from fwpy.segment.page import Line

BINS = 8  # to a line's height
PITCHES = 6, 40  # bins
FEWEST_REPEATS = 3
# On homework in spiral notebooks, bindings correlate by 0.59 or more, and notes by 0.22 or less.
REGULAR = 0.45


def is_binding(line: Line, page_angle: float) -> bool:
    """Whether the line runs across the page, and its ink correlates with itself further along."""
    if abs(np.cos(line.angle - page_angle)) > 0.5:
        return False
    along = line.outlines.points @ [np.cos(line.angle), np.sin(line.angle)] * (BINS / line.height)
    profile = np.convolve(np.bincount((along - along.min()).astype(int)), [1.0, 2.0, 1.0])
    if len(profile) < PITCHES[1]:
        return False
    profile -= profile.mean()
    lags = range(PITCHES[0], min(PITCHES[1], len(profile) // FEWEST_REPEATS))
    return bool(max(profile[lag:] @ profile[:-lag] for lag in lags) > REGULAR * (profile @ profile))
