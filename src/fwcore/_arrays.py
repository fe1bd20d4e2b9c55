"""Checks and conversions between what callers pass and what the C expects."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.float32]


def real_array(values: ArrayLike, name: str) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def image_stack(values: ArrayLike) -> NDArray[Any]:
    images = real_array(values, "images")
    if images.ndim < 2 or 0 in images.shape[-2:]:
        raise ValueError(f"images must have shape (..., H, W) with H, W >= 1, not {images.shape}")
    return images


def matrix(values: ArrayLike, name: str, columns: int | None = None) -> NDArray[Any]:
    rows = real_array(values, name)
    if rows.ndim != 2 or rows.shape[1] == 0:
        raise ValueError(f"{name} must have shape (rows, features), not {rows.shape}")
    if columns not in (None, rows.shape[1]):
        raise ValueError(f"{name} has {rows.shape[1]} features where {columns} are expected")
    return rows


def whole(value: int, name: str, least: int = 1, most: int = 2**31 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise ValueError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= number <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {number}")
    return number


def packed(array: ArrayLike, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """The array as C sees one: contiguous, aligned and native. It is copied only if it must be."""
    source = np.asarray(array)
    if source.dtype == dtype:
        flags = source.flags
        return source if flags.c_contiguous and flags.aligned else source.copy()
    # What overflows becomes infinity, which the kernel refuses.
    with np.errstate(over="ignore"):
        return source.astype(dtype, order="C")


def image_range(
    images: NDArray[Any], start: int, stop: int, dtype: DTypeLike = np.float32
) -> NDArray[Any]:
    """Images ``start:stop`` of a stack with any leading axes, converting only those."""
    if images.ndim == 2:
        return packed(images[None], dtype)
    if images.ndim == 3 or images.flags.c_contiguous:
        return packed(images.reshape(-1, *images.shape[-2:])[start:stop], dtype)
    return packed(images[np.unravel_index(np.arange(start, stop), images.shape[:-2])], dtype)


def grown(
    fill: Callable[[NDArray[Any]], int], guess: int, columns: int, dtype: DTypeLike
) -> NDArray[Any]:
    """Call a kernel that reports how many rows it needs, again if the guess was too low."""
    out = np.empty((guess, columns), dtype)
    count = fill(out)
    if count > guess:
        out = np.empty((count, columns), dtype)
        fill(out)
    return out[:count]
