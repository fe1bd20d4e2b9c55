"""The direction of the lines: the angle at which the ink's projection is sharpest."""

import numpy as np

from fwcore.runs import Runs
from fwpy.page.components import Values

MAX_SKEW = np.radians(16.25)
COARSE_STEP = np.radians(1.25)
COARSE_POINTS, FINE_POINTS = 3000, 8000
TURNED = 1.6  # how much sharper the columns must be than the rows, to call the page turned
SKEWED = 1.08  # how much sharper a skewed reading must be than the level one
WIDE = 40.0  # letter sizes
MAX_BINS = 4096


def line_direction(runs: Runs, size: float, quarters: int | None = None) -> float:
    """The angle in radians at which lines of letters of ``size`` pixels descend.

    It is near ``quarters`` quarter turns or, without that, near 0 or π/2.
    """
    level = (quarters or 0) * np.pi / 2
    angles = level + np.arange(-MAX_SKEW, MAX_SKEW + 1e-6, COARSE_STEP)
    points = _ink_points(runs, COARSE_POINTS)
    scores = _sharpness(points, angles, size / 3)
    if quarters is None:
        upright = _sharpness(points, angles + np.pi / 2, size / 3)
        if upright.max() > TURNED * scores.max():
            quarters, level, angles, scores = 1, np.pi / 2, angles + np.pi / 2, upright
    best, points = float(angles[scores.argmax()]), _ink_points(runs, FINE_POINTS)
    near = best + np.linspace(-1, 1, 9) * COARSE_STEP
    # Two columns can line up at a false angle, so a wide page is judged by halves.
    lengthwise = points[(quarters or 0) % 2]
    along = np.ptp(lengthwise) / size
    sides = [lengthwise < 0, lengthwise >= 0] if along > WIDE else [slice(None)]
    scores = np.sum(
        [_sharpness(points[:, side], np.append(near, level), size / 8) for side in sides], 0
    )
    peak = int(scores[:-1].argmax())
    # A word or two can look sharper at almost any angle.
    if scores[peak] <= scores[-1] * (1 + (SKEWED - 1) * min(12, (15 / max(along, 1)) ** 2)):
        return level
    if 0 < peak < len(near) - 1:
        before, at, after = scores[peak - 1 : peak + 2]
        return float(
            near[peak]
            + (near[1] - near[0]) * (after - before) / (2 * (2 * at - before - after) + 1e-9)
        )
    return float(near[peak])


def _ink_points(runs: Runs, most: int) -> Values:
    """Ink pixels at even steps through the runs, as rows of x and of y."""
    # Long lists are thinned first. A stride that is odd and large follows no pattern on the page.
    runs = runs[:: len(runs) // (3 * most) | 1]
    ends = np.cumsum(runs[:, 2] - runs[:, 1], dtype=np.int64)
    steps = np.arange(min(most, int(ends[-1])))
    picks = (steps + steps * 0.618034 % 1) * (ends[-1] / len(steps))
    owners = np.minimum(ends.searchsorted(picks, "right"), len(runs) - 1)
    points = np.array(
        [runs[owners, 2] - (ends[owners] - picks), runs[owners, 0] + steps * 0.754878 % 1]
    )
    return np.asarray(points - points.mean(axis=1, keepdims=True))


def _sharpness(points: Values, angles: Values, step: float) -> Values:
    """The energy of each projection's rises and falls over about two bins of ``step`` pixels."""
    reach = float(np.hypot(*np.abs(points).max(axis=1)))
    step = max(step, 1.0, 2 * reach / MAX_BINS)
    count = int(2 * reach / step) + 12
    x, y = (points / step).astype(np.float32)
    turn = angles.astype(np.float32)[:, None]
    bins = (y * np.cos(turn) - x * np.sin(turn) + np.float32(count / 2)).astype(np.int32)
    bins += count * np.arange(len(angles), dtype=np.int32)[:, None]
    profiles = np.bincount(bins.ravel(), minlength=count * len(angles)).reshape(-1, count)
    smooth = profiles[:, 1:] + profiles[:, :-1]
    changes = (smooth[:, 2:] - smooth[:, :-2]).astype(float)
    return np.asarray(np.einsum("ij,ij->i", changes, changes))
