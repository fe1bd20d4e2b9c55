"""Fitting the calibration and the page context, on documents and designs new to the space."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from fwpy.fonts.calibration import FontCalibration, doubt_terms
from fwpy.fonts.classifier import PrototypeClassifier
from fwpy.fonts.context import Evidence, PageContext, gather, mixed, pair_terms, style_rows
from fwpy.fonts.prototypes import BOLD, ITALIC, Prototypes
from fwpy.fonts.scores import LineScores
from fwpy.fonts.space import FULL_AMOUNT, Embedded, FontSpace
from scripts.fonts.documents import FOLDS
from scripts.fonts.space import Basis, Statistics
from scripts.fonts.tables import RENDERED
from scripts.fonts.words import fit_perceptron

DESIGN_FOLDS = 5  # left out in turn to play the unknown
UNKNOWN_PRIOR, REFUSED = 0.1, 0.04
REFUSAL = -0.85  # log odds
COMPOSED, LONE = 130, 130  # pages for each trial
PAIRS_A_PAGE, STYLE_ROWS = 40, 150_000
STYLED_STRANGER = 0.4  # its weight
MISSED_STYLE, MISSED_STRANGER = 2.0, 0.8  # its cost, over that of a false one
PLAINLY_BOLD = 0.7
WORN = 0.5  # the share of the pages whose weights are shifted and drawn together


@dataclass(frozen=True, eq=False)
class Page:
    """Some of a trial's runs, with their places."""

    runs: Any
    lines: Embedded
    boxes: Any
    line: Any
    log_sizes: Any  # the true ones


@dataclass(frozen=True, eq=False)
class Trial:
    """A space without some designs and one fold of documents, and runs that it never saw."""

    lines: Embedded
    prototypes: Prototypes
    labels: Any
    styles: Any
    blur: Any
    pages: list[Page]

    @property
    def known(self) -> Any:
        return np.isin(self.labels, self.prototypes.families)


def trials(
    statistics: Statistics, without: frozenset[int], designs: tuple[str, ...]
) -> Iterator[Trial]:
    rng = np.random.default_rng(0)
    names = np.setdiff1d(statistics.labels[statistics.shipped], designs)
    for fold in sorted(set(range(FOLDS)) - without):
        basis = statistics.basis(without | {fold})
        folds = statistics.runs.fold[basis.rows]
        allowed = np.isin(folds, (RENDERED, fold))
        allowed &= ~np.isin(statistics.labels[statistics.codes[basis.rows]], designs)
        for left_out in np.array_split(rng.permutation(names), DESIGN_FOLDS):
            chosen = allowed & (
                (folds == fold) | (statistics.runs.page[basis.rows] % 5 == rng.integers(5))
            )
            yield _trial(basis, basis.taught([*designs, *left_out]), np.flatnonzero(chosen), rng)


def _trial(basis: Basis, taught: Any, chosen: Any, rng: np.random.Generator) -> Trial:
    statistics, rows = basis.statistics, basis.rows[chosen]
    lines, prototypes = basis.space(taught)
    lines, runs, codes = lines[chosen], statistics.runs, statistics.codes[rows]
    real, alone = runs.fold[rows] != RENDERED, runs.alone[rows]
    sizes = np.log(runs.size[rows])

    def page_of(own: Any) -> Page:
        return Page(own, lines[own], runs.boxes[rows[own]], runs.line[rows[own]], sizes[own])

    kept = np.flatnonzero(~alone)
    whole = [
        page_of(own) for own in np.split(kept, np.flatnonzero(np.diff(runs.page[rows[kept]])) + 1)
    ]
    documents = [page for page in whole if real[page.runs[0]]]
    drawn = [page for page in whole if not real[page.runs[0]]]
    pages = [page for page in documents if rng.random() < 0.45]
    for _ in range(COMPOSED):
        source = documents if rng.random() < 0.35 else drawn
        pages.append(
            _composed(
                [source[index] for index in rng.integers(len(source), size=rng.integers(1, 5))], rng
            )
        )
    labels = statistics.labels[codes]
    strange = ~np.isin(labels, prototypes.families)
    pages = [_worn(p, strange[p.runs], rng) if rng.random() < WORN else p for p in pages]
    pages += [page_of(own) for own in rng.integers(len(rows), size=(LONE, 1))]
    return Trial(
        lines,
        prototypes,
        labels,
        statistics.styles[codes],
        runs.blur[rows],
        pages,
    )


