"""Connected pieces of ink, and the size of the text that they make."""

from dataclasses import dataclass

import numpy as np

from fwcore._caching import cached_property
from fwcore.runs import Runs, label_runs, measure_runs
from fwpy.arrays import Flags, Indices, Values
from fwpy.vectors import weighted_quantile

ELONGATED = 3.8  # a letter is longer than this many of its own stroke widths; a dot is not
MIN_TEXT_HEIGHT = 4.0  # pixels


@dataclass(frozen=True, eq=False)
class Components:
    """Runs grouped into pieces, measured in the frame where lines at ``angle`` are level."""

    runs: Runs
    labels: Indices
    angle: float
    left: Values
    top: Values
    right: Values
    bottom: Values
    area: Values
    x: Values
    y: Values
    run_count: Values

    @classmethod
    def find(cls, runs: Runs, angle: float = 0.0) -> "Components":
        return cls.measure(runs, *label_runs(runs), angle)

    @classmethod
    def measure(cls, runs: Runs, labels: Indices, count: int, angle: float) -> "Components":
        owners = labels.astype(np.int32, copy=False)
        return cls(runs, owners, angle, *measure_runs(runs, owners, count, angle).T.copy())

    def __len__(self) -> int:
        return len(self.area)

    @cached_property
    def width(self) -> Values:
        return self.right - self.left

    @cached_property
    def height(self) -> Values:
        return self.bottom - self.top

    @cached_property
    def length(self) -> Values:
        return np.maximum(self.width, self.height)

    @cached_property
    def breadth(self) -> Values:
        return np.minimum(self.width, self.height)

    @cached_property
    def thickness(self) -> Values:
        """The stroke width: the area over an estimate of the strokes' length."""
        across = self.width if abs(np.cos(self.angle)) > 0.7 else self.height
        return 1.3 * self.area / np.maximum(self.run_count + across, 1)

    @cached_property
    def elongated(self) -> Flags:
        return self.length > ELONGATED * self.thickness

    @cached_property
    def letters(self) -> Flags:
        """The pieces that say how large the text is: neither dots nor rules, frames or pictures."""
        plausible = self.elongated & (self.length >= MIN_TEXT_HEIGHT)
        plausible &= self.length < 16 * self.breadth
        if plausible.sum() > 8:
            plausible &= self.length < 8 * np.quantile(self.length[plausible], 0.8)
        return plausible if plausible.any() else np.ones(len(self), bool)

    def typical(self, values: Values, share: float = 0.5) -> float:
        """A quantile over the letters, with larger ones counting for more."""
        return weighted_quantile(values[self.letters], np.sqrt(self.area[self.letters]), share)

    @cached_property
    def text_height(self) -> float:
        """A typical letter's height in pixels: about two thirds of the font size in print."""
        return self.typical(self.height, 0.7)

    @cached_property
    def mean_height(self) -> float:
        """The geometric mean of the letters' heights, weighted by their ink, or 0 for none."""
        if not len(self):
            return 0.0
        logs = np.log(self.height[self.letters])
        return float(np.exp(np.average(logs, weights=self.area[self.letters])))


def run_area(runs: Runs) -> int:
    """How many pixels the runs cover."""
    return int((runs[:, 2] - runs[:, 1]).sum(dtype=np.int64))


def run_centres(runs: Runs) -> Values:
    """The runs' centres in pixels, as a row of x and a row of y."""
    return np.array([(runs[:, 1] + runs[:, 2]) / 2, runs[:, 0] + 0.5])


def sort_key(groups: Indices, positions: Values) -> Values:
    """One number that orders by group, then by position, and puts groups far apart."""
    return groups * 1e6 + positions


def expand(starts: Indices, counts: Indices) -> tuple[Indices, Indices]:
    """For ranges given by start and count: each element's range, and the element."""
    owners = np.repeat(np.arange(len(counts)), counts)
    preceding = np.cumsum(counts) - counts
    return owners, np.arange(len(owners)) + (starts - preceding)[owners]
