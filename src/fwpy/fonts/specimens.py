"""Lines drawn from a font file as they might turn up in print, for a model to learn from.

Each is another size and passes through another device, so that neither is learned. Weight,
proportion and shape vary as they do between the clones of one design, and bold and slant are faked
as word processors fake them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fwcore.runs import Grey
from fwpy.fonts.prototypes import BOLD, ITALIC
from fwpy.synth import Face, degrade, render_line
from fwpy.synth.degrade import Device, skew, warp
from fwpy.synth.render import rasterize

DEVICES: dict[Device | None, float] = {
    None: 0.35,
    "printer": 0.1,
    "scanner": 0.3,
    "fax": 0.17,
    "phone": 0.08,
}
_MARGIN = 10  # pixels
_DIGITS = "۰۱۲۳۴۵۶۷۸۹"
_JOINING = "بپتثسشصضطظعغفقکگمنهی"
_VOWELS = "\u064e\u0650\u064f\u0651\u0652"
_FOREIGN = "data|Model|HTTP|x + y = 2|f(x)|(CPU)|Figure 3|2019|network|a < b|[12]|O(n log n)"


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
    text: str, variant: Variant, rng: np.random.Generator, latin: Face | None = None
) -> Specimen:
    """``latin`` draws the foreign words and formulas that some lines hold."""
    face, bold, italic = variant.face, variant.bold, variant.italic
    size = float(np.exp(rng.uniform(np.log(36), np.log(80))))
    weight = rng.normal(0, 0.005) + (rng.uniform(0.02, 0.036) if bold and not face.bold else 0)
    slant = rng.normal(0, 0.015) + (rng.uniform(0.17, 0.36) if italic and not face.italic else 0)
    text = _embellished(text, rng)
    text = text.translate(dict.fromkeys(map(ord, face.missing(text))))
    shape = {
        "embolden": max(weight, -0.008),
        "slant": slant,
        "stretch": np.exp(rng.normal(0, 0.06)),
    }
    pixels = render_line(text, face, size, margin=_MARGIN, **shape)
    if rng.random() < 0.6:
        pixels = warp(pixels, rng, size * rng.uniform(0.2, 0.6), size * rng.uniform(0.004, 0.018))
    if text.count(" ") > 3 and rng.random() < 0.25:
        baseline = _MARGIN + rasterize(text, face, size)[1]
        if latin is not None and rng.random() < 0.75:
            pixels = _with_foreign(pixels, baseline, latin, size * rng.uniform(0.65, 1), rng)
        else:
            pixels = _underlined(pixels, baseline, size, rng)
    if rng.random() < 0.15:
        pixels = skew(pixels, rng.normal(0, 0.7))
    device = list(DEVICES)[rng.choice(len(DEVICES), p=list(DEVICES.values()))]
    if device is None:
        return Specimen(pixels, size)
    scale = max(rng.uniform(0.45, 1), (30 if device == "fax" else 22) / size)
    return Specimen(degrade(pixels, device, rng, scale=scale), size * scale)


def _embellished(text: str, rng: np.random.Generator) -> str:
    """Add what real lines have: numbers, kashida, vowel marks and the Arabic yeh."""
    words = text.split()
    if len(words) > 3 and rng.random() < 0.2:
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


def _with_foreign(
    pixels: Grey, baseline: int, latin: Face, size: float, rng: np.random.Generator
) -> Grey:
    foreign = rng.choice(_FOREIGN.split("|"), rng.integers(1, 3))
    word, rise = rasterize(" ".join(foreign), latin, size)
    top = max(0, baseline - rise)
    word = word[: len(pixels) - top]
    insert = np.pad(~word, ((top, len(pixels) - top - len(word)), (8, 8)), constant_values=255)
    gap = rng.choice(np.flatnonzero(pixels.min(0) > 200))
    return np.hstack([pixels[:, :gap], insert, pixels[:, gap:]])
