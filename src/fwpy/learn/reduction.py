"""Long vectors as short unit rows, in memory that grows only with the number of rows."""

from collections.abc import Callable, Iterator

import numpy as np
import scipy

from fwpy.arrays import Indices, Rows
from fwpy.learn.reranking import PRIOR_ROWS
from fwpy.learn.whitening import Whitener, principal_axes
from fwpy.vectors import unit_rows

Source = Callable[[Indices], Rows]  # gives some of the vectors

MOST_AXES, FEWEST_AXES = 1024, 256
MOST_VALUES = 25_000_000  # past this, a larger collection keeps fewer axes
DIFFERENCE_SOFTNESS, DIFFERENCE_RANK = 0.5, 512
BLOCK = 512


def reduced(count: int, vectors: Source, differences: Source | None = None) -> Rows:
    """Centred unit rows on the collection's principal axes. Up to 1,024 rows lose nothing.

    ``differences`` are between the parts of one sample, and what varies among them is damped.
    """
    blocks = np.split(np.arange(count), range(BLOCK, count, BLOCK))
    mean = np.sum([vectors(block).sum(0) for block in blocks], 0) / np.float32(count + PRIOR_ROWS)
    width = min(max(MOST_VALUES // count, FEWEST_AXES), MOST_AXES)
    sampled = np.sort(np.random.default_rng(0).permutation(count)[:width])
    varying = unit_rows(differences(sampled)) if differences else np.zeros((0, len(mean)), "f4")
    damped = Whitener.fit(varying, DIFFERENCE_SOFTNESS, DIFFERENCE_RANK)

    def prepared(rows: Indices) -> Rows:
        return unit_rows(damped(vectors(rows) - mean))

    if len(mean) <= min(width, count):
        return np.vstack([prepared(block) for block in blocks])
    if count <= width:
        rows = prepared(sampled)
        variances, axes = scipy.linalg.eigh(rows @ rows.T, driver="evd" if count > 1 else "ev")
        return np.ascontiguousarray(axes * np.sqrt(variances.clip(0)))
    axes = _leading_axes(prepared(sampled), map(prepared, blocks))
    return np.vstack([unit_rows(prepared(block) @ axes.T) for block in blocks])


def _leading_axes(start: Rows, blocks: Iterator[Rows]) -> Rows:
    """One step of subspace iteration, so that the axes serve all rows and not only ``start``."""
    axes = principal_axes(start, len(start))[1]
    turned = sum(axes @ block.T @ block for block in blocks)
    return np.asarray(scipy.linalg.qr(np.transpose(turned), mode="economic")[0].T)
