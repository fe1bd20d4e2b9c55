"""A scanned page as another pen, other paper and another device would have given it."""

import numpy as np
from PIL import Image
from scipy import ndimage

from fwcore.runs import Grey
from fwpy.synth.composites.camera import captured, shaded
from fwpy.synth.composites.chance import Chance, Field

HEIGHTS = (13.0, 36.0)  # of the letters, in pixels: from a screenshot to a close photograph
LARGEST = 1024  # pixels; only the middle of a larger page is taken


def recaptured(pixels: Grey, height: float, seed: int) -> Grey:
    """The page, whose letters are ``height`` pixels high, captured anew."""
    chance = Chance(seed)
    wanted = min(chance.scale(*HEIGHTS), height)
    small = _tilted(_other_pen(pixels, height, chance), wanted / height, chance)
    top, left = (max(0, size - LARGEST) // 2 for size in small.shape)
    small = small[top : top + LARGEST, left : left + LARGEST]
    light = np.minimum(small / np.float32(np.median(small[::4, ::4])), 1)
    if chance.odds(0.5):
        light *= _rules(light.shape, wanted, chance)
    if chance.odds(0.3):  # a scanner app, which drives the ink to black
        light **= chance.between(1.5, 4)
    return captured(shaded(0.9 * light, chance), wanted, chance)


def _other_pen(pixels: Grey, height: float, chance: Chance) -> Grey:
    if chance.odds(0.45):
        wider = 1 + round(height * chance.between(0.02, 0.08))
        return np.asarray(ndimage.minimum_filter(pixels, wider))
    return np.asarray(ndimage.maximum_filter(pixels, 2)) if chance.odds(0.3) else pixels


def _tilted(pixels: Grey, scale: float, chance: Chance) -> Field:
    """Shrunk, and seen from a little to one side."""
    size = round(pixels.shape[1] * scale), round(pixels.shape[0] * scale)
    image = Image.fromarray(pixels).resize(size, Image.Resampling.HAMMING)
    corners = np.array([[0, 0], [0, 1], [1, 1], [1, 0]]) * size
    outward = np.sign(corners - np.divide(size, 2)) * min(size)
    quad = corners + outward * [[chance.between(0, 0.1) for _ in "xy"] for _ in corners]
    paper = int(np.median(pixels[::8, ::8]))
    seen = image.transform(
        size, Image.Transform.QUAD, quad.ravel().tolist(), Image.Resampling.BICUBIC, fillcolor=paper
    )
    return np.asarray(seen, np.float32)


def _rules(shape: tuple[int, ...], height: float, chance: Chance) -> Field:
    pitch, depth = height * chance.between(1.3, 3), chance.between(0.15, 0.7)
    rows, columns = (1 - depth * (np.arange(size) % pitch < 1.2) for size in shape)
    return np.asarray(np.minimum(rows[:, None], columns if chance.odds(0.3) else 1), np.float32)
