"""Fitting the encoder: the shapes that it counts, and the directions that it damps."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fwpy.encode.hand_ink import HandWords
from fwpy.encode.handwriting import RawHand
from fwpy.learn.whitening import Whitener
from fwpy.vectors import group_means, row_dots
from scripts import corpus
from scripts.fonts.words import fit_perceptron
from scripts.writers.texts import Text

CELLS, DIMENSIONS, CENTRES, PATCH_WHITENING = (2.5, 4.5), 32, 96, 0.85
SHORTEST_WORD, WORDS_OF_A_SCRIPT = 30, 22_000
RANK, SOFTNESS, BENT_WEIGHT = 256, 0.3, 0.6

Described = tuple[Text, RawHand]


def fit_shapes(texts: Sequence[Text]) -> dict[str, Any]:
    """The patch codebooks, and the network that tells the scripts apart."""
    pages = [text for text in texts if text.whole and text.form != "sideways"]
    # A manuscript's page holds five times as much as the others.
    some = [
        text
        for index, text in enumerate(pages)
        if not index % (25 if "latin" in text.source else 5)
    ]
    drawn = [text.ink.redrawn(np.arange(len(text.ink.outlines))) for text in some]
    books = corpus.fit_codebooks(drawn, CELLS, DIMENSIONS, CENTRES, PATCH_WHITENING)
    rng = np.random.default_rng(0)
    words = [_words([text for text in pages if text.arabic is own], rng) for own in (True, False)]
    targets = np.repeat([0, 1], list(map(len, words)))
    return {**books, **fit_perceptron(np.vstack(words), targets, 48, 12, 0.02).arrays("script")}


def fit_space(described: Sequence[Described], shapes: dict[str, Any]) -> dict[str, Any]:
    """The encoder's arrays.

    It damps how a writer varies across documents and captures, and also the main ways in which
    writers and scripts differ: those are shared by too many people to single one out.
    """
    real = [(text, hand) for text, hand in described if text.form in ("scan", "capture")]
    sources = np.array([text.source for text, _ in real if text.whole])
    names = [f"{text.source}/{text.writer}" for text, _ in real if text.whole]
    pages = np.array([hand.vectors[0] for text, hand in real if text.whole])
    bent = np.array([hand.vectors[0] for text, hand in described if text.form == "bent"])
    writer = np.unique(names, return_inverse=True)[1]
    means = group_means(pages, writer)
    mean = means.mean(0)
    others = BENT_WEIGHT * (bent.reshape(-1, len(mean)) - mean)
    deviations = np.vstack([pages - means[writer], means - mean, others])
    whitener = Whitener.fit(deviations, SOFTNESS, RANK)
    axes = np.rint(whitener.axes * 127 / np.abs(whitener.axes).max(1, keepdims=True))
    centres = whitener(group_means(pages, np.unique(sources, return_inverse=True)[1]) - mean)
    differences = whitener(np.array([hand.vectors[1] for _, hand in real[::3]]))
    amounts = np.array([hand.amount for _, hand in real[::3]])
    noise = row_dots(differences, differences)
    return {
        **shapes,
        "version": np.array(corpus.fingerprint(axes, *shapes.values())),
        "mean": mean,
        "axes": axes.astype(np.int8),
        "axis_scales": 1 / np.linalg.norm(axes, axis=1),
        "gains": whitener.gains,
        "sources": centres / row_dots(centres, centres)[:, None],
        "noise_curve": np.polyfit(np.log(amounts + 50), np.log(noise), 1),
    }


def _words(texts: Sequence[Text], rng: np.random.Generator) -> Any:
    """The features of some of the texts' words, at most a hundred from each."""
    found: list[Any] = []
    for index in rng.permutation(len(texts)):
        words = HandWords.of(texts[index].ink)
        found += list(rng.permutation(words.features[words.lengths > SHORTEST_WORD])[:100])
        if len(found) >= WORDS_OF_A_SCRIPT:
            break
    return np.array(found)
