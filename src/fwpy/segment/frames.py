"""The frame of coordinates in which a line is level."""

import math

import numpy as np

from fwpy.arrays import Values


def level_frame(angle: float) -> Values:
    """The rotation that takes page coordinates to those in which lines at ``angle`` are level."""
    return level_matrix(angle, 1)[:, :2]


def level_matrix(angle: float, scale: float) -> Values:
    """The map that levels lines at ``angle`` and scales them."""
    cosine = scale * math.cos(angle)
    sine = scale * math.sin(angle)
    return np.array([[cosine, sine, 0], [-sine, cosine, 0]])
