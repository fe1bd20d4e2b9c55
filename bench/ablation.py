"""What each part of the writer method adds, on pohdb, which took no part in the codebooks.

python -m bench.ablation DATA
"""

import sys
from pathlib import Path

import numpy as np

import fwpy
from bench.fonts import each
from bench.tables import table
from bench.writers import figures
from fwpy.evaluate.splits import Table
from fwpy.evaluate.writers import _scored
from fwpy.features import GaborMoments
from fwpy.features.hands import LEGS, Hand, describe_hand
from fwpy.features.shapes import DIRECTIONS, ShapeDescriptor
from fwpy.learn.metric import LearnedMetric
from fwpy.learn.whitening import group_means, unit_rows
from fwpy.page.textures import handwriting_blocks
from fwpy.writers.prior import shipped_prior
from scripts import corpus


def parts(sample):
    page, hinges = fwpy.prepare_page(sample), len(LEGS) * DIRECTIONS**2
    shapes = np.array(describe_hand(Hand.of(page), shipped_prior().descriptor)[:2])
    rings = np.array(
        describe_hand(Hand.of(page), ShapeDescriptor((), (1, 2, 3, 5, 8, 12), (), 1.6))[:2]
    )
    moments = unit_rows(np.sqrt(GaborMoments().transform([handwriting_blocks(page)])))[0]
    return {
        "hinges": shapes[:, :hinges],
        "patches": shapes[:, hinges:],
        "rings": rings,
        "Gabor": np.array([3 * moments, 0 * moments]),
    }


def score(known, vectors, splits, learned):
    def answers(train, test):
        mean, codes = vectors[train].mean(0), known.codes[train]
        metric = (
            LearnedMetric.fit(vectors[train] - mean, splits[train], codes) if learned else unit_rows
        )
        gallery, means = (
            metric(vectors[train] - mean),
            metric(group_means(vectors[train], codes) - mean),
        )
        return (
            (means @ query, codes[np.argsort(-gallery @ query)])
            for query in metric(vectors[test] - mean)
        )

    return figures([_scored(known, None, answers)])[1:]


def main(data):
    samples = corpus.hands(data / "handwriting", "pohdb")
    known, pages, rows = Table.of(samples), each(parts, samples), []
    for names in (
        "hinges",
        "rings",
        "patches",
        "hinges + patches",
        "hinges + patches + rings",
        "hinges + patches + Gabor",
    ):
        vectors, splits = np.array(
            [np.hstack([page[name] for name in names.split(" + ")]) for page in pages]
        ).swapaxes(0, 1)
        rows.append(
            [names, *score(known, vectors, splits, False), *score(known, vectors, splits, True)]
        )
    table(
        "Ablation",
        [
            "Descriptor",
            "Top-1, cosine",
            "mAP, cosine",
            "Top-1, learned metric",
            "mAP, learned metric",
        ],
        rows,
    )


if __name__ == "__main__":
    from bench.ablation import main as importable

    importable(Path(sys.argv[1]))
