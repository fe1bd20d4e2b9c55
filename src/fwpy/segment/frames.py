"""The frame of coordinates in which a line is level."""

import numpy as np

from fwpy.arrays import Values


def level_frame(angle: float) -> Values:
    """The rotation that takes page coordinates to those in which lines at ``angle`` are level."""
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def level_matrix(angle: float, scale: float) -> Values:
    """The map that levels lines at ``angle`` and scales them."""
    return np.column_stack([level_frame(angle) * scale, [0, 0]])
