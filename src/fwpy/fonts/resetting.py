"""A document's words set in new lines, as they might turn up in its scans and screenshots."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from fwcore.runs import Grey
from fwpy.fonts.specimens import DEVICES, Specimen
from fwpy.read.pdf.words import EM, Word
from fwpy.synth import degrade

LINE_LENGTH, SPACE = 20.0, 0.25  # ems
SHARP_EMS, COARSE_EMS = (32, 64), (15, 28)  # pixels; 12 points are 50 at 300 dpi and 16 at 96
LEAST_SCANNED_EM, LEAST_FAXED_EM = 20, 28  # smaller type is legible only from a screen
FALSE_BOLD = (3, 4)  # sides of squares, in pixels, that thicken strokes by 0.03 and 0.05 em


@dataclass(frozen=True)
class Restyling:
    embolden: bool
    slant: bool
    coarse: bool  # small type looks so different that it has a prototype of its own


def length_of(word: Word) -> float:
    """In ems, with a space."""
    return float(word.pixels.shape[1] / EM + SPACE)


def reset_lines(
    words: Sequence[Word], restyling: Restyling, rng: np.random.Generator
) -> Iterator[Specimen]:
    """Each word is used once, so that the lines differ as much as real ones do."""
    order = rng.permutation(len(words))
    ends = np.cumsum([length_of(words[index]) for index in order])
    count = max(round(ends[-1] / LINE_LENGTH), 1)
    numbers = np.ceil(ends / ends[-1] * count)
    for number in np.unique(numbers):
        pixels = _joined([words[index] for index in order[numbers == number]])
        if restyling.embolden:
            pixels = ndimage.minimum_filter(pixels, rng.choice(FALSE_BOLD))
        if restyling.slant:
            pixels = _slanted(pixels, rng.uniform(0.17, 0.36))
        yield _captured(pixels, COARSE_EMS if restyling.coarse else SHARP_EMS, rng)


def _joined(words: Sequence[Word]) -> Grey:
    margin = EM // 2
    space = round(SPACE * EM / 2)
    above = margin + max(word.baseline for word in words)
    below = margin + max(len(word.pixels) - word.baseline for word in words)
    parts = []
    for word in words:
        rows = above - word.baseline, below - len(word.pixels) + word.baseline
        parts.append(np.pad(word.pixels, (rows, (space, space)), constant_values=255))
    return np.pad(np.hstack(parts), ((0, 0), (margin, margin)), constant_values=255)


def _slanted(pixels: Grey, slant: float) -> Grey:
    image = Image.fromarray(pixels)
    shear = 1, slant, -slant * image.height / 2, 0, 1, 0
    bicubic = Image.Resampling.BICUBIC
    return np.asarray(
        image.transform(image.size, Image.Transform.AFFINE, shear, bicubic, fillcolor=255)
    )


def _captured(pixels: Grey, ems: tuple[int, int], rng: np.random.Generator) -> Specimen:
    size = float(np.exp(rng.uniform(*np.log(ems))))
    device = list(DEVICES)[rng.choice(len(DEVICES), p=list(DEVICES.values()))]
    if device is None or size < (LEAST_FAXED_EM if device == "fax" else LEAST_SCANNED_EM):
        return Specimen(_scaled(pixels, size / EM), size)
    printed = rng.uniform(max(size, 40), EM)
    return Specimen(degrade(_scaled(pixels, printed / EM), device, rng, scale=size / printed), size)


def _scaled(pixels: Grey, scale: float) -> Grey:
    height, width = (round(side * scale) for side in pixels.shape)
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.HAMMING))
