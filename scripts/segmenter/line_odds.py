"""The logistic regression that tells lines from stray marks, fitted on fresh composites."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from fwpy.segment.network import Maps, build_network
from fwpy.segment.spines import find_spines
from fwpy.synth.composites.scene import Composer

COMPOSITES = 2500
LEGIBLE = 8  # pixels, the height of the lowest lines that are judged
STRAY_COST = 3  # of a mark that is taken for a line, against a line that is lost


def fit_line_odds(
    arrays: dict[str, np.ndarray], composer: Composer, count: int = COMPOSITES
) -> np.ndarray:
    network = build_network(arrays)
    rows = []
    real = []
    for _ in range(count):
        pixels, truth = composer.compose()
        ink, cores, offsets, traits = network(~pixels)
        spines = find_spines(Maps(1.0, (0, 0), ink[0], cores[0], offsets, traits))
        points = spines.points
        on_core = truth.core[points.y.astype(int) // 2, (points.x.astype(int) - 1) // 2] > 0.3
        shares = np.bincount(spines.labels, on_core) / np.bincount(spines.labels)
        # The network cannot be sure of a scrap that the composite's edge has cut off.
        inside = np.abs(spines.centre - len(pixels) / 2).max(1) < len(pixels) / 2 - spines.height
        chosen = inside & (spines.height > LEGIBLE)
        rows.append(spines.evidence()[chosen])
        real.append(shares[chosen] > 0.5)
    regression = LogisticRegression(
        C=100, fit_intercept=False, class_weight={False: STRAY_COST, True: 1}, max_iter=999
    )
    return regression.fit(np.vstack(rows), np.concatenate(real)).coef_[0]
