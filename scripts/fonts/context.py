"""Fitting the calibration and the page context, on documents and designs new to the space."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from fwpy.fonts.calibration import FontCalibration, coarseness, doubt_terms, measure_misfits
from fwpy.fonts.classifier import PrototypeClassifier
from fwpy.fonts.context import Evidence, PageContext, gather, mixed
from fwpy.fonts.prototypes import BOLD, ITALIC, TINY_EM, Prototypes
from fwpy.fonts.scores import LineScores
from fwpy.fonts.seen import Seen
from fwpy.fonts.space import FULL_AMOUNT, Embedded, FontSpace
from fwpy.fonts.terms import (
    BLUR,
    BODY,
    BULK,
    CONTRAST,
    DISCORD,
    LIKENESS,
    PLENTY,
    POORNESS,
    SMALL,
    THICKER,
    WEIGHT,
    pair_terms,
)
from fwpy.perceptron import Perceptron
from fwpy.vectors import unit_rows
from scripts.fonts.documents import FOLDS
from scripts.fonts.rendered import BATCHES
from scripts.fonts.space import CALLIGRAPHIC, CALLIGRAPHIC_LOG_PRIOR, Basis, Statistics, text_of
from scripts.fonts.tables import HANDWRITING, RENDERED
from scripts.fonts.words import fit_perceptron

DESIGN_FOLDS = 5  # left out in turn to play the unknown
PARAGRAPH_TURNS, COUPLET_TURNS = 5, 25  # a trial takes one in so many
HANDWRITING_WEIGHT = 3.0  # it is commoner on real pages than among these
# Short text and tiny type show little misfit, and are given the benefit of the doubt. These are the
# powers of the text's length, and of its size below a coarseness, that the prior is multiplied by.
SHORT_BENEFIT, TINY_BENEFIT, TINY_COARSENESS = 0.27, 1.2, 1.3
UNKNOWN_PRIOR, REFUSED = 0.1, 0.04
REFUSAL = -1.15  # log odds
COMPOSED, LONE, SPLIT = 130, 330, 160  # pages for each trial
PAIRS_A_PAGE, MEMBERS, MEMBER_ROWS = 40, 8, 60_000
OFTENER, BOLD_ODDS = 4.0, 0.5
MISSED_WHEN_POOR = 3.5  # a missed bold's cost in a poor capture, over that in a sharp one
STYLED_STRANGER = 0.2  # its weight
MISSED_STYLE = 2.0  # its cost, over that of a false one
SWELLING = 0.45  # the most that a poor capture adds to the boldness of all its text
FALSE_POOLING = 3.0  # the cost of pooling two fonts, over that of parting one
STANDING_OUT, THROUGHOUT = 5.0, 0.2  # what such bold lines gain in weight, and keep of it
PLAINLY_THICKER = 12.0  # what they gain again if their strokes stand out too
OUTVOTING = 12  # how much more a pair counts if pooling it would outvote a line that is right
PLAINLY_BOLD = 0.7
STRAYED, STRAYING = 0.7, (0.1, 0.48)  # the share of the scans, and shares of their points' length
STYLE_STRAYING = 0.1, 0.75  # what a bold or italic adds to that
INKED = 0.45  # the share of the scans
WORN = 0.5  # the share of the pages whose weights are shifted and drawn together


@dataclass(frozen=True, eq=False)
class Page:
    """Some of a trial's runs, with their places."""

    runs: Any
    lines: Embedded
    seen: Seen
    log_sizes: Any  # the true ones


@dataclass(frozen=True, eq=False)
class Trial:
    """A space without some designs and one fold of documents, and runs that it never saw."""

    lines: Embedded
    prototypes: Prototypes
    labels: Any
    styles: Any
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
        pages = statistics.runs.page[basis.rows]
        turns = np.where(text_of(pages) < BATCHES[0], PARAGRAPH_TURNS, COUPLET_TURNS)
        for left_out in np.array_split(rng.permutation(names), DESIGN_FOLDS):
            chosen = allowed & ((folds == fold) | ((pages + rng.integers(1000)) % turns == 0))
            yield _trial(basis, basis.taught([*designs, *left_out]), np.flatnonzero(chosen), rng)


