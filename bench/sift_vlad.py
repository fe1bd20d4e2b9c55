"""RootSIFT with VLAD: the best writer identification that runs on a CPU, as a peer."""

import cv2
import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.preprocessing import normalize

CENTRES = 100


def binarized(pixels):
    return cv2.threshold(pixels, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1]


def sift():
    return cv2.SIFT_create(contrastThreshold=0.01, edgeThreshold=40)


def root_sift(pixels):
    page, detector = binarized(pixels), sift()
    points = {(point.pt, point.size): point for point in detector.detect(page)}.values()
    for point in points:
        point.angle = 0
    return np.sqrt(normalize(detector.compute(page, list(points))[1], "l1"))


def fit_codebook(pages):
    patches = np.vstack(pages)
    chosen = np.random.default_rng(0).permutation(len(patches))[:200_000]
    return MiniBatchKMeans(CENTRES, batch_size=4096, n_init=3, random_state=0).fit(patches[chosen])


def encode(codebook, pages):
    sums = np.zeros((len(pages), CENTRES, 128), np.float32)
    for total, patches in zip(sums, pages, strict=True):
        nearest = codebook.predict(patches)
        members = (nearest == np.arange(CENTRES)[:, None]).astype(np.float32)
        total += members @ (patches - codebook.cluster_centers_[nearest])
    sums = sums.reshape(len(pages), -1)
    return normalize(np.sign(sums) * np.sqrt(np.abs(sums)))


def whitener(gallery, power):
    """PCA on the gallery, with each axis divided by its deviation to ``power``."""
    mean = gallery.mean(0)
    _, spread, axes = np.linalg.svd(gallery - mean, full_matrices=False)
    basis = axes[:-1].T / spread[:-1] ** power
    return lambda rows: normalize((rows - mean) @ basis)
