"""Fit the shipped font model on lines drawn from a folder of fonts and a folder of prose.

python -m scripts.train_fonts FONTS TEXT [CACHE]

CACHE is a folder that keeps the drawn lines' descriptors (1 GB) for the next run.
"""

import sys
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed, dump, load
from scipy import linalg
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from fwpy.features.shapes import ShapeDescriptor, stored_codebooks
from fwpy.fonts.pooling import image_shapes
from fwpy.fonts.prototypes import FontCalibration, Prototypes, doubt_terms
from fwpy.fonts.space import FULL_AMOUNT, HISTOGRAM_WEIGHT, LEGS, RADII, Embedded
from fwpy.fonts.specimens import Variant, draw_specimen, variants
from fwpy.learn.whitening import group_means
from fwpy.page.normalize import LineShape
from fwpy.page.prepare import prepare_page
from fwpy.synth import Face
from scripts import corpus

# Each design, the families that it is drawn from, and the other names that users know it by.
DESIGNS = {
    "Nazanin": (["Nazli"], ["B Nazanin", "IRNazanin"]),
    "Lotus": (["XB Niloofar"], ["B Lotus", "IRLotus"]),
    "Zar": (["XB Zar"], ["B Zar", "IRZar"]),
    "Yagut": (["XB Yagut"], ["B Yagut", "IRYagut"]),
    "Roya": (["XB Roya"], ["B Roya", "IRRoya"]),
    "Traffic": (["XM Traffic"], ["B Traffic", "IRTraffic"]),
    "Yas": (["XB Yas"], ["B Yas", "IRYas"]),
    "Titr": (["Titr", "XB Titre"], ["B Titr", "IRTitr"]),
    "Homa": (["Homa"], ["B Homa", "IRHoma"]),
    "Vazirmatn": (["Vazirmatn"], ["Vazir"]),
}
CLONES = {"Scheherazade New": "Scheherazade"}
LABELS = {family: design for design, (sources, _) in DESIGNS.items() for family in sources} | CLONES
COMMON_PRIOR = 3.0  # how much likelier one of DESIGNS is than another font

LINES = 380  # for a face as it is, and twice that for DESIGNS
WORDS = (1, 2, 3, 4, 6, 8, 8, 10, 10, 12, 14)
CELLS, PATCH_DIMENSIONS, CENTRES, PATCH_WHITENING = (2.7,), 32, 128, 0.5
DIMENSIONS, SHRINKAGE = 253, 0.08
HELD_OUT = 6  # every sixth line calibrates and does not fit
FOLDS = 4  # of families, left out in turn to play the unknown
UNKNOWN_PRIOR, REFUSED = 0.1, 0.05


@dataclass(frozen=True)
class Lines:
    variants: list[Variant]
    patches: dict[str, Any]
    vectors: Any
    variant: Any
    amount: Any
    unit: Any
    size: Any

    @property
    def labels(self) -> Any:
        return np.array([LABELS.get(v.face.family, v.face.family) for v in self.variants])

    @property
    def weights(self) -> Any:
        return (np.minimum(self.amount + 1, FULL_AMOUNT) / FULL_AMOUNT).astype(np.float32)


def all_variants(grouped: dict[str, list[Face]]) -> list[Variant]:
    """XB Titre calls itself regular, and is as bold as the design's other faces."""
    faces = [
        replace(f, bold=f.bold or f.family == "XB Titre")
        for family in grouped.values()
        for f in family
    ]
    return variants(faces)


def draw(
    variant: Variant, count: int, prose: corpus.Prose, latin: list[Face], seed: int
) -> list[tuple[LineShape, float]]:
    rng, drawn = np.random.default_rng(seed), []
    for _ in range(count):
        specimen = draw_specimen(
            prose.draw(rng.choice(WORDS), rng), variant, rng, latin[rng.integers(len(latin))]
        )
        page = prepare_page(specimen.pixels, angle=0)
        if page.lines and len(shapes := image_shapes(page)) == 1 and shapes[0].amount > 100:
            drawn.append((shapes[0], specimen.size))
    return drawn


def _describe(
    variant: Variant, prose: corpus.Prose, latin: list[Face], patches: dict[str, Any], seed: int
) -> Any:
    descriptor = ShapeDescriptor(LEGS, RADII, stored_codebooks(patches), HISTOGRAM_WEIGHT)
    count = LINES * variant.share * (2 if LABELS.get(variant.face.family) in DESIGNS else 1)
    drawn = draw(variant, round(count), prose, latin, seed)
    vectors = descriptor.finish(np.array([descriptor.count(shape.outlines) for shape, _ in drawn]))
    return vectors.astype(np.float16), np.array(
        [(shape.amount, shape.unit, size) for shape, size in drawn], np.float32
    )


