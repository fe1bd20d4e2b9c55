"""Fit page preparation's two classifiers: upside down or not, and print or handwriting.

python -m scripts.train_page FONTS TEXT HANDWRITING
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy import ndimage
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from fwcore.runs import Grey
from fwpy.arrays import Values
from fwpy.fonts.specimens import Specimen, Variant, draw_specimen
from fwpy.read.pages import Page
from fwpy.read.samples import Sample
from fwpy.segment.heuristics.handwriting import describe_phrases
from fwpy.segment.heuristics.stages import find_text
from fwpy.segment.heuristics.upright import upright_features
from fwpy.synth import Face, degrade
from fwpy.synth.degrade import warp
from scripts import corpus

PRINTED_LINES = 18_000
BATCHES = 10
HIDDEN_UNITS = 96
HAND_WEIGHT = 5  # of a handwritten page against a printed line
# English letters, repeated about as often as they occur.
_LATIN = list(
    "eeeeeeeeeeeetttttttttaaaaaaaaoooooooiiiiiiinnnnnnnssssss"
    "hhhhhrrrrrrddddllllcccuuummwwffggyyppbvkjxqz"
)


class Features(NamedTuple):
    upright: Values  # a row for each image
    phrases: Values  # a row for each phrase


def stacked(parts: list[Features]) -> Features:
    return Features(*map(np.vstack, zip(*parts, strict=True)))


def latin_text(words: int, rng: np.random.Generator) -> str:
    def varied(word: str) -> str:
        if rng.random() < 0.2:
            return word.title()
        return str(rng.integers(3000)) if rng.random() < 0.05 else word

    made = ["".join(rng.choice(_LATIN, rng.integers(2, 9))) for _ in range(words)]
    text = " ".join(map(varied, made))
    return text.upper() if rng.random() < 0.2 else text


def worn(specimen: Specimen, rng: np.random.Generator) -> Grey:
    """As old metal type, a rubber stamp or a small photograph would give it."""
    size = specimen.size
    wavelength = size * rng.uniform(0.1, 0.3)
    light = warp(specimen.pixels, rng, wavelength, size * rng.uniform(0.004, 0.016)).astype(float)
    light = (light - light.min()) / max(np.ptp(light), 1)
    light = ndimage.gaussian_filter(light, size * rng.uniform(0.012, 0.035))
    noise = rng.standard_normal(light.shape)
    blotches = ndimage.gaussian_filter(noise, size * rng.uniform(0.02, 0.12))
    light += blotches / blotches.std() * rng.uniform(0.03, 0.16) * (light < 0.93)
    pixels = (255 * np.clip((light - rng.uniform(0.5, 0.8)) * 5 + 0.5, 0, 1)).astype(np.uint8)
    return corpus.rescaled(pixels, rng.uniform(11, 24) / size) if rng.random() < 0.35 else pixels


def printed(
    faces: list[Face], latin: list[Face], prose: corpus.Prose, seed: int, count: int
) -> Features:
    rng = np.random.default_rng(seed)
    upright, phrases = [], []
    for _ in range(count):
        foreign = rng.random() < 0.35
        words = int(rng.integers(3, 14))
        face = latin[rng.integers(len(latin))] if foreign else faces[rng.integers(len(faces))]
        text = latin_text(words, rng) if foreign else prose.draw(words, rng)
        bold = face.bold or rng.random() < 0.15
        italic = face.italic or rng.random() < 0.1
        specimen = draw_specimen(text, Variant(face, bold, italic), rng)
        page = find_text(
            Page(worn(specimen, rng) if rng.random() < 0.4 else specimen.pixels), angle=0
        )
        if len(page.runs):
            upright.append(upright_features(page.pieces)[0])
            # The words of a stamp lie at any angle.
            tilt = rng.normal(0, 0.25) if rng.random() < 0.15 else 0
            tilted = replace(page, pieces=page.pieces.turned(page.angle + tilt))
            phrases.append(describe_phrases(tilted)[2])
    return Features(np.array(upright), np.vstack(phrases))


def pen_variants(pixels: Grey, rng: np.random.Generator) -> list[Grey]:
    """The page as other pens, scanners and tablets would give it."""
    small = corpus.rescaled(pixels, rng.uniform(0.35, 0.6))
    thick = corpus.thickened(pixels)
    blurred = ndimage.gaussian_filter(thick, 2)
    threshold = 255 - 0.4 * (255 - np.percentile(blurred, 0.5))
    smooth = np.where(blurred < threshold, 0, 255).astype(np.uint8)
    faxed = degrade(corpus.rescaled(thick, 0.6), "fax", rng)
    return [pixels, small, corpus.thickened(small), smooth, faxed]


def handwritten(sample: Sample, seed: int) -> Features:
    rng = np.random.default_rng(seed)
    upright, phrases = [], []
    for index, pixels in enumerate(pen_variants(sample.read().pixels, rng)):
        page = find_text(Page(pixels), angle=0)
        if not len(page.runs):
            continue
        upright.append(upright_features(page.pieces)[0])
        # Mirrored and turned pages stand in for scripts that we have no samples of.
        if index and rng.random() < 0.5:
            axes = (0, 1, (0, 1))[rng.integers(3)]
            page = find_text(Page(np.flip(pixels, axes)), angle=0)
        if len(page.runs):
            phrases.append(describe_phrases(page)[2])
    return Features(np.array(upright), np.vstack(phrases))


def fit_upright(prints: Values, hands: Values) -> dict[str, NDArray[np.float32]]:
    features = np.vstack([prints, hands])
    weights = np.repeat([1, HAND_WEIGHT], [len(prints), len(hands)])
    # Turning a page over negates its features, so every other one stands for a page upside down.
    signs = np.where(np.arange(len(features)) % 2, 1, -1)
    model = LogisticRegression(C=3, fit_intercept=False, max_iter=500)
    model.fit(features * signs[:, None], signs, weights)
    return {"weights": model.coef_[0].astype(np.float32)}


def fit_print(prints: Values, hands: Values) -> dict[str, NDArray[np.float16]]:
    phrases = np.vstack([prints, hands]).astype(np.float32)
    net = MLPClassifier(
        HIDDEN_UNITS,
        alpha=0.02,
        batch_size=256,
        max_iter=60,
        early_stopping=True,
        n_iter_no_change=6,
        random_state=0,
    )
    net.fit(phrases, np.arange(len(phrases)) < len(prints))
    print(
        f"{len(prints)} printed and {len(hands)} handwritten phrases; "
        f"validation {net.best_validation_score_:.3f}"
    )
    layers = {
        "hidden": net.coefs_[0],
        "hidden_offsets": net.intercepts_[0],
        "output": net.coefs_[1][:, 0],
        "output_offset": net.intercepts_[1],
    }
    return {name: values.astype(np.float16) for name, values in layers.items()}


def main(fonts: Path, text: Path, handwriting: Path) -> None:
    grouped = corpus.families(fonts)
    faces = [face for family in grouped.values() for face in family]
    latin = corpus.latin_faces(grouped)
    prose = corpus.Prose(text)
    pages = [sample for name in corpus.TRAINING_HANDS for sample in corpus.hands(handwriting, name)]
    count = PRINTED_LINES // BATCHES
    print_jobs = (delayed(printed)(faces, latin, prose, seed, count) for seed in range(BATCHES))
    hand_jobs = (delayed(handwritten)(page, seed) for seed, page in enumerate(pages))
    with Parallel(-1) as parallel:
        prints = stacked(parallel(print_jobs))
        hands = stacked(parallel(hand_jobs))
    corpus.save_weights("upright", fit_upright(prints.upright, hands.upright))
    corpus.save_weights("print", fit_print(prints.phrases, hands.phrases))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
