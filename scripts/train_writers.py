"""Fit the writer prior: patch codebooks, the directions to damp, and the calibration.

python -m scripts.train_writers HANDWRITING
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from fwpy.encode.handwriting import HandEncoder, StandardInk, describe_hand, hand_descriptor
from fwpy.learn.whitening import Whitener
from fwpy.read.samples import Sample
from fwpy.segment.frames import level_frame
from fwpy.segment.prepare import prepare_page
from fwpy.vectors import group_means
from fwpy.writers.calibration import Calibration, Population, ratio_bounds
from fwpy.writers.evidence import COHORT_MEASURES, PAIR_MEASURES
from fwpy.writers.population import excerpts, population_of
from scripts import corpus

CELLS, DIMENSIONS, CENTRES, PATCH_WHITENING = (3.0, 4.8), 48, 64, 0.7
RANK, SOFTNESS, BETWEEN_WEIGHT, DIFFERENCE_WEIGHT = 256, 1.0, 0.5, 0.7
TRIALS = 60
FOREIGN_SHIFT = 0.25  # the length of the offset that an unseen script adds to every descriptor


@dataclass(frozen=True)
class Described:
    """Descriptors before whitening: of a page's excerpts, and of it with other pens and sizes."""

    source: str
    writer: str
    excerpts: tuple[Any, Any, Any]  # vectors, differences and amounts
    variants: Any


def fit_patches(samples: Sequence[Sample]) -> dict[str, Any]:
    """Every other page is turned over, so that the codebooks favour no script."""
    hands = [StandardInk.of(prepare_page(sample, angle=0)) for sample in samples[::3]]
    texts = [
        hand.outlines.resample(hand.matrix * (-1) ** index) for index, hand in enumerate(hands)
    ]
    return corpus.fit_codebooks(texts, CELLS, DIMENSIONS, CENTRES, PATCH_WHITENING)


def describe(source: str, sample: Sample, patches: dict[str, Any], seed: int) -> Described:
    descriptor, rng = hand_descriptor(patches), np.random.default_rng(seed)
    pixels = sample.read().pixels
    page = prepare_page(pixels, angle=0)
    parts = [describe_hand(StandardInk.of(part), descriptor) for part in excerpts(page)]
    hand, jitter = (
        StandardInk.of(page),
        level_frame(rng.normal(0, 0.05)) * np.exp(rng.normal(0, 0.15)),
    )
    others = [replace(hand, matrix=jitter @ hand.matrix)]
    changed = (corpus.thickened(pixels), corpus.thinned(pixels), corpus.rescaled(pixels, 0.5))
    others += [
        StandardInk.of(prepare_page(changed[index], angle=0))
        for index in (seed % 3, (seed + 1) % 3)
    ]
    vectors, differences, amounts = map(np.array, zip(*parts, strict=True))
    variants = np.array([describe_hand(other, descriptor)[0] for other in others])
    return Described(source, f"{source}/{sample.label}", (vectors, differences, amounts), variants)


def describe_sets(sets: dict[str, list[Sample]], patches: dict[str, Any]) -> list[Described]:
    pages = [(name, sample) for name, samples in sets.items() for sample in samples]
    tasks = (delayed(describe)(*page, patches, seed) for seed, page in enumerate(pages))
    return list(Parallel(-1)(tasks))


def fit_space(pages: Sequence[Described], patches: dict[str, Any]) -> dict[str, Any]:
    """The prior's arrays, with a blank calibration."""
    wholes, differences = (np.array([page.excerpts[part][0] for page in pages]) for part in (0, 1))
    _, writer, counts = np.unique(
        [page.writer for page in pages], return_inverse=True, return_counts=True
    )
    means = group_means(wholes, writer)
    deviations = [
        (wholes - means[writer])[counts[writer] > 1],
        DIFFERENCE_WEIGHT * differences[::2],
        BETWEEN_WEIGHT * (means - means.mean(0)),
        *(page.variants - whole for page, whole in zip(pages, wholes, strict=True)),
    ]
    whitener = Whitener.fit(np.vstack(deviations), SOFTNESS, RANK)
    axes = whitener.axes * 127 / np.abs(whitener.axes).max(1, keepdims=True)
    axes = np.rint(axes).astype(np.int8)
    noise = (whitener(np.concatenate([page.excerpts[1] for page in pages])) ** 2).sum(1)
    amounts = np.concatenate([page.excerpts[2] for page in pages])
    return {
        **patches,
        "version": np.array(corpus.fingerprint(axes, *patches.values())),
        "mean": means.mean(0),
        "axes": axes,
        "gains": whitener.gains,
        "noise_curve": np.polyfit(np.log(amounts + 50), np.log(noise), 1),
        **Calibration((0.0,) * PAIR_MEASURES, (0.0,) * COHORT_MEASURES, (0.0, 0.0), "").settings(),
    }


def population(space: dict[str, Any], pages: Sequence[Described]) -> Population:
    encoder = HandEncoder(space)

    def packed(page: Described) -> list[Any]:
        rows = zip(*(part[:, None] for part in page.excerpts), strict=True)
        return [encoder.finish(*row) for row in rows]

    return population_of([(page.writer, packed(page)) for page in pages])


def shifted(plain: Population, rng: np.random.Generator) -> Population:
    shift = rng.standard_normal(plain.hands.vectors.shape[1], np.float32)
    shift *= np.float32(FOREIGN_SHIFT * rng.uniform(1, 2) / np.linalg.norm(shift))
    return replace(plain, hands=replace(plain.hands, vectors=plain.hands.vectors + shift))


def fit_calibration(pages: Sequence[Described], patches: dict[str, Any]) -> Calibration:
    """Each half of the writers is seen through a space fitted on the other half, as users' are.

    Each is also seen shifted as a whole, as a script that the prior never met would be.
    """
    writers, counts = np.unique([page.writer for page in pages], return_counts=True)
    sources = sorted({page.source for page in pages})
    rng, populations = np.random.default_rng(0), []
    for half in (set(writers[::2]), set(writers[1::2])):
        space = fit_space([page for page in pages if page.writer not in half], patches)
        for source in sources:
            own = [page for page in pages if page.writer in half and page.source == source]
            plain = population(space, own)
            populations += [plain, shifted(plain, rng)]
    name = f"{len(writers)} writers, {len(pages)} pages of {' and '.join(sources)}"
    return replace(Calibration.fit(populations, name, TRIALS), bounds=ratio_bounds(counts))


def fit_prior(
    pages: Sequence[Described], patches: dict[str, Any], calibrated_on: Sequence[Described]
) -> dict[str, Any]:
    return {**fit_space(pages, patches), **fit_calibration(calibrated_on, patches).settings()}


def main(handwriting: Path) -> None:
    sets = {name: corpus.hands(handwriting, name) for name in corpus.TRAINING_HANDS}
    patches = fit_patches([sample for samples in sets.values() for sample in samples])
    pages = describe_sets(sets, patches)
    corpus.save_weights("hands", fit_prior(pages, patches, pages))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
