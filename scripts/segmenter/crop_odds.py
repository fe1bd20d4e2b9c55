"""The perceptron that tells a cropped word from a piece of a picture.

    python -m scripts.segmenter.crop_odds DATA

It is fitted on rendered words and numbers, on words cut from handwriting, and on made-up pictures.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fwcore.runs import Grey
from fwpy import synth
from fwpy.segment.lone_words import crop_features
from fwpy.segment.prepare import find_handwriting
from fwpy.synth.composites import camera, surfaces
from fwpy.synth.composites.chance import Chance
from fwpy.weights import FOLDER
from scripts import corpus
from scripts.fonts.words import fit_perceptron
from scripts.segmenter.page_odds import DEVICES, WRITTEN

WORDS = 4000
PICTURES, CROPS_OF_A_PICTURE = 400, 20
CROPS_OF_A_PAGE = 12
UNITS, PASSES, PENALTY = 24, 150, 0.1


def fit_crop_odds(data: Path, seed: int = 0) -> dict[str, np.ndarray]:
    chance = Chance(seed)
    pictures = list(_pictures(chance))
    words = [*_typeset(data, chance), *_cut(data, chance)]
    words += [_photographed(word, chance) for word in words]
    rows = np.array([crop_features(np.ascontiguousarray(crop)) for crop in pictures + words])
    written = np.arange(len(rows)) >= len(pictures)
    return fit_perceptron(rows, written, UNITS, PASSES, PENALTY).arrays("crop")


def _pictures(chance: Chance) -> Iterator[Grey]:
    for _ in range(PICTURES):
        picture = surfaces.picture(chance)
        for _ in range(CROPS_OF_A_PICTURE):
            crop = chance.window(picture, (30 + chance.below(70), 50 + chance.below(170)))
            spread = chance.between(0.3, 1)
            crop = chance.between(0, 1 - spread) + spread * crop
            if chance.odds(0.5):  # something that stands against the sky, or in the dark
                edge = chance.clouds(crop.shape, chance.scale(20, 90), chance.between(0.3, 0.7))
                behind = edge > np.quantile(edge, chance.between(0.05, 0.5))
                crop = np.where(behind, np.float32(chance.between(0, 1)), crop)
            yield camera.captured(crop, 20, chance)


def _photographed(word: Grey, chance: Chance) -> Grey:
    """The word in a paler ink, on grained and perhaps ruled paper, under uneven light."""
    light = 1 - chance.between(0.35, 0.9) * (1 - word.astype(np.float32) / 255)
    light *= 1 + chance.scale(0.003, 0.03) * chance.waves(light.shape, chance.scale(2, 20))
    if chance.odds(0.3):
        light[chance.below(len(light)) :][:2] *= chance.between(0.5, 0.95)
    return camera.captured(camera.shaded(chance.between(0.5, 1) * light, chance), 20, chance)


def _typeset(data: Path, chance: Chance) -> Iterator[Grey]:
    faces = synth.load_faces(data / "fonts")
    prose = corpus.Prose(data / "text")
    for _ in range(WORDS):
        face = faces[chance.below(len(faces))]
        space = " " * chance.below(3)
        number = space.join(chance.rng.choice(list("۰۱۲۳۴۵۶۷۸۹"), 1 + chance.below(3)))
        text = number if chance.odds(0.3) else prose.draw(1, chance.rng)
        if not face.missing(text):
            size = chance.scale(16, 80)
            pixels = synth.render_line(text, face, size, margin=1 + chance.below(20))
            if chance.odds(0.35) and (ink := np.argwhere(pixels < 128)).size > 200:
                (top, left), (bottom, right) = ink.min(0), ink.max(0) + 1
                blank = chance.below(2 * (right - left)) * chance.odds(0.3)
                pixels = pixels[top:bottom, left:right]
                pixels = np.pad(pixels, ((0, 0), (0, blank)), constant_values=255)
            if chance.odds(0.2):
                pixels = 255 * (pixels > 128).astype(np.uint8)
            elif chance.odds(0.6):
                pixels = synth.degrade(pixels, DEVICES[chance.below(len(DEVICES))], chance.rng)
            yield ~pixels if chance.odds(0.05) else pixels


def _cut(data: Path, chance: Chance) -> Iterator[Grey]:
    """Stretches of handwritten lines, with whatever else their boxes hold."""
    for name, count in WRITTEN.items():
        samples = corpus.hands(data / "handwriting", name)
        for index in chance.rng.permutation(len(samples))[:count]:
            page = find_handwriting(samples[index])
            for _ in range(CROPS_OF_A_PAGE if page.lines else 0):
                line = page.lines[chance.below(len(page.lines))]
                left, top, right, bottom = line.box
                left += chance.below(right - left)
                crop = page.page.pixels[top:bottom, left:right]
                crop = crop[:, : int(line.height * chance.between(0.8, 3))]
                if min(crop.shape) > line.height / 2:
                    yield crop


if __name__ == "__main__":
    arrays = dict(np.load(FOLDER / "segmenter.npz"))
    corpus.save_weights("segmenter", arrays | fit_crop_odds(Path(sys.argv[1])))
