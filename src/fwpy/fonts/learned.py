"""A classifier that was fitted on the user's own scans."""

from dataclasses import dataclass

import numpy as np

from fwpy.arrays import Arrays, Flags, Rows, Values
from fwpy.learn.discriminant import Discriminant
from fwpy.learn.whitening import Whitener
from fwpy.vectors import from_fixed_point, to_fixed_point, unit_rows


@dataclass(frozen=True, eq=False)
class LearnedClassifier:
    mean: Rows
    projection: Rows
    discriminant: Discriminant
    sharpness: float

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "LearnedClassifier":
        discriminant = Discriminant(Whitener.from_arrays(arrays, "within"), arrays["means"])
        projection = from_fixed_point(arrays["projection"])
        return cls(arrays["mean"], projection, discriminant, float(arrays["sharpness"]))

    def arrays(self) -> Arrays:
        return {
            "mean": self.mean,
            "projection": to_fixed_point(self.projection),
            "means": self.discriminant.means,
            "sharpness": np.array(self.sharpness),
            **self.discriminant.whitener.arrays("within"),
        }

    def scores(self, vectors: Rows, chosen: Flags, to_prototypes: Rows) -> Values:
        """A log probability, up to a constant, for each of the chosen prototypes.

        The user's space tells editions of one typeface apart, and the shipped space tells typefaces
        apart from the fewest lines. So the cosines ``to_prototypes`` count as well.
        """
        cosines = self.discriminant.cosines(unit_rows((vectors - self.mean) @ self.projection))
        return np.asarray(self.sharpness * (cosines[:, chosen] + to_prototypes), float)
