"""What each part of the writer method adds, on pohdb, which took no part in the codebooks.

python -m bench.ablation DATA
"""

import sys
from pathlib import Path

import numpy as np

import fwpy
from bench.hands import figures
from bench.tables import each, table
from fwpy.encode.handwriting import LEGS, StandardInk, describe_hand
from fwpy.encode.shapes import DIRECTIONS, ShapeDescriptor
from fwpy.encode.textures import handwriting_blocks
from fwpy.evaluate.splits import Table
from fwpy.evaluate.writers import score_answers
from fwpy.features import GaborMoments
from fwpy.learn.metric import LearnedMetric
from fwpy.vectors import group_means, unit_rows
from fwpy.writers.default import shipped_method
from scripts import corpus

RINGS = ShapeDescriptor((), (1, 2, 3, 5, 8, 12), (), 1.6)
SUMS = "hinges + patches", "hinges + patches + rings", "hinges + patches + Gabor"


def parts(sample):
    page, hinges = fwpy.find_handwriting(sample, keep_print=True), len(LEGS) * DIRECTIONS**2
    shapes = np.array(describe_hand(StandardInk.of(page), shipped_method().encoder.shapes)[:2])
    rings = np.array(describe_hand(StandardInk.of(page), RINGS)[:2])
    moments = unit_rows(np.sqrt(GaborMoments().transform([handwriting_blocks(page)])))[0]
    return {
        "hinges": shapes[:, :hinges],
        "patches": shapes[:, hinges:],
        "rings": rings,
        "Gabor": np.array([3 * moments, 0 * moments]),
    }


def score(known, vectors, differences, learned):
    def answers(train, test):
        rows, codes = vectors - vectors[train].mean(0), known.codes[train]
        metric = LearnedMetric.fit(rows[train], differences[train], codes) if learned else unit_rows
        gallery, means = metric(rows[train]), metric(group_means(rows[train], codes))
        for query in metric(rows[test]):
            yield means @ query, codes[np.argsort(-gallery @ query)]

    return figures([score_answers(known, None, answers)])[1:]


def main(data):
    samples = corpus.hands(data / "handwriting", "pohdb")
    known, pages, rows = Table.of(samples), each(parts, samples), []
    for names in ("hinges", "rings", "patches", *SUMS):
        joined = [np.hstack([page[name] for name in names.split(" + ")]) for page in pages]
        row = {"Descriptor": names}
        for metric in ("cosine", "learned metric"):
            found = score(known, *np.swapaxes(joined, 0, 1), learned=metric != "cosine")
            row[f"Top-1, {metric}"], row[f"mAP, {metric}"] = found
        rows.append(row)
    table("Ablation", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
