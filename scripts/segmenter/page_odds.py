"""The logistic regression that tells a handwritten page from a printed one.

    python -m scripts.segmenter.page_odds DATA

It is fitted on pages of one known kind, from a line long to full, as the shipped network sees them.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage
from sklearn.linear_model import LogisticRegression

from fwcore.runs import Grey
from fwpy import synth
from fwpy.read.dataset import read_dataset
from fwpy.segment.lines import traced_lines
from fwpy.segment.pooling import page_evidence
from fwpy.segment.twins import handwriting_odds
from fwpy.synth.degrade import skew, warp
from fwpy.weights import FOLDER
from scripts import corpus

PRINTED = 330
SCRIBED = 50
WRITTEN = {"ahawp": 90, "csafe": 20, "latin_manuscripts": 30}
DEVICES = "printer", "scanner", "fax", "phone"
LOSS_COST = 3  # of handwriting that is lost, against print that is kept


def fit_page_odds(data: Path, seed: int = 0) -> np.ndarray:
    rows = []
    kinds = []
    for pixels, by_hand in kind_pages(data, seed):
        lines, (_, _, seen, lengths) = traced_lines(pixels)
        if lines:
            rows.append(page_evidence(seen, lengths, handwriting_odds(lines)[1]))
            kinds.append(by_hand)
    regression = LogisticRegression(
        C=10, fit_intercept=False, class_weight={False: 1, True: LOSS_COST}
    )
    return regression.fit(rows, kinds).coef_[0]


def kind_pages(data: Path, seed: int) -> Iterator[tuple[Grey, bool]]:
    """Each page, and whether it is handwritten."""
    rng = np.random.default_rng(seed)
    families = list(corpus.families(data / "fonts").values())
    prose = corpus.Prose(data / "text")
    for number in range(PRINTED + SCRIBED):
        faces = families[rng.integers(len(families))]
        size = rng.uniform(28, 44)
        scribed = number >= PRINTED
        lines = int(rng.integers(6, 18) if scribed else np.exp(rng.uniform(0, 3)))
        pixels = typeset(faces[rng.integers(len(faces))], size, lines, prose, rng)
        # No set that may be used has an Arabic book hand. Type whose every letter is bent in its
        # own way stands in for one, since the network takes both for print.
        if scribed:
            pixels = warp(warp(pixels, rng, 0.35 * size, 0.03 * size), rng, 1.5 * size, 0.06 * size)
        elif number % 3:  # a bowed page, or metal type that stands unevenly
            wavelength, amount = ((8, 0.25), (2.5, 0.05))[number % 3 - 1]
            pixels = warp(pixels, rng, wavelength * size, amount * size)
        pixels = skew(pixels, rng.normal(0, 1))
        scale = rng.uniform(0.8, 1) if scribed else rng.uniform(0.4, 1)
        yield synth.degrade(pixels, DEVICES[number % 4], rng, scale=scale), scribed
    for name, count in WRITTEN.items():
        samples = read_dataset(data / "handwriting" / name)
        for index in rng.permutation(len(samples))[:count]:
            pixels = samples[index].read().pixels
            if name in corpus.TRAINING_HANDS:
                pixels = in_a_broad_pen(pixels, rng)
            yield pixels, True


def typeset(
    face: synth.Face, size: float, lines: int, prose: corpus.Prose, rng: np.random.Generator
) -> Grey:
    text = prose.draw(400, rng)
    text = text.translate(dict.fromkeys(map(ord, face.missing(text))))
    shape = int(size * (1.8 * lines + 2.1)), int(size * rng.uniform(14, 28))
    words = " ".join(text.split()[: 16 * lines])
    return synth.render_page([(words, face, size)], shape, leading=1.8, margin=int(size)).pixels


def in_a_broad_pen(pixels: Grey, rng: np.random.Generator) -> Grey:
    """Black, even and wide strokes, which the network is most apt to take for print."""
    pixels = corpus.rescaled(pixels, 0.5)
    ink = ndimage.maximum_filter(pixels < 190, int(rng.integers(1, 5)))
    return np.asarray(ndimage.gaussian_filter(255 * (~ink).astype(np.uint8), 0.6))


if __name__ == "__main__":
    arrays = dict(np.load(FOLDER / "segmenter.npz"))
    corpus.save_weights("segmenter", arrays | {"page_odds": fit_page_odds(Path(sys.argv[1]))})
