"""Fit the writer prior: the encoder and the calibration.

python -m scripts.train_writers DATA [CACHE]

A calibration must see handwriting as users' is seen, through an encoder that never met the writer.
So an encoder is also fitted without each half of the writers, and without each set. With a CACHE
folder, the slow steps are kept for the next run and for the benchmarks.
"""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Memory

from fwpy.encode.handwriting import HandEncoder, HandShapes
from fwpy.writers.calibrating import Population, fit_calibration, ratio_bounds
from fwpy.writers.calibration import Calibration
from scripts import corpus
from scripts.writers.space import Described, fit_shapes, fit_space
from scripts.writers.texts import CALIBRATING, CAMERAS, FITTED, Text, by_camera, by_script, gather

TRIALS = 50
MATERIAL = "Arabic, English and Greek copied texts, Persian homework and Latin-script manuscripts"
# How much each population counts, for pairs and for galleries. For pairs, real pages from several
# sittings count much, and so do writers who share a camera, whom it is worst to confuse. For
# galleries the hard case counts most: the query in another language.
WEIGHTS = {
    "coursework": {"scan": (2.5, 1.5), "by script": (0.7, 0.2), "among others": (0, 0.3)},
    "icdar2013": {"scan": (0.6, 0.6), "language": (0.5, 4.5)},
    "latin_manuscripts": {"scan": (1.2, 1.5), "unmet scan": (0.3, 0.375)},
    "ahawp": {
        "scan": (0.5, 1),
        "capture": (0.5, 0.5),
        "one camera": (3.5, 0),
        "sideways": (0.75, 0.15),
        "unmet scan": (0.5, 1),
        "unmet capture": (0.2, 0.2),
    },
    "csafe": {
        "scan": (0.4, 0.4),
        "capture": (0.3, 0.3),
        "one camera": (1.5, 0),
        "sideways": (0.5, 0.1),
        "unmet scan": (0.2, 0.2),
        "unmet capture": (0.1, 0.1),
    },
}


@dataclass(frozen=True, eq=False)
class Seen:
    """A population, and for each row which half of its set's writers it belongs to."""

    source: str
    sort: str
    population: Population
    half: Any


@dataclass(frozen=True, eq=False)
class Encoders:
    """The shipped encoder's arrays, those without each half of the writers, and what they saw."""

    shipped: dict[str, Any]
    held_out: list[dict[str, Any]]
    seen: list[Seen]


def fit_encoders(texts: Sequence[Text]) -> Encoders:
    shipped, described = _fitted(texts, lambda _: True)
    seen = [own for source in CALIBRATING for own in _populations(source, shipped, described)]
    for source in FITTED:
        others = [pair for pair in described if pair[0].source not in (source, *CALIBRATING)]
        shapes = {key: shipped[key] for key in shipped if key.startswith(("patch", "script"))}
        seen += _populations(source, fit_space(others, shapes), described, "unmet ")
    held_out = []
    for half in (0, 1):
        allowed = [text for text in texts if text.source not in CALIBRATING]
        arrays, described = _fitted(allowed, lambda text, half=half: text.half != half)
        unmet = [pair for pair in described if pair[0].half == half]
        held_out.append(arrays)
        for source in FITTED:
            seen += _populations(source, arrays, unmet)
    return Encoders(shipped, held_out, seen)


def calibrate(seen: Sequence[Seen], without: int | None = None) -> Calibration:
    """The calibration on all the writers, or ``without`` one half of each set's."""
    kept = [(own, own.population[own.half != without]) for own in [*seen, _among_others(seen)]]
    kept = [(own, rows) for own, rows in kept if len(rows.page)]
    parts = Counter((own.source, own.sort) for own, _ in kept)
    populations = []
    for own, rows in kept:
        pairs, galleries = np.divide(WEIGHTS[own.source][own.sort], parts[own.source, own.sort])
        populations.append(replace(rows, weight=pairs, gallery_weight=galleries))
    scans = [rows[rows.whole] for own, rows in kept if own.sort == "scan"]
    pages = sum(len(rows.page) for rows in scans)
    documents = np.concatenate([rows.document_counts for rows in scans])
    name = f"{len(documents)} writers, {pages} pages of {MATERIAL}"
    return replace(fit_calibration(populations, name, TRIALS), bounds=ratio_bounds(documents))


