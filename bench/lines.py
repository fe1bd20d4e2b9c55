"""Printed lines from a second rasteriser, and what the font benchmarks read from answers."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from fwpy import synth
from scripts import corpus

LINES_A_FACE = 10


def drawable(text, face):
    return text.translate(dict.fromkeys(map(ord, face.missing(text))))


def office_scan(pixels, seed):
    return synth.degrade(pixels, "scanner", seed, scale=2 / 3)


def freetype_line(text, face, size):
    font = ImageFont.truetype(face.path, size, face.index, layout_engine=ImageFont.Layout.RAQM)
    text = face.spelled(drawable(text, face))
    x0, y0, x1, y1 = font.getbbox(text, direction="rtl", language="fa")
    image = Image.new("L", (x1 - x0 + 20, y1 - y0 + 20), 255)
    ImageDraw.Draw(image).text((10 - x0, 10 - y0), text, 0, font, direction="rtl", language="fa")
    return np.asarray(image)


def rendered(data, words, scanned=False):
    """Held-out prose at 9 to 18 points and 300 dpi: the faces, the images and the ems in pixels."""
    prose, rng = corpus.Prose(data / "text", held_out=True), np.random.default_rng(words)
    faces = [face for face in synth.load_faces(data / "fonts") for _ in range(LINES_A_FACE)]
    images, sizes = [], rng.integers(38, 76, len(faces))
    for face, size in zip(faces, sizes, strict=True):
        pixels = freetype_line(prose.draw(words, rng), face, size)
        images.append(office_scan(pixels, rng) if scanned else pixels)
    return faces, images, sizes * (2 / 3 if scanned else 1)


def best(results):
    return np.array([result.candidates[0].label if result.candidates else "" for result in results])


def refused(results):
    return np.array([result.status != "ok" for result in results])


def by_design(labels, right):
    return np.mean([right[labels == label].mean() for label in set(labels)])
