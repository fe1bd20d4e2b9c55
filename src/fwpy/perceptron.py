"""A fitted network with one hidden layer."""

from dataclasses import dataclass

import numpy as np

from fwpy.arrays import Arrays, Rows


@dataclass(frozen=True, eq=False)
class Perceptron:
    """The last row of each matrix is its offset."""

    hidden: Rows
    output: Rows

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str) -> "Perceptron":
        return cls(*(arrays[f"{name}_{part}"].astype(np.float32) for part in ("hidden", "output")))

    def arrays(self, name: str) -> Arrays:
        return {f"{name}_hidden": self.hidden, f"{name}_output": self.output}

    def __call__(self, rows: Rows) -> Rows:
        """Logits, along the last axis."""
        units = np.maximum(rows @ self.hidden[:-1] + self.hidden[-1], 0)
        return np.asarray(units @ self.output[:-1] + self.output[-1])