def cached_encoders(data: Path, cache: str | None) -> Encoders:
    keep = Memory(cache, verbose=0).cache
    found: Encoders = keep(_encoders, ignore=["texts"])(data, lambda: keep(gather)(data))
    shapes = HandShapes.from_arrays(found.shipped)
    parts = [(text, shapes.describe(text.ink)) for text in by_script(data, shapes)]
    seen = [*found.seen, *_populations("coursework", found.shipped, parts)]
    for texts in chain.from_iterable(keep(by_camera)(data, source) for source in CAMERAS):
        arrays = found.held_out[texts[0].half]
        shapes = HandShapes.from_arrays(arrays)
        described = [(text, shapes.describe(text.ink)) for text in texts]
        seen += _populations(texts[0].source, arrays, described)
    return replace(found, seen=seen)


def _among_others(seen: Sequence[Seen]) -> Seen:
    """A few homework writers among many others, where sharing a script makes one stand out."""
    few, many = (next(own for own in seen if own.source == source) for source in CALIBRATING)
    chosen = [few.population.writer < 8, many.population.writer < 40]
    first, second = few.population[chosen[0]], many.population[chosen[1]]
    columns = (
        np.append(getattr(first, name), getattr(second, name) + len(few.half))
        for name in ("writer", "document", "page")
    )
    both = Population(np.append(first.rows, second.rows), *columns)
    return Seen(
        few.source, "among others", both, np.append(few.half[chosen[0]], many.half[chosen[1]])
    )


def _encoders(data: Path, texts: Callable[[], list[Text]]) -> Encoders:
    return fit_encoders(texts())


def _fitted(
    texts: Sequence[Text], taught: Callable[..., bool]
) -> tuple[dict[str, Any], list[Described]]:
    """An encoder fitted on the texts that are ``taught`` and allowed, and all the texts' shapes."""

    def used(text: Text) -> bool:
        return taught(text) and text.source not in CALIBRATING

    arrays = fit_shapes(list(filter(used, texts)))
    shapes = HandShapes.from_arrays(arrays)
    described = [(text, shapes.describe(text.ink)) for text in texts]
    return fit_space([pair for pair in described if used(pair[0])], arrays), described


def _populations(
    source: str, arrays: dict[str, Any], described: Sequence[Described], prefix: str = ""
) -> list[Seen]:
    encoder, found = HandEncoder(arrays), []
    for sort in WEIGHTS[source]:
        if sort.startswith("unmet ") != bool(prefix):
            continue
        form = sort.removeprefix(prefix)
        chosen = [pair for pair in described if pair[0].source == source and _is_in(pair[0], form)]
        if not chosen:
            continue
        texts = [text for text, _ in chosen]
        documents = [_language(text) if form == "language" else text.document for text in texts]
        names = [text.writer for text in texts], documents, [text.page for text in texts]
        codes = (np.unique(column, return_inverse=True)[1] for column in names)
        # Only real scans set the floor, and ICDAR's writers wrote all four texts in one go.
        one_sitting = sort not in ("scan", "by script") or source == "icdar2013"
        rows = encoder.finish(*(hand for _, hand in chosen))
        population = replace(Population(rows, *codes), one_sitting=one_sitting)
        found.append(Seen(source, sort, population, np.array([text.half for text in texts])))
    return found


def _is_in(text: Text, form: str) -> bool:
    """Captures are also compared with scans."""
    if text.form == "scan":
        return form in ("scan", "language") or (form == "capture" and text.whole)
    return text.form == form


def _language(text: Text) -> str:
    """An ICDAR writer's two English texts as one document, and the two Greek ones as another."""
    return f"{text.writer}/{Path(text.document).stem[-1] in '34'}"


def main(data: Path, cache: str | None = None) -> None:
    encoders = cached_encoders(data, cache)
    corpus.save_weights("hands", {**encoders.shipped, **calibrate(encoders.seen).settings()})


if __name__ == "__main__":
    from scripts import train_writers  # so that the cache holds classes that others can import

    train_writers.main(Path(sys.argv[1]), *sys.argv[2:])