def _worn(page: Page, strange: Any, rng: np.random.Generator) -> Page:
    """Real scans leave less between regular and bold, and an old typeface may be heavy all over."""
    if len(page.runs) < 5:
        return page
    boldness, body = page.lines.boldness, np.quantile(page.lines.boldness, 0.25)
    boldness = body + rng.normal(0, 0.08) + rng.uniform(0.3, 0.7) * (boldness - body)
    heavy = rng.uniform(0.1, 0.6) * strange.all()
    boldness += rng.normal(heavy, 0.06 + heavy / 3, len(boldness))
    return replace(page, lines=replace(page.lines, boldness=boldness.astype(np.float32)))


def _composed(pages: list[Page], rng: np.random.Generator) -> Page:
    """A few lines of each, one below the other. Often they are made one size, or share a line."""
    parts, top, first_line = [], 0, 0
    size = np.median(pages[0].log_sizes)
    for page in pages:
        own = slice(start := rng.integers(len(page.runs)), start + rng.choice([1, 1, 2, 5, 15]))
        shift = np.float32((size - np.median(page.log_sizes[own])) * (rng.random() < 0.7))
        lines = page.lines[own]
        lines = replace(lines, log_size=lines.log_size + shift, log_height=lines.log_height + shift)
        boxes = (page.boxes[own] - np.tile(page.boxes[own, :2].min(0), 2)) * np.exp(shift) + [
            0,
            top,
            0,
            top,
        ]
        line = page.line[own] - page.line[own][0] + first_line
        parts.append(Page(page.runs[own], lines, boxes, line, page.log_sizes[own] + shift))
        beside = rng.random() < 0.25
        top = boxes[-1, 1] if beside else boxes[:, 3].max() + rng.uniform(0.2, 1.5) * np.exp(size)
        first_line = line[-1] + (not beside)
    runs, boxes, line, sizes = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("runs", "boxes", "line", "log_sizes")
    )
    return Page(runs, Embedded.joined([part.lines for part in parts]), boxes, line, sizes)


def fit_calibration(found: list[Trial]) -> FontCalibration:
    """For a run by itself."""
    terms, unknown, long, known = [], [], [], []
    for trial in found:
        some = np.arange(0, len(trial.labels), 3)
        lines, prototypes, is_known = trial.lines[some], trial.prototypes, trial.known[some]
        cosines = prototypes.cosines(lines)
        terms.append(doubt_terms(prototypes, cosines, lines))
        unknown.append(~is_known)
        long.append(lines.amount > FULL_AMOUNT / 2)
        few = np.flatnonzero(is_known)[::10]
        truth = np.searchsorted(prototypes.families, trial.labels[some][few])
        known.append((prototypes, cosines[few], lines.amount[few], truth))
    table, truth = np.vstack(terms), np.concatenate(unknown)
    doubt = _logistic(table, truth, _with_prior(truth, np.ones(len(truth))))
    refusal = float(np.quantile(table[np.concatenate(long) & ~truth] @ doubt, 1 - REFUSED))

    def loss(sharpness: Any) -> float:
        calibration = FontCalibration(sharpness, doubt, refusal, "")
        logs = (
            calibration.log_probabilities(*own)[np.arange(len(truth)), truth]
            for *own, truth in known
        )
        return float(-np.logaddexp(np.concatenate(list(logs)), -9).mean())

    sharpness = minimize(loss, [2.5, 0, -0.5], method="Nelder-Mead", options={"xatol": 0.02}).x
    return FontCalibration(sharpness, doubt, refusal, "")


