"""Descriptors in a quarter of the bytes: int8 vectors with a scale each.

Beside its vector a row holds half the difference between the vectors of the text's left and right
halves. The halves share their font or writer, so that is a free sample of what the text alone does.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fwpy.arrays import Descriptor, Rows

BLOCK = 1024  # rows that are widened to floats at a time


def row_type(length: int, numbers: Sequence[str]) -> np.dtype[Any]:
    """``numbers`` names the values that a row holds besides."""
    scalars = [(name, "<f4") for name in (*numbers, "vector_scale", "difference_scale")]
    return np.dtype([*scalars, ("vector", "i1", length), ("difference", "i1", length)])


def quantize(vectors: Rows, differences: Rows, **numbers: ArrayLike) -> Descriptor:
    rows = np.empty(len(vectors), row_type(vectors.shape[1], list(numbers)))
    store_vectors(rows, "vector", vectors)
    store_vectors(rows, "difference", differences)
    for name, number in numbers.items():
        rows[name] = number
    return rows


def store_vectors(rows: Descriptor, name: str, vectors: Rows) -> None:
    """Fill the field of this name, and its scale."""
    rows[f"{name}_scale"] = np.abs(vectors).max(1) / 127 + 1e-20
    rows[name] = np.rint(vectors / rows[f"{name}_scale"][:, None])


def stacked(descriptors: Sequence[Descriptor]) -> Descriptor:
    """The rows of all. NumPy would copy them field by field, which takes far longer."""
    return np.frombuffer(b"".join(rows.data for rows in descriptors), descriptors[0].dtype)


def vectors_of(rows: Descriptor, name: str = "vector") -> Rows:
    return np.asarray(rows[name] * rows[f"{name}_scale"][:, None])


def differences_of(rows: Descriptor) -> Rows:
    return vectors_of(rows, "difference")


def blocks_of(rows: Descriptor) -> list[Descriptor]:
    return [rows[start : start + BLOCK] for start in range(0, len(rows) or 1, BLOCK)]
