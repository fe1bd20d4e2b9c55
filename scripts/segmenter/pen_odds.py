"""The perceptron that tells a pen's outlines from those of type.

    python -m scripts.segmenter.pen_odds DATA

It is fitted on rendered pages, and on handwriting that is redrawn with broad and even pens.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage

from fwcore.runs import Grey
from fwpy import synth
from fwpy.segment.pens import SHORTEST, length_of, pen_features
from fwpy.segment.prepare import prepare_page
from fwpy.synth.composites.chance import Chance
from fwpy.synth.degrade import skew, warp
from scripts import corpus
from scripts.fonts.words import fit_perceptron
from scripts.segmenter.page_odds import DEVICES, in_a_broad_pen, typeset
from scripts.segmenter.stock import LATIN, SYMBOLS, latin_texts
from scripts.writers.captures import recaptured
from scripts.writers.texts import USUAL_HEIGHT

PAGES_OF_A_FACE = 8
JITTERS = 0, 0.07, 0.07  # of the maps under which each line is shown
UNITS, PASSES, PENALTY = 32, 25, 0.3


def fit_pen_odds(data: Path, seed: int = 0) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    rows = []
    kinds = []
    for by_hand, pages in enumerate((_printed(data, rng), _written(data, rng))):
        lines = (line for pixels in pages for line in prepare_page(pixels, angle=0).lines)
        for line in (line for line in lines if length_of(line) > SHORTEST):
            rows += [pen_features(line, rng.normal(np.eye(2), jitter)) for jitter in JITTERS]
            kinds += [by_hand] * len(JITTERS)
    arrays = fit_perceptron(np.array(rows), kinds, UNITS, PASSES, PENALTY).arrays("pen")
    return {name: values.astype(np.float16) for name, values in arrays.items()}


def _printed(data: Path, rng: np.random.Generator) -> Iterator[Grey]:
    prose = corpus.Prose(data / "text")
    chance = Chance(int(rng.integers(2**31)))
    for face in synth.load_faces(data / "fonts") * PAGES_OF_A_FACE:
        size = rng.uniform(28, 64)
        if chance.odds(0.25) and not face.missing(LATIN + LATIN.upper() + SYMBOLS):
            text = [(" ".join(latin_texts(chance)), face, size)]
            shape = int(11 * size), int(18 * size)
            pixels = synth.render_page(text, shape, leading=1.8, margin=int(size)).pixels
        else:
            pixels = typeset(face, size, 5, prose, rng)
        if chance.odds(0.5):  # metal type that stands unevenly
            pixels = warp(pixels, rng, 2.5 * size, 0.05 * size)
        if chance.odds(0.3):
            pixels = ndimage.minimum_filter(pixels, 2)
        if chance.odds(0.8):
            device = DEVICES[chance.below(len(DEVICES))]
            pixels = skew(pixels, rng.normal())
            pixels = synth.degrade(pixels, device, rng, scale=rng.uniform(0.4, 1))
        yield pixels


def _written(data: Path, rng: np.random.Generator) -> Iterator[Grey]:
    for name in corpus.TRAINING_HANDS:
        for sample in corpus.hands(data / "handwriting", name):
            pixels = sample.read().pixels
            yield in_a_broad_pen(pixels, rng)
            yield recaptured(pixels, USUAL_HEIGHT, int(rng.integers(2**31)))
            yield _on_a_tablet(pixels, rng)


def _on_a_tablet(pixels: Grey, rng: np.random.Generator) -> Grey:
    """Black strokes with smooth edges."""
    ink = ndimage.maximum_filter(pixels < 190, int(rng.integers(1, 7)))
    paper = ndimage.gaussian_filter(ink.astype(np.float32), rng.uniform(1, 2.5)) < 0.45
    return np.asarray(ndimage.gaussian_filter(255 * paper.astype(np.uint8), 0.7))


if __name__ == "__main__":
    corpus.save_weights("pens", fit_pen_odds(Path(sys.argv[1])))
