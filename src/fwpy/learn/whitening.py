"""Whitening that damps the directions of some observed variation and keeps all the others.

Galleries have far fewer samples than descriptors have dimensions. Plain PCA whitening would discard
everything outside the samples' span, where much of a new writer lies. Here the covariance is
shrunk towards the identity, so its inverse square root is the identity plus a low-rank term.
"""

from dataclasses import dataclass

import numpy as np

from fwpy.arrays import Arrays, Rows
from fwpy.vectors import from_fixed_point, to_fixed_point


@dataclass(frozen=True, eq=False)
class Whitener:
    axes: Rows  # orthonormal rows, strongest first
    gains: Rows  # what each axis is multiplied by

    @classmethod
    def fit(cls, deviations: Rows, softness: float, rank: int) -> "Whitener":
        """An axis whose variance is ``softness`` times the average one's is damped by √2."""
        variances, axes = principal_axes(deviations, rank)
        average = float(np.einsum("ij,ij", deviations, deviations)) / max(1, min(deviations.shape))
        gains = (1 + variances / (softness * average + 1e-20)) ** -0.5
        return cls(axes, gains.astype(np.float32))

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str) -> "Whitener":
        return cls(from_fixed_point(arrays[f"{name}_axes"]), arrays[f"{name}_gains"])

    def arrays(self, name: str) -> Arrays:
        return {f"{name}_axes": to_fixed_point(self.axes), f"{name}_gains": self.gains}

    def __call__(self, rows: Rows) -> Rows:
        return np.asarray(rows + ((rows @ self.axes.T) * (self.gains - 1)) @ self.axes)


def principal_axes(deviations: Rows, rank: int) -> tuple[Rows, Rows]:
    """The largest sums of squares along an axis, and those axes as rows."""
    from scipy.linalg import eigh  # which an answer from a fitted gallery does without

    if not deviations.size:
        return np.zeros(0, np.float32), deviations[:0]
    wide = len(deviations) < deviations.shape[1]
    products = deviations @ deviations.T if wide else deviations.T @ deviations
    values, vectors = eigh(products, driver="evd" if len(products) > 1 else "ev")
    kept = np.flatnonzero(values > max(1e-5 * values[-1], 1e-12))[::-1][:rank]
    values, axes = values[kept], vectors[:, kept].T
    if wide:
        axes = (axes / np.sqrt(values)[:, None]) @ deviations
    return values, np.ascontiguousarray(axes)