def _trial(basis: Basis, taught: Any, chosen: Any, rng: np.random.Generator) -> Trial:
    statistics, rows = basis.statistics, basis.rows[chosen]
    lines, prototypes = basis.space(taught)
    lines, runs, codes = lines[chosen], statistics.runs, statistics.codes[rows]
    real, alone = runs.fold[rows] != RENDERED, runs.alone[rows]
    sizes = np.log(runs.size[rows])

    def page_of(own: Any) -> Page:
        return Page(own, lines[own], runs.seen(rows[own]), sizes[own])

    kept = np.flatnonzero(~alone)
    whole = [
        page_of(own) for own in np.split(kept, np.flatnonzero(np.diff(runs.page[rows[kept]])) + 1)
    ]
    documents = [page for page in whole if real[page.runs[0]]]
    drawn = [page for page in whole if not real[page.runs[0]]]
    styles = statistics.styles[codes]
    # Only documents show a font's styles side by side, so all such pages are taken.
    pages = [page for page in documents if np.ptp(styles[page.runs]) or rng.random() < 0.3]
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
    pages = [_inked(page, rng) if rng.random() < INKED else page for page in pages]
    pages = [
        _strayed(page, styles[page.runs], prototypes, rng) if rng.random() < STRAYED else page
        for page in pages
    ]
    # One line cannot tell a worn copy from a near twin, so lone lines are granted no straying.
    pages += [page_of(own) for own in rng.integers(len(rows), size=(LONE, 1))]
    paired = np.flatnonzero((np.diff(runs.page[rows]) == 0) & (np.diff(codes) == 0))
    pages += [_one_line(page_of(first + np.arange(2))) for first in rng.choice(paired, SPLIT)]
    return Trial(lines, prototypes, labels, styles, pages)


def _one_line(page: Page) -> Page:
    """Two runs side by side, as when a lone line is taken for two fonts by a false alarm."""
    boxes = page.seen.boxes - np.tile(page.seen.boxes[:, :2], 2)
    boxes[1, ::2] += boxes[0, 2]
    return replace(page, seen=replace(page.seen, boxes=boxes, line=np.zeros(2, np.intp)))


def _strayed(page: Page, styles: Any, prototypes: Prototypes, rng: np.random.Generator) -> Page:
    """Real print lies further from its font than simulated print, and most so in a rare style."""
    if page.seen.pristine.mean() > 0.5:
        return page
    points = page.lines.points
    ways = unit_rows(rng.normal(size=(2, len(prototypes.labels))) @ prototypes.directions)
    far = rng.uniform(*STRAYING)
    further = rng.uniform(*STYLE_STRAYING)
    beside_plain = (styles > 0) & (styles == 0).any()
    shifts = far * ways[0] + further * beside_plain[:, None] * ways[1]
    points = points + (np.median(np.linalg.norm(points, axis=1)) * shifts).astype(np.float32)
    return replace(page, lines=replace(page.lines, points=points))


def _inked(page: Page, rng: np.random.Generator) -> Page:
    """A heavy impression looks bolder all over, and is uneven."""
    if len(page.runs) < 5 or page.seen.pristine.mean() > 0.5:
        return page
    heavy = rng.uniform(0, 1.5 * rng.uniform(*STRAYING))
    inked = rng.normal(heavy, heavy / 3, len(page.runs)).astype(np.float32)
    return replace(page, lines=replace(page.lines, boldness=page.lines.boldness + inked))


def _worn(page: Page, strange: Any, rng: np.random.Generator) -> Page:
    """Real scans leave less between regular and bold, and an old typeface may be heavy all over."""
    if len(page.runs) < 5:
        return page
    boldness, body = page.lines.boldness, np.quantile(page.lines.boldness, 0.25)
    boldness = body + rng.normal(0, 0.08) + rng.uniform(0.25, 0.65) * (boldness - body)
    poor = max(coarseness(page.lines).mean() - 0.4, page.seen.blur.mean() - 0.3, 0)
    boldness += min(poor, 1) * rng.uniform(0, SWELLING)
    heavy = rng.uniform(0.1, 0.6) * strange.all()
    boldness += rng.normal(heavy, 0.06 + heavy / 3, len(boldness))
    lines = replace(page.lines, boldness=boldness.astype(np.float32))
    # Ink spreads, and the strokes of a turned or light text are not measured at all.
    spread = rng.normal(heavy / 2, 0.07) if rng.random() < 0.8 else np.nan
    strokes = page.seen.strokes + np.array([spread, 0])
    excess = page.seen.thickness - lines.log_height
    excess -= np.quantile(excess, 0.25)
    thickness = page.seen.thickness - rng.uniform(0, 0.55) * excess
    thickness += rng.normal(heavy / 2, 0.04, len(boldness))
    return replace(page, lines=lines, seen=replace(page.seen, strokes=strokes, thickness=thickness))


