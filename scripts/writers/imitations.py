"""Handwriting that nobody wrote: fonts redrawn with a thin, unsteady pen, and real hands bent.

The sets that may be trained on hold no Persian, no digits and no formulas. These imitations show
the prior what such writing has in common, so that two writers get no credit for sharing it.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import ndimage

from fwcore.outlines import Outlines, trace_runs
from fwcore.runs import mask_runs
from fwpy.arrays import Values
from fwpy.encode.hand_ink import StandardInk
from fwpy.segment.components import Components
from fwpy.segment.frames import level_frame, level_matrix
from fwpy.synth import Face, render_line
from fwpy.synth.degrade import warp
from scripts.corpus import Prose

CURSIVE = ("IranNastaliq", "Noto Nastaliq Urdu", "Aref Ruqaa", "Mirza")
CURSIVE_PAGES = 20
DIGITS, LATIN = "۰۱۲۳۴۵۶۷۸۹", "abcdefgimnprstxyzABCPRT0123456789"
EM, LETTER_HEIGHT = 70, 32.0
TURNS = np.array([[[-1, 0], [0, 1]], [[1, 0], [0, -1]], [[-1, 0], [0, -1]]], float)


def imitations(
    families: dict[str, list[Face]], prose: Prose, rng: np.random.Generator
) -> Iterator[tuple[bool, StandardInk]]:
    """Pages in every family, each with whether it is Persian prose."""
    for name, faces in families.items():
        face = min(faces, key=lambda face: (face.italic, face.bold))
        for _ in range(CURSIVE_PAGES if name in CURSIVE else 1):
            yield True, _penned(face, [prose.draw(12, rng) for _ in range(4)], rng)
        for signs in (DIGITS, LATIN):
            if not face.missing(signs):
                yield False, _penned(face, [_formula(signs, rng) for _ in range(2)], rng)


def turned(ink: StandardInk, matrix: Values) -> StandardInk:
    """The writing under a 2×2 map. Mirrored or on its side, it is a new script in a real pen."""
    outlines, lines = ink.outlines, ink.lines
    if np.linalg.det(matrix) < 0:  # the ink must stay on the same side of each curve
        outlines = Outlines(outlines.points[::-1], len(outlines.points) - outlines.starts[::-1])
        lines = lines[::-1]
    return StandardInk(outlines, matrix @ ink.matrix, ink.area, lines)


def hurried(ink: StandardInk, rng: np.random.Generator) -> StandardInk:
    """The writing sloped, leant and stretched, with its small teeth smoothed away."""
    lean = np.array([[np.exp(rng.normal(0, 0.25)), rng.normal(0, 0.25)], [0, 1]])
    bent = turned(ink, level_frame(rng.uniform(0, 0.35)) @ lean * np.exp(rng.normal(0, 0.2)))
    coarseness = rng.uniform(1, 2.5)
    return replace(
        bent,
        outlines=bent.outlines.resample(bent.matrix / coarseness),
        matrix=level_matrix(0, coarseness),
        area=bent.area * (bent.pixel / coarseness) ** 2,
    )


def _formula(signs: str, rng: np.random.Generator) -> str:
    terms = ("".join(rng.choice(list(signs), rng.integers(1, 5))) for _ in range(12))
    return " ".join(term + rng.choice(list("=+-()  ")) for term in terms)


def _penned(face: Face, texts: list[str], rng: np.random.Generator) -> StandardInk:
    slant, stretch = rng.normal(0, 0.15), np.exp(rng.normal(0, 0.15))
    known = ("".join(letter for letter in text if not face.missing(letter)) for text in texts)
    strips = [render_line(text, face, EM, slant=slant, stretch=stretch) for text in known]
    width = max(strip.shape[1] for strip in strips)
    page = np.vstack(
        [np.pad(strip, ((0, 0), (0, width - strip.shape[1])), "edge") for strip in strips]
    )
    depth = ndimage.distance_transform_edt(warp(warp(page, rng, 30, 3), rng, 10, 0.8) < 128)
    spine = depth > np.maximum(ndimage.maximum_filter(depth, 3) - 0.9, 0)
    ink = ndimage.gaussian_filter(ndimage.maximum_filter(spine, 3).astype(np.float32), 1) > 0.43
    runs = mask_runs(ink)
    outlines, on_curve = trace_runs(runs)
    lines = np.searchsorted(np.cumsum(list(map(len, strips))), runs[on_curve, 0])
    scale = LETTER_HEIGHT / Components.find(runs, 0.0).mean_height
    return StandardInk(outlines, level_matrix(abs(rng.normal(0, 0.05)), scale), ink.sum(), lines)
