"""Phone photographs of scanned pages, and of nothing. They share no code with the composites."""

import io

import numpy as np
from PIL import Image
from scipy import ndimage

DPI = 150
MILLIMETRE = DPI / 25.4
PAPERS = "squared", "ruled", "bowed"


def photograph(scan, paper, seed):
    """A 300 dpi scan, written on ``paper`` that lies on a desk, photographed at 150 dpi."""
    rng = np.random.default_rng(seed)
    ink = np.asarray(Image.fromarray(scan).reduce(2), float) / 255
    sheet = np.pad(ink, 70, constant_values=1) * printed_rules(np.add(ink.shape, 140), paper, rng)
    y, x = np.indices(np.add(sheet.shape, 260), float)
    y -= y.mean()
    x -= x.mean()
    desk = wood(y, x, rng)
    turn = np.radians(rng.uniform(-5, 5))
    depth = 1 + (rng.uniform(-0.1, 0.1) * x + rng.uniform(-0.1, 0.1) * y) / x.shape[1]
    across = (x * np.cos(turn) + y * np.sin(turn)) / depth
    down = (y * np.cos(turn) - x * np.sin(turn)) / depth
    if paper == "bowed":
        down += rng.choice([-1, 1]) * rng.uniform(15, 35) * (2 * across / sheet.shape[1]) ** 2
    places = down + sheet.shape[0] / 2, across + sheet.shape[1] / 2
    seen = ndimage.map_coordinates(sheet, places, order=1, cval=-1)
    scene = np.where(seen < 0, desk, 0.1 + 0.8 * seen)
    lamp = rng.uniform(-0.5, 0.5, 2) * x.shape
    scene *= 1 / (1 + ((y - lamp[0]) ** 2 + (x - lamp[1]) ** 2) / (1.6 * x.shape[1]) ** 2)
    return through_a_lens(scene, rng)


def printed_rules(shape, paper, rng):
    y, x = np.indices(shape, float)
    pitch = MILLIMETRE * (5 if paper == "squared" else 8)
    rules = np.exp(-(((y + rng.uniform(0, pitch)) % pitch - pitch / 2) ** 2) / 0.8)
    if paper == "squared":
        rules = np.maximum(rules, np.exp(-((x % pitch - pitch / 2) ** 2) / 0.8))
    return 1 - rng.uniform(0.25, 0.5) * rules


def wood(y, x, rng):
    fibres = ndimage.gaussian_filter(rng.normal(size=y.shape), (0.8, 12))
    rings = np.sin((y + 0.2 * x) / 9 + 3 * np.sin(x / 170))
    return rng.uniform(0.25, 0.5) + 0.05 * rings + 0.05 * fibres / fibres.std()


def through_a_lens(scene, rng):
    grey = 255 * ndimage.gaussian_filter(scene, 0.6) + rng.normal(0, 3, scene.shape)
    file = io.BytesIO()
    Image.fromarray(grey.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=80)
    return np.asarray(Image.open(file))


def without_writing(seed=0):
    """Named images that hold no writing: real photographs at several sizes, noise and paper."""
    from matplotlib.cbook import get_sample_data
    from sklearn.datasets import load_sample_images

    rng = np.random.default_rng(seed)
    photos = [Image.fromarray(pixels) for pixels in load_sample_images().images]
    photos.append(Image.open(get_sample_data("grace_hopper.jpg")).crop((0, 0, 512, 430)))
    images = {}
    for name, photo in zip(("temple", "flower", "portrait"), photos, strict=True):
        for zoom in (0.5, 1, 2, 4):
            size = round(photo.width * zoom), round(photo.height * zoom)
            images[f"{name} ×{zoom}"] = np.asarray(photo.convert("L").resize(size))
    for blur in (0, 1, 2, 4, 8):
        noise = ndimage.gaussian_filter(rng.normal(size=(1200, 900)), blur)
        images[f"noise {blur}"] = (128 + 45 * noise / noise.std()).clip(0, 255).astype(np.uint8)
    for paper in PAPERS:
        images[f"blank {paper}"] = photograph(np.full((2000, 1600), 255, np.uint8), paper, rng)
    return images
