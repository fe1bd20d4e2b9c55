"""Fit the shipped font model on lines drawn from font files, and on real documents' pages.

python -m scripts.train_fonts DATA [CACHE]

DATA holds fonts/, text/, printed/pdf_pages/ and handwriting/ahawp/. CACHE is a folder that keeps
the descriptors (4 GB) for the next run. The patch codebook is kept from the shipped weights, since
a new one would change every descriptor that users have stored. Delete fonts.npz to fit that too.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from fwpy.arrays import Arrays
from fwpy.encode.standard import standard_line
from fwpy.fonts.specimens import draw_specimen
from fwpy.segment.prepare import prepare_page
from fwpy.weights import FOLDER, load_weights
from scripts import corpus
from scripts.fonts.context import fit_calibration, fit_context, trials
from scripts.fonts.designs import ALIASES
from scripts.fonts.gather import gather
from scripts.fonts.rendered import all_variants
from scripts.fonts.space import Statistics
from scripts.fonts.words import fit_words

CELLS, PATCH_DIMENSIONS, CENTRES, PATCH_WHITENING = (2.7,), 32, 128, 0.5
PATCH_ARRAYS = "patch_cells", "patch_projections", "patch_centres"


def codebook(data: Path) -> dict[str, Any]:
    if (FOLDER / "fonts.npz").exists():
        patches = {name: load_weights("fonts")[name] for name in PATCH_ARRAYS}
    else:
        rng, prose = np.random.default_rng(0), corpus.Prose(data / "text")
        faces = [face for own in corpus.families(data / "fonts").values() for face in own]
        drawn = (draw_specimen(prose.draw(10, rng), own, rng) for own in 4 * all_variants(faces))
        lines = (line for one in drawn for line in prepare_page(one.pixels, angle=0).lines)
        texts = [standard_line(line).outlines for line in lines]
        patches = corpus.fit_codebooks(texts, CELLS, PATCH_DIMENSIONS, CENTRES, PATCH_WHITENING)
    return {**patches, "version": np.array(corpus.fingerprint(*patches.values()))}


def fit_fonts(
    statistics: Statistics, folds: frozenset[int] = frozenset(), designs: tuple[str, ...] = ()
) -> dict[str, Any]:
    """The space and the prototypes, without some folds of documents and some designs."""
    basis = statistics.basis(folds)
    taught = basis.taught(designs)
    prototypes = basis.space(taught)[1]
    labels = prototypes.labels.astype(str)
    return {
        **basis.projection(taught),
        **{name: getattr(prototypes, name) for name in prototypes.names()},
        "labels": labels,
        "aliases": np.array([pair for pair in ALIASES.items() if pair[1] in labels]),
    }


def fit_odds(
    statistics: Statistics, folds: frozenset[int] = frozenset(), designs: tuple[str, ...] = ()
) -> Arrays:
    """The calibration and the page context, without the same."""
    found = list(trials(statistics, folds, designs))
    calibration = fit_calibration(found)
    context = fit_context(found, calibration)
    pages = sum(len(trial.pages) for trial in found)
    return {
        "sharpness": calibration.sharpness,
        "doubt": calibration.doubt,
        "refusal": np.array(calibration.refusal),
        **context.pairs.arrays("pair"),
        "page_mixing": context.mixing,
        **context.doubt.arrays("doubt"),
        **context.styles.arrays("style"),
        "page_refusal": np.array(context.refusal),
        "population": np.array(f"{pages} real and composed pages, in simulated captures"),
    }


def main(data: Path, cache: Path | None = None) -> None:
    patches = codebook(data)
    runs, words = gather(data, patches, cache)
    statistics = Statistics(runs)
    fitted = {**fit_fonts(statistics), **fit_odds(statistics), **fit_words(words, frozenset())}
    corpus.save_weights("fonts", {**patches, **fitted})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