def describe(fonts: Path, text: Path) -> Lines:
    grouped, prose = corpus.families(fonts), corpus.Prose(text)
    chosen, latin = all_variants(grouped), corpus.latin_faces(grouped)
    samples = [
        shape.outlines
        for seed, v in enumerate(chosen)
        for shape, _ in draw(v, round(8 * v.share), prose, latin, 10**6 + seed)
    ]
    patches = corpus.fit_codebooks(samples, CELLS, PATCH_DIMENSIONS, CENTRES, PATCH_WHITENING)
    parts = Parallel(-1, verbose=1)(
        delayed(_describe)(v, prose, latin, patches, seed) for seed, v in enumerate(chosen)
    )
    vectors, numbers = (np.vstack(part) for part in zip(*parts, strict=True))
    return Lines(
        chosen,
        patches,
        vectors,
        np.repeat(np.arange(len(chosen)), [len(part[0]) for part in parts]),
        *numbers.T,
    )


class Statistics:
    """The fitting lines' means and scatter by variant, from which any families can be left out."""

    def __init__(self, lines: Lines) -> None:
        self.lines, self.held = lines, np.arange(len(lines.variant)) % HELD_OUT == 0
        self.styles = np.array([2 * v.bold + v.italic for v in lines.variants])
        self.log_sizes = np.log(lines.size / lines.unit)
        self.means = np.vstack(
            [self._mean(lines.vectors, index) for index in range(len(lines.variants))]
        )
        self.mean_sizes = np.hstack(
            [self._mean(self.log_sizes[:, None], index) for index in range(len(lines.variants))]
        ).ravel()
        self.totals = np.bincount(lines.variant[~self.held], lines.weights[~self.held])
        self._scatter = self._scatter_of(np.ones(len(lines.variants), bool))

    def _mean(self, values: Any, variant: int) -> Any:
        rows = np.flatnonzero(~self.held & (self.lines.variant == variant))
        return group_means(
            values[rows].astype(np.float32), np.zeros(len(rows), int), self.lines.weights[rows]
        )

    def _scatter_of(self, chosen: Any) -> Any:
        """Of the descriptors within variants, with the size as one more column."""
        lines, size = self.lines, self.means.shape[1] + 1
        scatter = np.zeros((size, size), np.float32)
        rows = np.flatnonzero(~self.held & chosen[lines.variant])
        for part in np.array_split(rows, len(rows) // 8000 + 1):
            own = lines.variant[part]
            deviations = np.column_stack(
                [lines.vectors[part] - self.means[own], self.log_sizes[part] - self.mean_sizes[own]]
            )
            deviations *= np.sqrt(lines.weights[part])[:, None]
            scatter += deviations.T @ deviations
        return scatter

    def projection(self, taught: Any) -> tuple[Any, Any]:
        """The discriminant axes of the taught variants, then ridge regressions of weight, slant and size."""
        total = self.totals[taught].sum()
        scatter = (self._scatter - self._scatter_of(~taught)) / np.float32(total)
        within, with_size = scatter[:-1, :-1], scatter[:-1, -1:]
        within[np.diag_indices_from(within)] += SHRINKAGE * np.trace(within) / len(within)
        shares = self.totals[taught] / total
        centre = shares @ self.means[taught]
        between = (self.means[taught] - centre).astype(np.float32)
        solved = linalg.cho_solve(
            linalg.cho_factor(within), np.hstack([between.T, with_size])
        ).astype(float)
        gram = between @ solved[:, :-1]
        values, vectors = linalg.eigh(gram)
        kept = slice(-min(DIMENSIONS, taught.sum() - 1), None)
        axes = solved[:, :-1] @ (vectors[:, kept] / np.sqrt(values[kept]))

        # By Woodbury's identity the total covariance needs no second factorisation.
        targets = np.column_stack([self.styles // 2, self.styles % 2, self.mean_sizes])[taught]
        direct = solved[:, :-1] @ (shares[:, None] * (targets - shares @ targets))
        direct[:, 2] += solved[:, -1]
        traits = direct - solved[:, :-1] @ np.linalg.solve(
            np.diag(1 / shares) + gram, between @ direct
        )
        projection = np.hstack([axes, traits]).astype(np.float16).astype(np.float32)
        return projection, (
            np.append(np.zeros(axes.shape[1]), shares @ targets) - centre @ projection
        ).astype(np.float32)

    def embed(self, projection: Any, offsets: Any) -> Embedded:
        blocks = np.array_split(self.lines.vectors, 16)
        projected = np.vstack([block.astype(np.float32) @ projection for block in blocks]) + offsets
        projected[:, -1] += np.log(self.lines.unit)
        return Embedded(projected[:, :-3], projected[:, -3:], self.lines.amount)

    def prototypes(self, embedded: Embedded, taught: Any) -> Prototypes:
        """Directions from all the lines; looseness from the held-out ones, which the axes never saw."""
        lines, numbers = self.lines, np.cumsum(taught) - 1
        fitted = [
            Prototypes.fit(
                embedded[rows],
                numbers[lines.variant[rows]],
                lines.labels[taught].tolist(),
                self.styles[taught],
                lines.size[rows],
            )
            for rows in (taught[lines.variant], taught[lines.variant] & self.held)
        ]
        priors = np.log(COMMON_PRIOR) * np.isin(lines.labels[taught], list(DESIGNS)) - 1.5 * (
            self.styles[taught] % 2
        )
        return replace(fitted[0], looseness=fitted[1].looseness, log_priors=priors)


def fit_doubt(statistics: Statistics, taught: Any) -> tuple[Any, float]:
    lines, terms, unknown, amounts = statistics.lines, [], [], []
    names = np.unique(lines.labels[taught])
    for fold in range(FOLDS):
        left_out = np.isin(lines.labels, names[fold::FOLDS])
        embedded = statistics.embed(*statistics.projection(taught & ~left_out))
        prototypes = statistics.prototypes(embedded, taught & ~left_out)
        rows = statistics.held & taught[lines.variant]
        terms.append(doubt_terms(prototypes, prototypes.cosines(embedded[rows]), embedded[rows]))
        unknown.append(left_out[lines.variant[rows]])
        amounts.append(lines.amount[rows])
    table, truth = np.vstack(terms), np.concatenate(unknown)
    weights = np.where(
        truth, UNKNOWN_PRIOR / truth.mean(), (1 - UNKNOWN_PRIOR) / (1 - truth.mean())
    )
    doubt = (
        LogisticRegression(C=100, fit_intercept=False, max_iter=1000)
        .fit(table, truth, weights)
        .coef_[0]
    )
    long = np.concatenate(amounts) > FULL_AMOUNT / 2
    odds = table @ doubt
    refusal = float(np.quantile(odds[long & ~truth], 1 - REFUSED))
    print(
        f"unknown lines refused in training: {np.mean(odds[long & truth] > refusal):.3f}, from log odds {refusal:.2f}"
    )
    return doubt, refusal


def fit_sharpness(prototypes: Prototypes, lines: Embedded, labels: Any) -> Any:
    cosines, truth = prototypes.cosines(lines), np.searchsorted(prototypes.families, labels)

    def loss(sharpness: Any) -> float:
        logs = FontCalibration(sharpness, sharpness, 0, "").log_probabilities(
            prototypes, cosines, lines.amount
        )
        return float(-np.logaddexp(logs[np.arange(len(truth)), truth], -9).mean())

    return minimize(loss, [2.5, 0, -0.5], method="Nelder-Mead", options={"xatol": 0.01}).x


def fit(statistics: Statistics, without: tuple[str, ...] = ()) -> dict[str, Any]:
    """The model's arrays, with some labels left out of everything but the patch codebook."""
    lines = statistics.lines
    taught = ~np.isin(lines.labels, without)
    projection, offsets = statistics.projection(taught)
    embedded = statistics.embed(projection, offsets)
    prototypes, held = (
        statistics.prototypes(embedded, taught),
        statistics.held & taught[lines.variant],
    )
    doubt, refusal = fit_doubt(statistics, taught)
    aliases = [
        *LABELS.items(),
        *((name, design) for design, (_, names) in DESIGNS.items() for name in names),
    ]
    return {
        **lines.patches,
        **{field.name: getattr(prototypes, field.name) for field in fields(prototypes)},
        "labels": prototypes.labels.astype(str),
        "aliases": np.array([pair for pair in aliases if pair[1] not in without]),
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


def cached_lines(fonts: Path, text: Path, cache: Path | str | None) -> Lines:
    """Delete the cached file after a change to the fonts, the text or the descriptor."""
    file = Path(cache or "", "font-lines.joblib")
    lines: Lines = load(file) if cache and file.exists() else describe(fonts, text)
    if cache and not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        dump(lines, file)
    return lines


def main(fonts: Path, text: Path, cache: Path | None = None) -> None:
    corpus.save_weights("fonts", fit(Statistics(cached_lines(fonts, text, cache))))


if __name__ == "__main__":
    # By its own name, so that the cache holds classes that other modules can find.
    from scripts.train_fonts import main as run

    run(*map(Path, sys.argv[1:]))
