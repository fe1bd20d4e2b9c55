"""Fit the shipped font model on lines drawn from a folder of fonts and a folder of prose.

python -m scripts.train_fonts FONTS TEXT [CACHE]

CACHE is a folder that keeps the drawn lines' descriptors (1 GB) for the next run.
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import linalg
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from fwpy.fonts.calibration import FontCalibration, doubt_terms
from fwpy.fonts.prototypes import BOLD, ITALIC, Prototypes
from fwpy.fonts.space import FULL_AMOUNT, Embedded
from fwpy.vectors import group_means
from scripts import corpus
from scripts.font_lines import DESIGNS, LABELS, Lines, cached_lines

COMMON_PRIOR = 3.0  # how much likelier one of DESIGNS is than another font
ITALIC_LOG_PRIOR = -1.5
# What looks like these is mostly handwriting.
CALLIGRAPHIC, CALLIGRAPHIC_LOG_PRIOR = ("Aref Ruqaa", "Noto Nastaliq Urdu"), -2.0
DIMENSIONS, SHRINKAGE = 253, 0.08
HELD_OUT = 6  # every sixth line calibrates and does not fit
FOLDS = 4  # of families, left out in turn to play the unknown
UNKNOWN_PRIOR, REFUSED = 0.1, 0.04
X_SERIES = ("XB ", "XM ", "XP ")


class Statistics:
    """The fitting lines' means and scatter by variant, from which any families can be left out."""

    def __init__(self, lines: Lines) -> None:
        self.lines, self.held = lines, np.arange(len(lines.variant)) % HELD_OUT == 0
        self.styles = np.array([variant.style for variant in lines.variants])
        self.log_sizes = np.log(lines.size / lines.unit)
        self.means = self._means(lines.vectors)
        self.mean_sizes = self._means(self.log_sizes[:, None]).ravel()
        self.totals = np.bincount(lines.variant[~self.held], lines.weights[~self.held])
        self._scatter = self._scatter_of(np.ones(len(lines.variants), bool))

    def _means(self, values: Any) -> Any:
        means = []
        for variant in range(len(self.lines.variants)):
            rows = np.flatnonzero(~self.held & (self.lines.variant == variant))
            own = values[rows].astype(np.float32)
            means.append(group_means(own, np.zeros(len(rows), int), self.lines.weights[rows]))
        return np.vstack(means)

    def _scatter_of(self, chosen: Any) -> Any:
        """Of the descriptors within variants, with the size as one more column."""
        lines, size = self.lines, self.means.shape[1] + 1
        scatter = np.zeros((size, size), np.float32)
        rows = np.flatnonzero(~self.held & chosen[lines.variant])
        for part in np.array_split(rows, len(rows) // 8000 + 1):
            own = lines.variant[part]
            sizes = self.log_sizes[part] - self.mean_sizes[own]
            deviations = np.column_stack([lines.vectors[part] - self.means[own], sizes])
            deviations *= np.sqrt(lines.weights[part])[:, None]
            scatter += deviations.T @ deviations
        return scatter

    def projection(self, taught: Any) -> tuple[Any, Any]:
        """The taught variants' discriminant axes, then ridge regressions of a line's traits."""
        total = self.totals[taught].sum()
        scatter = (self._scatter - self._scatter_of(~taught)) / np.float32(total)
        within, with_size = scatter[:-1, :-1], scatter[:-1, -1:]
        within[np.diag_indices_from(within)] += SHRINKAGE * np.trace(within) / len(within)
        shares = self.totals[taught] / total
        centre = shares @ self.means[taught]
        between = (self.means[taught] - centre).astype(np.float32)
        solved = linalg.cho_solve(linalg.cho_factor(within), np.hstack([between.T, with_size]))
        solved, height = np.hsplit(solved.astype(float), [-1])
        gram = between @ solved
        values, vectors = linalg.eigh(gram)
        kept = slice(-min(DIMENSIONS, taught.sum() - 1), None)
        axes = solved @ (vectors[:, kept] / np.sqrt(values[kept]))

        # By Woodbury's identity the total covariance needs no second factorisation.
        flags = [self.styles & flag > 0 for flag in (BOLD, ITALIC)]
        targets = np.column_stack([*flags, self.mean_sizes])[taught]
        usual = shares @ targets
        direct = solved @ (shares[:, None] * (targets - usual))
        direct[:, 2:] += height
        traits = direct - solved @ np.linalg.solve(np.diag(1 / shares) + gram, between @ direct)
        projection = np.hstack([axes, traits, height]).astype(np.float16).astype(np.float32)
        offsets = np.concatenate([np.zeros(axes.shape[1]), usual, usual[2:]]) - centre @ projection
        return projection, offsets.astype(np.float32)

    def embed(self, projection: Any, offsets: Any) -> Embedded:
        blocks = np.array_split(self.lines.vectors, 16)
        projected = np.vstack([block.astype(np.float32) @ projection for block in blocks]) + offsets
        return Embedded.of(projected, self.lines.amount, self.lines.unit)

    def prototypes(self, embedded: Embedded, taught: Any) -> Prototypes:
        """Directions from all the lines, and looseness from those that the axes never saw."""
        lines, styles, labels = self.lines, self.styles[taught], self.lines.labels[taught].tolist()
        groups, own = (np.cumsum(taught) - 1)[lines.variant], taught[lines.variant]
        whole, held = (
            Prototypes.fit(embedded[rows], groups[rows], labels, styles, lines.size[rows])
            for rows in (own, own & self.held)
        )
        priors = np.log(COMMON_PRIOR) * np.isin(labels, list(DESIGNS))
        priors += CALLIGRAPHIC_LOG_PRIOR * np.isin(labels, CALLIGRAPHIC)
        priors += ITALIC_LOG_PRIOR * (styles & ITALIC)
        return replace(whole, looseness=held.looseness, log_priors=priors)


def clone_offsets(statistics: Statistics, taught: Any) -> Any:
    """What to add to the log of each variant's em, for the sake of its design's other clones.

    The X series draws all its fonts about equally large, and larger than other makers draw fonts of
    the same look. So the em of a design that is known through it is put halfway between its own and
    the one that a model fitted on the other makers expects.
    """
    families = np.array([variant.face.family for variant in statistics.lines.variants])
    in_series = np.array([family.startswith(X_SERIES) for family in families])
    projection, offsets = statistics.projection(taught & ~in_series)
    expected = Embedded.of(statistics.means @ projection + offsets, 0, 1).log_size
    excess = expected - statistics.mean_sizes
    by_family = np.array([excess[families == family].mean() for family in families])
    return by_family / 2 * (in_series & np.isin(statistics.lines.labels, list(DESIGNS)))


def fit_doubt(statistics: Statistics, taught: Any) -> tuple[Any, float]:
    lines, terms, unknown = statistics.lines, [], []
    names, rows = np.unique(lines.labels[taught]), statistics.held & taught[lines.variant]
    for fold in range(FOLDS):
        left_out = np.isin(lines.labels, names[fold::FOLDS])
        embedded = statistics.embed(*statistics.projection(taught & ~left_out))
        prototypes = statistics.prototypes(embedded, taught & ~left_out)
        terms.append(doubt_terms(prototypes, prototypes.cosines(embedded[rows]), embedded[rows]))
        unknown.append(left_out[lines.variant[rows]])
    table, truth = np.vstack(terms), np.concatenate(unknown)
    weights = np.where(
        truth, UNKNOWN_PRIOR / truth.mean(), (1 - UNKNOWN_PRIOR) / (1 - truth.mean())
    )
    regression = LogisticRegression(C=100, fit_intercept=False, max_iter=1000)
    doubt = regression.fit(table, truth, weights).coef_[0]
    long = np.tile(lines.amount[rows] > FULL_AMOUNT / 2, FOLDS)
    return doubt, float(np.quantile(table[long & ~truth] @ doubt, 1 - REFUSED))


def fit_sharpness(prototypes: Prototypes, lines: Embedded, labels: Any) -> Any:
    cosines, truth = prototypes.cosines(lines), np.searchsorted(prototypes.families, labels)

    def loss(sharpness: Any) -> float:
        calibration = FontCalibration(sharpness, sharpness, 0, "")
        logs = calibration.log_probabilities(prototypes, cosines, lines.amount)
        return float(-np.logaddexp(logs[np.arange(len(truth)), truth], -9).mean())

    return minimize(loss, [2.5, 0, -0.5], method="Nelder-Mead", options={"xatol": 0.01}).x


def fit(statistics: Statistics, without: tuple[str, ...] = ()) -> dict[str, Any]:
    """The model's arrays, with some labels left out of everything but the patch codebook."""
    lines = statistics.lines
    taught = ~np.isin(lines.labels, without)
    held = statistics.held & taught[lines.variant]
    projection, offsets = statistics.projection(taught)
    embedded = statistics.embed(projection, offsets)
    prototypes = statistics.prototypes(embedded, taught)
    doubt, refusal = fit_doubt(statistics, taught)
    aliases = LABELS | {name: design for design, (_, names) in DESIGNS.items() for name in names}
    return {
        **lines.patches,
        **{name: getattr(prototypes, name) for name in prototypes.names()},
        "labels": prototypes.labels.astype(str),
        "size_offsets": prototypes.size_offsets + clone_offsets(statistics, taught)[taught],
        "aliases": np.array([pair for pair in aliases.items() if pair[1] not in without]),
        "version": np.array(corpus.fingerprint(*lines.patches.values())),
        "projection": projection.astype(np.float16),
        "offsets": offsets,
        "sharpness": fit_sharpness(prototypes, embedded[held], lines.labels[lines.variant[held]]),
        "doubt": doubt,
        "refusal": np.array(refusal),
        "population": np.array(
            f"{held.sum()} rendered lines of {len(prototypes.families)} designs"
        ),
    }


def main(fonts: Path, text: Path, cache: Path | None = None) -> None:
    corpus.save_weights("fonts", fit(Statistics(cached_lines(fonts, text, cache))))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
