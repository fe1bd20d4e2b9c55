"""Fit what finds a change of hand: the lines' descriptor, and the two judges of a split.

python -m scripts.train_changes DATA [CACHE]

The descriptor is a discriminant of writers, and comes from the sets that allow shipped weights.
The quick judge's few numbers come from pages that are put together from the lines of one, two or
three writers, each described by a discriminant that was fitted without them. The close judge's come
from images that are joined from paragraphs. It also needs the encoders that ``train_writers`` fits
without each half of the writers, which it takes from that script's CACHE if there is one.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from sklearn.neural_network import MLPClassifier

import fwpy
from fwcore.outlines import Outlines
from fwpy.encode.hand_lines import (
    STROKE,
    HandLines,
    LineEncoder,
    line_descriptor,
    line_places,
    standard_outlines,
)
from fwpy.encode.handwriting import HandEncoder
from fwpy.encode.shapes import ShapeDescriptor
from fwpy.learn.whitening import principal_axes
from fwpy.segment.curves import curve_centres, select_curves
from fwpy.segment.frames import level_frame
from fwpy.segment.page import Line
from fwpy.writers.changes import LEAST_HAND, SHORTEST_LINE, best_split, split_measures
from fwpy.writers.mixtures import HandDivider
from scripts import corpus
from scripts.joined_trials import Trial, fit_close_judge, follows, made_up_pages, trial_of
from scripts.train_writers import Encoders, cached_encoders
from scripts.writers.captures import recaptured
from scripts.writers.texts import halves

ARABIC, LATIN, MANUSCRIPTS = "ahawp", "csafe", "latin_manuscripts"
TEACHING = (ARABIC, LATIN, MANUSCRIPTS)
TRIALS = {ARABIC: 2400, LATIN: 700, MANUSCRIPTS: 500, "icdar2013": 1200, "coursework": 1800}
JOINED = {ARABIC: 150, LATIN: 48, MANUSCRIPTS: 48, "icdar2013": 60, "coursework": 150}  # a group
CELL, DIMENSIONS, CENTRES, PATCH_WHITENING = 3.0, 48, 64, 0.7
RANK, SHRINKAGE, SCRIPT_DAMPING = 256, 2.0, 0.5
MOST_LINES = 26  # of a writer, for the discriminant
FOLDS, HIDDEN_UNITS, WEIGHT_DECAY = 3, 5, 3.0
Arrays = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Text:
    """A page's handwritten lines. A writer's texts of one ``kind`` are in one script."""

    source: str
    writer: str
    kind: str
    lines: list[Line]
    angle: float
    recaptured: Sequence[Line] = ()  # as another pen and a poorer camera would have given them


@dataclass(frozen=True, eq=False)
class Style:
    """Descriptors of one writer's lines, perhaps warped into another hand or turned over."""

    source: str
    writer: str
    turned: bool
    vectors: Any
    amounts: Any


@dataclass(frozen=True, eq=False)
class Fold:
    """Some of the writers, the arrays that were fitted without them, and their joined pages."""

    writers: set[str]
    arrays: Arrays
    trials: list[Trial]


def read_texts(handwriting: Path, source: str) -> list[Text]:
    samples = fwpy.read_dataset(handwriting / source / "manifest.csv")
    outcomes = fwpy.process_pages(lambda sample: _bare(sample, source), samples, -1)
    return [outcome.result for outcome in outcomes if outcome.result and outcome.result.lines]


def _bare(sample: fwpy.Sample, source: str) -> Text:
    page = fwpy.find_handwriting(sample)
    text = Text(source, f"{source}/{sample.label}", kind_of(source, sample), page.lines, page.angle)
    if source not in TEACHING or not page.lines:
        return text
    pixels = recaptured(page.page.pixels, page.mean_height, int(page.digest[:8], 16))
    return replace(text, recaptured=fwpy.prepare_page(pixels, angle=0).lines)


