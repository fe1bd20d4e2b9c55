"""Lines drawn from a font file as they might turn up in print, for a model to learn from.

Each specimen is another size and passes through another device, so that neither is learned. Weight,
proportion and shape vary as they do between the clones of one design, and bold and slant are faked
as word processors fake them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from fwcore.runs import Grey
from fwpy.fonts.prototypes import BOLD, ITALIC
from fwpy.synth import Face, degrade
from fwpy.synth.degrade import Device, skew, warp
from fwpy.synth.render import rasterize

DEVICES: dict[Device | None, float] = {
    None: 0.4,
    "printer": 0.05,
    "scanner": 0.25,
    "fax": 0.15,
    "phone": 0.15,
}
_MARGIN = 10  # pixels
_DIGITS = "۰۱۲۳۴۵۶۷۸۹"
_JOINING = "بپتثسشصضطظعغفقکگمنهی"
_VOWELS = "\u064e\u0650\u064f\u0651\u0652"
# Ems in pixels: 11 points on a screen are 15, and 16 points at 300 dpi are 67.
SMALLEST: dict[Device | None, float] = {
    None: 13,
    "printer": 26,
    "scanner": 17,
    "fax": 30,
    "phone": 19,
}
LARGEST, SMALLEST_DRAWN = 66, 34


@dataclass(frozen=True, eq=False)
class Specimen:
    pixels: Grey
    size: float  # the em, in pixels


@dataclass(frozen=True)
class Variant:
    """A face in a style, which is faked where the face does not have it."""

    face: Face
    bold: bool
    italic: bool

    @property
    def style(self) -> int:
        return BOLD * self.bold + ITALIC * self.italic

    @property
    def share(self) -> float:
        """How many specimens it deserves, against 1 for a face as it is."""
        return (0.6 if self.bold > self.face.bold else 1) * (0.35 if self.italic else 1)


def variants(faces: Sequence[Face]) -> list[Variant]:
    styles = (False, False), (True, False), (False, True), (True, True)
    return [
        Variant(f, bold, italic)
        for f in faces
        for bold, italic in styles
        if f.bold <= bold and f.italic <= italic
    ]


def draw_specimen(
    text: str, variant: Variant, rng: np.random.Generator, smallest: float = 0
) -> Specimen:
    """A paragraph, with a line for each of the text's, at an em of ``smallest`` pixels or more."""
    face = variant.face
    bold = variant.bold
    italic = variant.italic
    device = list(DEVICES)[rng.choice(len(DEVICES), p=list(DEVICES.values()))]
    size = float(np.exp(rng.uniform(np.log(max(SMALLEST[device], smallest)), np.log(LARGEST))))
    drawn = max(size, SMALLEST_DRAWN)
    weight = rng.normal(0, 0.005) + (rng.uniform(0.02, 0.036) if bold and not face.bold else 0)
    slant = rng.normal(0, 0.015) + (rng.uniform(0.17, 0.36) if italic and not face.italic else 0)
    shape = max(weight, -0.008), slant, np.exp(rng.normal(0, 0.06))
    lines = [_line(line, face, drawn, shape, rng) for line in text.splitlines()]
    width = max(line.shape[1] for line in lines)
    pixels = np.vstack(
        [np.pad(line, ((0, 0), (width - line.shape[1], 0)), constant_values=255) for line in lines]
    )
    if rng.random() < 0.5:
        pixels = warp(pixels, rng, drawn * rng.uniform(0.2, 0.6), drawn * rng.uniform(0.004, 0.018))
    if rng.random() < 0.15:
        pixels = skew(pixels, rng.normal(0, 0.7))
    if device is not None:
        return Specimen(degrade(pixels, device, rng, scale=size / drawn), size)
    reduced = round(pixels.shape[1] * size / drawn), round(pixels.shape[0] * size / drawn)
    return Specimen(np.asarray(Image.fromarray(pixels).resize(reduced, Image.Resampling.BOX)), size)


def _line(
    text: str, face: Face, size: float, shape: tuple[float, float, float], rng: np.random.Generator
) -> Grey:
    text = _embellished(text, rng)
    text = text.translate(dict.fromkeys(map(ord, face.missing(text))))
    coverage, baseline = rasterize(text, face, size, *shape)
    pixels = np.pad(~coverage, _MARGIN, constant_values=255)
    if text.count(" ") > 3 and rng.random() < 0.06:
        return _underlined(pixels, _MARGIN + baseline, size, rng)
    return pixels


def _embellished(text: str, rng: np.random.Generator) -> str:
    """Add what real lines have: numbers, kashida, vowel marks and the Arabic yeh."""
    words = text.split()
    if len(words) > 3 and rng.random() < 0.1:
        place = rng.integers(len(words))
        words.insert(place, "".join(rng.choice(list(_DIGITS), rng.integers(1, 5))))
    letters = list(" ".join(words))
    stretched, voweled = rng.random(2) < (0.12, 0.06)
    for index in range(len(letters) - 1 if stretched or voweled else 0):
        if letters[index] in _JOINING and letters[index + 1].isalpha() and rng.random() < 0.25:
            letters[index] += "ـ" * rng.integers(1, 4) if stretched else rng.choice(list(_VOWELS))
    text = "".join(letters)
    return text.replace("ی", "ي") if rng.random() < 0.12 else text


def _underlined(pixels: Grey, baseline: int, size: float, rng: np.random.Generator) -> Grey:
    top = baseline + int(size * rng.uniform(0.08, 0.3))
    right = pixels.shape[1] * rng.uniform(0.2, 1)
    underlined = pixels.copy()
    underlined[top : top + max(1, int(size / 20)), _MARGIN : int(right)] = 0
    return underlined
