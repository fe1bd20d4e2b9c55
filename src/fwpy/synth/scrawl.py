"""Imitation handwriting, for examples and tests. It is far more regular than a real hand."""

import numpy as np

from fwcore.runs import Grey
from fwpy.synth.degrade import Seed, warp
from fwpy.synth.render import FontLike, as_face, render_line
from fwpy.synth.words import random_text

SIZE, WIDTH, PITCH, MARGIN = 96, 1500, 150, 60  # pixels


def scrawl(font: FontLike, hand: int, lines: int = 4, seed: Seed = None) -> Grey:
    """A page of filler words in a thin, unsteady line. Each ``hand`` has its own slant and proportions.

    >>> scrawl(font_file, hand=1, lines=2, seed=0).shape
    (420, 1500)
    """
    face, habits, rng = as_face(font), np.random.default_rng(hand), np.random.default_rng(seed)
    slant, stretch = habits.uniform(-0.5, 0.5), np.exp(habits.uniform(-0.35, 0.35))
    page = np.full((lines * PITCH + 2 * MARGIN, WIDTH), 255, np.uint8)
    for line in range(lines):
        right = WIDTH - MARGIN
        for word in random_text(30, rng).split():
            ink = render_line(
                word,
                face,
                SIZE * rng.uniform(0.9, 1.1),
                embolden=-0.035,
                slant=slant + rng.normal(0, 0.05),
                stretch=stretch,
                margin=0,
            )[:PITCH]
            if ink.shape[1] > right - MARGIN:
                break
            top = MARGIN + line * PITCH + (PITCH - len(ink)) // 2 + int(rng.integers(-8, 9))
            page[top : top + len(ink), right - ink.shape[1] : right] &= ink
            right -= ink.shape[1] + int(rng.integers(20, 50))
    return warp(warp(page, rng, 45, 5.5), rng, 13, 1.4)