def kind_of(source: str, sample: fwpy.Sample) -> str:
    return "greek" if source == "icdar2013" and int(sample.columns["sample"]) > 2 else ""


def folds_of(texts: Sequence[Text], count: int) -> list[set[str]]:
    writers = sorted({text.writer for text in texts})
    return [set(writers[start::count]) for start in range(count)]


def fit_patches(texts: Sequence[Text]) -> Arrays:
    """Every other line is turned over, so that the codebook favours no script."""
    lines = [text.lines[len(text.lines) // 2] for text in texts]
    inks = [standard_outlines(line, np.eye(2) * (-1) ** n) for n, line in enumerate(lines)]
    return corpus.fit_codebooks(inks, [CELL], DIMENSIONS, CENTRES, PATCH_WHITENING)


def described(inks: Sequence[Outlines], shapes: ShapeDescriptor) -> tuple[Any, Any]:
    vectors = shapes.finish(np.array([shapes.count(ink) for ink in inks]))
    return vectors, np.array([len(ink.points) for ink in inks], float)


def jittered(line: Line, warp: Any, rng: np.random.Generator) -> Outlines:
    """The line with an error in its size, its angle and its pen."""
    jitter = level_frame(rng.normal(0, 0.04)) * np.exp(rng.normal(0, 0.15))
    return standard_outlines(line, warp @ jitter, STROKE + rng.normal(0, 0.3))


def lopsided(ink: Outlines, rng: np.random.Generator) -> Outlines:
    """Half of the ink, rich in small shapes or in large ones, as figures or long words are."""
    sizes = np.diff(ink.starts)
    order = np.argsort(np.log(sizes + 1) * rng.normal() + rng.normal(0, 0.7, len(sizes)))
    count = np.searchsorted(sizes[order].cumsum(), sizes.sum() / 2) + 1
    return select_curves(ink, np.sort(order[:count]))


def styles_of(texts: Sequence[Text], shapes: ShapeDescriptor) -> Iterator[Style]:
    """Each writer as they are, and three made-up ones with another slant and width."""
    rng = np.random.default_rng(0)
    groups = defaultdict(list)
    for number, text in enumerate(texts):
        # A manuscript's pages may be by several scribes.
        key = text.source, text.writer, number if text.source == MANUSCRIPTS else 0
        lines = [*text.lines, *text.recaptured]
        groups[key] += [line for line in lines if len(standard_outlines(line).points) > LEAST_HAND]
    for (source, writer, _), found in groups.items():
        most = MOST_LINES // 2 if source == MANUSCRIPTS else MOST_LINES
        lines = [found[index] for index in rng.permutation(len(found))[:most]]
        if len(lines) < 4:
            continue
        inks = [standard_outlines(line) for line in lines]
        inks += [jittered(line, np.eye(2), rng) for line in lines]
        inks += [lopsided(jittered(line, np.eye(2), rng), rng) for line in lines]
        yield Style(source, writer, False, *described(inks, shapes))
        for sign in (-1, 1, -1):
            warp = sign * np.array([[np.exp(rng.normal(0, 0.2)), rng.normal(0, 0.25)], [0, 1]])
            inks = [jittered(line, warp, rng) for line in lines]
            inks[::3] = [lopsided(ink, rng) for ink in inks[::3]]
            yield Style(source, writer, sign < 0, *described(inks, shapes))


def fit_space(styles: Sequence[Style]) -> Arrays:
    """The axes along which writers of one script differ most, against how their lines vary."""
    means, deviations = [], []
    for style in styles:
        weights = (np.minimum(style.amounts, 6000) / 3000).astype(np.float32)
        means.append(weights @ style.vectors / weights.sum())
        deviations.append((style.vectors - means[-1]) * np.sqrt(weights)[:, None])
    scripts = [(style.source, style.turned) for style in styles]
    centres = {
        script: np.mean([m for m, own in zip(means, scripts, strict=True) if own == script], 0)
        for script in sorted(set(scripts))
    }
    spread = np.vstack(deviations)
    within = spread.T @ spread / len(spread)
    within[np.diag_indices_from(within)] += SHRINKAGE * within.diagonal().mean()
    apart = np.array(list(centres.values())) - np.mean(list(centres.values()), 0)
    within += SCRIPT_DAMPING * apart.T @ apart
    root = scipy.linalg.cholesky(within, lower=True)
    between = np.array(means) - np.array([centres[script] for script in scripts])
    whitened = scipy.linalg.solve_triangular(root, between.T, lower=True).T
    axes = scipy.linalg.solve_triangular(root.T, principal_axes(whitened, RANK)[1].T).T
    axes /= np.sqrt(((spread @ axes.T) ** 2).sum(1).mean())
    latin = centres[LATIN, False] - centres[ARABIC, False]
    script_axis = scipy.linalg.cho_solve((root, True), latin)
    axes = np.vstack([axes, script_axis / (script_axis @ latin)])
    scales = np.abs(axes).max(1) / 127
    return {
        "axes": np.rint(axes / scales[:, None]).astype(np.int8),
        "axis_scales": scales.astype(np.float32),
        "origin": centres[ARABIC, False],
    }


def renditions(text: Text, encoder: LineEncoder, rng: np.random.Generator) -> list[HandLines]:
    """The text as it is, and with only the end of each line, as in a list or a narrow note."""
    inks = [standard_outlines(line) for line in text.lines]
    ends = []
    for ink in inks:
        along = curve_centres(ink)[:, 0]
        count = int(len(along) * rng.uniform(0.2, 0.6)) + 1
        ends.append(select_curves(ink, np.sort(np.argsort(-along)[:count])))
    places = line_places(text.lines, text.angle)
    return [encoder.project(*described(own, encoder.shapes), places) for own in (inks, ends)]


def stacked(parts: Sequence[HandLines], rng: np.random.Generator) -> HandLines:
    """The parts one below the other, at one size."""
    places, bottom = [], 0.0
    for part in parts:
        own = part.places / np.median(part.places[:, 3])
        own[:, :2] -= own[:, 0].min()
        own[:, 2] += bottom + rng.uniform(1.2, 3) - own[:, 2].min()
        bottom = own[:, 2].max()
        places.append(own)
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return replace(HandLines(*map(np.concatenate, columns)), places=np.vstack(places))


def excerpt(lines: HandLines, rng: np.random.Generator) -> HandLines:
    """Most often a whole paragraph, and otherwise a few lines."""
    count = rng.integers(6, 20) if rng.random() < 0.75 else rng.integers(1, 5)
    start = rng.integers(max(len(lines) - count, 0) + 1)
    return lines[start : start + count]


def trial(
    texts: Sequence[tuple[Text, list[HandLines]]], rng: np.random.Generator
) -> tuple[Any, bool] | None:
    """The measures of a made-up page's best split, and whether it parts two hands."""
    first, own = texts[rng.integers(len(texts))]
    rendition = int(rng.random() < 0.25)
    hands = rng.choice(["one text", "two texts", "two", "three"], p=[0.25, 0.3, 0.39, 0.06])
    if hands == "one text":
        parts, writers = [own[rendition]], [0]
    elif hands == "two texts":
        same = [lines for text, lines in texts if text.writer == first.writer and text is not first]
        if not same or first.source == MANUSCRIPTS:  # two pages may be by two scribes
            return None
        chosen = own, same[rng.integers(len(same))]
        parts = [excerpt(lines[rendition], rng) for lines in chosen]
        writers = [0, 0]
    else:
        pool = {
            text.writer: lines
            for text, lines in (texts[index] for index in rng.permutation(len(texts))[:24])
            if text.writer != first.writer and text.kind == first.kind
        }
        chosen = own, *list(pool.values())[: 1 + (hands == "three")]
        parts = [excerpt(lines[rendition], rng) for lines in chosen]
        writers = list(range(len(parts)))
        if rng.random() < 0.15 and len(parts[0]) > 1:  # the others interrupt the first
            middle = len(parts[0]) // 2
            parts = [parts[0][:middle], *parts[1:], parts[0][middle:]]
            writers = [*writers, 0]
    lines = stacked(parts, rng)
    truth = np.repeat(writers, list(map(len, parts)))
    long = lines.amounts >= SHORTEST_LINE
    lines = lines[long]
    truth = truth[long]
    if (side := best_split(lines)) is None:
        return None
    if not truth.any():
        return split_measures(lines, side), False
    return (split_measures(lines, side), True) if follows(side, truth, lines.amounts) else None


def trials_of(texts: Sequence[Text], styles: Sequence[Style], patches: Arrays) -> list[Any]:
    rng = np.random.default_rng(0)
    found = []
    for held_out in folds_of(texts, FOLDS):
        space = fit_space([style for style in styles if style.writer not in held_out])
        encoder = LineEncoder(patches | space)
        for source, count in TRIALS.items():
            own = [text for text in texts if text.source == source and text.writer in held_out]
            lines = [(text, renditions(text, encoder, rng)) for text in own]
            found += filter(None, (trial(lines, rng) for _ in range(count)))
    return found


def fit_judge(trials: Sequence[Any]) -> Arrays:
    measures, changed = map(np.array, zip(*trials, strict=True))
    mean = measures.mean(0)
    spread = measures.std(0)
    network = MLPClassifier(
        [HIDDEN_UNITS], "tanh", solver="lbfgs", alpha=WEIGHT_DECAY, max_iter=3000, random_state=0
    ).fit((measures - mean) / spread, changed)
    hidden = network.coefs_[0] / spread[:, None]
    return {
        "judge_hidden": np.vstack([hidden, network.intercepts_[0] - mean @ hidden]),
        "judge_output": np.append(network.coefs_[1], network.intercepts_[1]),
    }


def fit(texts: Sequence[Text]) -> Arrays:
    teaching = [text for text in texts if text.source in TEACHING]
    patches = fit_patches(teaching)
    styles = list(styles_of(teaching, line_descriptor(patches)))
    return patches | fit_space(styles) | fit_judge(trials_of(texts, styles, patches))


def held_out_folds(handwriting: Path, texts: Sequence[Text], encoders: Encoders) -> list[Fold]:
    rng = np.random.default_rng(0)
    found = []
    for writers in folds_of(texts, FOLDS):
        arrays = fit([text for text in texts if text.writer not in writers])
        trials: list[Trial] = []
        for source, count in JOINED.items():
            for half, samples in _groups(handwriting, source, writers):
                unmet = encoders.held_out[half] if source in TEACHING else encoders.shipped
                divider = HandDivider(arrays, HandEncoder(unmet))
                pages = made_up_pages(samples, count, source != MANUSCRIPTS, rng)
                trials += filter(None, (trial_of(*page, divider) for page in pages))
        found.append(Fold(writers, arrays, trials))
    return found


def _groups(handwriting: Path, source: str, writers: set[str]) -> list[tuple[int, list[Any]]]:
    """These writers' pages, by their half of the set and by script."""
    samples = corpus.hands(handwriting, source)
    groups = defaultdict(list)
    for sample, half in zip(samples, halves(samples), strict=True):
        if f"{source}/{sample.label}" in writers:
            groups[half, kind_of(source, sample)].append(sample)
    return [(half, own) for (half, _), own in sorted(groups.items())]


def close_judge(folds: Sequence[Fold]) -> Arrays:
    return fit_close_judge([one for fold in folds for one in fold.trials])


def main(data: Path, cache: str | None = None) -> None:
    handwriting = data / "handwriting"
    texts = [text for source in TRIALS for text in read_texts(handwriting, source)]
    folds = held_out_folds(handwriting, texts, cached_encoders(data, cache))
    corpus.save_weights("changes", fit(texts) | close_judge(folds))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
