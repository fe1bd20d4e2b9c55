"""Dark runs less what a map of log odds does not take for writing."""

from dataclasses import astuple, dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fwcore import _kernels
from fwcore._arrays import grown
from fwcore._caching import cached_property
from fwcore.runs import Grey, Runs, checked_grey, checked_runs, label_runs


@dataclass(frozen=True)
class Sieve:
    """How writing is told from clutter. Levels are in the map's bytes, and lengths in its pixels.

    Attributes
    ----------
    even, step : float
        The level of an even chance, and the levels to a unit of log odds.
    denied, doubted, ruled : float
        The levels below which a pixel is surely clutter, is in doubt, and shows a long run to be
        partly a rule.
    most_denied, most_doubted : float
        The shares of a connected piece that may be denied and doubted, if it is to stay whole.
    clean : float
        The share of all the pixels that must be denied for doubt to count.
    lengths, cuts : tuple of four floats
        Runs of these rising lengths are cut at these levels. A long run exceeds the third length.
    shades : tuple of two floats
        The least and the most that a pixel's shade adds to its level.
    """

    even: float
    step: float
    denied: float
    doubted: float
    ruled: float
    most_denied: float
    most_doubted: float
    clean: float
    lengths: tuple[float, float, float, float]
    cuts: tuple[float, float, float, float]
    shades: tuple[float, float]

    @cached_property
    def _numbers(self) -> NDArray[np.float32]:
        """The fields as C's ``fw_sieve`` lays them out."""
        return np.hstack(astuple(self)).astype(np.float32).reshape(18)

    def sift(
        self, runs: Runs, pixels: Grey, odds: Grey, scale: float, corner: tuple[float, float]
    ) -> tuple[Runs, NDArray[np.int32]]:
        """Keep the pieces that are plainly writing, and cut the others along the map's edge.

        Parameters
        ----------
        runs : int32 array of shape (N, 3)
            The dark runs of ``pixels``.
        pixels : uint8 array of shape (H, W)
            The page.
        odds : uint8 array of at least 2 × 2
            The map.
        scale, corner : float, and a pair of floats
            The page's (x, y) lies at ``scale * (x, y) + corner`` in the map.

        Returns
        -------
        runs : int32 array of shape (M, 3)
            The writing.
        pieces : int32 array of shape (M,)
            The connected piece that each run is in.
        """
        dark = checked_runs(runs)
        pieces, count = label_runs(dark)
        images = checked_grey(pixels), checked_grey(odds)
        fill = partial(
            _kernels.sift_runs, dark, pieces, count, *images, scale, *corner, self._numbers
        )
        kept = grown(fill, 2 * len(dark), 3, np.int32)
        return (dark, pieces) if np.array_equal(kept, dark) else (kept, label_runs(kept)[0])
