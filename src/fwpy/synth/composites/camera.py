"""What light, lenses, scanner apps and compression do to a page."""

import io

import numpy as np
from PIL import Image, ImageFilter

from fwcore.runs import Grey
from fwpy.synth.composites.chance import Chance, Field


def shaded(page: Field, chance: Chance) -> Field:
    """The page under uneven light, perhaps with the edge of a shadow across it."""
    light = 1 + chance.scale(0.02, 0.16) * chance.waves(page.shape, chance.scale(60, 300))
    if chance.odds(0.3):
        edge = chance.waves(page.shape, 250) * chance.scale(2, 40)
        light *= 1 - chance.between(0.15, 0.6) * np.clip(edge, 0, 1)
    return page * light


def captured(page: Field, height: float, chance: Chance) -> Grey:
    """The page as a file holds it. Writing of this ``height`` stays legible."""
    pixels = _bytes(page * 255)
    if chance.odds(0.25):
        return pixels
    image = Image.fromarray(pixels)
    if chance.odds(0.45):
        image = image.filter(ImageFilter.GaussianBlur(chance.scale(0.3, 0.45 + height / 28)))
    if chance.odds(0.15):
        image = image.filter(ImageFilter.UnsharpMask(chance.between(1, 3), 50 + chance.below(120)))
    grey: Field = np.asarray(image, np.float32)
    if chance.odds(0.5):
        grey = grey + chance.scale(0.7, 9) * chance.noise(grey.shape)
    if chance.odds(0.2):
        paper = float(np.percentile(grey[::8, ::8], 85))
        grey = grey * (255 / max(paper * chance.between(0.9, 1), 150))
    image = Image.fromarray(_bytes(grey))
    if chance.odds(0.3):
        file = io.BytesIO()
        image.save(file, "JPEG", quality=25 + chance.below(65))
        return np.asarray(Image.open(file))
    return np.asarray(image)


def _bytes(grey: Field) -> Grey:
    return np.asarray(np.clip(grey + 0.5, 0, 255), np.uint8)
