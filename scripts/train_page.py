"""Fit the two small classifiers of page preparation: upside down or not, and print or handwriting.

python -m scripts.train_page FONTS TEXT HANDWRITING
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy import ndimage
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from fwcore.runs import Grey
from fwpy.fonts.specimens import Specimen, Variant, draw_specimen
from fwpy.io.samples import Sample
from fwpy.page.handwriting import describe_phrases
from fwpy.page.prepare import prepare_page
from fwpy.page.upright import upright_features
from fwpy.synth import Face, degrade
from fwpy.synth.degrade import warp
from scripts import corpus

PRINTED_LINES, HIDDEN_UNITS = 18_000, 96
# English letters, repeated about as often as they occur.
_LATIN = list(
    "eeeeeeeeeeeetttttttttaaaaaaaaoooooooiiiiiiinnnnnnnsssssshhhhhrrrrrrddddllllcccuuummwwffggyyppbvkjxqz"
)


def latin_text(words: int, rng: np.random.Generator) -> str:
    made = ["".join(rng.choice(_LATIN, rng.integers(2, 9))) for _ in range(words)]
    text = " ".join(
        word.title()
        if rng.random() < 0.2
        else str(rng.integers(3000))
        if rng.random() < 0.05
        else word
        for word in made
    )
    return text.upper() if rng.random() < 0.2 else text


def worn(specimen: Specimen, rng: np.random.Generator) -> Grey:
    """As old metal type, a rubber stamp or a small photograph would give it."""
    size = specimen.size
    light = warp(
        specimen.pixels, rng, size * rng.uniform(0.1, 0.3), size * rng.uniform(0.004, 0.016)
    ).astype(float)
    light = ndimage.gaussian_filter(
        (light - light.min()) / max(np.ptp(light), 1), size * rng.uniform(0.012, 0.035)
    )
    blotches = ndimage.gaussian_filter(
        rng.standard_normal(light.shape), size * rng.uniform(0.02, 0.12)
    )
    light += blotches / blotches.std() * rng.uniform(0.03, 0.16) * (light < 0.93)
    pixels = (255 * np.clip((light - rng.uniform(0.5, 0.8)) * 5 + 0.5, 0, 1)).astype(np.uint8)
    return corpus.rescaled(pixels, rng.uniform(11, 24) / size) if rng.random() < 0.35 else pixels


def printed(
    faces: list[Face], latin: list[Face], prose: corpus.Prose, seed: int, count: int
) -> tuple[Any, Any]:
    rng, upright, phrases = np.random.default_rng(seed), [], []
    for _ in range(count):
        foreign, words = rng.random() < 0.35, int(rng.integers(3, 14))
        face = latin[rng.integers(len(latin))] if foreign else faces[rng.integers(len(faces))]
        text = latin_text(words, rng) if foreign else prose.draw(words, rng)
        bold, italic = face.bold or rng.random() < 0.15, face.italic or rng.random() < 0.1
        specimen = draw_specimen(text, Variant(face, bold, italic), rng)
        page = prepare_page(worn(specimen, rng) if rng.random() < 0.4 else specimen.pixels, angle=0)
        if page.lines:
            upright.append(upright_features(page.pieces)[0])
            # The words of a stamp lie at any angle.
            tilt = rng.normal(0, 0.25) if rng.random() < 0.15 else 0
            phrases.append(
                describe_phrases(replace(page, pieces=page.pieces.turned(page.angle + tilt)))[2]
            )
    return np.array(upright), np.vstack(phrases)


def pen_variants(pixels: Grey, rng: np.random.Generator) -> list[Grey]:
    """The page as other pens, scanners and tablets would give it."""
    small = corpus.rescaled(pixels, rng.uniform(0.35, 0.6))
    smooth = ndimage.gaussian_filter(corpus.thickened(pixels), 2)
    smooth = np.where(smooth < 255 - 0.4 * (255 - np.percentile(smooth, 0.5)), 0, 255).astype(
        np.uint8
    )
    return [
        pixels,
        small,
        corpus.thickened(small),
        smooth,
        degrade(corpus.rescaled(corpus.thickened(pixels), 0.6), "fax", rng),
    ]


def handwritten(sample: Sample, seed: int) -> tuple[Any, Any]:
    rng, upright, phrases = np.random.default_rng(seed), [], []
    for index, pixels in enumerate(pen_variants(sample.read().pixels, rng)):
        page = prepare_page(pixels, angle=0)
        if not page.lines:
            continue
        upright.append(upright_features(page.pieces)[0])
        # Mirrored and turned pages stand in for scripts that we have no samples of.
        if index and rng.random() < 0.5:
            page = prepare_page(np.flip(pixels, (0, 1, (0, 1))[rng.integers(3)]), angle=0)
        if page.lines:
            phrases.append(describe_phrases(page)[2])
    return np.array(upright), np.vstack(phrases)


def main(fonts: Path, text: Path, handwriting: Path) -> None:
    grouped, prose = corpus.families(fonts), corpus.Prose(text)
    faces = [face for family in grouped.values() for face in family]
    pages = [sample for name in corpus.TRAINING_HANDS for sample in corpus.hands(handwriting, name)]
    with Parallel(-1) as parallel:
        prints = parallel(
            delayed(printed)(faces, corpus.latin_faces(grouped), prose, seed, PRINTED_LINES // 10)
            for seed in range(10)
        )
        written = parallel(delayed(handwritten)(page, seed) for seed, page in enumerate(pages))
    (print_upright, print_phrases), (hand_upright, hand_phrases) = (
        [np.vstack(part) for part in zip(*found, strict=True)] for found in (prints, written)
    )

    upright = np.vstack([print_upright, hand_upright])
    weights = np.repeat([1, 5], [len(print_upright), len(hand_upright)])
    signs = np.where(np.arange(len(upright)) % 2, 1, -1)
    turned = LogisticRegression(C=3, fit_intercept=False, max_iter=500).fit(
        upright * signs[:, None], signs, weights
    )
    corpus.save_weights("upright", {"weights": turned.coef_[0].astype(np.float32)})

    phrases = np.vstack([print_phrases, hand_phrases]).astype(np.float32)
    net = MLPClassifier(
        HIDDEN_UNITS,
        alpha=0.02,
        batch_size=256,
        max_iter=60,
        early_stopping=True,
        n_iter_no_change=6,
        random_state=0,
    )
    net.fit(phrases, np.arange(len(phrases)) < len(print_phrases))
    print(
        f"{len(print_phrases)} printed and {len(hand_phrases)} handwritten phrases; validation {net.best_validation_score_:.3f}"
    )
    layers = {
        "hidden": net.coefs_[0],
        "hidden_offsets": net.intercepts_[0],
        "output": net.coefs_[1][:, 0],
        "output_offset": net.intercepts_[1],
    }
    corpus.save_weights(
        "print", {name: values.astype(np.float16) for name, values in layers.items()}
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
