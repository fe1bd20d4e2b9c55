"""What the training scripts share: their data, its variations, patch codebooks and saving."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage
from sklearn.cluster import MiniBatchKMeans

import fwcore
from fwcore.outlines import Outlines
from fwcore.runs import Grey
from fwpy.learn.whitening import principal_axes
from fwpy.read.dataset import read_dataset
from fwpy.read.samples import Sample
from fwpy.synth import Face, load_faces
from fwpy.weights import FOLDER

TRAINING_HANDS = ("ahawp", "csafe")  # the sets whose terms allow shipped weights
HELD_OUT_TEXT = 0.1  # the end of each text file is never trained on
PATCH_SIDE, PATCH_SAMPLES = 4, 120_000


def families(folder: Path) -> dict[str, list[Face]]:
    grouped = defaultdict(list)
    for face in load_faces(folder):
        grouped[face.family].append(face)
    return dict(grouped)


class Prose:
    """Runs of words from a folder of texts. Modern prose is drawn more often than classical."""

    def __init__(self, folder: Path, held_out: bool = False) -> None:
        files = sorted(folder.glob("*.txt"))
        texts = [file.read_text("utf-8").split() for file in files]
        cuts = [int(len(words) * (1 - HELD_OUT_TEXT)) for words in texts]
        self._texts = [
            words[cut:] if held_out else words[:cut] for words, cut in zip(texts, cuts, strict=True)
        ]
        shares = np.array([1.0 if file.name.startswith("pd_") else 3.5 for file in files])
        self._shares = shares / shares.sum()

    def draw(self, words: int, rng: np.random.Generator) -> str:
        text = self._texts[rng.choice(len(self._texts), p=self._shares)]
        start = rng.integers(len(text) - words)
        return " ".join(text[start : start + words])


def hands(folder: Path, name: str) -> list[Sample]:
    return read_dataset(folder / name / "manifest.csv")


def rescaled(pixels: Grey, factor: float) -> Grey:
    size = round(pixels.shape[1] * factor), round(pixels.shape[0] * factor)
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.LANCZOS))


def thickened(pixels: Grey) -> Grey:
    """Strokes two pixels wider."""
    return np.asarray(ndimage.minimum_filter(pixels, 3))


def thinned(pixels: Grey) -> Grey:
    """Strokes one pixel narrower."""
    return np.asarray(ndimage.maximum_filter(pixels, 2))


def fit_codebooks(
    texts: Sequence[Outlines],
    cells: Sequence[float],
    dimensions: int,
    centres: int,
    whitening: float,
) -> dict[str, Any]:
    """For each cell size, the patches' main axes, partly whitened, and k-means centres in them."""
    every = max(1, sum(len(text.points) for text in texts) // PATCH_SAMPLES)
    projections, codebooks = [], []
    for cell in cells:
        patches = np.vstack(
            [fwcore.outline_patches(text, cell, PATCH_SIDE, every) for text in texts]
        )
        mean = patches.mean(0)
        variances, axes = principal_axes(patches - mean, dimensions)
        basis = axes.T / (variances / len(patches)) ** (whitening / 2)
        means = MiniBatchKMeans(centres, n_init=1, batch_size=4096, max_iter=20, random_state=0)
        projections.append(np.vstack([basis, -mean @ basis]))
        codebooks.append(means.fit((patches - mean) @ basis).cluster_centers_.T)
    return {
        "patch_cells": np.array(cells),
        "patch_projections": np.array(projections, np.float32),
        "patch_centres": np.array(codebooks, np.float32),
    }


def fingerprint(*arrays: Any) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:10]


def save_weights(name: str, arrays: dict[str, Any]) -> None:
    np.savez(FOLDER / f"{name}.npz", **arrays)
    print(f"{name}.npz: {(FOLDER / f'{name}.npz').stat().st_size / 1e6:.2f} MB")
