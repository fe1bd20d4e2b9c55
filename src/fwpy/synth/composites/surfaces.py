"""Large textures that are not writing: grains of paper, desks, cloth and pictures."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from fwpy.synth.composites.chance import Chance, Field

SHAPE = 448, 448


def grain(chance: Chance) -> Field:
    """Paper, parchment or leather, with a mean of 0 and a deviation of 1."""
    field = chance.clouds(SHAPE, chance.scale(2, 90), chance.between(0.55, 1.15))
    if chance.odds(0.3):
        field += 0.6 * chance.waves(SHAPE, chance.scale(1.5, 4), chance.scale(4, 40))
    if chance.odds(0.3):
        field = -np.maximum(field - chance.between(0, 1.5), 0) + 0.1 * field
    field = field.T if chance.odds(0.5) else field
    return np.asarray((field - field.mean()) / field.std(), np.float32)


def picture(chance: Chance) -> Field:
    """A desk, a cloth or something like a photograph, from 0 to 1."""
    kinds = _wood, _weave, _heap, _heap, _heap, _landscape, _landscape, _veins, _blobs, _things
    field = kinds[chance.below(len(kinds))](chance)
    if chance.odds(0.6):
        field = field + chance.scale(0.03, 0.5) * field.std() * grain(chance)
    low, high = np.percentile(field[::4, ::4], [1, 99])
    field = np.clip((field - low) / (high - low + 1e-6), 0, 1).astype(np.float32)
    return np.ascontiguousarray(np.rot90(field, chance.below(4)))


def _wood(chance: Chance) -> Field:
    y, x = np.indices(SHAPE, np.float32)
    rings = (y + chance.around(0.4) * x) / chance.scale(0.8, 6)
    rings += chance.scale(1, 9) * chance.waves(SHAPE, 50, chance.scale(1, 6))
    fibres = chance.waves(SHAPE, chance.scale(1.2, 4), chance.scale(5, 40))
    return np.asarray(np.sin(rings) * chance.between(0, 1.5) + fibres, np.float32)


def _weave(chance: Chance) -> Field:
    y, x = np.indices(SHAPE, np.float32)
    x += chance.scale(0.2, 5) * chance.waves(SHAPE, 60) + chance.around(0.3) * y
    period = chance.scale(0.5, 7)
    threads = np.sin(x / period) + np.sin(y / (period * chance.scale(0.5, 2)))
    return np.asarray(np.tanh(chance.scale(0.5, 5) * (threads + chance.around(0.7))), np.float32)


def _heap(chance: Chance) -> Field:
    """Shapes of all sizes that hide one another, which has the statistics of a photograph."""
    image = Image.new("L", (2 * SHAPE[1], 2 * SHAPE[0]), chance.below(256))
    draw = ImageDraw.Draw(image)
    smallest = chance.scale(2, 14)
    favourite = chance.below(4)
    squash = chance.scale(0.3, 3)
    for _ in range(int(chance.scale(100, 5000))):
        radius = min(smallest / (chance.rng.random() + 1e-4) ** 0.6, 300)
        x, y = chance.rng.random(2) * image.width
        box = x - radius, y - radius * squash, x + radius, y + radius * squash
        corners = [(x + chance.around(2 * radius), y + chance.around(2 * radius)) for _ in range(3)]
        shape = favourite if chance.odds(0.8) else chance.below(4)
        grey = chance.below(256)
        if shape == 0:
            draw.ellipse(box, grey)
        elif shape == 1:
            draw.rectangle(box, grey)
        elif shape == 2:
            draw.polygon(corners, grey)
        else:
            draw.line(corners, grey, 1 + chance.below(5))
    image = image.reduce(2).filter(ImageFilter.GaussianBlur(chance.scale(0.2, 2)))
    return np.asarray(image, np.float32) + chance.between(0, 50) * chance.waves(SHAPE, 120)


def _landscape(chance: Chance) -> Field:
    """Bands with ragged horizons, each with a texture of its own."""
    rows = np.arange(SHAPE[0], dtype=np.float32)[:, None]
    field = 0.5 * chance.waves(SHAPE, 90)
    ragged = chance.clouds(SHAPE, 64, chance.between(0.5, 0.9))
    for horizon in np.sort(chance.rng.random(3)) * SHAPE[0]:
        texture = chance.scale(0.1, 1) * grain(chance) + chance.around(1.2)
        field = np.where(rows + chance.scale(2, 50) * ragged > horizon, texture, field)
    return field


def _veins(chance: Chance) -> Field:
    """Marble, branches and cracks."""
    field = chance.clouds(SHAPE, chance.scale(8, 90), chance.between(0.3, 0.7))
    return np.asarray(np.tanh(np.abs(field) * chance.scale(1, 12)), np.float32)


def _blobs(chance: Chance) -> Field:
    """Anything that is out of focus."""
    field = chance.waves(SHAPE, chance.scale(5, 50)) + chance.scale(0.01, 0.4) * chance.noise(SHAPE)
    return np.tanh(chance.scale(0.3, 6) * field)


def _things(chance: Chance) -> Field:
    """Stars, flowers and lamps, about as large as letters, that stand out from what is behind."""
    image = Image.new("L", (2 * SHAPE[1], 2 * SHAPE[0]))
    draw = ImageDraw.Draw(image)
    size = chance.scale(6, 40)
    turns = np.linspace(0, 2 * np.pi, 60)
    for _ in range(int(chance.scale(8, 60))):
        petals = 1 + chance.between(0, 0.6) * np.cos(turns * (2 + chance.below(6)))
        shape = size * petals * (np.cos(turns) + 1j * chance.scale(0.5, 1.5) * np.sin(turns))
        place = complex(*chance.rng.random(2)) * image.width
        step = size * chance.between(2, 4) * np.exp(1j * chance.around(0.4))
        for number in range(1 + chance.below(4)):
            corners = shape * np.exp(1j * chance.around(1)) + place + number * step
            draw.polygon(corners.view(float).tolist(), 255)
    behind = _blobs(chance) if chance.odds(0.5) else _heap(chance) / 128 - 1
    tone = chance.between(1, 5) * (1 if chance.odds(0.5) else -1)
    return behind + (tone - behind) * np.asarray(image.reduce(2), np.float32) / 255
