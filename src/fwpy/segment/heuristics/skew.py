"""The direction of the lines: the angle at which the ink's projection is sharpest."""

import numpy as np

from fwcore.runs import Runs
from fwpy.arrays import Values

MAX_SKEW = np.radians(16.25)
COARSE_STEP = np.radians(1.25)
COARSE_POINTS, FINE_POINTS = 3000, 8000
TURNED = 1.6  # how much sharper the columns must be than the rows, to call the page turned
SKEWED = 1.08  # how much sharper a skewed reading must be than the level one
WIDE = 40.0  # letter sizes
MAX_BINS = 4096
# Multiples of these irrationals fill the unit square evenly.
JITTER_X, JITTER_Y = 0.618034, 0.754878


def line_direction(runs: Runs, size: float, quarters: int | None = None) -> float:
    """The angle in radians at which lines of letters of ``size`` pixels descend.

    It is near ``quarters`` quarter turns or, without that, near 0 or π/2.
    """
    quarters, rough = _rough_direction(runs, size, quarters)
    level = quarters * np.pi / 2
    near = rough + np.linspace(-1, 1, 9) * COARSE_STEP
    angles = np.append(near, level)
    points = _ink_points(runs, FINE_POINTS)
    # Two columns can line up at a false angle, so a wide page is judged by halves.
    lengthwise = points[quarters % 2]
    width = np.ptp(lengthwise) / size
    sides = [lengthwise < 0, lengthwise >= 0] if width > WIDE else [slice(None)]
    scores = np.sum([_sharpness(points[:, side], angles, size / 8) for side in sides], 0)
    # A word or two can look sharper at almost any angle.
    caution = min(12, (15 / max(width, 1)) ** 2)
    if scores[:-1].max() <= scores[-1] * (1 + (SKEWED - 1) * caution):
        return level
    return _peak(near, scores[:-1])


def _rough_direction(runs: Runs, size: float, quarters: int | None) -> tuple[int, float]:
    """The quarter turns, and the sharpest of the coarse angles around them."""
    angles = (quarters or 0) * np.pi / 2 + np.arange(-MAX_SKEW, MAX_SKEW + 1e-6, COARSE_STEP)
    points = _ink_points(runs, COARSE_POINTS)
    scores = _sharpness(points, angles, size / 3)
    if quarters is None:
        upright = _sharpness(points, angles + np.pi / 2, size / 3)
        if upright.max() > TURNED * scores.max():
            return 1, float(angles[upright.argmax()] + np.pi / 2)
    return quarters or 0, float(angles[scores.argmax()])


def _peak(angles: Values, scores: Values) -> float:
    """The top of the parabola through the best score and its neighbours."""
    best = int(scores.argmax())
    if best in (0, len(angles) - 1):
        return float(angles[best])
    before, at, after = scores[best - 1 : best + 2]
    step = angles[1] - angles[0]
    return float(angles[best] + step * (after - before) / (2 * (2 * at - before - after) + 1e-9))


def _ink_points(runs: Runs, most: int) -> Values:
    """Ink pixels at even steps through the runs, as rows of x and of y."""
    # Long lists are thinned first. A stride that is odd and large follows no pattern on the page.
    runs = runs[:: len(runs) // (3 * most) | 1]
    ends = np.cumsum(runs[:, 2] - runs[:, 1], dtype=np.int64)
    steps = np.arange(min(most, int(ends[-1])))
    picks = (steps + steps * JITTER_X % 1) * (ends[-1] / len(steps))
    owners = np.minimum(ends.searchsorted(picks, "right"), len(runs) - 1)
    x = runs[owners, 2] - (ends[owners] - picks)
    y = runs[owners, 0] + steps * JITTER_Y % 1
    points = np.array([x, y])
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
