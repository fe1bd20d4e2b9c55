"""A learned patch encoder for handwriting, which bench.ablation weighs against the outlines.

A small convolutional network learns to name the writer of a piece of text. Its features at the
outline's points are then pooled as the outline patches are. It has only the layers that
``fwcore.Network`` runs.
"""

import numpy as np
import torch
from sklearn.cluster import MiniBatchKMeans
from torch import nn

from fwpy.learn.whitening import principal_axes
from fwpy.segment.frames import level_matrix
from fwpy.vectors import unit_rows

SCALE, CROP, STRIDE = 0.75, (64, 192), 4
STEPS, BATCH = 2500, 32
DIMENSIONS, CENTRES = 48, 64


def drawn(outlines):
    """The ink as a mask, and the outline's points in it."""
    points = outlines.points * SCALE
    matrix = level_matrix(0, SCALE)
    matrix[:, 2] = 8 - points.min(0)
    points = (points + matrix[:, 2]).astype(int)
    shape = np.maximum(points.max(0)[::-1] + 9, CROP)
    return outlines.resample(matrix).fill(tuple(shape)), points


def layers():
    sizes = [(1, 16, 2), (16, 32, 2), (32, 48, 1), (48, 64, 1)]
    blocks = [
        (nn.Conv2d(given, made, 3, stride, 1, bias=False), nn.BatchNorm2d(made), nn.ReLU())
        for given, made, stride in sizes
    ]
    return nn.Sequential(*(layer for block in blocks for layer in block))


def crop(mask, points, rng):
    centre = points[rng.integers(len(points))][::-1]
    top, left = np.clip(centre - np.divide(CROP, 2), 0, np.subtract(mask.shape, CROP)).astype(int)
    return mask[top : top + CROP[0], left : left + CROP[1]]


def train(texts, writers):
    torch.manual_seed(0)
    rng, pictures = np.random.default_rng(0), list(map(drawn, texts))
    network = layers().to(memory_format=torch.channels_last)
    widen = nn.Sequential(nn.Conv2d(64, 192, 1), nn.ReLU())
    name = nn.Sequential(nn.BatchNorm1d(192), nn.Linear(192, writers.max() + 1))
    optimizer = torch.optim.AdamW(nn.ModuleList([network, widen, name]).parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 8e-3, total_steps=STEPS)
    for _ in range(STEPS):
        rows = rng.integers(len(texts), size=BATCH)
        ink = torch.from_numpy(np.array([crop(*pictures[row], rng) for row in rows], np.float32))
        near = nn.functional.max_pool2d(ink[:, None], STRIDE)
        with torch.autocast("cpu", torch.bfloat16):
            features = widen(network(ink[:, None].contiguous(memory_format=torch.channels_last)))
            pooled = (features * near.bfloat16()).sum((2, 3)).float() / (near.sum((2, 3)) + 1)
        loss = nn.functional.cross_entropy(name(pooled), torch.from_numpy(writers[rows]))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return network.eval()


def features(network, outlines):
    mask, points = drawn(outlines)
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        found = network(torch.from_numpy(mask[None, None].astype(np.float32)))[0]
    x, y = (points[:: max(4, len(points) // 8000)] // STRIDE).T
    return unit_rows(np.sqrt(found.permute(1, 2, 0)[y, x].float().numpy()))


def fit_encoder(texts, writers):
    """A function from outlines at the standard size to a vector."""
    network = train(texts, writers)
    patches = np.vstack([features(network, text)[::8] for text in texts[::8]])
    mean = patches.mean(0)
    variances, axes = principal_axes(patches - mean, DIMENSIONS)
    basis = axes.T / variances**0.35
    codebook = MiniBatchKMeans(CENTRES, n_init=1, batch_size=4096, random_state=0)
    codebook.fit((patches - mean) @ basis)

    def encode(outlines):
        own = (features(network, outlines) - mean) @ basis
        nearest = codebook.predict(own)
        members = (nearest == np.arange(CENTRES)[:, None]).astype(np.float32)
        sums = members @ unit_rows(own - codebook.cluster_centers_[nearest])
        return unit_rows(sums).ravel() / np.float32(np.sqrt(CENTRES))

    return encode
