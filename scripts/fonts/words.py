"""Fitting the word model."""

import warnings
from typing import Any

import numpy as np
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier

from fwpy.fonts.prototypes import BOLD, ITALIC
from fwpy.fonts.words import (
    ARABIC,
    FULL_WORD,
    LATIN,
    extra_weights,
    odd_stretches,
    script_terms,
    word_places,
)
from fwpy.perceptron import Perceptron
from fwpy.vectors import group_means
from scripts.fonts.space import is_held
from scripts.fonts.tables import RENDERED, TINY, UNLABELLED, WordTable

MOST_ARABIC, MOST_OTHERS = 50_000, 45_000
SCRIPT_WEIGHTS = {ARABIC: 2.5, LATIN: 2.6}  # a short word taken for a sign is the worse mistake
DIMENSIONS, SHRINKAGE, MOST_PLACED = 96, 0.05, 150_000
STRESS = 0.25  # the power of its variance between fonts by which an axis is lengthened
FALSE_ALARMS = 0.35  # of the lines in one font
FALSE_EMPHASES = 0.002  # of their words


def fit_perceptron(
    rows: Any, targets: Any, units: int, passes: int, penalty: float, seed: int = 0
) -> Perceptron:
    mean, scale = rows.mean(0), rows.std()
    network = MLPClassifier(
        (units,),
        alpha=penalty,
        batch_size=256,
        max_iter=passes,
        learning_rate_init=0.002,
        random_state=seed,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the passes are few on purpose
        network.fit((rows - mean) / scale, targets)
    (hidden, output), offsets = network.coefs_, network.intercepts_
    hidden = np.vstack([hidden / scale, offsets[0] - mean @ hidden / scale])
    return Perceptron(hidden.astype(np.float32), np.vstack([output, offsets[1]]).astype(np.float32))


def fit_words(words: WordTable, without: frozenset[int]) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    allowed, held = ~np.isin(words.fold, list(without)), is_held(words.page)

    legible = np.array([TINY not in cut for cut in words.cut])

    def some(chosen: Any, most: int) -> Any:
        return rng.permutation(np.flatnonzero(allowed & ~held & chosen))[:most]

    arabic, others = (
        some(words.script == ARABIC, MOST_ARABIC),
        some(words.script > ARABIC, MOST_OTHERS),
    )
    fitting = words[np.append(arabic, others)]
    script = fit_perceptron(fitting.features.astype(np.float32), fitting.script, 64, 16, 0.02)
    real = words[allowed & held & (words.fold != RENDERED)]
    lines = np.unique(np.column_stack([real.page, real.line]), axis=0, return_inverse=True)[
        1
    ].ravel()
    placed = some((words.script == ARABIC) & legible, MOST_PLACED)
    space = np.hstack([_font_space(words[placed]), _styles(words[arabic])[:, :1]])
    return {
        **{name: matrix.astype(np.float16) for name, matrix in script.arrays("word").items()},
        "word_neighbours": _neighbours(script, real, lines),
        "word_style": _styles(fitting[(fitting.script == LATIN) & (fitting.style >= 0)]),
        "word_font_space": space,
        **_limits(space, real, lines),
    }


def _neighbours(script: Perceptron, words: WordTable, lines: Any) -> Any:
    terms = script_terms(script(words.features.astype(np.float32)), words.amount, lines)
    known = words.script != UNLABELLED
    model = LogisticRegression(max_iter=500, class_weight=SCRIPT_WEIGHTS)
    model.fit(terms[known], words.script[known])
    return np.vstack([model.coef_.T, model.intercept_]).astype(np.float32)


def _styles(words: WordTable) -> Any:
    targets = np.column_stack([words.style & flag > 0 for flag in (BOLD, ITALIC)])
    model = Ridge(1.0).fit(words.features.astype(np.float32), targets)
    return np.vstack([model.coef_.T, model.intercept_]).astype(np.float32)


def _font_space(words: WordTable) -> Any:
    """A linear discriminant of the cuts, which stresses the axes that part the common ones."""
    rows, cuts = words.features.astype(np.float32), np.unique(words.cut, return_inverse=True)[1]
    weights = np.minimum(words.amount, FULL_WORD) / FULL_WORD
    means = group_means(rows, cuts, weights)
    deviations = (rows - means[cuts]) * np.sqrt(weights)[:, None]
    within = (deviations.T @ deviations / len(rows)).astype(float)
    within[np.diag_indices_from(within)] += SHRINKAGE * np.trace(within) / len(within)
    between = np.cov(means.T, aweights=np.bincount(cuts, weights))
    variances, axes = linalg.eigh(between, within)
    axes = axes[:, -DIMENSIONS:] * variances[-DIMENSIONS:] ** STRESS
    return np.vstack([axes, -rows.mean(0) @ axes]).astype(np.float32)


def _limits(space: Any, words: WordTable, lines: Any) -> dict[str, Any]:
    places = word_places(words.features.astype(np.float32), space)
    arabic = np.flatnonzero(words.script == ARABIC)
    by_line = np.split(arabic, np.flatnonzero(np.diff(lines[arabic])) + 1)
    plain = [own for own in by_line if len(own) > 1 and len(set(words.cut[own])) == 1]
    plain = [own for own in plain if TINY not in words.cut[own[0]]]
    chosen, firsts = np.concatenate(plain), np.cumsum([0, *map(len, plain[:-1])])
    gains = odd_stretches(places[chosen], words.amount[chosen], lines[chosen])[1][firsts]
    extras = extra_weights(places[chosen], words.amount[chosen], lines[chosen])
    return {
        "word_change": np.quantile(gains, 1 - FALSE_ALARMS),
        "word_emphasis": np.quantile(extras, 1 - FALSE_EMPHASES),
    }