def _composed(pages: list[Page], rng: np.random.Generator) -> Page:
    """A few lines of each, one below the other. Often they are made one size, or share a line."""
    parts, top, first_line = [], 0, 0
    size = np.median(pages[0].log_sizes)
    for page in pages:
        own = slice(start := rng.integers(len(page.runs)), start + rng.choice([1, 1, 2, 5, 15]))
        shift = np.float32(size - np.median(page.log_sizes[own]))
        shift *= rng.random() < 0.7 and min(size, size - shift) > np.log(TINY_EM)
        lines = page.lines[own]
        lines = replace(lines, log_size=lines.log_size + shift, log_height=lines.log_height + shift)
        seen = page.seen[own]
        boxes = (seen.boxes - np.tile(seen.boxes[:, :2].min(0), 2)) * np.exp(shift)
        boxes[:, 1::2] += top
        line = seen.line - seen.line[0] + first_line
        strokes = seen.strokes + np.array([shift, 0])
        thickness = seen.thickness + shift
        seen = replace(seen, boxes=boxes, line=line, strokes=strokes, thickness=thickness)
        parts.append(Page(page.runs[own], lines, seen, page.log_sizes[own] + shift))
        beside = rng.random() < 0.25
        top = boxes[-1, 1] if beside else boxes[:, 3].max() + rng.uniform(0.2, 1.5) * np.exp(size)
        first_line = line[-1] + (not beside)
    return Page(
        np.concatenate([part.runs for part in parts]),
        Embedded.joined([part.lines for part in parts]),
        Seen.joined([part.seen for part in parts]),
        np.concatenate([part.log_sizes for part in parts]),
    )


def fit_calibration(found: list[Trial]) -> FontCalibration:
    """For a run by itself."""
    terms, unknown, long, known = [], [], [], []
    for trial in found:
        some = np.arange(0, len(trial.labels), 3)
        lines, prototypes, is_known = trial.lines[some], trial.prototypes, trial.known[some]
        cosines = prototypes.cosines(lines)
        terms.append(doubt_terms(measure_misfits(prototypes, lines, cosines), lines))
        unknown.append(~is_known)
        long.append(lines.amount > FULL_AMOUNT / 2)
        few = np.flatnonzero(is_known)[::10]
        truth = np.searchsorted(prototypes.families, trial.labels[some][few])
        known.append((prototypes, cosines[few], lines[few], truth))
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

    sharpness = minimize(
        loss, [3, -0.1, -0.5, -1.5], method="Nelder-Mead", options={"xatol": 0.02}
    ).x
    return FontCalibration(sharpness, doubt, refusal, "")


def fit_context(found: list[Trial], calibration: FontCalibration) -> PageContext:
    classifiers = [_classifier(trial, calibration) for trial in found]
    scores = [
        _scored(own, [p.lines for p in trial.pages])
        for own, trial in zip(classifiers, found, strict=True)
    ]
    pairs = _fit_pairs(found, scores)
    context = PageContext(pairs, np.zeros(0), pairs, pairs, REFUSAL)  # only pools so far
    evidence, truths, styles, shares, rarities = [], [], [], [], []
    for trial, classifier, own in zip(found, classifiers, scores, strict=True):
        runs = np.concatenate([page.runs for page in trial.pages])
        evidence.append(_evidence(trial, context, classifier, own))
        places = np.searchsorted(trial.prototypes.families, trial.labels[runs])
        known = trial.known
        truths.append(np.where(known[runs], places, -1))
        styles.append(trial.styles[runs])
        calligraphic = np.isin(trial.labels[runs], CALLIGRAPHIC)
        by_hand = trial.labels[runs] == HANDWRITING
        shares.append(np.exp(CALLIGRAPHIC_LOG_PRIOR * calligraphic) * HANDWRITING_WEIGHT**by_hand)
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
    benefit = SHORT_BENEFIT * (-table[:, PLENTY]).clip(0)
    benefit += TINY_BENEFIT * (table[:, SMALL] - TINY_COARSENESS).clip(0)
    rates = weights * np.exp(-benefit * unknown) * np.concatenate(shares)
    doubt = _fit_doubt(table, unknown, _with_prior(unknown, rates))
    rows = np.vstack([own.style_terms for own in evidence])
    network = _fit_styles(rows, np.concatenate(styles), unknown, weights, np.concatenate(rarities))
    return replace(context, mixing=mixing, doubt=doubt, styles=network)