def fit_context(found: list[Trial], calibration: FontCalibration) -> PageContext:
    classifiers = [_classifier(trial, calibration) for trial in found]
    scores = [
        _scored(own, [p.lines for p in trial.pages])
        for own, trial in zip(classifiers, found, strict=True)
    ]
    pairs = _fit_pairs(found, scores)
    context = PageContext(pairs, np.zeros(0), np.zeros(0), pairs, REFUSAL)  # only pools so far
    evidence, truths, styles, rarities = [], [], [], []
    for trial, classifier, own in zip(found, classifiers, scores, strict=True):
        runs = np.concatenate([page.runs for page in trial.pages])
        evidence.append(_evidence(trial, context, classifier, own))
        places = np.searchsorted(trial.prototypes.families, trial.labels[runs])
        known = trial.known
        truths.append(np.where(known[runs], places, -1))
        styles.append(trial.styles[runs])
        rarities += [
            _rarity(page, trial.styles[page.runs], known[page.runs]) for page in trial.pages
        ]

    def loss(mixing: Any) -> float:
        logs = (mixed(own, mixing)[truth >= 0, truth[truth >= 0]] for own, truth in few)
        return float(-np.logaddexp(np.concatenate(list(logs)), -9).mean())

    few = [(own[::4], truth[::4]) for own, truth in zip(evidence, truths, strict=True)]
    mixing = minimize(loss, [0.7, 0.7], method="Nelder-Mead", options={"xatol": 0.02}).x
    unknown = np.concatenate([truth < 0 for truth in truths])
    weights = np.sqrt(np.concatenate([own.amount for own in evidence]).clip(0, FULL_AMOUNT))
    table = np.vstack([own.doubt_terms for own in evidence])
    doubt = _logistic(table, unknown, _with_prior(unknown, weights))
    rows = style_rows(np.vstack([own.style_terms for own in evidence]), table @ doubt)
    targets = np.concatenate(styles)[:, None] & [BOLD, ITALIC] > 0
    missed = np.where(unknown, MISSED_STRANGER, MISSED_STYLE)
    weights = weights * np.concatenate(rarities) * np.where(targets.any(1), missed, 1)
    some = np.random.default_rng(0).choice(len(rows), STYLE_ROWS, p=weights / weights.sum())
    network = fit_perceptron(rows[some], targets[some], 24, 12, 0.03)
    return replace(context, mixing=mixing, doubt=doubt, styles=network)


def _rarity(page: Page, styles: Any, known: Any) -> Any:
    """A page all in an unknown bold or italic is far commoner among these than in documents."""
    styled = np.average(styles > 0, weights=page.lines.weights) > 0.7
    rare = np.where(known, 1, STYLED_STRANGER)
    # Of an unknown font only the look can be told, whatever a black display face calls itself.
    black = ~known & ~(styles & BOLD > 0) & (np.quantile(page.lines.boldness, 0.25) > PLAINLY_BOLD)
    return ~black * (rare if styled and len(styles) > 4 else 1)


def _fit_pairs(found: list[Trial], scores: list[list[LineScores]]) -> Any:
    rng, terms, targets = np.random.default_rng(0), [], []
    for trial, by_page in zip(found, scores, strict=True):
        for page, own in zip(trial.pages, by_page, strict=True):
            first, second = np.triu_indices(len(page.runs), 1)
            if not len(first):
                continue
            some = rng.permutation(len(first))[:PAIRS_A_PAGE]
            first, second = first[some], second[some]
            labels, styles = trial.labels[page.runs], trial.styles[page.runs]
            same = (labels[first] == labels[second]) & (styles[first] == styles[second])
            same_size = np.abs(page.log_sizes[first] - page.log_sizes[second]) < 0.03
            terms.append(pair_terms(own, page.boxes, page.line)[first, second])
            targets.append(np.column_stack([same, same & same_size]))
    return fit_perceptron(np.vstack(terms), np.vstack(targets), 24, 20, 0.01)


def _classifier(trial: Trial, calibration: FontCalibration) -> PrototypeClassifier:
    nowhere = FontSpace(np.zeros(0, np.float32), np.zeros(0, np.float32))
    return PrototypeClassifier(nowhere, calibration, trial.prototypes)


def _scored(classifier: PrototypeClassifier, pages: list[Embedded]) -> list[LineScores]:
    """All at once, and then by page."""
    scores = classifier.score_lines(Embedded.joined(pages), set(classifier.families))
    return [scores[a:b] for a, b in pairwise(np.cumsum([0, *map(len, pages)]))]


def _evidence(
    trial: Trial, context: PageContext, classifier: PrototypeClassifier, scores: list[LineScores]
) -> Evidence:
    pages = list(zip(trial.pages, scores, strict=True))
    pools = [context.pools(own, page.boxes, page.line) for page, own in pages]
    mixtures = [own.lines.mixed(pool[0], pool[2]) for own, pool in zip(scores, pools, strict=True)]
    parts = zip(pages, _scored(classifier, mixtures), pools, strict=True)
    return Evidence.joined(
        [
            gather(own, pooled, *pool[:2], page.line, trial.blur[page.runs])
            for (page, own), pooled, pool in parts
        ]
    )


def _with_prior(unknown: Any, weights: Any) -> Any:
    share = np.average(unknown, weights=weights)
    return weights * np.where(unknown, UNKNOWN_PRIOR / share, (1 - UNKNOWN_PRIOR) / (1 - share))


def _logistic(terms: Any, truth: Any, weights: Any) -> Any:
    regression = LogisticRegression(C=1, fit_intercept=False, solver="newton-cholesky")
    return regression.fit(terms, truth, weights / weights.mean()).coef_[0]
