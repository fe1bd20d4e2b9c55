"""Imitation handwriting, for examples and tests. It is far more regular than a real hand."""

import numpy as np

from fwcore.runs import Grey
from fwpy.synth.degrade import Seed, warp
from fwpy.synth.render import FontLike, as_face, render_line
from fwpy.synth.words import random_text

SIZE, WIDTH, PITCH, MARGIN = 96, 1500, 150, 60  # pixels
THIN = -0.035  # ems


def scrawl(font: FontLike, hand: int, lines: int = 4, seed: Seed = None) -> Grey:
    """Imitate a handwritten page with filler words in a thin, unsteady line.

    Parameters
    ----------
    font : path or Face
        The font whose letters are bent.
    hand : int
        Chooses the imitated writer's slant and width.
    lines : int, default 4
        The number of lines.
    seed : int or numpy.random.Generator, optional
        The words and the unsteadiness are drawn from it.

    Returns
    -------
    ndarray of uint8
        The page in black on white, 1,500 pixels wide.

    Raises
    ------
    InputError
        If the font lacks Persian letters.

    Examples
    --------
    >>> import fwpy
    >>> font = fwpy.examples.font_file()
    >>> fwpy.synth.scrawl(font, hand=1, lines=2, seed=0).shape
    (420, 1500)
    """
    face = as_face(font)
    habits = np.random.default_rng(hand)
    slant = habits.uniform(-0.5, 0.5)
    stretch = np.exp(habits.uniform(-0.35, 0.35))
    rng = np.random.default_rng(seed)
    page = np.full((lines * PITCH + 2 * MARGIN, WIDTH), 255, np.uint8)
    for line in range(lines):
        right = WIDTH - MARGIN
        for word in random_text(30, rng).split():
            size = SIZE * rng.uniform(0.9, 1.1)
            lean = slant + rng.normal(0, 0.05)
            ink = render_line(
                word, face, size, embolden=THIN, slant=lean, stretch=stretch, margin=0
            )
            ink = ink[:PITCH]
            if ink.shape[1] > right - MARGIN:
                break
            top = MARGIN + line * PITCH + (PITCH - len(ink)) // 2 + int(rng.integers(-8, 9))
            page[top : top + len(ink), right - ink.shape[1] : right] &= ink
            right -= ink.shape[1] + int(rng.integers(20, 50))
    bent = warp(page, rng, wavelength=45, amount=5.5)
    return warp(bent, rng, wavelength=13, amount=1.4)