def _fit_styles(rows: Any, styles: Any, unknown: Any, weights: Any, rarities: Any) -> Perceptron:
    targets = styles[:, None] & [BOLD, ITALIC] > 0
    weights = weights * rarities * np.where(targets.any(1), MISSED_STYLE, 1)
    weights = _evened(rows, targets[:, 0], ~unknown, weights)
    weights *= MISSED_WHEN_POOR ** (targets[:, 0] * rows[:, POORNESS])
    # Many of these pages are bold throughout. In documents, bold mostly stands out from a body.
    standing_out = np.where(
        (rows[:, CONTRAST] > 0.5) & ~unknown, 1 + STANDING_OUT * rows[:, WEIGHT], 1
    )
    throughout = np.where((rows[:, CONTRAST] < 0.2) & (rows[:, BULK] > 0.85), THROUGHOUT, 1)
    # Composed pages mix captures. On a sharp real one, what is thicker than a light body is bold.
    thicker = (rows[:, CONTRAST] > 0.4) & (rows[:, THICKER] > 0.75)
    thicker &= (rows[:, BODY] < 0.15) & (rows[:, POORNESS] < 0.5)
    standing_out *= np.where(thicker, PLAINLY_THICKER, 1)
    weights *= np.where(targets[:, 0], standing_out * throughout ** (1 - rows[:, POORNESS]), 1)
    return _committee(rows, targets, weights, 12)


def _fit_doubt(terms: Any, unknown: Any, weights: Any) -> Perceptron:
    """The few unknown runs are drawn more often, and the odds are then put back."""
    scales = terms.std(0) + 1e-6
    scaled = (terms / scales).astype(np.float32)
    network = _committee(scaled, unknown, weights * np.where(unknown, OFTENER, 1), 8)
    network.hidden[:-1] /= scales[:, None]
    network.output[-1] -= np.log(OFTENER)
    return network


def _evened(rows: Any, bold: Any, known: Any, weights: Any) -> Any:
    """Weights under which known fonts are as often bold on a blurred page as on a blurred line."""
    blur, bulk = rows[:, BLUR], rows[:, BULK]
    strata = 3 * np.digitize(blur, [0.6, 1.1]) + np.digitize(bulk, [0.5, 0.85])
    light, heavy = (np.bincount(strata, weights * known * flags) + 1 for flags in (~bold, bold))
    evened = bold & known & (blur > 0.6)
    return weights * np.where(evened, BOLD_ODDS * (light / heavy)[strata], 1) * (1 + (blur > 0.6))


def _committee(rows: Any, targets: Any, weights: Any, passes: int) -> Perceptron:
    """The mean of several networks, as one. Each alone is erratic on what is unlike its rows."""
    members = []
    for seed in range(MEMBERS):
        some = np.random.default_rng(seed).choice(len(rows), MEMBER_ROWS, p=weights / weights.sum())
        members.append(fit_perceptron(rows[some], targets[some], 16, passes, 0.05, seed))
    offsets = sum(member.output[-1] for member in members)
    output = np.vstack([*(member.output[:-1] for member in members), offsets]) / MEMBERS
    return Perceptron(np.hstack([member.hidden for member in members]), output)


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
            terms.append(pair_terms(own, page.seen)[first, second])
            targets.append(np.column_stack([same, same & same_size]))
    rows, truths = np.vstack(terms), np.vstack(targets)
    # The worst mistake is to outvote a line that is rightly sure of another font.
    outvoted = ~truths[:, 0] & (rows[:, DISCORD] < -0.7) & (rows[:, LIKENESS] > 0.55)
    some = np.repeat(np.arange(len(rows)), np.where(outvoted, OUTVOTING, 1))
    network = fit_perceptron(rows[some], truths[some], 24, 14, 0.01)
    network.output[-1] -= np.log(FALSE_POOLING)
    return network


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
    pools = [context.pools(own, page.seen) for page, own in pages]
    mixtures = [own.lines.mixed(pool[0], pool[2]) for own, pool in zip(scores, pools, strict=True)]
    parts = zip(pages, _scored(classifier, mixtures), pools, strict=True)
    return Evidence.joined(
        [gather(own, pooled, *pool[:2], page.seen) for (page, own), pooled, pool in parts]
    )


def _with_prior(unknown: Any, weights: Any) -> Any:
    share = np.average(unknown, weights=weights)
    return weights * np.where(unknown, UNKNOWN_PRIOR / share, (1 - UNKNOWN_PRIOR) / (1 - share))


def _logistic(terms: Any, truth: Any, weights: Any) -> Any:
    regression = LogisticRegression(C=1, fit_intercept=False, solver="newton-cholesky")
    return regression.fit(terms, truth, weights / weights.mean()).coef_[0]
