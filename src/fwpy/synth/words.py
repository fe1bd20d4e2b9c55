"""Persian filler text, from the project's own list of everyday words."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fwpy.synth.degrade import Seed


def random_text(words: int, seed: Seed = None) -> str:
    """Make Persian filler text. Its words are about as frequent as in prose, and make no sense.

    Parameters
    ----------
    words : int
        The number of words.
    seed : int or numpy.random.Generator, optional
        The same seed gives the same result.

    Returns
    -------
    str
        The words, with some punctuation.

    Examples
    --------
    >>> import fwpy
    >>> len(fwpy.synth.random_text(12, seed=0).split())
    12
    """
    rng = np.random.default_rng(seed)
    vocabulary, shares = _vocabulary()
    marks = rng.choice(["", "،", "."], words, p=[0.93, 0.04, 0.03])
    picks = rng.choice(len(shares), words, p=shares)
    return " ".join(vocabulary[pick] + mark for pick, mark in zip(picks, marks, strict=True))


@cache
def _vocabulary() -> tuple[list[str], NDArray[np.float64]]:
    """The list opens with the commonest words, whose frequencies follow Zipf's law."""
    words = Path(__file__).with_name("words.txt").read_text("utf-8").split()
    shares = 1 / (np.arange(len(words)) + 2) + 1 / 110
    return words, shares / shares.sum()
