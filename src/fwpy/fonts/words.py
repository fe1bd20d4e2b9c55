"""What one word tells by itself: its script, its style, and whether its font is its line's."""

from dataclasses import dataclass

import numpy as np

from fwpy.arrays import Arrays, Flags, Indices, Rows, Values
from fwpy.encode.words import Words
from fwpy.perceptron import Perceptron
from fwpy.probabilities import log_softmax
from fwpy.results import Script
from fwpy.vectors import unit_rows

SCRIPTS: tuple[Script, ...] = ("arabic", "latin", "other")
ARABIC, LATIN, OTHER = range(3)
FULL_WORD = 320  # outline points; a shorter word says less about its font
TWO_CHANGES = 0.74  # discounts a stretch within a line, as there are many more to choose from
MOST_WORDS = 300  # of a line, whose every stretch is tried
MOST_STRETCHES = 100_000  # that are tried at once


@dataclass(frozen=True, eq=False)
class WordModel:
    """The matrices take a word's features, and their last rows are offsets."""

    script: Perceptron
    neighbours: Rows  # from script_terms to the scripts' logits
    style: Rows  # to how bold and how italic a Latin word is, from 0 to 1
    font_space: (
        Rows  # to a point that moves with the font, and little with the letters; then to weight
    )
    change: float  # how far some words must stand out there to be read apart from the rest
    emphasis: float  # how far one word's weight must be from its run's to count by itself

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "WordModel":
        neighbours, style, space = (
            arrays[f"word_{n}"] for n in ("neighbours", "style", "font_space")
        )
        script = Perceptron.from_arrays(arrays, "word")
        change = float(arrays["word_change"])
        return cls(script, neighbours, style, space, change, float(arrays["word_emphasis"]))

    def read(self, words: Words) -> tuple[Indices, Rows]:
        """Each word's script, and its place by font."""
        terms = script_terms(self.script(words.features), words.amount, words.line)
        scripts = _affine(terms, self.neighbours).argmax(1)
        return scripts, word_places(words.features, self.font_space)

    def latin_styles(self, features: Rows) -> Flags:
        """Whether each word is bold, and whether it is italic."""
        return _affine(features, self.style) > 0.5


def script_terms(logits: Rows, amounts: Rows, line: Indices) -> Rows:
    """Each word's own evidence for each script, then its two neighbours' and its whole line's."""
    own = np.maximum(log_softmax(logits, 1), -8)
    chances = np.exp(own)
    joined = (line[1:] == line[:-1])[:, None]
    edge = np.zeros((min(len(own), 1), len(SCRIPTS)))
    left = np.vstack([edge, chances[:-1] * joined])
    right = np.vstack([chances[1:] * joined, edge])
    shares = np.column_stack([np.bincount(line, amounts * column) for column in chances.T])[line]
    whole = shares / shares.sum(1, keepdims=True)
    return np.hstack([own, left + right, left * right, whole], dtype=np.float32)


def word_places(features: Rows, font_space: Rows) -> Rows:
    """Only the point's direction counts, so that a bracket or a blot does not stand out."""
    values = _affine(features, font_space)
    return np.hstack([unit_rows(values[:, :-1]), values[:, -1:].clip(-0.2, 1.2)])


def extra_weights(places: Rows, amounts: Rows, run: Indices) -> Values:
    """How much bolder each word is than the rest of its run, and less if either is short."""
    weights = np.minimum(amounts, FULL_WORD) / FULL_WORD
    own = weights * places[:, -1]
    others = np.bincount(run, weights)[run] - weights
    rest = (np.bincount(run, own)[run] - own) / np.maximum(others, 1e-6)
    return np.asarray((places[:, -1] - rest) * np.sqrt(weights * others.clip(0, 2) / 2))


def odd_stretches(places: Rows, amounts: Rows, line: Indices) -> tuple[Flags, Rows]:
    """In each line, the consecutive words that differ most from the rest.

    The result says of each word whether it is among them, and how far they stand out in its line.
    """
    weights = np.minimum(amounts, FULL_WORD) / FULL_WORD
    firsts, counts = np.unique(line, return_index=True, return_counts=True)[1:]
    inside = np.zeros(len(line), bool)
    gains = np.zeros(len(line), np.float32)
    tried = np.flatnonzero((counts > 1) & (counts <= MOST_WORDS))
    tried = tried[np.argsort(-counts[tried], kind="stable")]
    while len(tried):
        # Lines are filled up to one length with words of no weight.
        steps = np.arange(counts[tried[0]])
        some, tried = np.split(tried, [MOST_STRETCHES // len(steps) ** 2])
        real = steps < counts[some, None]
        words = (firsts[some, None] + steps) * real
        starts, stops, best = _best_stretches(
            places[words], (weights[words] * real).astype(np.float32)
        )
        inside[words[real]] = ((steps >= starts[:, None]) & (steps < stops[:, None]))[real]
        gains[words[real]] = best.repeat(counts[some])
    return inside, gains


def _best_stretches(places: Rows, weights: Rows) -> tuple[Indices, Indices, Rows]:
    """For each line: where the stretch starts and stops, and the variance that it explains."""
    count, length = weights.shape
    before = np.tri(length + 1, length, -1, dtype=np.float32) * weights[:, None]
    totals = before.sum(2)
    whole = totals[:, -1:, None]
    sums = before @ (places - weights[:, None] @ places / whole)
    products = sums @ sums.swapaxes(1, 2)
    lengths = products.diagonal(0, 1, 2)
    inside = totals[:, None] - totals[:, :, None]
    balance = inside * (whole - inside) / whole
    gains = (lengths[:, None] + lengths[:, :, None] - 2 * products) * (balance > 1e-3)
    gains /= np.maximum(balance, 1e-3)
    gains[:, 1:] *= np.where(totals < whole[:, 0] - 1e-3, np.float32(TWO_CHANGES), 1)[:, None]
    gains = gains.reshape(count, -1)
    starts, stops = np.divmod(gains.argmax(1), length + 1)
    return starts, stops, gains.max(1)


def _affine(rows: Rows, matrix: Rows) -> Rows:
    return np.asarray(rows @ matrix[:-1] + matrix[-1])
